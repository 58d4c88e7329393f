// The operations that are timed. Each of loops.c, openacc.c and by_hand.cu defines them all.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

double *allocate(long count);
void release(double *array, long count);
/// One element, as the host sees it.
double element(const double *array, long index);
/// Sets element i to i % period.
void fill(double *array, long count, int period);
/// Returns once the device is idle.
void finish(void);

void triad(long n, double *a, const double *b, const double *c, double scale);
double dot(long n, const double *a, const double *b);
void jacobiStep(int n, double *next, const double *last);
void gemm(int n, double *c, const double *a, const double *b);

#ifdef __cplusplus
}
#endif
