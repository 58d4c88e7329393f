// The entry points of looplift/host.h.
#include "KeepErrno.h"
#include "Mirrors.h"
#include "Settings.h"
#include "looplift/host.h"
#include "looplift/region.hpp"

#include <array>
#include <shared_mutex>
#include <unordered_set>
#include <vector>

int looplift_enabled = 0;
int looplift_verifies = 0;
int looplift_active = 0;
__thread int looplift_lazy = 0;

namespace looplift {
namespace {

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

struct Receive {
  looplift_address buffer;
  long bytes;
  Address request;
  /// A program may copy a request, so that no wait names it. It is forgotten in the end.
  static constexpr int mostWaits = 256;
  int waitsLeft = mostWaits;
  bool tested = false;
};

/// Guarded by the lock of the mirrors.
std::vector<Receive> &receives() {
  static auto *const pending = new std::vector<Receive>;
  return *pending;
}

/// A kernel may have taken the buffer to the device before the message came.
void reclaim(const LockedMirrors &mirrors, const Receive &receive, bool inFlight) {
  if (!receive.buffer) return mirrors->wholeToHost(allMemory, HostAccess::Write);
  Mirror *mirror = mirrors->find(addressOf(receive.buffer));
  if (!mirror) return;
  const Interval range =
      receive.bytes < 0 ? mirror->host : Interval::at(receive.buffer, receive.bytes);
  // No kernel wrote these bytes, though they may lie between others that it did write.
  if (inFlight && receive.bytes >= 0) mirror->staleOnHost.remove(range);
  mirrors->toHost(*mirror, range, HostAccess::Write);
}

} // namespace

void enable() {
  looplift_enabled = settings().offload != Offload::Never ? 1 : 0;
  looplift_verifies = settings().verify ? 1 : 0;
}

} // namespace looplift

using namespace looplift;

int *looplift_lazy_address() { return &looplift_lazy; }
int *looplift_watched_address() { return &looplift_watched; }

void looplift_stand(const char *file, int line) {
  looplift_file = file;
  looplift_line = line;
}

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

void looplift_receive(looplift_address buffer, long bytes, looplift_address request) {
  const LockedMirrors mirrors;
  for (Receive &older : receives())
    if (older.request == addressOf(request)) older.request = 0;
  std::erase_if(receives(), [&](auto &older) {
    return older.buffer == buffer && older.bytes == bytes && buffer;
  });
  receives().push_back({buffer, bytes, addressOf(request)});
}

void looplift_complete(looplift_address requests, long bytes) {
  const KeepErrno keep;
  const LockedMirrors mirrors;
  for (Receive &receive : receives()) {
    const bool named = Interval::at(requests, std::max(bytes, 0L)).contains(receive.request);
    // After a test, the receive may be over and a kernel may have written its buffer since.
    receive.tested |= bytes == 0;
    reclaim(mirrors, receive,
            !receive.tested && (named || receive.waitsLeft == Receive::mostWaits));
    receive.waitsLeft = named ? 0 : receive.waitsLeft - 1;
  }
  std::erase_if(receives(), [](const Receive &receive) { return receive.waitsLeft == 0; });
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
