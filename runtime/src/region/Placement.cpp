#include "region/Placement.h"

#include "boundary/patching/Guarding.h"
#include "device/Startup.h"
#include "memory/mirrors/Temporaries.h"
#include "placement/Placer.h"
#include "region/Footprints.h"
#include "region/HostLoop.h"
#include "trace/Settings.h"

#include <bit>

namespace looplift {
namespace {

using State = Region::State;
using Clock = std::chrono::steady_clock;

/// A thread's recent runs of a loop that were too small to be worth the tests.
struct Streak {
  const Site *site;
  /// A skipped run that meets a guard changes this, and the next is weighed again.
  unsigned long guardsLifted;
  float work;
  short length;
  short toSkip;
};

Streak &streakOf(const Site &site) {
  static thread_local constinit std::array<Streak, 61> streaks{};
  return streaks[addressOf(&site) / alignof(Site) % streaks.size()];
}

History &historyOf(State &state) {
  if (!state.history) state.history = &historyOf(state.site, state.cost.work);
  return *state.history;
}

bool mayMeetGuard(const State &state) {
  const bool asksForStale = state.cost.onlyIfResident;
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

class Survey {
public:
  explicit Survey(State &state) : state_(state) {
    arrays_.reserve(state.uses.size() + state.reached.size());
    for (const ArrayUse &use : state.uses) add(use.range, use.allocation, use.writes());
    for (const Reached &window : state.reached) add(window.range, window.allocation, window.writes);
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

  void add(Interval range, const Allocation &allocation, bool writes) {
    Mirror *mirror = state_.mirrors().find(range.first);
    const Interval guardable = mirror && !mirror->guardable.empty() ? mirror->guardable
                               : boundary::mayGuard()               ? allocation.pages()
                                                                    : Interval{};
    const Interval guarded = range & guardable;
    if (const std::size_t rest = range.size() - guarded.size(); writes || rest > largestShadow)
      data_.eachRun += secondsToCopy(rest) * (writes ? 2 : 1);
    if (!mirror) {
      if (writes && allocation.kind == Allocation::Heap && settings().offload == Offload::Auto)
        temporaries::expectIfNew(allocation.extent.size());
      return missing_.add(guarded);
    }
    const std::size_t resident = bytesIn(mirror->onDevice, guarded);
    if (resident < guarded.size())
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
  Residence data_;
};

bool weighs(State &state, Times times, const Residence &data) {
  const bool needsLibrary = state.cost.callsLibrary && !startup::hasLibrary();
  const Missing missing = state.mirrors().deviceStarted()
                              ? (needsLibrary ? Missing::Library : Missing::Nothing)
                              : (needsLibrary ? Missing::Both : Missing::Device);
  const Placer::Side side = placer.weigh(historyOf(state), times, data, missing);
  return side == Placer::Side::Device ||
         (side == Placer::Side::DeviceOnceLoaded && startup::poll(state.cost.callsLibrary));
}

} // namespace

bool isSkipped(State &state, double work) {
  Streak &streak = streakOf(state.site);
  if (streak.site != &state.site || streak.toSkip == 0 || work > streak.work ||
      streak.guardsLifted != pages::generation())
    return false;
  --streak.toSkip;
  return true;
}

bool mayBeWorthMoving(State &state) {
  if (state.cost.onlyIfResident) return mayMeetGuard(state);
  if (settings().offload == Offload::Always || mayBeFasterOnDevice(historyOf(state), state.cost) ||
      mayMeetGuard(state))
    return true;
  // The estimate may be far too low, as for an inner loop whose length the data decide.
  state.timesHost = std::has_single_bit(++historyOf(state).smallRuns);
  return false;
}

bool isWorthMoving(State &state) {
  const bool isAuto = settings().offload == Offload::Auto;
  if (!isAuto && !state.cost.onlyIfResident) {
    for (const ArrayUse &use : state.uses)
      if (Mirror *mirror = state.mirrors().find(use.range.first)) mirror->loss = 0;
    return true;
  }
  const Survey survey(state);
  const Residence &data = survey.data();
  if (state.cost.onlyIfResident && !data.isStaleOnHost) return false;
  const Times times = timesOf(historyOf(state), state.cost);
  if (isAuto ? !weighs(state, times, data) : !Placer::mayFollow(historyOf(state), times, data)) {
    state.timesHost = isAuto;
    return false;
  }
  placer.runsOnDevice(historyOf(state), times, data);
  if (state.cost.callsLibrary) startup::needsLibrary();
  return true;
}

void beginTiming(State &state) {
  // The emulated device stands for a card, so its own speed says nothing.
  if (!state.history || !device::isCuda() || settings().offload != Offload::Auto ||
      !isDueForTiming(*state.history, state.cost))
    return;
  device::wait();
  state.launchedAt = Clock::now();
}

void endTiming(State &state) {
  if (!state.launchedAt) return;
  device::wait();
  timedOnDevice(*state.history, state.cost,
                std::chrono::duration<double>(Clock::now() - *state.launchedAt).count());
}

void learnFromRun(State &state) {
  constexpr double longestSkipped = 2e-5;
  constexpr short shortestStreak = 16;
  constexpr short skippedAtOnce = 256;
  Streak &streak = streakOf(state.site);
  if (state.running || streak.site != &state.site) streak = {&state.site, 0, 0, 0, 0};
  if (!state.isTooSmall) return;
  if (state.timesHost) hostloop::time(*state.history, state.cost);
  if (hostSecondsOf(historyOf(state), state.cost) > longestSkipped) return;
  streak.guardsLifted = pages::generation();
  streak.work = std::max(streak.work, static_cast<float>(2 * state.cost.work));
  streak.length = static_cast<short>(std::min(streak.length + 1, +shortestStreak));
  if (streak.length == shortestStreak) streak.toSkip = skippedAtOnce;
}

} // namespace looplift
