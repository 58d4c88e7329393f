#pragma once

void report(int n, const double *values);
