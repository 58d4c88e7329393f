// A loop may use all the room that malloc_usable_size reports.
// expect: device
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
struct Buffer {
  float *data;
  size_t capacity;
  explicit Buffer(size_t wanted)
      : data(static_cast<float *>(std::malloc(wanted * sizeof(float)))), capacity(malloc_usable_size(data) / sizeof(float)) {}
};
int main() {
  Buffer buffer(262144);
  float *values = buffer.data;
  const size_t n = buffer.capacity;
#pragma omp parallel for
  for (size_t i = 0; i < n; i++) values[i] = 1 + i % 4;
  std::printf("%zu %.0f %.0f\n", n, values[0], values[n - 1]);
}
