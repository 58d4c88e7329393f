// What one iteration of a general loop has beside its variables: the program's memory by its host
// addresses, a heap, a lock and output. An iteration that cannot go on stops, and the launcher then
// undoes the launch. See looplift/address_space.hpp.
#pragma once

#include "looplift/detail/common.hpp"

#ifdef __CUDACC__
#define LOOPLIFT_OUTLINED __device__ __noinline__
#else
#define LOOPLIFT_OUTLINED
#endif

namespace looplift {

/// Host addresses whose device addresses are `shift` higher.
struct Window {
  unsigned long first = 0;
  unsigned long bytes = 0;
  unsigned long shift = 0;
};

namespace detail {

/// Marks a pointer to the device's own memory. No address has these bits, and few numbers do.
constexpr unsigned long privateTag = 0x7ffaUL << 48;
constexpr unsigned long privateSpan = 1UL << 48;

LOOPLIFT_ANYWHERE bool isPrivate(unsigned long address) {
  return address - privateTag < privateSpan;
}

struct MappedWindow {
  Window window;
  /// Where its use is noted.
  int mark;
  bool isWritable;
};

enum class Stop : int { None, Miss, Heap, Stack, Output, Unsupported, Misaligned, Escape };

/// What a launch tells its launcher. It starts as zeros.
struct Outcome {
  static constexpr unsigned mostMisses = 8192;
  static constexpr unsigned filterSize = 16384;
  static constexpr unsigned mostWindows = 65536;
  static constexpr unsigned long writeBit = 1UL << 63;

  /// The gravest reason, and the source line of an Unsupported one.
  int stop;
  int line;
  unsigned misses;
  unsigned lock;
  unsigned long long heapWanted;
  unsigned long long printedBytes;
  /// Two for each window: it has been read, and written.
  unsigned char marks[2 * mostWindows];
  /// Keeps most repeats out of the list.
  unsigned filter[filterSize];
  unsigned long missed[mostMisses];
};

/// A conversion of a format with its value. The format and any string follow it.
struct Printed {
  enum Kind : int { Flush, Text, Int, Long, Real, String, Inserted, InsertedString };
  long iteration;
  long stream;
  long value;
  int number;
  int bytes;
  Kind kind;
};

/// The part of an AddressSpace that travels with a launch.
struct SpaceView {
  const MappedWindow *windows;
  Outcome *outcome;
  /// Each chunk is the heap of one iteration at a time, and has a flag.
  char *chunks;
  unsigned *isTaken;
  char *printed;
  unsigned long chunkBytes;
  unsigned long printedCapacity;
  int windowCount;
  int chunkCount;
  int stackBytes;
};

#ifdef __CUDACC__
template <class T> __device__ T fetchAdd(T &target, T amount) {
  return ::atomicAdd(&target, amount);
}
template <class T> __device__ void raiseTo(T &target, T value) { ::atomicMax(&target, value); }
__device__ inline unsigned exchange(unsigned &target, unsigned value) {
  return ::atomicExch(&target, value);
}
__device__ inline void fence() { __threadfence(); }
__device__ inline void pause() { __nanosleep(200); }
__device__ inline unsigned threadNumber() {
  return ((blockIdx.y * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y) * blockDim.x +
         threadIdx.x;
}
__device__ __forceinline__ long stackPointer() {
  volatile char here;
  return reinterpret_cast<long>(&here);
}
[[noreturn]] __device__ inline void endThread() {
  asm volatile("exit;");
  __builtin_unreachable();
}
/// Accesses of different types may name the same bytes.
__device__ inline void allowAliasing() {}
#else
struct Stopped {};
template <class T> T fetchAdd(T &target, T amount) { return (target += amount) - amount; }
template <class T> void raiseTo(T &target, T value) { target = max(target, value); }
inline unsigned exchange(unsigned &target, unsigned value) {
  const unsigned old = target;
  target = value;
  return old;
}
inline void fence() {}
inline void pause() {}
inline unsigned threadNumber() { return 0; }
[[gnu::always_inline]] inline long stackPointer() {
  return reinterpret_cast<long>(__builtin_frame_address(0));
}
[[noreturn]] inline void endThread() { throw Stopped{}; }
inline void allowAliasing() { asm volatile("" ::: "memory"); }
#endif

[[noreturn]] __device__ inline void stop(Outcome *outcome, Stop reason) {
  raiseTo(outcome->stop, static_cast<int>(reason));
  endThread();
}

LOOPLIFT_OUTLINED inline Window findWindow(const MappedWindow *windows, int count, Outcome *outcome,
                                           unsigned long address, unsigned bytes,
                                           unsigned alignment, bool writes) {
  if (address % alignment != 0) stop(outcome, Stop::Misaligned);
  if (isPrivate(address)) return {privateTag, privateSpan, 0 - privateTag};
  const MappedWindow *found = windows;
  for (int left = count; left > 1; left -= left / 2)
    if (found[left / 2].window.first <= address) found += left / 2;
  if (count > 0 && address - found->window.first < found->window.bytes &&
      (found->isWritable || !writes)) {
    if (address + bytes - found->window.first > found->window.bytes)
      stop(outcome, Stop::Misaligned);
    unsigned char &mark = outcome->marks[2 * found->mark + (writes ? 1 : 0)];
    if (mark == 0) mark = 1;
    return found->window;
  }
  const auto key = static_cast<unsigned>(address >> 9) << 2 | (writes ? 3 : 1);
  if (exchange(outcome->filter[key * 2654435761U >> 18], key) != key)
    if (const unsigned number = fetchAdd(outcome->misses, 1U); number < Outcome::mostMisses)
      outcome->missed[number] = address | (writes ? Outcome::writeBit : 0);
  stop(outcome, Stop::Miss);
}

template <class T> __device__ T &objectAt(unsigned long device) {
  allowAliasing();
  return *reinterpret_cast<T *>(device); // NOLINT(performance-no-int-to-ptr)
}

} // namespace detail

using detail::fence;

/// A pointer to a thread's own object, or to a table.
__device__ inline long privateAddress(const void *object) {
  return static_cast<long>(reinterpret_cast<unsigned long>(object) + detail::privateTag);
}

/// The same as a read or a write through that pointer, with no lookup.
template <class T> __device__ T &inside(const void *object, long offset) {
  detail::allowAliasing();
  return *reinterpret_cast<T *>(const_cast<char *>(static_cast<const char *>(object)) + offset);
}

class Iteration {
public:
  /// `number` orders its output among that of the others.
  __device__ Iteration(const detail::SpaceView &space, long number)
      : space_(space), number_(number) {}

