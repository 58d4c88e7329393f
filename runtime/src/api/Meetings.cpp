// A barrier that the source lacks could hold a thread that another is waiting for. So the threads
// first try to meet, and run the loop on the host if one does not come.
#include "looplift/host.h"
#include "support/Interval.h"
#include "trace/Counters.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" [[gnu::weak]] bool GOMP_loop_start(long first, long end, long step, long schedule,
                                              long chunk, long *ownFirst, long *ownEnd,
                                              void *reductions, void **memory);
extern "C" [[gnu::weak]] void GOMP_loop_end_nowait();
extern "C" [[gnu::weak]] void __kmpc_barrier();
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace {

using namespace std::chrono_literals;

/// A meeting costs the threads their lead, so a loop that it does not lift tries ever less often.
struct Attempts {
  std::atomic<int> failures;
  std::atomic<int> toSkip;

  void fail() {
    constexpr int mostDoublings = 12;
    toSkip = (1 << std::min(failures++, mostDoublings)) - 1;
  }
};

/// Loops may share an entry.
std::array<Attempts, 509> attempts;

/// `arrivals` counts the threads, until one calls the meeting off.
bool meet(std::atomic_ref<unsigned> arrivals, unsigned threads, Attempts &loop) {
  constexpr unsigned calledOff = 1U << 31;
  unsigned seen = ++arrivals;
  const bool skips = seen == 1 && loop.toSkip > 0;
  if (skips) --loop.toSkip;
  const auto deadline = std::chrono::steady_clock::now() +
                        (looplift::settings().offload == looplift::Offload::Always ? 1000ms : 20ms);
  for (; seen < threads; seen = arrivals) {
    if (!skips && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    } else if (arrivals.compare_exchange_strong(seen, seen | calledOff)) {
      looplift::trace("a loop runs on the host: its threads did not meet");
      ++looplift::counters.hostFallbacks;
      if (!skips) loop.fail();
    }
  }
  return seen == threads;
}

} // namespace

void *looplift_meet() {
  Attempts &loop = attempts[looplift::addressOf(__builtin_return_address(0)) % attempts.size()];
  const int threads = looplift_team_size();
  if (threads == 1) return &loop;
  // Only GCC's runtime lends a team zeroed memory with no barrier: for the length of a shared loop.
  if (!GOMP_loop_start || __kmpc_barrier) return nullptr;
  constexpr long staticSchedule = 1;
  void *memory = looplift::pointerTo(sizeof(long));
  GOMP_loop_start(0, 1, 1, staticSchedule, 0, nullptr, nullptr, nullptr, &memory);
  const bool hasMet = meet(std::atomic_ref(*static_cast<unsigned *>(memory)), threads, loop);
  GOMP_loop_end_nowait();
  return hasMet ? &loop : nullptr;
}

void looplift_part(void *meeting, int launched) {
  if (looplift_is_primary_thread() == 0) return;
  auto &loop = *static_cast<Attempts *>(meeting);
  if (launched != 0)
    loop.failures = 0;
  else if (looplift::settings().offload != looplift::Offload::Always)
    loop.fail();
}
