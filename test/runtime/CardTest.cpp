// Cards that lack code or memory, or that the program resets, as the emulated device plays them.
#include "Bodies.h"
#include "Harness.h"
#include "device/Device.h"
#include "device/emulated/EmulatedDevice.h"
#include "memory/mirrors/Lock.h"

#include <cfenv>

using namespace looplift;
using namespace looplift::test;

namespace {

constexpr std::size_t workspace = Region::workspaceBytes + Mirrors::scalarBytes;

bool starts(Site &site) {
  Region region(site);
  return region.start({1e12});
}

bool warnsOnce(const Outcome &outcome, const char *reason) {
  return outcome.status == 0 && outcome.says(reason) &&
         outcome.errors.find("warning") == outcome.errors.rfind("warning");
}

} // namespace

TEST(Child, lacksCode) {
  Site foreign{"foreign.c", 1, [] { return 209; }};
  std::vector<long> array(1000);
  for (int step = 0; step < 10; ++step)
    CHECK(tryAdd(array.data(), array.data(), 1, 0, 1000) && !starts(foreign));
  CHECK(array[999] == 10);
}

TEST(Card, leavesAFileWithNoCodeToTheHost) {
  CHECK(
      warnsOnce(runProcess("Child.lacksCode", {"LOOPLIFT_OFFLOAD=auto"}),
                "foreign.c:1: warning: a loop runs on the host, because the program has no code"));
  const Outcome forced = runProcess("Child.lacksCode", {});
  CHECK(forced.status == 1 && forced.says("always, but the program has no code"));
}

TEST(Child, startsOnAFullCard) {
  device::capacity = 0;
  CHECK(!starts(site) && !starts(site));
}

TEST(Card, leavesAFullCardAlone) {
  CHECK(warnsOnce(runProcess("Child.startsOnAFullCard", {"LOOPLIFT_OFFLOAD=auto"}),
                  "the device has no free memory"));
}

TEST(Child, fillsTheCard) {
  device::capacity = workspace + Pool::headroom + 20'000;
  std::vector<std::vector<long>> arrays(10, std::vector<long>(1000));
  for (std::vector<long> &array : arrays) {
    CHECK(tryAdd(array.data(), array.data(), 1, 0, 1000));
    CHECK(device::freeBytes() >= Pool::headroom);
  }
  std::vector<long> large(3000);
  for (int step = 0; step < 2; ++step) CHECK(!tryAdd(large.data(), large.data(), 1, 0, 3000));
  for (const std::vector<long> &array : arrays) CHECK(array[999] == 1);
}

TEST(Card, keepsHeadroom) {
  CHECK(warnsOnce(runProcess("Child.fillsTheCard", {}), "its data does not fit"));
}

TEST(Child, needsLocalMemory) {
  constexpr long count = 1 << 18;
  device::capacity = workspace + Pool::headroom + (3 << 20);
  std::vector<long> array(count);
  CHECK(tryAdd(array.data(), array.data(), 1, 0, count));
  takeCounts();
  // For 1,024 threads, the first would not fit on an empty card, and the second only just.
  Site huge{"huge.c", 1, nullptr, 200 << 10};
  Site large{"large.c", 1, nullptr, 130 << 10};
  CHECK(!starts(huge) && !starts(huge) && takeCounts().bytesToHost == 0);
  CHECK(starts(large) && takeCounts().bytesToHost == count * sizeof(long));
  CHECK(array[count - 1] == 1);
}

TEST(Card, evictsForPrivateArraysOnlyIfThatHelps) {
  CHECK(warnsOnce(runProcess("Child.needsLocalMemory", {}), "each thread's private arrays"));
}

TEST(Child, resetsTheCard) {
  std::vector<long> array(1000);
  for (int step = 0; step < 3; ++step) {
    CHECK(tryAdd(array.data(), array.data(), 1, 0, 1000));
    // As the wrapper of CUDA's driver does.
    LockedMirrors()->stopGuarding();
    device::reset();
  }
  CHECK(array[0] == 3 && array[999] == 3 && device::generation() == 3);
}

TEST(Card, startsAgainAfterAReset) {
  for (const char *mirrors : {"LOOPLIFT_MIRRORS=guarded", "LOOPLIFT_MIRRORS=eager"})
    CHECK(runProcess("Child.resetsTheCard", {mirrors}).status == 0);
}

TEST(Card, leavesOtherRoundingModesToTheHost) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    CHECK(starts(site) == (mode == FE_TONEAREST));
  }
}
