// Time loops in a model of a machine, so that no clock decides.
#include "placement/Placer.h"
#include "Harness.h"
#include "placement/HostUsers.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

using namespace looplift;

namespace {

constexpr std::size_t megabyte = 1 << 20;

struct Array {
  std::size_t bytes;
  bool isOnDevice = false;
  Account *writer = nullptr;
  double loss = 0;
};

/// It reads and writes all of one array.
struct Loop {
  Times times;
  Array *array;
  History history{};
  long deviceRuns = 0;
};

class Machine {
public:
  explicit Machine(Missing missing = Missing::Nothing) : missing_(missing) { chargedInAll = 0; }

  void run(Loop &loop) {
    Array &array = *loop.array;
    const double upload = secondsToUpload(array.bytes);
    const Residence::Array resident{&array.loss, secondsToFetch(array.bytes) + upload};
    const Residence data{{&resident, array.isOnDevice ? 1U : 0U}, array.isOnDevice ? 0 : upload};
    plainSeconds += loop.times.host;
    if (placer_.weigh(loop.history, loop.times, data, missing_, seconds, loops) ==
        Placer::Side::Host) {
      touch(array);
      seconds += loop.times.host;
      return;
    }
    missing_ = Missing::Nothing;
    placer_.runsOnDevice(loop.history, loop.times, data);
    seconds += data.upload + loop.times.device;
    array.isOnDevice = true;
    array.writer = &loop.history.copies;
    ++loop.deviceRuns;
  }

  /// By code that is not lifted.
  void touch(Array &array) {
    if (!std::exchange(array.isOnDevice, false)) return;
    seconds += secondsToFetch(array.bytes);
    charge(array.writer, secondsToFetch(array.bytes) + secondsToUpload(array.bytes));
  }

  double seconds = 0;
  double plainSeconds = 0;
  TimeLoops loops;

private:
  Placer placer_;
  Missing missing_;
};

/// Returns the step in which the loop first ran on the device, or -1.
long runSteps(Machine &machine, Loop &loop, long steps, bool isSure, long limit = 0) {
  long first = -1;
  for (long step = 0; step < steps; ++step) {
    const auto left = static_cast<double>(std::max(steps, limit) - step);
    machine.loops.step(1, isSure, {left, left});
    machine.run(loop);
    if (first < 0 && loop.deviceRuns > 0) first = step;
  }
  return first;
}

} // namespace

TEST(Placer, smallLoopsFollowALargeOne) {
  Machine machine;
  Array field{100 * megabyte};
  Loop sweep{{5e-3, 1e-4}, &field};
  Loop edge{{1e-6, 4e-6}, &field};
  for (int step = 0; step < 1000; ++step) {
    machine.run(sweep);
    for (int side = 0; side < 8; ++side) machine.run(edge);
  }
  CHECK(sweep.deviceRuns >= 998 && edge.deviceRuns == 8 * sweep.deviceRuns);
}

TEST(Placer, aSmallLoopAloneTakesItsArrayHome) {
  Machine machine;
  Array field{megabyte};
  Loop fill{{1e-2, 1e-5}, &field};
  Loop helper{{1e-8, 4e-6}, &field};
  machine.run(fill);
  for (int call = 0; call < 100000; ++call) machine.run(helper);
  CHECK(fill.deviceRuns == 1 && helper.deviceRuns > 0 && helper.deviceRuns < 100);
}

TEST(Placer, aLosingRoundTripIsTriedEverLessOften) {
  Machine machine;
  Array field{50 * megabyte};
  Loop loop{{4e-3, 1e-4}, &field};
  for (int step = 0; step < 10000; ++step) {
    machine.run(loop);
    machine.touch(field);
  }
  CHECK(loop.deviceRuns > 3 && loop.deviceRuns < 50);
}

TEST(Placer, aRoundTripThatPaysGoesOn) {
  Machine machine;
  Array field{50 * megabyte};
  Loop loop{{2e-2, 1e-4}, &field};
  for (int step = 0; step < 5000; ++step) {
    machine.run(loop);
    machine.touch(field);
  }
  CHECK(loop.deviceRuns == 5000);
}

TEST(Placer, aLoopThatIsFastOnTheHostIsStillWeighed) {
  for (const bool callsLibrary : {false, true}) {
    const Cost cost{4e9, 1, callsLibrary};
    History history;
    timedOnHost(history, cost, 2e-3);
    CHECK(mayBeFasterOnDevice(history, cost) && timesOf(history, cost).device < 1e-3);
    History slow;
    timedOnHost(slow, cost, 10);
    CHECK(timesOf(slow, cost).device == estimateOnDevice(cost));
  }
}

