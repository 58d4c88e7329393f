#include "report.h"

#include <stdio.h>

void report(int n, const double *values) { printf("last value %g\n", values[n - 1]); }
