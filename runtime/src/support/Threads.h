// The runtime's own threads, and the time that the program's threads spend in the runtime.
#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace looplift {

/// While one lives, this thread's calls are the runtime's or its libraries', and the wrappers
/// pass them on untouched. None of the program's signal handlers may run meanwhile.
class InRuntime {
public:
  InRuntime() : outer_(std::exchange(inside_, true)) {}
  InRuntime(const InRuntime &) = delete;
  InRuntime &operator=(const InRuntime &) = delete;
  ~InRuntime() { inside_ = outer_; }
  static bool inside() { return inside_; }
  /// For a thread that the runtime or one of its libraries has started.
  static void enterForGood() { inside_ = true; }

private:
  static inline thread_local bool inside_ = false;
  bool outer_;
};

/// Runs `work` on a detached thread that takes none of the program's signals. The caller is in the
/// runtime.
template <class Work> void startHelper(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread([work] {
    InRuntime::enterForGood();
    work();
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace looplift
