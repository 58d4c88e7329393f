// Kernels with the faults that a translator might make. The emulated device must show each.
#include "Harness.h"
#include "looplift/kernels.hpp"

namespace looplift::test {
namespace {

constexpr long width = 64;

enum class Lost { Nothing, Barrier, Once, Thread };

/// Adds the row's first element, as it was, to each element of the row.
struct Shift {
  static constexpr const char *name = "shift";
  long *row;
  long *note;
  Lost lost;

  void operator()(const Team &team, long /*line*/) const {
    long lane = 0;
    team.each(0, detail::teamLanes, [&](long index) { lane = index; });
    if (lost == Lost::Thread && lane == 1) return;
    if (lost == Lost::Once)
      *note += row[0];
    else if (lost != Lost::Barrier)
      team.once([&] { *note += row[0]; });
    else if (lane == 0)
      *note += row[0];
    if (lost == Lost::Barrier)
      for (long index = lane; index < width; index += detail::teamLanes) row[index] += *note;
    else
      team.each(0, width, [&](long index) { row[index] += *note; });
  }
};

bool shiftsRightly(Lost lost) {
  std::vector<long> row(width, 1);
  std::vector<long> note(1);
  {
    Region region(site);
    const OnDevice deviceRow(region, row);
    const OnDevice deviceNote(region, note);
    CHECK(region.start({1}));
    teams(region, Shift{deviceRow, deviceNote, lost}, grid({{0, 1}}), {Layout::Rows, width});
  }
  return row == std::vector<long>(width, 2);
}

template <bool Atomic> struct Count {
  static constexpr const char *name = "count";
  long *bins;

  void operator()(long index) const {
    if (Atomic)
      atomicAdd(bins[index % 3], 1);
    else
      ++bins[index % 3];
  }
  void operator()(const Team &team, long /*line*/) const {
    team.each(0, 3, [&](long index) { (*this)(index); });
  }
};

template <bool Atomic> bool countsRightly(bool inTeams) {
  std::vector<long> bins(3);
  {
    Region region(site);
    const OnDevice deviceBins(region, bins);
    CHECK(region.start({1}));
    if (inTeams)
      teams(region, Count<Atomic>{deviceBins}, grid({{0, 100}}), {Layout::Rows, 3});
    else
      map(region, Count<Atomic>{deviceBins}, grid({{0, 300}}));
  }
  return bins == std::vector<long>(3, 100);
}

struct TakeTickets {
  static constexpr const char *name = "take tickets";
  long *next;
  long *tickets;

  void operator()(const Team &team, long /*line*/) const {
    team.each(0, width, [&](long index) { tickets[index] = atomicAdd(*next, 1); });
  }
};

struct Copy {
  static constexpr const char *name = "copy";
  int count;
  long *to;
  struct {
    const long *data;
  } from;

  void operator()(long index) const {
    if (index < count) to[index] = from.data[index];
  }
};

void copyUndeclared(int count) {
  std::vector<long> to(width);
  const std::vector<long> from(width);
  Region region(site);
  const OnDevice deviceTo(region, to);
  CHECK(region.start({1}));
  map(region, Copy{count, deviceTo, {from.data()}}, grid({{0, width}}));
}

} // namespace

TEST(Planted, showsALostBarrier) {
  CHECK(shiftsRightly(Lost::Nothing));
  CHECK(!shiftsRightly(Lost::Barrier));
}

TEST(Planted, showsAStoreThatEveryThreadMakes) { CHECK(!shiftsRightly(Lost::Once)); }

TEST(Child, leavesATeamEarly) { shiftsRightly(Lost::Thread); }

TEST(Planted, stopsATeamWhoseThreadsPart) {
  const Outcome outcome = runProcess("Child.leavesATeamEarly", {});
  CHECK(outcome.status == 1 && outcome.says("shift, only some threads of a team reach a barrier"));
}

TEST(Planted, showsALostAtomic) {
  for (const bool inTeams : {false, true})
    CHECK(countsRightly<true>(inTeams) && !countsRightly<false>(inTeams));
}

TEST(Planted, interleavesTheAtomicsOfATeam) {
  std::vector<long> next(1);
  std::vector<long> tickets(width);
  {
    Region region(site);
    const OnDevice deviceNext(region, next);
    const OnDevice deviceTickets(region, tickets);
    CHECK(region.start({1}));
    teams(region, TakeTickets{deviceNext, deviceTickets}, grid({{0, 1}}), {Layout::Rows, width});
  }
  // Each thread has the same share, and takes its last iteration first.
  CHECK(next[0] == width);
  for (long lane = 1; lane <= detail::teamLanes; ++lane)
    CHECK(tickets[width - lane] < detail::teamLanes);
}

TEST(Child, readsHostMemory) { copyUndeclared(1); }

TEST(Planted, stopsAKernelThatTouchesHostMemory) {
  copyUndeclared(0);
  const Outcome outcome = runProcess("Child.readsHostMemory", {});
  CHECK(outcome.status == 1 && outcome.says("copy touched memory that is not the device's"));
  CHECK(runProcess("Child.readsHostMemory", {"LOOPLIFT_MIRRORS=eager"}).status == -1);
}

} // namespace looplift::test
