// Fails each allocation, copy and launch of the emulated device in turn.
#include "Bodies.h"
#include "Harness.h"
#include "device/emulated/EmulatedDevice.h"
#include "looplift/contract.hpp"
#include "looplift/host.h"
#include "looplift/runtime.hpp"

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
  looplift_fill(&second[50], second.data() + 200, 7);
  looplift_copy(&second[0], &second[50], &second[150]);
  bool squared = false;
  {
    Region region(site);
    const OnDevice array(region, second);
    // In place, so that it asks for scratch memory.
    if ((squared = region.start({1e12})))
      contract<long, long>(region, {array, Output::Replace, 1, array, array, {{100, 1, 1, 1}}});
  }
  CHECK(first[99] == 2 && small[3] == 4 && second[99] == (squared ? 49 : 7));
  CHECK(second[149] == 7 && second[199] == 3);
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

namespace {

template <class Exception, class Work> bool throws(const char *text, Work work) {
  try {
    work();
  } catch (const Exception &error) {
    setContext(error.what());
    return std::string(error.what()).find(text) != std::string::npos;
  }
  return false;
}

} // namespace

TEST(Child, catches) {
  throwOnError();
  std::vector<long> large(1000);
  std::vector<long> lost(100);
  std::vector<long> spared(100);
  CHECK(throws<OutOfMemory>("no room for 8000 bytes", [&] { Borrowed(large.data(), 1000); }));
  CHECK(throws<BrokenPrecondition>("one known allocation", [&] { Borrowed(lost.data(), 101); }));
  CHECK(tryAdd(lost.data(), lost.data(), 1, 0, 100));
  device::operationsBeforeFault = 0;
  CHECK(throws<DeviceError>(".c:12: a launch failed",
                            [&] { add(lost.data(), lost.data(), 1, 0, 100); }));
  add(spared.data(), spared.data(), 1, 0, 100);
  CHECK(spared[99] == 1 && takeCounts().hostFallbacks == 1);
  std::fputs("goes on\n", stderr);
  CHECK(lost[99] == -1);
}

TEST(Fault, throwsAndNeverPassesLostData) {
  const Outcome outcome = runProcess("Child.catches", {"LOOPLIFT_MEMORY_LIMIT=4000"});
  CHECK(outcome.status == 1 && outcome.says("goes on") && outcome.says("device, which has failed"));
}

TEST(Child, handles) {
  looplift_on_error([](looplift_error kind, const char *message) {
    std::fprintf(stderr, "handled %d: %s\n", kind, message);
    if (std::getenv("HANDLER_EXITS")) std::exit(9);
  });
  std::vector<long> array(100);
  add(array.data(), array.data(), 1, 0, 100);
  device::operationsBeforeFault = 0;
  add(array.data(), array.data(), 1, 0, 100);
}

TEST(Fault, callsTheHandler) {
  CHECK(runProcess("Child.handles", {"HANDLER_EXITS=1"}).status == 9);
  const Outcome outcome = runProcess("Child.handles", {"LOOPLIFT_DEBUG=1"});
  CHECK(outcome.status == 1 && outcome.says("handled 0: add") && outcome.says("error: a launch"));
  CHECK(outcome.says("__libc_start_main"));
}
