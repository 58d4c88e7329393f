// The thread that works on the mirrors for others. They may be on a small stack, inside malloc, or
// in a signal handler, and so cannot always call CUDA.
#pragma once

#include "memory/mirrors/Lock.h"

namespace looplift::server {

/// The runtime's lock is held.
void start();
/// Threads do not survive a fork.
void forgetInChild();

void run(void (*work)(Mirrors &, const void *), const void *data, const void *faultingCode);

/// Runs `work(mirrors)` with the lock held, and waits for it. It throws nothing, and keeps errno.
template <class Work> void run(const Work &work, const void *faultingCode = nullptr) {
  run([](Mirrors &mirrors, const void *data) { (*static_cast<const Work *>(data))(mirrors); },
      &work, faultingCode);
}

} // namespace looplift::server
