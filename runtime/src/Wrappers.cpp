// The linker's --wrap sends the program's allocation calls here. wrapped-symbols.txt lists them.
#include "Mirrors.h"
#include "Report.h"
#include "looplift/host.h"

#include <sys/mman.h>

#include <new>
#include <utility>

namespace {

using namespace looplift;

bool tracking() { return looplift_enabled != 0 && !Untracked::inside(); }

thread_local Interval latestBlock;

void *track(void *block, std::size_t bytes) {
  if (tracking()) latestBlock = Interval::at(block, block ? bytes : 0);
  if (block && tracking()) allocations::add(Interval::at(block, bytes));
  return block;
}

void forget(void *block) {
  if (block && tracking()) allocations::remove(Interval::at(block, 1));
}

/// Before part of a block moves or goes, what stays must be on the host.
void evacuate(void *block) {
  if (!block || !tracking()) return;
  const NoThrow noThrow;
  looplift_write_all(block);
  forget(block);
}

void *trackMapping(void *mapping, std::size_t bytes, int protection, int flags) {
  // Other processes see a shared, writable mapping, so it must never lag behind the device.
  const bool visibleOutside = (flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0;
  if (mapping == MAP_FAILED || visibleOutside || (protection & PROT_READ) == 0) return mapping;
  return track(mapping, bytes);
}

} // namespace

void looplift_fresh() {
  const Interval block = std::exchange(latestBlock, {});
  if (block.size() >= smallestResident) LockedMirrors()->expect(block);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
#define WRAP(Result, name, ...)                                                                    \
  extern "C" Result __real_##name(__VA_ARGS__);                                                    \
  extern "C" Result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, std::size_t bytes) { return track(__real_malloc(bytes), bytes); }

WRAP(void *, calloc, std::size_t count, std::size_t each) {
  return track(__real_calloc(count, each), count * each);
}

WRAP(void *, realloc, void *block, std::size_t bytes) {
  evacuate(block);
  return track(__real_realloc(block, bytes), bytes);
}

WRAP(void *, reallocarray, void *block, std::size_t count, std::size_t each) {
  evacuate(block);
  return track(__real_reallocarray(block, count, each), count * each);
}

WRAP(void *, aligned_alloc, std::size_t alignment, std::size_t bytes) {
  return track(__real_aligned_alloc(alignment, bytes), bytes);
}

WRAP(void *, memalign, std::size_t alignment, std::size_t bytes) {
  return track(__real_memalign(alignment, bytes), bytes);
}

WRAP(int, posix_memalign, void **block, std::size_t alignment, std::size_t bytes) {
  const int error = __real_posix_memalign(block, alignment, bytes);
  if (error == 0) track(*block, bytes);
  return error;
}

WRAP(void, free, void *block) {
  forget(block);
  __real_free(block);
}

#define WRAP_MMAP(name)                                                                            \
  WRAP(void *, name, void *at, std::size_t bytes, int protection, int flags, int file,             \
       off_t offset) {                                                                             \
    if ((flags & MAP_FIXED) != 0) evacuate(at);                                                    \
    return trackMapping(__real_##name(at, bytes, protection, flags, file, offset), bytes,          \
                        protection, flags);                                                        \
  }
WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)

WRAP(int, munmap, void *mapping, std::size_t bytes) {
  if (tracking()) {
    const Interval gone = Interval::at(mapping, bytes);
    if (!gone.contains(allocations::find(gone.first).value_or(gone))) evacuate(mapping);
    allocations::remove(gone);
  }
  return __real_munmap(mapping, bytes);
}

// Alignments, sizes and the nothrow tag each travel as one word after the first argument.
#define WRAP_NEW(name)                                                                             \
  WRAP(void *, name, std::size_t bytes, std::size_t second, std::size_t third) {                   \
    return track(__real_##name(bytes, second, third), bytes);                                      \
  }
#define WRAP_DELETE(name)                                                                          \
  WRAP(void, name, void *block, std::size_t second, std::size_t third) {                           \
    forget(block);                                                                                 \
    __real_##name(block, second, third);                                                           \
  }
WRAP_NEW(_Znwm)
WRAP_NEW(_Znam)
WRAP_NEW(_ZnwmRKSt9nothrow_t)
WRAP_NEW(_ZnamRKSt9nothrow_t)
WRAP_NEW(_ZnwmSt11align_val_t)
WRAP_NEW(_ZnamSt11align_val_t)
WRAP_DELETE(_ZdlPv)
WRAP_DELETE(_ZdaPv)
WRAP_DELETE(_ZdlPvm)
WRAP_DELETE(_ZdaPvm)
WRAP_DELETE(_ZdlPvSt11align_val_t)
WRAP_DELETE(_ZdaPvSt11align_val_t)
WRAP_DELETE(_ZdlPvmSt11align_val_t)
WRAP_DELETE(_ZdaPvmSt11align_val_t)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
