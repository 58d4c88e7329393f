#include "CostModel.h"
#include "Device.h"
#include "Footprints.h"
#include "Guards.h"
#include "HostLoop.h"
#include "Interface.h"
#include "Report.h"
#include "Settings.h"
#include "looplift/host.h"

#include <array>
#include <cstring>
#include <exception>
#include <numeric>

namespace looplift {
namespace {

using State = Region::State;

constexpr const char *tooSmall = "the work does not pay for the move";
constexpr std::size_t usualUses = 8;
constexpr std::size_t scalarSlotBytes = 16;
/// The translator leaves a region that assigns more scalars than this on the host.
constexpr int mostResults = 64;
alignas(scalarSlotBytes) thread_local std::array<char, scalarSlotBytes> results[mostResults];

std::optional<Interval> trackedObject(State &state, Address inside) {
  // Another thread's stack array is known here only by its mirror.
  if (const Mirror *mirror = state.mirrors().find(inside)) return mirror->host;
  return allocations::find(inside);
}

bool isAdopted(State &state, Address inside) {
  const Mirror *mirror = hasAdoptedMemory() ? state.mirrors().find(inside) : nullptr;
  return mirror && mirror->adopted;
}

bool touchesAdopted(State &state) {
  return hasAdoptedMemory() && std::ranges::any_of(state.uses, [&](const ArrayUse &use) {
           const std::optional<Interval> range = hull(use);
           return !isEmpty(use) &&
                  (isAdopted(state, use.base) || (range && isAdopted(state, range->first)));
         });
}

std::optional<Interval> statedObject(const State &state, Address inside) {
  for (const Interval extent : state.extents)
    if (extent.contains(inside)) return extent;
  return std::nullopt;
}

/// Finds the object that a use falls in, and clips the use to it. False if that is unknown.
bool locate(State &state, ArrayUse &use) {
  const std::optional<Interval> range = hull(use);
  const bool perhaps = (use.use & Perhaps) != 0;
  if (isEmpty(use) || (use.base == 0 && (perhaps || !range))) return true;

  // The pointer itself may stand outside its array, so exact footprints speak first.
  const Address anchor =
      range && (!perhaps || !trackedObject(state, use.base)) ? range->first : use.base;
  std::optional<Interval> object = trackedObject(state, anchor);
  if (range && !(object && object->overlaps(*range))) object = trackedObject(state, range->end - 1);
  if (!object || (range && !perhaps && !object->contains(*range)))
    if (const auto around = trackedObject(state, use.base); around) object = around;
  use.resident = object && (object->size() >= smallestResident || isAdopted(state, object->first));
  if (!object) object = statedObject(state, use.base);
  if (!object && range) object = statedObject(state, range->first);
  if ((use.use & Whole) != 0 && !(object && (!range || object->contains(*range)))) return false;
  if (!object && range && !perhaps) object = range;
  if (!object) return false;

  use.object = *object;
  // A footprint far outside its object comes of unsigned arithmetic that wrapped round.
  constexpr Address farOutside = Address{1} << 30;
  const bool plausible = range && range->end <= object->end + farOutside;
  if (settings().debug && plausible && !perhaps && !object->contains(*range))
    warn("the loop reaches bytes %ld to %ld of the allocation of %s, which has %zu",
         static_cast<long>(range->first - object->first),
         static_cast<long>(range->end - 1 - object->first), use.name, object->size());
  use.range = plausible ? *range & *object : *object;
  if (!plausible) use.use &= ~(Overwrites | InPlace);
  if (use.range.empty()) use.range = use.object = {};
  return true;
}

void locateAll(State &state) {
  if (state.located) return;
  state.located = true;
  for (ArrayUse &use : state.uses) {
    const bool wrote = use.writes();
    if (locate(state, use)) {
      if (wrote) use.use |= Writes;
      continue;
    }
    trace("the size of %s is not known; state it with '#pragma looplift extent'", use.name);
    state.obstacle = "it uses memory of unknown size";
  }
  for (const ArrayUse &use : state.uses) {
    for (const ArrayUse &other : state.uses)
      if (use.variable == other.variable && use.resident && !other.object.empty() &&
          !use.object.empty() && use.object != other.object)
        state.obstacle = "one pointer reaches into two allocations";
    for (const Interval load : state.loads)
      if (use.writes() && use.range.overlaps(load))
        state.obstacle = "it may write a size or pointer that it also reads";
  }
  for (const Interval store : state.stores) {
    const auto overlaps = [&](Interval other) { return store.overlaps(other); };
    if (std::ranges::count_if(state.loads, overlaps) > 1 ||
        std::ranges::any_of(state.uses, overlaps, &ArrayUse::range))
      state.obstacle = "it assigns a scalar that it also reaches by another name";
  }
}

bool sharesBytes(const ArrayUse &use, const ArrayUse &other) {
  return use.variable != other.variable && use.range.overlaps(other.range);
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

bool needsNoUpload(const State &state, const ArrayUse &use) {
  return (use.use & Overwrites) != 0 && isDense(use) &&
         std::ranges::none_of(state.uses, [&](auto &other) { return sharesBytes(use, other); });
}

Placement placementOf(State &state) {
  IntervalSet up;
  IntervalSet down;
  for (const ArrayUse &use : state.uses) {
    const Mirror *mirror = state.mirrors().find(use.range.first);
    if (!mirror) {
      up.add(use.range);
      continue;
    }
    for (const Interval gap : mirror->onDevice.missing(use.range)) up.add(gap);
    for (const Interval part : mirror->staleOnHost.within(use.range)) down.add(part);
  }
  return {static_cast<double>(up.size()), static_cast<double>(down.size()),
          state.mirrors().deviceStarted()};
}

/// A quick test without the lock. False means that the host has current values of all the data.
bool mayUseStaleData(const State &state) {
  if (!mayNeedTransfer(allMemory, HostAccess::Read)) return false;
  return std::ranges::any_of(state.uses, [](const ArrayUse &use) {
    return mayNeedTransfer(hull(use).value_or(allMemory), HostAccess::Read);
  });
}

void markWrites(State &state) {
  if (state.verifies) return;
  for (const ArrayUse &use : state.uses)
    if (use.mirror && use.writes()) state.mirrors().wroteOnDevice(*use.mirror, use.range);
}

/// Uses of one array, and uses that overlap, share a buffer, so that aliasing survives.
bool obtainTransients(State &state) {
  IntervalSet ranges;
  for (const ArrayUse &use : state.uses) {
    Interval range = use.range;
    for (const ArrayUse &other : state.uses)
      if (other.variable == use.variable) range = range | other.range;
    if (!use.resident && !use.range.empty()) ranges.add(range);
  }
  for (const Interval range : ranges.within(allMemory)) {
    state.mirrors().toHost(range, HostAccess::Write);
    Mirror &mirror = state.transients.emplace_back();
    mirror.host = range;
    if (!state.mirrors().reserve(mirror)) return false;
    for (ArrayUse &use : state.uses)
      if (!use.resident && range.overlaps(use.range)) use.mirror = &mirror;
  }
  return true;
}

bool obtainMemory(State &state) {
  state.mirrors().beginRegion();
  for (ArrayUse &use : state.uses)
    if (use.resident && !use.range.empty()) {
      use.mirror = state.mirrors().obtain(use.object);
      if (!use.mirror) return false;
    }
  for (const auto &[variable, bytes] : state.wantedScratch) {
    const char *memory =
        state.scratch.emplace_back(state.mirrors().take(std::max<std::size_t>(bytes, 1))).memory;
    if (!memory) return false;
    std::memcpy(variable, static_cast<const void *>(&memory), sizeof memory);
  }
  return obtainTransients(state);
}

void moveToDevice(State &state) {
  for (const ArrayUse &use : state.uses)
    if (use.mirror && state.verifies)
      state.mirrors().toHost(*use.mirror, use.range, HostAccess::Read);
  for (const ArrayUse &use : state.uses)
    if (use.mirror && !state.verifies && needsNoUpload(state, use))
      use.mirror->onDevice.add(use.range);
  for (const ArrayUse &use : state.uses) {
    if (!use.mirror) continue;
    state.mirrors().toDevice(*use.mirror, use.range, use.name);
    const char *device = use.mirror->deviceAddress(use.base);
    std::memcpy(use.variable, static_cast<const void *>(&device), sizeof device);
  }
  markWrites(state);
}

/// Takes what the kernels wrote aside, and leaves the host's copy as the only one.
void withholdWrites(State &state) {
  for (const ArrayUse &use : state.uses) {
    if (!use.mirror || !use.writes()) continue;
    long step = (use.use & Bytes) != 0 ? 0 : use.unit;
    for (const Dimension &dimension : use.dimensions)
      step = std::gcd(step, dimension.stride * use.unit);
    step = std::max<long>(step, use.type.bytes);
    const auto withhold = [&](const std::string &name, Interval part, Address base, Address home) {
      std::vector<char> bytes(part.size());
      copyToHost(bytes.data(), use.mirror->deviceAddress(part.first), part.size(), use.name);
      state.withheld.push_back({name, base, home, use.type, step, std::move(bytes)});
    };
    state.mirrors().overwriteOnHost(use.range);
    const std::size_t before = state.withheld.size();
    for (const auto &[row, home] : state.packedRows)
      if (const Interval part = row & use.range; !part.empty())
        withhold(std::string("a row of ") + use.name, part, home, home + (part.first - row.first));
    if (state.withheld.size() == before) withhold(use.name, use.range, use.base, use.range.first);
  }
}

void complete(State &state) {
  state.finished = true;
  for (const ArrayUse &use : state.uses)
    if (use.mirror && use.writes()) guards::check(*use.mirror, use.name);
  if (state.verifies) withholdWrites(state);
  for (Mirror &mirror : state.transients)
    state.mirrors().toHost(mirror, mirror.host, HostAccess::Read);
  if (userStream || state.usesAdopted) device::precede(userStream);
}

} // namespace

Region::Region(Site &site) {
  // Regions do not nest, so each thread needs room for one.
  alignas(State) static thread_local char storage[sizeof(State)];
  state_ = new (storage) State(site);
  state_->uses.reserve(usualUses);
  currentSite = &site;
}

Region::~Region() {
  if (state_->running && !state_->finished && !deviceLost()) {
    const NoThrow noThrow;
    complete(*state_);
  }
  for (Mirror &mirror : state_->transients) state_->mirrors().discard(mirror);
  if (!state_->running && touchesAdopted(*state_) && std::uncaught_exceptions() == 0) {
    const NoThrow noThrow;
    fail("the loop uses adopted device memory, but cannot run on the device: %s",
         state_->obstacle ? state_->obstacle : "its arrays overlap");
  }
  for (const Pool::Buffer buffer : state_->scratch) state_->mirrors().give(buffer);
  if (!state_->running && !state_->optional) ++counters.hostFallbacks;
  state_->~State();
  currentSite = nullptr;
}

void Region::loadBytes(void *value, const void *object, long offset, std::size_t bytes) {
  if (!object) return;
  const Interval range{addressOf(object) + offset, addressOf(object) + offset + bytes};
  State &state = *state_;
  if (state.listLoads) state.listLoads->push_back(range);
  if (mayNeedTransfer(range, HostAccess::Read)) {
    state.mirrors().toHost(range, HostAccess::Read);
    // Reading ahead may have fetched bytes that kernels are yet to write.
    if (state.running) markWrites(state);
  }
  constexpr Address pageBytes = 4096;
  const Address page = range.first / pageBytes;
  Address &readable = state.readablePages[page % state.readablePages.size()];
  if (page != 0 && page == readable && page == (range.end - 1) / pageBytes)
    allocations::readUnchecked(value, range.first, bytes);
  else if (allocations::tryRead(value, range.first, bytes))
    readable = page;
  else
    return;
  if (!state.running) state.loads.push_back(range);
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
  state_->uses.push_back({pointer, base, name, use, unit, {dimensions, footprint.size()}, type});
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
      return false;
    }
  }
  return true;
}