  /// `window` is where this access went the last time.
  template <class T> __device__ const T &read(Window &window, long address) const {
    return reach<T>(window, address, false);
  }
  template <class T> __device__ T &write(Window &window, long address) const {
    return reach<T>(window, address, true);
  }
  /// The host could not follow a pointer to the device's own memory.
  template <class T> __device__ T storable(long address, T word) const {
    if (detail::isPrivate(word) && !detail::isPrivate(address)) stop(detail::Stop::Escape);
    return word;
  }

  /// The line is zero if the program is about to throw or end.
  [[noreturn]] __device__ void needHost(int line) const {
    space_.outcome->line = line;
    stop(detail::Stop::Unsupported);
  }
  /// At the start of each function that is not inlined.
  __device__ void checkStack() {
    const long here = detail::stackPointer();
    stackTop_ = max(stackTop_, here);
    if (stackTop_ - here > space_.stackBytes) stop(detail::Stop::Stack);
  }
  /// At the iteration's end.
  __device__ void finish() const {
    if (chunk_ < 0) return;
    if (top_ != 0) stop(detail::Stop::Escape);
    detail::fence();
    detail::exchange(space_.isTaken[chunk_], 0);
  }

  __device__ long allocate(unsigned long bytes) {
    constexpr unsigned long absurd = 1UL << 40;
    const unsigned long end = top_ + sizeof(Block) + (min(bytes, absurd) + 15) / 16 * 16;
    if (end > space_.chunkBytes) {
      detail::raiseTo<unsigned long long>(space_.outcome->heapWanted, end);
      stop(detail::Stop::Heap);
    }
    for (unsigned next = detail::threadNumber(); chunk_ < 0; ++next)
      if (claim(space_.isTaken[next % space_.chunkCount]))
        chunk_ = static_cast<int>(next % space_.chunkCount);
      else
        detail::pause();
    Block &block = blockAt(top_);
    block = {bytes, last_, false};
    last_ = top_;
    top_ = static_cast<unsigned>(end);
    return privateAddress(&block + 1);
  }
  __device__ unsigned long sizeOfBlock(long address) const { return blockOf(address).bytes; }
  __device__ void release(long address) {
    if (address == 0) return;
    blockOf(address).isFree = true;
    while (top_ != 0 && blockAt(last_).isFree) {
      top_ = last_;
      last_ = blockAt(last_).previous;
    }
  }

  /// As memmove.
  __device__ void copy(long to, long from, long bytes) const {
    if ((to | from | bytes) % 8 == 0)
      copyAs<long>(to, from, bytes);
    else if ((to | from | bytes) % 4 == 0)
      copyAs<int>(to, from, bytes);
    else
      copyAs<char>(to, from, bytes);
  }
  __device__ void fill(long to, int byte, long bytes) const {
    Window window;
    const unsigned word = (byte & 0xffU) * 0x01010101U;
    if ((to | bytes) % 4 == 0)
      for (long at = 0; at < bytes; at += 4) write<unsigned>(window, to + at) = word;
    else
      for (long at = 0; at < bytes; ++at) write<char>(window, to + at) = static_cast<char>(byte);
  }

