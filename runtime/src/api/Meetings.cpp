// The threads of a team meet once before a loop that they share, and the primary one launches it.
// A barrier that the source lacks could hold a thread that another is waiting for. Where that may
// be so, they run the loop on the host if one does not come in time.
#include "api/Meeting.h"
#include "boundary/loading/TeamMemory.h"
#include "looplift/host.h"
#include "memory/host/Pages.h"
#include "region/Placement.h"
#include "support/Clock.h"
#include "trace/Counters.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <algorithm>
#include <cmath>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" [[gnu::weak]] bool GOMP_loop_start(long first, long end, long step, long schedule,
                                              long chunk, long *ownFirst, long *ownEnd,
                                              void *reductions, void **memory);
extern "C" [[gnu::weak]] void GOMP_loop_end_nowait();
extern "C" [[gnu::weak]] void __kmpc_barrier();
extern "C" [[gnu::weak]] int omp_get_cancellation();
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace looplift {
namespace {

/// A meeting costs the threads time and their lead, so they skip those that are likely to fail.
class Attempts {
public:
  /// Threads that come from a barrier all propose a plan at once. Only the one that stands counts.
  void propose(std::atomic<int> &plan) {
    // Even a plan costs a short loop too much, so one that has run often since it was last weighed
    // makes its next runs without.
    constexpr int unplannedRuns = 31;
    const bool waitsForThreads = toSkip_ > 0;
    const bool staysOnHost = guardsLifted_ == pages::generation() && secondsNow() < hostUntil_;
    int next = waitsForThreads || staysOnHost ? Meeting::Skip : Meeting::Meet;
    if (staysOnHost && skipped_ >= unplannedRuns) next += unplannedRuns;
    if (int open = Meeting::Open; !plan.compare_exchange_strong(open, next)) return;
    if (waitsForThreads) --toSkip_;
    if (staysOnHost) ++skipped_;
    if (next != Meeting::Meet) ++counters.hostFallbacks;
  }
  void countUnplanned() { ++skipped_; }
  long takeSkipped() { return skipped_ == 0 ? 0 : skipped_.exchange(0); }

  void calledOff() {
    constexpr int mostDoublings = 12;
    toSkip_ = (1 << std::min(failures_++, mostDoublings)) - 1;
  }

  void ended(bool launched) {
    constexpr double pause = 0.02;
    if (launched && failures_ != 0) failures_ = 0;
    if (launched || settings().offload == Offload::Always) return;
    guardsLifted_ = pages::generation();
    hostUntil_ = secondsNow() + pause;
  }

private:
  std::atomic<int> failures_;
  std::atomic<int> toSkip_;
  /// The loop has run on the host, and does so until then, or until it may have met a guard.
  std::atomic<double> hostUntil_;
  std::atomic<unsigned long> guardsLifted_;
  std::atomic<long> skipped_;
};

std::array<Attempts, boundary::TeamMemory::loops> attempts;

/// A thread's part in its current meeting.
thread_local struct Visit {
  Attempts *loop;
  unsigned threads;
  bool mayNotMeet;
  /// The meeting's memory is libgomp's.
  bool isLent;
} visit;

/// Returns false if `limit` seconds pass first. A sleeping thread is slow to wake, so it spins for
/// as long as a launch and the wait for its result usually take.
template <class Condition> bool await(Condition holds, double limit) {
  constexpr int spins = 64;
  constexpr double spinning = 2e-5;
  constexpr double yielding = 4e-3;
  constexpr double longestSleep = 1e-3;
  static const unsigned cores = std::thread::hardware_concurrency();
  for (double start = 0;;) {
    for (int spin = 0; spin < spins; ++spin) {
      if (holds()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    const double now = secondsNow();
    if (start == 0) start = now;
    if (now - start > limit) return false;
    if (now - start > yielding)
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::min((now - start) / 64, longestSleep)));
    else if (now - start > spinning || visit.threads > cores)
      std::this_thread::yield();
  }
}

/// Threads that agree write nothing after the first.
void addBits(std::atomic<unsigned long> &bits, unsigned long more) {
  if ((bits.load(std::memory_order_relaxed) & more) != more)
    bits.fetch_or(more, std::memory_order_relaxed);
}

/// True if all have come. Otherwise the meeting is over.
bool awaitAll(Meeting &meeting) {
  const double limit = !visit.mayNotMeet                       ? INFINITY
                       : settings().offload == Offload::Always ? 1
                                                               : 0.02;
  await([&] { return meeting.arrivals >= visit.threads; }, limit);
  unsigned seen = meeting.arrivals;
  while (seen < visit.threads &&
         !meeting.arrivals.compare_exchange_weak(seen, seen | Meeting::calledOff)) {
  }
  if (seen >= visit.threads) return seen == visit.threads;
  trace("a loop runs on the host: its threads did not meet");
  ++counters.hostFallbacks;
  visit.loop->calledOff();
  meeting.outcome = 1;
  return false;
}

} // namespace
} // namespace looplift

