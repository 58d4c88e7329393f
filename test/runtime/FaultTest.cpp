// Fails each allocation, copy and launch of the emulated device in turn.
#include "../../runtime/src/EmulatedDevice.h"
#include "Bodies.h"
#include "Harness.h"
#include "looplift/contract.hpp"
#include "looplift/host.h"

#include <cstdio>
#include <cstdlib>

using namespace looplift;
using namespace looplift::test;

TEST(Child, meetsFault) {
  const char *countdown = std::getenv("OPERATIONS_BEFORE_FAULT");
  CHECK(countdown);
  device::operationsBeforeFault = std::strtol(countdown, nullptr, 10);
  std::vector<long> first(100, 1);
  std::vector<long> second(200);
  long small[4] = {};
  add(first.data(), first.data(), 1, 0, 100);
  add(second.data(), first.data(), 1, 0, 100);
  add(small, second.data(), 1, 0, 4);
  bool squared = false;
  {
    Region region(site);
    const OnDevice array(region, second);
    // In place, so that it asks for scratch memory.
    if ((squared = region.start({1e12})))
      contract<long, long>(region, {array, Output::Replace, 1, array, array, {{100, 1, 1, 1}}});
  }
  looplift_read_everything();
  CHECK(first[99] == 2 && small[3] == 4 && second[99] == (squared ? 9 : 3));
  if (device::operationsBeforeFault >= 0) std::fputs("no fault\n", stderr);
}

TEST(Fault, givesTheRightAnswerOrAClearError) {
  int survived = 0;
  int located = 0;
  for (int operation = 0;; ++operation) {
    const Outcome outcome =
        runProcess("Child.meetsFault", {"LOOPLIFT_OFFLOAD=auto",
                                        "OPERATIONS_BEFORE_FAULT=" + std::to_string(operation)});
    if (outcome.says("no fault")) break;
    CHECK(outcome.status == 0 || (outcome.status == 1 && outcome.says("told to fail")));
    survived += outcome.status == 0;
    located += outcome.says(".c:12: error: a launch failed") && outcome.says("kernel was add at");
  }
  CHECK(survived >= 5 && located == 3);
}
