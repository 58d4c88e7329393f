// What the runtime keeps for each thread. It lies outside thread-local storage, which comes out of
// a thread's stack, and which other threads cannot list.
#pragma once

#include "memory/host/Pages.h"

#include <array>
#include <atomic>

namespace looplift {

struct ThreadState {
  /// Memory that a call in progress has given to the kernel or to a device.
  struct Pin {
    std::atomic<Address> first;
    std::atomic<Address> end;
    std::atomic<bool> writes;
    const void *owner;
  };
  struct StackArray {
    Interval extent;
    int traits;
  };

  /// Safe in a signal handler.
  static ThreadState &own() { return own_ ? *own_ : claim(); }
  /// Includes the states of threads that have ended, which are empty.
  static ThreadState *first() { return first_; }
  /// The whole stack that the thread started on. Not safe in a signal handler.
  Interval ownStack();

  /// Faults are handled on this stack, unless the program has given the thread one for signals.
  Interval signalStack() const { return {addressOf(this) - signalStackBytes, addressOf(this)}; }
  /// Makes it the thread's, if the thread has none.
  void useSignalStack() const;
  /// True if the thread has run loops, and this frame has room below it to call CUDA.
  bool canCallDevice(const void *frame) const;

  std::array<Pin, 16> pins;
  std::atomic<unsigned> pinCount;
  /// Some address in its stack.
  std::atomic<Address> stackAddress;
  /// Arrays past the capacity count as unknown memory.
  std::array<StackArray, 128> arrays;
  long arrayCount;
  /// The scalars that its last region assigned. The translator keeps to this many.
  alignas(16) std::array<std::array<char, 16>, 64> results;
  ThreadState *next;

private:
  /// The program's handlers may run on it too. Pages that are never touched cost nothing.
  static constexpr std::size_t signalStackBytes = 1 << 20;

  static ThreadState &claim();
  static void release(void *state);

  static inline thread_local ThreadState *own_ = nullptr;
  static inline std::atomic<ThreadState *> first_ = nullptr;
  Interval stack_;
  std::atomic<bool> claimed_;
};

} // namespace looplift
