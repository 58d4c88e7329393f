#include "boundary/libc/Process.h"
#include "device/Device.h"
#include "looplift/host.h"
#include "memory/faults/HostAccess.h"
#include "region/Fitness.h"
#include "region/Footprints.h"
#include "region/HostLoop.h"
#include "region/Interop.h"
#include "region/Locate.h"
#include "region/Placement.h"
#include "region/Transfers.h"
#include "support/Clock.h"
#include "support/Unchecked.h"
#include "trace/Counters.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <array>
#include <cfenv>
#include <cstring>
#include <exception>

// A file that may read what another's loop leaves in these flags defines its place under this name.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] const char looplift_errno_reader[];
extern "C" [[gnu::weak]] const char looplift_exceptions_reader[];
// NOLINTEND(readability-identifier-naming)

namespace looplift {
namespace {

using State = Region::State;

constexpr std::size_t usualUses = 8;
constexpr std::size_t scalarSlotBytes = 16;

thread_local bool wantsAlternative = false;
thread_local Attempt handedOn;

/// Kernels know no other mode.
bool roundsToNearest() {
#ifdef __x86_64__
  // A program may set the mode of the vector unit alone, which fegetround does not read.
  constexpr unsigned roundingBits = 0x6000;
  return (__builtin_ia32_stmxcsr() & roundingBits) == 0;
#else
  return std::fegetround() == FE_TONEAREST;
#endif
}

bool setsFlagThatIsRead(const State &state) {
  const bool setsErrno = state.maySetErrno && looplift_errno_reader;
  if (!setsErrno && !looplift_exceptions_reader) return false;
  static std::atomic<bool> warned = false;
  if (!state.optional && !warned.exchange(true))
    warn("loops that could set %s run on the host, because %s may read that",
         setsErrno ? "errno" : "a floating-point exception",
         setsErrno ? looplift_errno_reader : looplift_exceptions_reader);
  return true;
}

/// Each time, the site waits twice as long before it tries again.
const char *refuseForAWhile(Site &site, const char *reason) {
  constexpr int mostDoublings = 20;
  site.startsToRefuse = (1 << std::min(site.setbacks++, mostDoublings)) - 1;
  return site.refusal = reason;
}

bool declineForCost(Region &region) {
  region.state().isTooSmall = true;
  return !region.state().optional && region.decline(doesNotPay);
}

void endProfile(State &state, bool fallsBack) {
  if (state.profiled) {
    const LockedMirrors lock;
    state.launch.reset();
    state.profiled.reset();
  }
  // An unannotated loop is on the host as a matter of course.
  const bool isSmall = state.isSkipped || state.isTooSmall;
  if (!fallsBack || state.optional || (isSmall && !profile::isOn())) return;
  hostloop::measure(isSmall          ? (state.attempt.reason ? state.attempt.reason : doesNotPay)
                    : state.obstacle ? state.obstacle
                    : state.overlaps ? "its arrays overlap"
                                     : "its sizes or strides are not as its kernels need them");
}

bool isAdopted(State &state, Address inside) {
  const Mirror *mirror = hasAdoptedMemory() ? state.mirrors().find(inside) : nullptr;
  return mirror && mirror->adopted;
}

bool touchesAdopted(State &state) {
  if (!hasAdoptedMemory()) return false;
  const auto loadsFromIt = [&](Interval load) { return isAdopted(state, load.first); };
  const auto usesIt = [&](const ArrayUse &use) {
    const std::optional<Interval> range = hull(use);
    return !isEmpty(use) &&
           (isAdopted(state, use.base) || (range && isAdopted(state, range->first)));
  };
  return std::ranges::any_of(state.uses, usesIt) || std::ranges::any_of(state.loads, loadsFromIt);
}

/// The subscripts of all uses of one array, which list the same strides in the same order.
std::vector<Dimension> allSubscripts(const State &state, const ArrayUse &array) {
  std::vector<Dimension> all(array.dimensions.begin(), array.dimensions.end());
  for (const ArrayUse &use : state.uses) {
    if (use.variable != array.variable || isEmpty(use)) continue;
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index].known &= use.dimensions[index].known;
      all[index].first = std::min(all[index].first, use.dimensions[index].first);
      all[index].end = std::max(all[index].end, use.dimensions[index].end);
    }
  }
  return all;
}