TEST(Placer, twoLongAttemptsOrManyWindowsEndTheSearchForMemory) {
  const Cost cost{.work = 1e8, .seconds = 1e-3};
  for (const double attempt : {3e-3, 9e-3}) {
    History history;
    timedOnHost(history, cost, 5e-3);
    stoppedOnDevice(history, cost, attempt);
    CHECK(!losesMuchOnDevice(history, cost));
    stoppedOnDevice(history, cost, attempt);
    CHECK(losesMuchOnDevice(history, cost) == (attempt > 5e-3));
    history.windowSeconds = secondsToKeepWindows(3000, 90 * megabyte);
    CHECK(losesMuchOnDevice(history, cost) && !mayBeFasterOnDevice(history, cost));
  }
}

TEST(Placer, oneSlowRunOfALibraryIsNotBelieved) {
  for (const double second : {1e-4, 0.3}) {
    const Cost cost{1e7, 1, true};
    History history;
    timedOnHost(history, cost, 2e-3);
    timedOnDevice(history, cost, 0.3);
    CHECK(timesOf(history, cost).device < 1e-4 && isDueForTiming(history, cost));
    timedOnDevice(history, cost, second);
    CHECK(std::abs(timesOf(history, cost).device - second) < 2e-5 && !history.isInDoubt);
  }
}

TEST(Placer, aProductWaitsForItsLibraryRatherThanTakeALargeArrayHome) {
  chargedInAll = 0;
  for (const std::size_t bytes : {megabyte, 256 * megabyte}) {
    Placer placer;
    TimeLoops loops;
    History history;
    double loss = 0;
    const Residence::Array resident{&loss, secondsToFetch(bytes) + secondsToUpload(bytes)};
    const auto side = [&] {
      return placer.weigh(history, {3e-3, 1e-4}, {{&resident, 1}}, Missing::Library, 1, loops);
    };
    CHECK(side() != Placer::Side::Device);
    CHECK((side() == Placer::Side::Device) == (bytes > megabyte));
  }
}

TEST(Placer, onlyATeamThatFillsTheHostWaitsForTheStart) {
  chargedInAll = 0;
  for (const bool fillsHost : {false, true})
    for (const double serialSeconds : {0.0, 0.1}) {
      Placer placer;
      TimeLoops loops;
      History history;
      bool waits = false;
      for (int step = 0; step < 30; ++step) {
        loops.step(1, true, {1000.0 - step, 1000.0 - step});
        waits |= placer.weigh(history, {1e-2, 1e-4, fillsHost}, {}, Missing::Device,
                              step * (1e-2 + serialSeconds), loops) == Placer::Side::Device;
      }
      CHECK(waits == (fillsHost && serialSeconds == 0));
    }
}

TEST(Placer, rareOutputDoesNotSendALoopHome) {
  Machine machine;
  Array field{500 * megabyte};
  Loop loop{{1e-2, 3e-4}, &field};
  for (int step = 1; step <= 2000; ++step) {
    machine.run(loop);
    if (step % 100 == 0) machine.touch(field);
  }
  CHECK(loop.deviceRuns > 1950);
}

TEST(Placer, aLoopReturnsOnceTheHostLeavesItsArrayAlone) {
  Machine machine;
  Array field{50 * megabyte};
  Loop loop{{4e-3, 1e-4}, &field};
  for (int step = 0; step < 2000; ++step) {
    machine.run(loop);
    if (step < 100) machine.touch(field);
  }
  CHECK(loop.deviceRuns > 1500);
}

TEST(Placer, aShortProgramNeverStartsTheDevice) {
  Machine machine(Missing::Device);
  Array field{megabyte};
  Loop loop{{2e-4, 5e-6}, &field};
  for (int step = 0; step < 1000; ++step) machine.run(loop);
  CHECK(loop.deviceRuns == 0);
}

TEST(Placer, startsTheDeviceByTheStepsThatAreLeft) {
  const auto firstOnDevice = [](long steps, bool isSure, long limit = 0) {
    Machine machine(Missing::Device);
    Array field{megabyte};
    Loop loop{{1e-3, 1e-5}, &field};
    return runSteps(machine, loop, steps, isSure, limit);
  };
  // The savings alone would pay after about 380 steps.
  CHECK(firstOnDevice(600, true) == -1);
  CHECK(firstOnDevice(600, false) == -1);
  CHECK(firstOnDevice(2000, true) > 0 && firstOnDevice(2000, true) < 10);
  // A loop that may converge is not trusted to reach its limit.
  CHECK(firstOnDevice(200, false, 10000) == -1);
  CHECK(firstOnDevice(2000, false, 10000) > 300);
}

