#include "region/Placement.h"

#include "boundary/patching/Guarding.h"
#include "device/Startup.h"
#include "looplift/host.h"
#include "memory/mirrors/Temporaries.h"
#include "placement/HostUsers.h"
#include "placement/Placer.h"
#include "region/Footprints.h"
#include "region/HostLoop.h"
#include "region/UploadAhead.h"
#include "support/Clock.h"
#include "trace/Settings.h"

#include <bit>

namespace looplift {
namespace {

using State = Region::State;

/// To weigh a loop takes microseconds, which a run that is this long hides.
constexpr double longRun = 2e-3;

/// The runtime's lock guards it.
constinit HostUsers hostUsers;
double programStart = 0;

/// Only the first thread's time loops are followed.
constinit TimeLoops firstThreadsLoops;
constinit TimeLoops noLoops;
thread_local bool isFirstThread = false;

[[gnu::constructor(101)]] void noteProgramStart() {
  programStart = secondsNow();
  isFirstThread = true;
}

template <class T> T loadRelaxed(T &value) {
  return std::atomic_ref(value).load(std::memory_order_relaxed);
}

/// Many threads may read it, so it is written only when it changes.
template <class T> void storeIfNew(T &place, T value) {
  if (loadRelaxed(place) != value) std::atomic_ref(place).store(value, std::memory_order_relaxed);
}

History &historyOf(State &state) {
  if (!state.history) state.history = &historyOf(state.site, state.cost.work);
  return *state.history;
}

bool mayMeetGuard(const State &state) {
  const bool asksForStale = state.cost.onlyIfResident();
  if ((asksForStale ? Mirror::staleRuns : Mirror::guardedRuns) == 0) return false;
  return !state.reached.empty() || std::ranges::any_of(state.uses, [&](const ArrayUse &use) {
    // The map would take longer to search than a small loop to run.
    constexpr std::size_t widestSearch = 64 << 20;
    const std::optional<Interval> range = hull(use);
    return !range || range->size() > widestSearch ||
           pages::mayFault(*range,
                           use.writes() && !asksForStale ? HostAccess::Write : HostAccess::Read);
  });
}

bool isWholeTimeLoop(State &state) {
  constexpr double leastSeconds = 0.1;
  return state.cost.hasParts() && hostSecondsOf(historyOf(state), state.cost) > leastSeconds;
}

bool isHeldBack(State &state) {
  constexpr double longestHeld = 1e-4;
  return hostloop::holdsLaunches() && hostSecondsOf(historyOf(state), state.cost) < longestHeld;
}

class Survey {
public:
  explicit Survey(State &state) : state_(state) {
    arrays_.reserve(state.uses.size() + state.reached.size());
    for (const ArrayUse &use : state.uses) add(use.range, use.allocation, use.use);
    for (const Reached &window : state.reached)
      add(window.range, window.allocation, window.writes ? Writes : Reads);
    data_.onDevice = arrays_;
    data_.upload = secondsToUpload(missing_.size());
  }

  const Residence &data() const { return data_; }

private:
  static std::size_t bytesIn(const IntervalSet &set, Interval range) {
    if (set.covers(range)) return range.size();
    std::size_t bytes = 0;
    for (const Interval part : set.within(range)) bytes += part.size();
    return bytes;
  }

  void add(Interval range, const Allocation &allocation, unsigned use) {
    const bool writes = (use & Writes) != 0;
    const bool isUploaded = (use & Overwrites) == 0;
    Mirror *mirror = state_.mirrors().find(range.first);
    const Interval guardable = mirror && !mirror->guardable.empty() ? mirror->guardable
                               : boundary::mayGuard()               ? allocation.pages()
                                                                    : Interval{};
    const Interval guarded = range & guardable;
    if (const std::size_t rest = range.size() - guarded.size(); writes || rest > largestShadow)
      data_.eachRun += secondsToCopy(rest) * (writes ? 2 : 1);
    constexpr std::size_t vastRange = 256 << 20;
    constexpr std::size_t vastAllocation = 1 << 30;
    data_.isVast |=
        (bytes_ += range.size()) >= vastRange || allocation.extent.size() >= vastAllocation;
    if (const History &history = historyOf(state_); history.runs > 0 && history.recentRuns == 0)
      data_.eachRun += hostUsers.costOfSharing(history.asUser, range, writes);
    if (!mirror) {
      if (writes && allocation.kind == Allocation::Heap && settings().offload == Offload::Auto)
        temporaries::expectIfNew(allocation.extent.size());
      return missing_.add(isUploaded ? guarded : Interval{});
    }
    const std::size_t resident = bytesIn(mirror->onDevice, guarded);
    if (isUploaded && resident < guarded.size())
      for (const Interval gap : mirror->onDevice.missing(guarded)) missing_.add(gap);
    const std::size_t stale = bytesIn(mirror->staleOnHost, guarded);
    data_.isStaleOnHost |= stale > 0;
    const bool spoils = writes && mirror->writer != &historyOf(state_).copies;
    const double roundTrip = secondsToFetch(stale) + (spoils ? secondsToUpload(resident) : 0);
    if (!arrays_.empty() && arrays_.back().loss == &mirror->loss)
      arrays_.back().roundTrip = std::max(arrays_.back().roundTrip, roundTrip);
    else
      arrays_.push_back({&mirror->loss, roundTrip});
  }

