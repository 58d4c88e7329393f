// Eight host threads at once. It is also built with ThreadSanitizer.
#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"

#include <thread>

using namespace looplift::test;

namespace {

constexpr int threads = 8;
constexpr long rounds = 100;
constexpr long size = 200;

/// Each thread allocates arrays of its own, reads one that all share, and writes its part of
/// another.
void work() {
  const std::vector<long> input(size, 1);
  std::vector<long> output(threads * size);
  std::vector<std::thread> team;
  for (long thread = 0; thread < threads; ++thread)
    team.emplace_back([&, thread] {
      long *part = &output[thread * size];
      for (long round = 0; round < rounds; ++round) {
        std::vector<long> own(size + round);
        add(own.data(), input.data(), round + thread, 0, size);
        looplift_copy_n(own.data(), size, part);
        add(part, part, 1, 0, size);
        CHECK(part[round] == round + thread + 2);
      }
    });
  for (std::thread &thread : team) thread.join();
  for (long index = 0; index < threads * size; ++index)
    CHECK(output[index] == rounds + index / size + 1);
}

} // namespace

TEST(Thread, shareTheDevice) {
  work();
  const Counts counts = takeCounts();
  CHECK(counts.kernels == 2 * threads * rounds && counts.hostFallbacks == 0);
}

TEST(Child, worksInThreads) { work(); }

TEST(Thread, holdUnderEachSetting) {
  for (const char *setting : {"LOOPLIFT_OFFLOAD=auto", "LOOPLIFT_MEMORY_LIMIT=20000",
                              "LOOPLIFT_VERIFY=1", "LOOPLIFT_MIRRORS=eager"}) {
    const Outcome outcome = runProcess("Child.worksInThreads", {setting});
    CHECK(outcome.status == 0 && !outcome.says("warning"));
  }
}

TEST(Child, startsTheDeviceFromThreads) {
  std::vector<std::jthread> team;
  for (int thread = 0; thread < threads; ++thread)
    team.emplace_back([] {
      std::vector<long> array(size);
      while (!tryAdd(array.data(), array.data(), 1, 0, size, {1e8})) std::this_thread::yield();
      CHECK(array[size - 1] == 1);
    });
}

TEST(Thread, startTheDeviceInTheBackground) {
  CHECK(runProcess("Child.startsTheDeviceFromThreads", {"LOOPLIFT_OFFLOAD=auto"}).status == 0);
}
