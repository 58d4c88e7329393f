// Time loops in a model of a machine, so that no clock decides.
#include "placement/Placer.h"
#include "Harness.h"
#include "placement/HostUsers.h"

#include <algorithm>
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
    if (placer_.weigh(loop.history, loop.times, data, missing_, seconds) == Placer::Side::Host) {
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

private:
  Placer placer_;
  Missing missing_;
};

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
  users.add(field, true, 1);
  CHECK(users.costOfSharing(field, true, 0) == roundTrip);
  CHECK(users.costOfSharing(field, false, 0) == secondsToUpload(field.size()));
  CHECK(users.costOfSharing({field.end, field.end + megabyte}, true, 0) == 0);
  const unsigned long since = users.now();
  CHECK(users.costOfSharing(field, true, since) == 0);
  // Two readers share freely, and a loop that loses little follows the array.
  users.add(field, false, 1e-5);
  CHECK(users.costOfSharing(field, false, since) == 0);
  CHECK(users.costOfSharing(field, true, since) == 1e-5);
}