using namespace looplift;

int looplift_join(void **meeting, int loop, int mayNotMeet) {
  const std::size_t entry = boundary::TeamMemory::entryOf(loop);
  boundary::TeamMemory *const team = boundary::teamMemory();
  if (team && team->skipped[entry]) {
    if (--team->runsLeft == 0) team->skipped.reset();
    if (looplift_is_primary_thread()) attempts[entry].countUnplanned(), ++counters.hostFallbacks;
    return 1;
  }
  const bool mayCancel = omp_get_cancellation && omp_get_cancellation() != 0;
  visit = {&attempts[entry], static_cast<unsigned>(looplift_team_size()),
           mayNotMeet != 0 || mayCancel, false};
  if (visit.threads == 1) return *meeting = looplift_new_meeting(), 1;
  // Only GCC's runtime lends a team zeroed memory with no barrier: for the length of a shared loop.
  if (!GOMP_loop_start || __kmpc_barrier) return visit.mayNotMeet ? 1 : 0;
  constexpr long staticSchedule = 1;
  void *memory = pointerTo(sizeof(Meeting));
  GOMP_loop_start(0, 1, 1, staticSchedule, 0, nullptr, nullptr, nullptr, &memory);
  visit.isLent = true;
  std::atomic<int> &plan = static_cast<Meeting *>(memory)->plan;
  if (plan == Meeting::Open) visit.loop->propose(plan);
  if (team && !mayCancel && plan > Meeting::Skip) {
    team->skipped.set(entry);
    team->runsLeft += plan - Meeting::Skip;
  }
  if (plan == Meeting::Meet)
    *meeting = memory;
  else
    GOMP_loop_end_nowait();
  return 1;
}

void *looplift_new_meeting() { return new Meeting{}; }

int looplift_arrive(void *place, unsigned long *hashes) {
  auto &meeting = *static_cast<Meeting *>(place);
  for (std::size_t hash = 0; hash < Meeting::hashes; ++hash) {
    addBits(meeting.ones[hash], hashes[hash]);
    addBits(meeting.zeros[hash], ~hashes[hash]);
  }
  ++meeting.arrivals;
  const bool launches = looplift_is_primary_thread() != 0;
  if ((launches || visit.mayNotMeet) && awaitAll(meeting) && launches) {
    for (std::size_t hash = 0; hash < Meeting::hashes; ++hash)
      hashes[Meeting::hashes + hash] = (meeting.ones[hash] & meeting.zeros[hash]) == 0 ? 1 : 0;
    runsSkippedByTeam = visit.loop->takeSkipped();
    return 1;
  }
  await([&] { return meeting.outcome != 0; }, INFINITY);
  return 0;
}

void looplift_adjourn(void *meeting, int launched) {
  runsSkippedByTeam = 0;
  visit.loop->ended(launched != 0);
  static_cast<Meeting *>(meeting)->outcome = 1 + launched;
}

int looplift_leave(void *place) {
  auto *meeting = static_cast<Meeting *>(place);
  const int launched = meeting->outcome - 1;
  if (visit.isLent)
    GOMP_loop_end_nowait();
  else if (++meeting->departures == visit.threads)
    delete meeting;
  return launched;
}
