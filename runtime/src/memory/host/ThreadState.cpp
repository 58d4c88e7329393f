#include "memory/host/ThreadState.h"

#include "support/KernelCall.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <new>

namespace looplift {

ThreadState &ThreadState::claim() {
  ThreadState *state = first_;
  while (state && state->claimed_.exchange(true)) state = state->next;
  if (!state) {
    auto *memory =
        static_cast<char *>(mapPages(pageBytes + signalStackBytes + sizeof(ThreadState)));
    if (!memory) std::abort();
    kernelCall(SYS_mprotect, memory, pageBytes, PROT_NONE);
    kernelCall(SYS_madvise, memory + pageBytes, signalStackBytes + sizeof(ThreadState),
               MADV_NOHUGEPAGE);
    state = new (memory + pageBytes + signalStackBytes) ThreadState();
    state->claimed_ = true;
    state->next = first_;
    while (!first_.compare_exchange_weak(state->next, state)) {
    }
  }
  state->stackAddress = addressOf(__builtin_frame_address(0));
  own_ = state;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, release);
    return made;
  }();
  pthread_setspecific(key, state);
  return *state;
}

void ThreadState::release(void *state) {
  auto &ended = *static_cast<ThreadState *>(state);
  own_ = nullptr;
  if (stack_t current{}; kernelCall(SYS_sigaltstack, 0, &current) == 0 &&
                         addressOf(current.ss_sp) == ended.signalStack().first) {
    current.ss_flags = SS_DISABLE;
    kernelCall(SYS_sigaltstack, &current, 0);
  }
  ended.pinCount = 0;
  ended.stackAddress = 0;
  ended.arrayCount = 0;
  ended.stack_ = {};
  ended.claimed_ = false;
}

void ThreadState::useSignalStack() const {
  const stack_t own{pointerTo(signalStack().first), 0, signalStackBytes};
  if (stack_t current{};
      kernelCall(SYS_sigaltstack, 0, &current) == 0 && (current.ss_flags & SS_DISABLE) != 0)
    kernelCall(SYS_sigaltstack, &own, 0);
}

bool ThreadState::canCallDevice(const void *frame) const {
  constexpr std::size_t enough = 512 << 10;
  const Interval needed{addressOf(frame) - enough, addressOf(frame)};
  return !stack_.empty() && (stack_.contains(needed) || signalStack().contains(needed));
}

Interval ThreadState::ownStack() {
  const KeepErrno keep;
  if (pthread_attr_t attributes;
      stack_.empty() && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void *first = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &first, &bytes);
    pthread_attr_destroy(&attributes);
    stack_ = Interval::at(first, bytes);
  }
  return stack_;
}

} // namespace looplift
