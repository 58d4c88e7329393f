// The entry points of looplift/host.h.
#include "Mirrors.h"
#include "Settings.h"
#include "looplift/host.h"
#include "looplift/region.hpp"

#include <array>
#include <cerrno>
#include <shared_mutex>
#include <unordered_set>

int looplift_enabled = 0;
int looplift_active = 0;
__thread int looplift_lazy = 0;

namespace looplift {
namespace {

/// Hooks run between a library call and the program's look at errno.
class KeepErrno {
public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno &) = delete;
  KeepErrno &operator=(const KeepErrno &) = delete;
  ~KeepErrno() { errno = saved_; }

private:
  int saved_ = errno;
};

void touch(looplift_address first, long bytes, HostAccess access) {
  const Interval range = Interval::at(first, std::max(bytes, 0L));
  if (!mayNeedTransfer(range, access)) return;
  const KeepErrno keep;
  LockedMirrors()->toHost(range, access);
}

void touchAllocation(looplift_address inside, HostAccess access) {
  if (!inside) return;
  // A pointer may stand just past its array, or a little before it as in one-based indexing.
  constexpr Address oneBasedSlack = 64;
  const Address address = addressOf(inside);
  if (!mayNeedTransfer({address - 1, address + oneBasedSlack}, access)) return;
  const KeepErrno keep;
  const Address reach = allocations::find(address) ? 1 : oneBasedSlack;
  LockedMirrors()->wholeToHost({address - 1, address + reach}, access);
}

void touchElements(looplift_address array, long unit, long first, long end, HostAccess access) {
  // A loop that stops early may have any bound, and an unsigned one may look negative here.
  constexpr long far = 1L << 40;
  if (!array || first == end) return;
  if (first < -far || end < 0 || end > far / std::max(unit, 1L))
    return touchAllocation(array, access);
  if (first > end) return;
  Interval range{addressOf(array) + first * unit, addressOf(array) + end * unit};
  if (!mayNeedTransfer(range, access)) return;
  const KeepErrno keep;
  if (const auto object = allocations::find(addressOf(array)); object && object->overlaps(range))
    range = range & *object;
  LockedMirrors()->toHost(range, access);
}

void touchEverything(HostAccess access) {
  if (!mayNeedTransfer(allMemory, access)) return;
  const KeepErrno keep;
  LockedMirrors()->wholeToHost(allMemory, access);
}

struct TranslatedFunctions {
  static TranslatedFunctions &instance() {
    static auto *const functions = new TranslatedFunctions;
    return *functions;
  }
  std::unordered_set<looplift_function> addresses;
  std::shared_mutex mutex;
};

bool isTranslated(looplift_function callee) {
  static thread_local looplift_function lastFound = nullptr;
  if (!callee) return false;
  if (callee == lastFound) return true;
  TranslatedFunctions &functions = TranslatedFunctions::instance();
  const std::shared_lock lock(functions.mutex);
  if (!functions.addresses.contains(callee)) return false;
  lastFound = callee;
  return true;
}

} // namespace

void enable() { looplift_enabled = settings().offload != Offload::Never ? 1 : 0; }

} // namespace looplift

using namespace looplift;

void looplift_read(looplift_address first, long bytes) { touch(first, bytes, HostAccess::Read); }
void looplift_write(looplift_address first, long bytes) { touch(first, bytes, HostAccess::Write); }
void looplift_read_range(looplift_address array, long unit, long first, long end) {
  touchElements(array, unit, first, end, HostAccess::Read);
}
void looplift_write_range(looplift_address array, long unit, long first, long end) {
  touchElements(array, unit, first, end, HostAccess::Write);
}
void looplift_read_all(looplift_address inside) { touchAllocation(inside, HostAccess::Read); }
void looplift_write_all(looplift_address inside) { touchAllocation(inside, HostAccess::Write); }
void looplift_read_everything() { touchEverything(HostAccess::Read); }
void looplift_write_everything() { touchEverything(HostAccess::Write); }

looplift_address looplift_peek(looplift_address object, long offset) {
  // Kernels never store pointers, so the host's copy of one is always current.
  const void *pointer = nullptr;
  if (object)
    allocations::tryRead(static_cast<void *>(&pointer), addressOf(object) + offset, sizeof pointer);
  return pointer;
}

void looplift_wait() {
  const KeepErrno keep;
  LockedMirrors()->wait();
}

void looplift_foreign() {
  looplift_lazy = 0;
  if (!LOOPLIFT_IS_ACTIVE) return;
  looplift_write_everything();
}

void looplift_call(looplift_function callee) {
  if (!isTranslated(callee)) looplift_foreign();
}

void looplift_call_virtual(looplift_address object, long slot) {
  // A table never changes, so one look at each slot is enough.
  static thread_local std::array<Address, 16> translatedSlots;
  const Address entry = addressOf(looplift_peek(object, 0)) + slot * sizeof(looplift_function);
  Address &known = translatedSlots[entry / sizeof(looplift_function) % translatedSlots.size()];
  if (entry != 0 && known == entry) return;
  const auto callee =
      reinterpret_cast<looplift_function>(addressOf(looplift_peek(pointerTo(entry), 0)));
  if (isTranslated(callee))
    known = entry;
  else
    looplift_foreign();
}

void looplift_jump() {
  looplift_foreign();
  allocations::popStack(0);
}

void looplift_add_function(looplift_function translated) {
  TranslatedFunctions &functions = TranslatedFunctions::instance();
  const std::scoped_lock lock(functions.mutex);
  functions.addresses.insert(translated);
}

void looplift_add_global(looplift_address first, unsigned long bytes) {
  if (!allocations::find(addressOf(first))) allocations::add(Interval::at(first, bytes));
}

void looplift_add_exit_code() { keepDataForExit(); }

long looplift_push_stack(looplift_address first, unsigned long bytes) {
  return allocations::pushStack(Interval::at(first, bytes));
}

void looplift_pop_stack(long depth) { allocations::popStack(depth); }