  /// All critical sections share one lock.
  __device__ void lock() {
    if (locks_++ > 0) return;
    while (!claim(space_.outcome->lock)) detail::pause();
  }
  __device__ void unlock() {
    if (--locks_ > 0) return;
    detail::fence();
    detail::exchange(space_.outcome->lock, 0);
  }

  /// In a loop that may be waiting for another iteration, which may have stopped or not begun.
  __device__ void checkOthers() {
    constexpr int mostTurns = 1 << 22;
    if (++turns_ > mostTurns) needHost(0);
    detail::fence();
    stopWithOthers();
  }

  /// A stream of zero is standard output. The format has one conversion at most.
  __device__ void print(long stream, long format) {
    record(stream, format, detail::Printed::Text, 0);
  }
  __device__ void print(long stream, long format, int value) {
    record(stream, format, detail::Printed::Int, value);
  }
  __device__ void print(long stream, long format, long value) {
    record(stream, format, detail::Printed::Long, value);
  }
  __device__ void print(long stream, long format, double value) {
    record(stream, format, detail::Printed::Real, __builtin_bit_cast(long, value));
  }
  __device__ void printNow(long stream, long format) {
    record(stream, format, detail::Printed::Flush, 0);
  }
  __device__ void printString(long stream, long format, long text) {
    record(stream, format, detail::Printed::String, text);
  }
  /// To a std::ostream. `what` is the name of a type or a manipulator.
  template <class T> __device__ void printTo(long stream, long what, T value) {
    record(stream, what, detail::Printed::Inserted, __builtin_bit_cast(long, value));
  }
  __device__ void printStringTo(long stream, long what, long text) {
    record(stream, what, detail::Printed::InsertedString, text);
  }

private:
  struct Block {
    unsigned long bytes;
    unsigned previous;
    bool isFree;
  };

  [[noreturn]] __device__ void stop(detail::Stop reason) const {
    detail::stop(space_.outcome, reason);
  }

  __device__ void stopWithOthers() const {
    if (*static_cast<volatile int *>(&space_.outcome->stop) != 0) detail::endThread();
  }

  template <class T> __device__ T &reach(Window &window, unsigned long address, bool writes) const {
    const unsigned long offset = address - window.first;
    if (offset >= window.bytes || offset + sizeof(T) > window.bytes || address % alignof(T) != 0)
      window = detail::findWindow(space_.windows, space_.windowCount, space_.outcome, address,
                                  sizeof(T), alignof(T), writes);
    return detail::objectAt<T>(address + window.shift);
  }

  __device__ bool claim(unsigned &flag) const {
    if (*static_cast<volatile unsigned *>(&flag) != 0 || detail::exchange(flag, 1) != 0)
      return stopWithOthers(), false;
    detail::fence();
    return true;
  }

  __device__ Block &blockAt(unsigned offset) const {
    return inside<Block>(space_.chunks + chunk_ * space_.chunkBytes, offset);
  }
  __device__ Block &blockOf(long address) const {
    const unsigned long offset = chunk_ < 0 ? top_ : address - privateAddress(&blockAt(0) + 1);
    if (offset >= top_) stop(detail::Stop::Escape);
    return blockAt(static_cast<unsigned>(offset));
  }

  template <class T> __device__ void copyAs(long to, long from, long bytes) const {
    Window source;
    Window target;
    constexpr long size = sizeof(T);
    for (long done = 0; done < bytes; done += size) {
      const long at = to <= from ? done : bytes - size - done;
      const T word = storable(to, read<T>(source, from + at));
      write<T>(target, to + at) = word;
    }
  }

  __device__ long lengthOf(long text) const {
    Window window;
    long length = 0;
    while (read<char>(window, text + length) != 0) ++length;
    return length;
  }

  __device__ void record(long stream, long format, detail::Printed::Kind kind, long value) {
    const long formatBytes = lengthOf(format) + 1;
    const long textBytes =
        kind == detail::Printed::String || kind == detail::Printed::InsertedString
            ? lengthOf(value) + 1
            : 0;
    const unsigned long bytes = (sizeof(detail::Printed) + formatBytes + textBytes + 7) / 8 * 8;
    const unsigned long at =
        detail::fetchAdd<unsigned long long>(space_.outcome->printedBytes, bytes);
    if (detail::isPrivate(stream)) needHost(0);
    if (at + bytes > space_.printedCapacity) stop(detail::Stop::Output);
    auto &head = inside<detail::Printed>(space_.printed, static_cast<long>(at));
    head = {number_, stream, value, printed_++, static_cast<int>(bytes), kind};
    copy(privateAddress(&head + 1), format, formatBytes);
    copy(privateAddress(&head + 1) + formatBytes, value, textBytes);
  }

  const detail::SpaceView space_;
  long number_;
  long stackTop_ = 0;
  int chunk_ = -1;
  /// The end of the heap's last block, and its start.
  unsigned top_ = 0;
  unsigned last_ = 0;
  int locks_ = 0;
  int turns_ = 0;
  int printed_ = 0;
};

} // namespace looplift
