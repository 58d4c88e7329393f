#pragma once

void scaleAndAdd(int n, double factor, const double *x, double *y);