/// At the least: each array once for its reads, and once for its writes.
std::size_t bytesTouched(State &state) {
  std::pmr::vector<const ArrayUse *> sorted(&state.arena);
  for (const ArrayUse &use : state.uses) sorted.push_back(&use);
  std::ranges::sort(sorted, {}, [](const ArrayUse *use) { return use->range.first; });
  std::size_t bytes = 0;
  Address read = 0;
  Address written = 0;
  const auto add = [&](Address &done, Interval range) {
    if (range.end > done)
      bytes += range.end - std::max(std::exchange(done, range.end), range.first);
  };
  for (const ArrayUse *use : sorted) {
    if ((use->use & Reads) != 0) add(read, use->range);
    if (use->writes()) add(written, use->range);
  }
  return bytes;
}

void complete(State &state) {
  state.finished = true;
  endTiming(state);
  takeResults(state);
  if (userStream || state.usesAdopted) device::precede(userStream);
}

/// The bytes of a mirror that the running region may write.
Interval writtenIn(const State &state, const Mirror &mirror) {
  Interval written;
  for (const ArrayUse &use : state.uses)
    if (state.running && use.mirror == &mirror && use.writes()) written = written | use.range;
  return written;
}

/// False if the bytes cannot be read.
bool readValue(State &state, char *value, Interval range) {
  if (isAdopted(state, range.first)) {
    if (!isAdopted(state, range.end - 1) || !state.mirrors().deviceRunning()) return false;
    device::follow(userStream);
    copyToHost(value, pointerTo(range.first), range.size(), "adopted memory");
    return true;
  }
  if (pages::mayFault(range, HostAccess::Read)) {
    if (Mirror *mirror = state.mirrors().find(range.first)) {
      readCurrent(*mirror, value, range, writtenIn(state, *mirror));
      return true;
    }
  }
  const Address page = range.first / pageBytes;
  Address &readable = state.readablePages[page % state.readablePages.size()];
  if (page != 0 && page == readable && page == (range.end - 1) / pageBytes)
    copyUnchecked(value, pointerTo(range.first), range.size());
  else if (allocations::tryRead(value, range.first, range.size()))
    readable = page;
  else
    return false;
  return true;
}

} // namespace

Region::Region(Site &site) : state_(new (storage_) State(site)) {
  static_assert(sizeof(State) <= sizeof storage_);
  currentSite = &site;
  state_->attempt = std::exchange(handedOn, {});
  if (profile::isOn()) state_->enteredAt = secondsNow();
}

Region::~Region() {
  if (state_->isSkipped) {
    if (state_->attempt.isHandedOn) restAfterRefusal(*state_);
    if (profile::isOn()) endProfile(*state_, true);
    state_->~State();
    currentSite = nullptr;
    return;
  }
  if (state_->running && !state_->finished && !deviceLost()) {
    const NoThrow noThrow;
    complete(*state_);
  }
  if (!state_->running && !state_->cost.hasParts() && touchesAdopted(*state_) &&
      std::uncaught_exceptions() == 0) {
    const NoThrow noThrow;
    fail("the loop uses adopted device memory, but cannot run on the device: %s",
         state_->obstacle ? state_->obstacle : "its arrays overlap");
  }
  for (const Pool::Buffer buffer : state_->scratch) state_->mirrors().give(buffer);
  releaseMirrors(*state_);
  wantsAlternative = !state_->running && state_->hasAlternative && !state_->isTooSmall;
  const bool fallsBack = !state_->running && !wantsAlternative;
  if (wantsAlternative) (handedOn = state_->attempt).isHandedOn = true;
  if (fallsBack && (state_->isTooSmall || state_->optional || state_->attempt.reason) &&
      !state_->obtained)
    restAfterRefusal(*state_);
  if (fallsBack && !state_->cost.hasParts() && looplift_is_active())
    fetchForHost(*state_, state_->isTooSmall);
  if (fallsBack && !state_->optional) ++counters.hostFallbacks;
  learnFromRun(*state_, fallsBack);
  if (profile::detail != profile::Detail::None) endProfile(*state_, fallsBack);
  const std::function<void()> afterwards = std::move(state_->afterwards);
  state_->~State();
  if (afterwards) afterwards();
  currentSite = nullptr;
}

