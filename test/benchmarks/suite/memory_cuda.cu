// For the hand-written CUDA.
#include "by_hand/common.cuh"

void *memory::attach(void *, std::size_t bytes) {
  void *array = nullptr;
  check(cudaMalloc(&array, bytes));
  return array;
}
void memory::detach(void *array) { check(cudaFree(array)); }
void memory::upload(void *array, const void *host, std::size_t bytes) {
  check(cudaMemcpy(array, host, bytes, cudaMemcpyHostToDevice));
}
void memory::download(void *host, const void *array, std::size_t bytes) {
  check(cudaMemcpy(host, array, bytes, cudaMemcpyDeviceToHost));
}
void memory::finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}