TEST(Placer, aShortTimeLoopThatRecursStartsTheDevice) {
  Machine machine(Missing::Device);
  Array field{megabyte};
  Loop loop{{1e-3, 1e-5}, &field};
  for (int call = 0; call < 20; ++call) runSteps(machine, loop, 100, true);
  CHECK(loop.deviceRuns > 1400);
}

TEST(Placer, theLongestLoopAndItsNearestEndCount) {
  TimeLoops loops;
  std::optional<Outlook> outlook;
  for (int outer = 0; outer < 3; ++outer) {
    loops.step(1, true, {1000.0 - outer, 10.0 - outer});
    for (int inner = 0; inner < 10; ++inner) {
      loops.step(2, false, {10.0 - inner, 10.0 - inner});
      outlook = loops.look(outer + inner / 10.0, 0);
    }
  }
  CHECK(outlook && outlook->isSure && std::abs(outlook->seconds - 7.1) < 1e-9);
  CHECK(!loops.look(10, 0));
}

TEST(Placer, noTimeLoopIsMuchSlowerThanOnTheHost) {
  for (unsigned long seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    const auto power = [&](long least, long most) { return 1L << random.between(least, most); };
    std::vector<Array> arrays(random.between(1, 4));
    for (Array &array : arrays) array.bytes = power(14, 27);
    std::deque<Loop> loops;
    std::vector<bool> isTouched;
    for (long count = random.between(1, 10); count > 0; --count) {
      Array &array = arrays[random.between(0, std::ssize(arrays) - 1)];
      const double host = 1e-12 * static_cast<double>(array.bytes * power(0, 8));
      loops.emplace_back(Times{host, 4e-6 + 2 * host / static_cast<double>(power(0, 7))}, &array);
      isTouched.push_back(random.oneIn(3));
    }
    Machine machine;
    for (int step = 0; step < 5000; ++step)
      for (std::size_t at = 0; at < loops.size(); ++at) {
        machine.run(loops[at]);
        if (isTouched[at]) machine.touch(*loops[at].array);
      }
    CHECK(machine.seconds < 1.05 * machine.plainSeconds + 0.2);
  }
}

TEST(Placer, knowsWhichLoopsWillTakeAnArrayHome) {
  const Interval field{megabyte, 101 * megabyte};
  const double roundTrip = secondsToFetch(field.size()) + secondsToUpload(field.size());
  HostUsers users;
  HostUsers::Loop mover;
  const auto runOnHost = [&](bool writes, double loss) {
    HostUsers::Loop loop;
    CHECK(loop.isDue(1, 0));
    users.note(loop, std::array{HostUsers::Use{field, field, writes}}, loss, 0);
  };
  runOnHost(true, 1);
  CHECK(users.costOfSharing(mover, field, true) == roundTrip);
  CHECK(users.costOfSharing(mover, field, false) == secondsToUpload(field.size()));
  CHECK(users.costOfSharing(mover, {field.end, field.end + megabyte}, true) == 0);
  users.markSeen(mover);
  CHECK(users.costOfSharing(mover, field, true) == 0);
  // Two readers share freely, and a loop that loses little follows the array.
  runOnHost(false, 1e-5);
  CHECK(users.costOfSharing(mover, field, false) == 0);
  CHECK(users.costOfSharing(mover, field, true) == 1e-5);
}

TEST(Placer, aShortLoopThatSweepsTakesAllOfItsArrayHome) {
  const Interval field{megabyte, 101 * megabyte};
  constexpr double loss = 1e-4;
  for (const bool sweeps : {false, true}) {
    HostUsers users;
    HostUsers::Loop loop;
    int notes = 0;
    for (std::size_t run = 0; run <= 70; ++run) {
      const Interval plane = Interval::at(field.first + (sweeps ? run * megabyte : 0), megabyte);
      const double now = 3e-5 * static_cast<double>(run);
      if (!loop.isDue(1, now)) continue;
      users.note(loop, std::array{HostUsers::Use{plane, field, true}}, loss, now);
      ++notes;
    }
    const double cost = users.costOfSharing({}, field, true);
    CHECK(notes == 2 && (sweeps ? cost > 60 * loss : cost == loss));
  }
}
