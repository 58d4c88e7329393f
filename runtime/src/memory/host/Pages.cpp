// These go through `syscall`, since MPI libraries rewrite mremap and munmap to watch for frees.
#include "memory/host/Pages.h"

#include "memory/host/AddressMap.h"
#include "trace/Report.h"

#include <linux/futex.h>
#include <linux/mman.h>

#include <cstring>
#include <utility>

namespace looplift::pages {
namespace {

AddressMap<12, 32> states;
std::atomic<bool> anyMarked = false;
std::atomic<unsigned long> liftings = 0;

bool anyHas(Interval range, unsigned char bit) {
  return anyMarked.load(std::memory_order_acquire) && states.last(range, bit).has_value();
}

/// Leaves the old range mapped and guarded, but empty. Returns zero on failure.
Address moveLeavingGuard(Interval pages, Address to) {
  const long flags = MREMAP_MAYMOVE | MREMAP_DONTUNMAP | (to != 0 ? MREMAP_FIXED : 0);
  const long moved = syscall(SYS_mremap, pages.first, pages.size(), pages.size(), flags, to);
  return moved == -1 ? 0 : moved;
}

} // namespace

void failToOpen() {
  const NoThrow noThrow;
  fail(looplift_out_of_memory, "cannot open the pages of an array: %s; try LOOPLIFT_MIRRORS=eager",
       std::strerror(errno));
}

State stateOf(Address address) {
  const volatile unsigned char *entry = states.find(address);
  return entry ? static_cast<State>(*entry) : Unmirrored;
}

bool mayFault(Interval range, HostAccess access) {
  return anyHas(range, access == HostAccess::Read ? NoAccess & ~ReadOnly : ReadOnly & ~Open);
}

bool mayBeMirrored(Interval range) { return anyHas(range, Open); }

bool anyMirrored() { return anyMarked; }

unsigned long generation() { return liftings; }

const char *checkSystem() {
  if (sysconf(_SC_PAGESIZE) != pageBytes) return "the system's pages are not 4 KiB";
  // Its initial value makes it part of the program's file, which Linux can move since 5.13.
  alignas(pageBytes) static char sample[pageBytes] = {1};
  const Address moved = moveLeavingGuard(Interval::at(sample, pageBytes), 0);
  if (moved == 0) return "the system lacks MREMAP_DONTUNMAP, which needs Linux 5.13";
  syscall(SYS_munmap, moved, pageBytes);
  return nullptr;
}

bool mark(Interval pages, State state) {
  anyMarked = true;
  ++liftings;
  return states.fill(pages, state);
}

bool protect(Interval pages, State state) {
  const long protection = state == NoAccess   ? PROT_NONE
                          : state == ReadOnly ? PROT_READ
                                              : PROT_READ | PROT_WRITE;
  return syscall(SYS_mprotect, pages.first, pages.size(), protection) == 0;
}

bool isReadable(Address inside) {
  // This compares a word of the page, and moves no waiter.
  int unused = 0;
  return kernelCall(SYS_futex, roundDown(inside, pageBytes), FUTEX_CMP_REQUEUE_PRIVATE, 0, 0,
                    &unused, 0) != -EFAULT;
}

bool isWritable(Address page) {
  // This adds zero to a word of the page, atomically, and wakes nobody.
  int unused = 0;
  return kernelCall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

bool isMapped(Interval pages) {
  return kernelCall(SYS_msync, pages.first, pages.size(), MS_ASYNC) == 0;
}

void adviseHuge(Interval pages) {
  kernelCall(SYS_madvise, pages.first, pages.size(), MADV_HUGEPAGE);
}

Aside::Aside(Interval pages) : pages_(pages) {
  Address target = 0;
  // Huge pages survive only a move that keeps their alignment.
  if (pages.size() >= hugePageBytes)
    if (const void *room = mapPages(pages.size() + hugePageBytes)) {
      reserved_ = Interval::at(room, pages.size() + hugePageBytes);
      target = reserved_.first + (pages.first - reserved_.first) % hugePageBytes;
    }
  // One call cannot move parts of two mappings.
  while (!pages_.empty() && (moved_ = moveLeavingGuard(pages_, target)) == 0) {
    if (errno != EFAULT) failToOpen();
    // A failed call may have unmapped the target, which another thread may then take.
    if (target != 0) {
      syscall(SYS_munmap, reserved_.first, target - reserved_.first);
      syscall(SYS_munmap, target + pages.size(), reserved_.end - target - pages.size());
      reserved_ = {};
      target = 0;
    }
    pages_.end = pages_.first + roundDown(pages_.size() / 2, pageBytes);
  }
  if (moved_ != 0 && !protect(Interval::at(moved_, pages_.size()), Open)) failToOpen();
}

Aside::~Aside() { finish(NoAccess); }

void Aside::finish(State state) {
  if (moved_ == 0) return;
  const Interval moved = Interval::at(std::exchange(moved_, 0), pages_.size());
  if ((state != Open && !protect(moved, state)) ||
      syscall(SYS_mremap, moved.first, moved.size(), moved.size(),
              long{MREMAP_MAYMOVE | MREMAP_FIXED}, pages_.first) == -1)
    failToOpen();
  if (reserved_.empty()) return;
  syscall(SYS_munmap, reserved_.first, moved.first - reserved_.first);
  syscall(SYS_munmap, moved.end, reserved_.end - moved.end);
}

} // namespace looplift::pages