  State &state_;
  std::pmr::vector<Residence::Array> arrays_{&state_.arena};
  IntervalSet missing_;
  std::size_t bytes_ = 0;
  Residence data_;
};

/// The host runs the loop so many times. Even one that is too short to be weighed takes arrays
/// home.
void noteHostUser(State &state, long runs, double loss) {
  constexpr double leastLoss = 5e-5;
  HostUsers::Loop &loop = historyOf(state).asUser;
  if (state.cost.hasParts() || loss < leastLoss || state.uses.empty() ||
      !loop.isDue(runs, secondsNow()))
    return;
  state.mirrors();
  std::pmr::vector<HostUsers::Use> uses(&state.arena);
  for (const ArrayUse &use : state.uses)
    if (const Interval range = state.located ? use.range : hull(use).value_or(Interval{});
        !isEmpty(use) && !range.empty())
      uses.push_back(
          {range, allocations::find(range.first).value_or(Allocation{}).extent, use.writes()});
  hostUsers.note(loop, uses, loss, secondsNow());
}

/// The run on the host would spoil the copies of what it writes.
void uploadInputsAhead(const State &state) {
  for (const ArrayUse &use : state.uses)
    if (std::ranges::none_of(state.uses, [&](const ArrayUse &other) {
          return other.writes() && other.range.overlaps(use.range);
        }))
      uploadAhead(use.range, use.allocation, use.name);
}

bool weighs(State &state, Times times, const Residence &data) {
  // The runtime's own kernels multiply by vectors until the library is there.
  const bool wantsLibrary = state.cost.callsLibrary && !state.cost.has(Cost::OnlyVectors);
  const bool needsLibrary = wantsLibrary && !startup::hasLibrary();
  const Missing missing = state.mirrors().deviceStarted()
                              ? (needsLibrary ? Missing::Library : Missing::Nothing)
                              : (needsLibrary ? Missing::Both : Missing::Device);
  History &history = historyOf(state);
  const long runs = 1 + (history.unweighedRuns += std::exchange(runsSkippedByTeam, 0));
  const Placer::Side side = placer.weigh(history, times, data, missing, secondsNow() - programStart,
                                         isFirstThread ? firstThreadsLoops : noLoops);
  const bool moves = side == Placer::Side::Device ||
                     (side == Placer::Side::DeviceOnceLoaded && startup::poll(wantsLibrary));
  if (moves && wantsLibrary) startup::needsLibrary();
  if (!moves && side == Placer::Side::DeviceOnceLoaded) {
    uploadInputsAhead(state);
    // It must not rest: the threads that load and upload make its launcher slow, but not for long.
    state.attempt.history = nullptr;
  }
  if (!moves && !state.cost.hasParts()) history.hostUntil = secondsNow() + longRun;
  if (!moves) noteHostUser(state, runs, times.device - times.host);
  hostUsers.markSeen(history.asUser);
  return moves;
}

} // namespace

bool isSkipped(Site &site, double work) {
  // A prime, so that each loop of a time step gets its turn.
  constexpr int mostInARow = 251;
  static thread_local int inARow = 0;
  // A skipped run that meets a guard changes the generation, and the next is weighed again.
  if (work >= loadRelaxed(site.skippedWork) ||
      loadRelaxed(site.skippedSince) != pages::generation())
    return false;
  inARow = inARow + 1 == mostInARow ? 0 : inARow + 1;
  return inARow != 0;
}

bool isResting(State &state) {
  if (settings().offload != Offload::Auto || settings().verify) return false;
  Attempt &attempt = state.attempt;
  // The launcher before has answered for this one.
  if (attempt.history) return false;
  const double now = state.enteredAt > 0 ? state.enteredAt : secondsNow();
  attempt.history = &historyOf(state.site, state.cost.work);
  attempt.since = now;
  if (now >= attempt.history->restsUntil) return false;
  ++attempt.history->unweighedRuns;
  attempt.reason = attempt.history->reasonToRest;
  return true;
}

void restAfterRefusal(const State &state) {
  // An unannotated loop that rests may miss its data's move to the device.
  const double leastSeconds = state.optional ? 2e-5 : 1e-6;
  constexpr double longestRest = 0.25;
  constexpr double restForSecond = 50;
  const auto [history, since, reason, windowSeconds, isHandedOn] = state.attempt;
  if (!history) return;
  const double now = secondsNow();
  // One slow refusal may have been preempted.
  const double seconds = std::min(now - since, history->secondsToRefuse.load());
  history->secondsToRefuse = now - since;
  if (seconds <= leastSeconds) return;
  history->reasonToRest = reason;
  history->restsUntil = now + std::min(restForSecond * seconds, longestRest);
}

bool mayBeWorthMoving(State &state) {
  if (state.cost.onlyIfResident())
    return !isHeldBack(state) && (mayMeetGuard(state) || isWholeTimeLoop(state));
  if (settings().offload == Offload::Always || mayMeetGuard(state)) return true;
  History &history = historyOf(state);
  if (hostSecondsOf(history, state.cost) >= longRun) return true;
  if (mayBeFasterOnDevice(history, state.cost)) {
    if (secondsNow() >= history.hostUntil) return true;
    ++history.unweighedRuns;
    return false;
  }
  // The estimate may be far too low, as for an inner loop whose length the data decide.
  state.timesHost = std::has_single_bit(++history.smallRuns);
  noteHostUser(state, 1 + std::exchange(runsSkippedByTeam, 0),
               estimateOnDevice(state.cost) - hostSecondsOf(history, state.cost));
  return false;
}

bool isWorthMoving(State &state) {
  const bool isAuto = settings().offload == Offload::Auto;
  const auto runsAnyway = [&] {
    for (const ArrayUse &use : state.uses)
      if (Mirror *mirror = state.mirrors().find(use.range.first)) mirror->loss = 0;
    return true;
  };
  if (!isAuto && !state.cost.onlyIfResident()) return runsAnyway();
  const Survey survey(state);
  const Residence &data = survey.data();
  if (state.cost.onlyIfResident() && !isWholeTimeLoop(state)) {
    if (!data.isStaleOnHost) return false;
    // The parts get the first chance to bring their data, and may not need all of it.
    if (state.cost.hasParts() && data.upload > 0 && historyOf(state).runs++ == 0) return false;
  }
  if (!isAuto && state.cost.isAnnotated()) return runsAnyway();
  const Times times = timesOf(historyOf(state), state.cost);
  if (isAuto ? !weighs(state, times, data) : !Placer::mayFollow(historyOf(state), times, data)) {
    state.timesHost = isAuto && !state.cost.hasParts();
    return false;
  }
  placer.runsOnDevice(historyOf(state), times, data);
  return true;
}

void beginTiming(State &state) {
  // The emulated device stands for a card, so its own speed says nothing.
  if (!state.history || !device::isCuda() || settings().offload != Offload::Auto ||
      !isDueForTiming(*state.history, state.cost))
    return;
  device::wait();
  state.launchedAt = secondsNow();
}

void endTiming(State &state) {
  if (!state.launchedAt) return;
  device::wait();
  timedOnDevice(*state.history, state.cost, secondsNow() - *state.launchedAt);
}

void learnFromRun(State &state, bool fallsBack) {
  constexpr double longestSkipped = 2e-5;
  constexpr int shortestStreak = 16;
  Site &site = state.site;
  if (state.running) {
    storeIfNew(site.smallStreak, 0);
    storeIfNew(site.skippedWork, 0.0);
  }
  if (state.isTooSmall && state.timesHost) hostloop::time(*state.history, state.cost);
  if (fallsBack && !state.optional && Mirror::staleRuns != 0 && settings().offload == Offload::Auto)
    hostloop::holdLaunches();
  if (!state.isTooSmall) return;
  const bool isShort = hostSecondsOf(historyOf(state), state.cost) <= longestSkipped;
  if (!isShort && state.cost.work < loadRelaxed(site.skippedWork))
    storeIfNew(site.skippedWork, 0.0);
  if (!isShort) return;
  const int streak = loadRelaxed(site.smallStreak);
  if (streak < shortestStreak) return storeIfNew(site.smallStreak, streak + 1);
  storeIfNew(site.skippedSince, pages::generation());
  storeIfNew(site.skippedWork, std::max(loadRelaxed(site.skippedWork), state.cost.work + 1));
}

} // namespace looplift

void looplift_step(int loop, int isSure, double left, double otherLeft) {
  if (looplift::isFirstThread)
    looplift::firstThreadsLoops.step(loop, isSure != 0, {left, otherLeft});
}
