// A device made of host memory, poisoned so that a missing copy gives a wrong answer.
#include "EmulatedDevice.h"

#include "Activity.h"
#include "Device.h"

#include <cstdlib>
#include <cstring>

// LeakSanitizer does not search the runtime's private heap, which holds the pointers to buffers.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] void __lsan_ignore_object(const void *block);

namespace looplift::device {

long operationsBeforeFault = -1;

namespace {

bool faults() {
  if (operationsBeforeFault < 0) return false;
  return operationsBeforeFault-- == 0;
}

void check(const char *operation) {
  if (faults()) failOnDevice(operation, "the emulated device was told to fail");
}

} // namespace

const char *start() { return nullptr; }
bool startsOnAnyThread() { return true; }
void prepareForExit() {}

void *allocate(std::size_t bytes) {
  void *memory = faults() ? nullptr : std::malloc(bytes);
  if (memory) recycle(memory, bytes);
  if (memory && __lsan_ignore_object) __lsan_ignore_object(memory);
  return memory;
}

void release(void *memory) { std::free(memory); }

// All ones is a NaN in every floating-point format.
void recycle(void *memory, std::size_t bytes) { std::memset(memory, 0xff, bytes); }

void upload(void *device, const void *host, std::size_t bytes) {
  check("a copy to the device");
  std::memcpy(device, host, bytes);
}

void download(void *host, const void *device, std::size_t bytes) {
  check("a copy to the host");
  std::memcpy(host, device, bytes);
}

void upload(void *device, const void *host, Rows rows) {
  for (std::size_t row = 0; row < rows.count; ++row)
    upload(static_cast<char *>(device) + row * rows.pitch,
           static_cast<const char *>(host) + row * rows.bytes, rows.bytes);
}

void download(void *host, const void *device, Rows rows) {
  for (std::size_t row = 0; row < rows.count; ++row)
    download(static_cast<char *>(host) + row * rows.bytes,
             static_cast<const char *>(device) + row * rows.pitch, rows.bytes);
}

void fill(void *device, char byte, std::size_t bytes) {
  check("a fill");
  std::memset(device, byte, bytes);
}

void copy(void *to, const void *from, std::size_t bytes) {
  check("a copy on the device");
  std::memcpy(to, from, bytes);
}

const char *checkMemory(const void * /*memory*/) { return nullptr; }

// Kernels have finished by the time that they are counted.
void flush() {}
void follow(void * /*other*/) {}
void precede(void * /*other*/) {}
void *recordEvent() { return nullptr; }
bool hasReached(void * /*event*/) { return true; }
void releaseEvent(void * /*event*/) {}
bool addCallback(void (* /*function*/)(void *), void * /*data*/) { return false; }
void wait() {}
void checkLaunch(int /*status*/) { check("a launch"); }
void *stream() { return nullptr; }
int multiprocessors() { return 1; }
void beginRange(const char * /*name*/) {}
void endRange() {}

} // namespace looplift::device
