// A device made of host memory, poisoned so that a missing copy gives a wrong answer.
#include "Device.h"

#include <cstdlib>
#include <cstring>

namespace looplift::device {

const char *start() { return nullptr; }

void *allocate(std::size_t bytes) {
  void *memory = std::malloc(bytes);
  if (memory) recycle(memory, bytes);
  return memory;
}

void release(void *memory) { std::free(memory); }

// All ones is a NaN in every floating-point format.
void recycle(void *memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

void upload(void *device, const void *host, std::size_t bytes) { std::memcpy(device, host, bytes); }

void download(void *host, const void *device, std::size_t bytes) {
  std::memcpy(host, device, bytes);
}

// Kernels have finished by the time that they are counted.
void wait() {}
void checkLaunch(const char * /*kernel*/) {}
void *stream() { return nullptr; }
int multiprocessors() { return 1; }

} // namespace looplift::device
