#include "region/Thrashing.h"
#include "Harness.h"

using namespace looplift;

namespace {

constexpr unsigned long arrayBytes = 50'000'000;

/// A time loop whose kernel saves `gain` seconds, and whose array the host then takes back.
int stepsOnDevice(Thrashing &thrashing, int steps, double gain, unsigned long &downloaded) {
  int count = 0;
  for (int step = 0; step < steps; ++step) {
    if (thrashing.holdsBack(gain, gain, arrayBytes, downloaded)) continue;
    thrashing.credit(gain);
    downloaded += arrayBytes;
    ++count;
  }
  return count;
}

} // namespace

TEST(Thrashing, aLosingRoundTripIsTriedEverLessOften) {
  Thrashing thrashing;
  unsigned long downloaded = 0;
  const int first = stepsOnDevice(thrashing, 5000, 0.004, downloaded);
  const int second = stepsOnDevice(thrashing, 5000, 0.004, downloaded);
  CHECK(first < 250);
  CHECK(second > 0 && second < first / 2);
}

TEST(Thrashing, aRoundTripThatPaysGoesOn) {
  Thrashing thrashing;
  unsigned long downloaded = 0;
  CHECK(stepsOnDevice(thrashing, 5000, 0.02, downloaded) == 5000);
}

TEST(Thrashing, aLargeLoopMovesDuringAPause) {
  Thrashing thrashing;
  const unsigned long downloaded = 100 * arrayBytes;
  CHECK(thrashing.holdsBack(0.004, 0.004, arrayBytes, downloaded));
  CHECK(!thrashing.holdsBack(1, 1, arrayBytes, downloaded));
}