bool Region::promising(Cost cost) {
  const Offload offload = settings().offload;
  state_->optional = cost.onlyIfResident;
  if (offload == Offload::Never) return decline("LOOPLIFT_OFFLOAD is never");
  if (hostloop::verifying()) {
    state_->optional = true;
    return false;
  }
  state_->usesAdopted = touchesAdopted(*state_);
  if (state_->usesAdopted || (settings().verify && (!cost.onlyIfResident || looplift_is_active())))
    return true;
  const bool standsAlone =
      !cost.onlyIfResident && (offload == Offload::Always || fasterOnDevice(cost));
  return standsAlone || mayUseStaleData(*state_) || (!cost.onlyIfResident && decline(tooSmall));
}

bool Region::start(Cost cost) {
  if (!promising(cost)) return false;
  State &state = *state_;
  const Offload offload = settings().offload;
  const bool weighs = offload == Offload::Auto;
  state.verifies = settings().verify && !state.usesAdopted;
  locateAll(state);
  if (state.obstacle) return decline(state.obstacle);
  if (state.site.startsToRefuse > 0) {
    --state.site.startsToRefuse;
    return decline("its last launch was abandoned");
  }
  if ((weighs || cost.onlyIfResident) && !state.verifies && !state.usesAdopted) {
    const Placement placement = placementOf(state);
    if (cost.onlyIfResident && placement.bytesToHost == 0) return false;
    if (weighs && !worthOffloading(state.site, cost, placement)) {
      hostloop::time(state.site, cost);
      return decline(tooSmall);
    }
  }
  if (const char *reason = state.mirrors().startDevice()) {
    if (offload == Offload::Always && !state.mirrors().deviceStarted())
      fail(looplift_device_error, "LOOPLIFT_OFFLOAD is always, but %s", reason);
    return decline(reason);
  }
  if (!obtainMemory(state)) return decline("its data does not fit on the device");
  if (userStream || state.usesAdopted) device::follow(userStream);
  moveToDevice(state);
  state.workPerLaunch = cost.work / std::max(cost.launches, 1.0);
  state.mirrors().issued();
  return state.running = true;
}

