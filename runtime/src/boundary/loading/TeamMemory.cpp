#include "boundary/loading/TeamMemory.h"

#include <array>
#include <atomic>
#include <ctime>
#include <utility>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int omp_get_level();

namespace looplift::boundary {
namespace {

/// A thread's part in its innermost team that was seen to start.
struct Member {
  TeamMemory memory;
  int level;
};
constinit thread_local Member *member = nullptr;
/// From the last team that this thread started.
constinit thread_local TeamMemory kept;

struct Start {
  void (*work)(void *);
  void *data;
  TeamMemory memory;
  /// The primary thread's `kept`.
  const TeamMemory *home;
};

void runMember(void *place) {
  const auto &start = *static_cast<const Start *>(place);
  Member own{start.memory, omp_get_level()};
  Member *const outer = std::exchange(member, &own);
  start.work(start.data);
  member = outer;
  if (start.home == &kept) kept = own.memory;
}

void startTeam(void (*work)(void *), void *data, unsigned threads, unsigned flags) {
  // After a pause, the loops may have other sizes.
  static thread_local long lastTick = 0;
  if (timespec now{}; kept.runsLeft > 0 && clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0 &&
                      std::exchange(lastTick, now.tv_nsec) != now.tv_nsec)
    kept = {};
  Start start{work, data, kept, &kept};
  original<startTeam>(runMember, &start, threads, flags);
}

} // namespace

std::size_t TeamMemory::entryOf(int loop) {
  constexpr std::size_t mostProbes = 32;
  // One more than the loop that has each.
  static constinit std::array<std::atomic<int>, loops> owners;
  for (std::size_t probe = 0; probe < mostProbes; ++probe) {
    const std::size_t entry = (loop + probe) % loops;
    int owner = owners[entry].load(std::memory_order_relaxed);
    if (owner == 0 && owners[entry].compare_exchange_strong(owner, loop + 1)) return entry;
    if (owner == loop + 1) return entry;
  }
  return loop % loops;
}

TeamMemory *teamMemory() {
  return member && member->level == omp_get_level() ? &member->memory : nullptr;
}

Hooks teamHooks() { return omp_get_level ? Hooks{hook<startTeam>("GOMP_parallel")} : Hooks(); }

} // namespace looplift::boundary
