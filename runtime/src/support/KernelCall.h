// System calls that must get past the runtime's own wrappers, whether or not its lock is held.
#pragma once

#include "support/KeepErrno.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace looplift {

/// The C library's `syscall`, once that name leads to a wrapper.
inline long (*unwrappedSyscall)(long, ...) = nullptr;

/// Returns the negated error, and leaves errno alone.
template <class... Arguments> long kernelCall(long number, Arguments... arguments) {
  const KeepErrno keep;
  const long result = (unwrappedSyscall ? unwrappedSyscall : syscall)(number, (long)arguments...);
  return result == -1 ? -errno : result;
}

/// Zeroed memory that no allocator knows of. Null if there is none.
inline void *mapPages(std::size_t bytes) {
  const long first = kernelCall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return first < 0 ? nullptr : reinterpret_cast<void *>(first);
}

} // namespace looplift