bool Region::abandon() {
  constexpr int mostDoublings = 20;
  Site &site = state_->site;
  site.startsToRefuse = (1 << std::min(site.abandons++, mostDoublings)) - 1;
  state_->running = false;
  return decline(
      "it would print, throw or end the program, or its pointers lead to several allocations");
}

bool Region::finish() {
  complete(*state_);
  if (state_->verifies) hostloop::compare(state_->site, std::move(state_->withheld));
  return !state_->verifies;
}

bool Region::decline(const char *reason) {
  state_->obstacle = reason;
  trace("runs on the host: %s", reason);
  return false;
}

void Region::setResult(int index, const void *value, std::size_t bytes) {
  std::memcpy(results[index].data(), value, bytes);
}

void *Region::stream() const { return device::stream(); }

int Region::multiprocessors() const { return device::multiprocessors(); }

void Region::download(void *host, const void *device, std::size_t bytes) {
  copyToHost(host, device, bytes, "a scalar");
}

void Region::launching(const char *kernel) {
  state_->scalars.clear();
  state_->launch.emplace(Activity::Kernel, kernel);
}

void Region::launched(int status) {
  device::checkLaunch(status);
  state_->launch.reset();
}

void *Region::workspace() const { return state_->mirrors().workspace(); }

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

void *Region::scalarSlot() {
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

const void *looplift_result(int index) { return looplift::results[index].data(); }