void Region::loadBytes(void *value, const void *object, long offset, std::size_t bytes) {
  if (!object) return;
  const Interval range{addressOf(object) + offset, addressOf(object) + offset + bytes};
  State &state = *state_;
  if (state.listLoads) state.listLoads->push_back(range);
  if (readValue(state, static_cast<char *>(value), range) && !state.running)
    state.loads.push_back(range);
}

void Region::addStore(const void *home, std::size_t bytes) {
  state_->stores.push_back(Interval::at(home, bytes));
}

void Region::storeBytes(void *home, const void *value, ValueType type) {
  if (state_->verifies) {
    state_->withheld.push_back(
        DeviceResult::ofScalar("a scalar in memory", home, type, static_cast<const char *>(value)));
    return;
  }
  const std::size_t bytes = type.bytes;
  std::array<char, scalarSlotBytes> loaded{};
  loadBytes(loaded.data(), home, 0, bytes);
  if (std::memcmp(loaded.data(), value, bytes) == 0) return;
  if (isAdopted(*state_, addressOf(home)))
    return copyToDevice(home, value, bytes, "adopted memory");
  // The kernels have all been issued, so this may fetch what they write on the same page.
  state_->mirrors().toHost(Interval::at(home, bytes), HostAccess::Write);
  std::memcpy(home, value, bytes);
}

void Region::addUse(void *pointer, const char *name, unsigned use, ValueType type,
                    Footprint footprint) {
  const long unit = (use & Bytes) != 0 ? 1 : type.bytes;
  Address base = 0;
  std::memcpy(&base, pointer, sizeof base);
  auto *dimensions =
      std::pmr::polymorphic_allocator<Dimension>(&state_->arena).allocate(footprint.size());
  std::uninitialized_copy(footprint.begin(), footprint.end(), dimensions);
  state_->uses.reserve(usualUses);
  state_->uses.push_back({pointer, base, name, use, unit, {dimensions, footprint.size()}, type});
}

void Region::writesField(long offset, long bytes) {
  state_->writtenFields.emplace_back(state_->uses.size() - 1, Interval::at(offset, bytes));
}

void Region::extent(const void *first, long bytes) {
  state_->extents.push_back(Interval::at(first, std::max(bytes, 0L)));
}

void Region::addScratch(void *pointer, std::size_t bytes) {
  state_->wantedScratch.emplace_back(pointer, bytes);
}

bool Region::independent() {
  locateAll(*state_);
  const auto narrows = [&] {
    if (!narrowByPicks(*state_)) return false;
    state_->located = false;
    return true;
  };
  for (const ArrayUse &use : state_->uses) {
    if (!use.writes() || use.range.empty()) continue;
    if (!isInjective(allSubscripts(*state_, use))) {
      if (narrows()) return independent();
      trace("different subscripts of %s may name the same element", use.name);
      return false;
    }
    for (const ArrayUse &other : state_->uses) {
      const bool inPlace = (use.use & other.use & InPlace) != 0 && use.base == other.base;
      if (inPlace || !sharesBytes(use, other) || interleave(use, other)) continue;
      if (narrows()) return independent();
      trace("%s overlaps %s", use.name, other.name);
      state_->overlaps = true;
      return false;
    }
  }
  return true;
}

