#include "memory/ThreadState.h"

#include "support/KernelCall.h"

#include <pthread.h>

#include <cstdlib>
#include <new>

namespace looplift {

ThreadState &ThreadState::claim() {
  ThreadState *state = first_;
  while (state && state->claimed_.exchange(true)) state = state->next;
  if (!state) {
    void *memory = mapPages(sizeof(ThreadState));
    if (!memory) std::abort();
    state = new (memory) ThreadState();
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
  ended.pinCount = 0;
  ended.stackAddress = 0;
  ended.arrayCount = 0;
  ended.stack_ = {};
  ended.claimed_ = false;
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
