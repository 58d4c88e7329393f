#pragma once
void prepare(int *values, int count);
long execute(int changed);
long executeAfter(int (*callback)(int *));