bool Region::skips(Cost cost) {
  state_->cost = cost;
  state_->optional = cost.onlyIfResident();
  if (hasAdoptedMemory() || (!isSkipped(state_->site, cost.work) && !isResting(*state_)))
    return false;
  wantsAlternative = false;
  if (!cost.onlyIfResident()) ++counters.hostFallbacks;
  return state_->isSkipped = true;
}

bool Region::promising(Cost cost) {
  state_->cost = cost;
  state_->optional = cost.onlyIfResident();
  if (settings().offload == Offload::Never) return decline("LOOPLIFT_OFFLOAD is never");
  if (cost.hasParts() && (settings().verify || hasAdoptedMemory())) return false;
  if (hostloop::verifying()) {
    state_->optional = true;
    return false;
  }
  if (!roundsToNearest()) return decline("the rounding mode is not to nearest");
  if (setsFlagThatIsRead(*state_)) return decline("the program reads a flag that it could set");
  state_->usesAdopted = touchesAdopted(*state_);
  const bool mustRun = state_->usesAdopted || state_->isRetry ||
                       (settings().verify && (!cost.onlyIfResident() || looplift_is_active()));
  if (!mustRun && !mayBeWorthMoving(*state_)) return declineForCost(*this);
  // Not before, since many threads at once may pass through a short loop that stays on the host.
  if (profile::isOn() && !state_->profiled) {
    state_->mirrors();
    state_->profiled.emplace(Activity::Launch, "", 0, state_->enteredAt);
  }
  return true;
}

bool Region::start(Cost cost) {
  if (!promising(cost)) return false;
  State &state = *state_;
  state.verifies = settings().verify && !state.usesAdopted;
  locateAll(state);
  if (state.obstacle) return decline(state.obstacle);
  if (state.site.startsToRefuse > 0) {
    --state.site.startsToRefuse;
    return decline(state.site.refusal);
  }
  if (state.isRetry && settings().offload == Offload::Auto)
    state.history = &historyOf(state.site, cost.work);
  if (!state.isRetry && !state.verifies && !state.usesAdopted && !isWorthMoving(state))
    return declineForCost(*this);
  if (const char *reason = boundary::readyDevice(state.mirrors())) {
    if (settings().offload == Offload::Always && !state.mirrors().deviceStarted())
      fail(looplift_device_error, "LOOPLIFT_OFFLOAD is always, but %s", reason);
    return decline(reason);
  }
  if (const char *reason = prepareKernels(state.site, cost.callsLibrary, state.mirrors())) {
    warnOfUnfitCard(reason);
    return decline(refuseForAWhile(state.site, reason));
  }
  if (!obtainMemory(state)) {
    constexpr const char *tooLarge = "its data does not fit on the device";
    if (settings().memoryLimit == SIZE_MAX) warnOfUnfitCard(tooLarge);
    return decline(tooLarge);
  }
  if (userStream || state.usesAdopted) device::follow(userStream);
  moveToDevice(state);
  state.buffersAtStart = state.mirrors().buffersTaken();
  if (state.profiled) {
    workOfLaunch = state.workOfLaunch();
    state.profiled->addRun(bytesTouched(state));
  }
  beginTiming(state);
  return state.running = true;
}

bool Region::abandon() {
  state_->running = false;
  refuseForAWhile(state_->site, "its last launch was abandoned");
  return decline(
      "it would print, throw or end the program, or a check of its pointers or scratch fails");
}

bool abandonAfterUndoing(Region &region, const char *reason) {
  State &state = region.state();
  state.launchedAt.reset();
  complete(state);
  state.running = false;
  return region.decline(refuseForAWhile(state.site, reason));
}

bool Region::finish() {
  complete(*state_);
  if (state_->verifies) hostloop::compare(state_->site, std::move(state_->withheld));
  return !state_->verifies;
}

void Region::hasAlternative() { state_->hasAlternative = true; }

void Region::maySetErrno() { state_->maySetErrno = true; }

