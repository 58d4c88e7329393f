// The runtime's own threads.
#pragma once

#include <csignal>
#include <thread>

namespace looplift {

/// Runs `work` on a detached thread that takes none of the program's signals.
template <class Work> void startHelper(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(work).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace looplift
