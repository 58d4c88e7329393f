// A loop uses a `deviceptr` in place, and CUDA code reaches an array inside `host_data`.
// expect: device
// cuda: yes
// flags: -lcublas
// mirrors: eager
// skip-limits: the loops must run on the card
// output: 2 4 4
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  const int n = 1 << 20;
  double *x = malloc(n * sizeof *x), *d, two = 2, first = 0;
  cublasHandle_t handle;
  if (cudaMalloc((void **)&d, n * sizeof *d) || cublasCreate(&handle)) return 1;
#pragma acc parallel loop deviceptr(d)
  for (int i = 0; i < n; i++) d[i] = 2;
  cudaMemcpy(&first, d, sizeof first, cudaMemcpyDeviceToHost);
#pragma omp target teams distribute parallel for is_device_ptr(d)
  for (int i = 0; i < n; i++) x[i] = d[i] - 1;
#pragma acc host_data use_device(x)
  cublasDscal(handle, n, &two, x, 1);
#pragma omp target data use_device_ptr(x)
  {
    cublasDscal(handle, n, &two, x, 1);
  }
  printf("%g %g %g\n", first, x[0], x[n - 1]);
  return cudaDeviceSynchronize();
}