bool Region::decline(const char *reason) {
  state_->obstacle = reason;
  const bool triesAgain = state_->hasAlternative && !state_->isTooSmall;
  trace("%s: %s",
        state_->cost.hasParts() ? "runs its loops one by one"
        : triesAgain            ? "tries its body as written"
                                : "runs on the host",
        reason);
  return false;
}

void Region::setResult(int index, const void *value, std::size_t bytes) {
  std::memcpy(ThreadState::own().results[index].data(), value, bytes);
}

void *Region::stream() const { return device::stream(); }

int Region::multiprocessors() const {
  return state_->running || state_->mirrors().deviceStarted() ? device::multiprocessors() : 0;
}

void Region::download(void *host, const void *device, std::size_t bytes) {
  {
    const Activity activity(Activity::Wait, "a scalar", bytes);
    device::download(host, device, bytes);
  }
  charge(state_->account(), secondsToCopy(bytes));
}

void Region::launching(const char *kernel) {
  state_->scalars.clear();
  state_->launch.emplace(Activity::Kernel, kernel);
}

void Region::launched(int status) {
  device::checkLaunch(status);
  state_->launch.reset();
}

void *Region::workspace() const {
  state_->usesWorkspace = true;
  return state_->mirrors().workspace();
}

Dimension Region::reach(const void *array, long elementBytes) const {
  const auto holdsArray = [&](const void *variable) {
    return std::memcmp(variable, static_cast<const void *>(&array), sizeof array) == 0;
  };
  for (const auto &[variable, bytes] : state_->wantedScratch)
    if (holdsArray(variable)) return {1, 0, bytes / elementBytes};
  Interval range;
  long base = 0;
  for (const ArrayUse &use : state_->uses)
    if (use.mirror && holdsArray(use.variable)) {
      range = range | use.range;
      base = static_cast<long>(use.base);
    }
  return {1, (static_cast<long>(range.first) - base) / elementBytes,
          (static_cast<long>(range.end) - base) / elementBytes};
}

void *Region::spareOf(const void *array, long elementBytes) {
  const auto known =
      std::ranges::find(state_->spares, array, &std::pair<const void *, void *>::first);
  if (known != state_->spares.end()) return known->second;
  // Its rows lie across cache lines as the array's do.
  constexpr long lineBytes = 128;
  const Dimension subscripts = reach(array, elementBytes);
  const Address first = addressOf(array) + subscripts.first * elementBytes;
  const Pool::Buffer buffer =
      state_->mirrors().take((subscripts.end - subscripts.first) * elementBytes + lineBytes);
  if (!buffer.memory) return nullptr;
  state_->scratch.push_back(buffer);
  void *spare =
      pointerTo(addressOf(buffer.memory) + first % lineBytes - subscripts.first * elementBytes);
  return state_->spares.emplace_back(array, spare).second;
}

void *Region::scalarSlot() {
  state_->usesWorkspace = true;
  if (state_->scalarBytesUsed == Mirrors::scalarBytes) fail("the region has too many scalars");
  state_->scalarBytesUsed += scalarSlotBytes;
  return state_->mirrors().workspace() + workspaceBytes + state_->scalarBytesUsed - scalarSlotBytes;
}

void Region::releaseScalarSlot() { state_->scalarBytesUsed -= scalarSlotBytes; }

void Region::scalarChanges(const void *slot, std::size_t bytes) {
  state_->changedScalars = state_->changedScalars | Interval::at(slot, bytes);
  state_->scalars.clear();
}

void Region::readScalar(void *value, const void *slot, std::size_t bytes) {
  const Interval all = state_->changedScalars;
  std::pmr::vector<char> &copy = state_->scalars;
  if (copy.empty()) {
    copy.resize(all.size());
    download(copy.data(), pointerTo(all.first), all.size());
  }
  std::memcpy(value, &copy[addressOf(slot) - all.first], bytes);
}

} // namespace looplift

int looplift_wants_alternative() {
  return std::exchange(looplift::wantsAlternative, false) ? 1 : 0;
}

const void *looplift_result(int index) {
  return looplift::ThreadState::own().results[index].data();
}
