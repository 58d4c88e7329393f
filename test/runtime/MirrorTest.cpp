#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"
#include "memory/mirrors/Lock.h"
#include "support/KernelCall.h"

#include <cstdlib>
#include <numeric>
#include <thread>

using namespace looplift::test;

namespace {

constexpr long length = 2000;
constexpr long word = sizeof(long);
constexpr long page = 4096;

/// Mixes kernels, host accesses and new allocations, and repeats each in arrays that stay at home.
void followModel(int seed) {
  Random random(seed);
  std::vector<std::vector<long>> arrays(4, std::vector<long>(length));
  std::vector<std::vector<long>> model = arrays;
  for (int step = 0; step < 150; ++step) {
    const long to = random.between(0, 3);
    const long from = random.between(0, 3);
    const long first = random.between(0, length - 1);
    const long end = random.oneIn(2) ? first + 1 : random.between(first, length);
    const long action = random.between(0, 9);
    if (action < 5) {
      add(arrays[to].data(), arrays[from].data(), step, first, end);
      for (long i = first; i < end; ++i) model[to][i] = model[from][i] + step;
    } else if (action < 7) {
      if (random.oneIn(2)) looplift_host_reads(arrays[to].data(), word, first, end);
      for (long i = first; i < end; ++i) CHECK(arrays[to][i] == model[to][i]);
    } else if (action < 9) {
      if (random.oneIn(2)) looplift_host_writes(arrays[to].data(), word, first, end);
      for (long i = first; i < end; ++i) arrays[to][i] += i, model[to][i] += i;
    } else {
      arrays[to] = std::vector<long>();
      arrays[to] = model[to] = std::vector<long>(length, step);
    }
  }
  CHECK(arrays == model);
}

void followModelInThreads() {
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 8; ++seed) threads.emplace_back(followModel, 100 + seed);
}

} // namespace

TEST(Mirror, agreesWithModel) {
  for (int seed = 0; seed < 20; ++seed) followModel(seed);
  const Counts counts = takeCounts();
  CHECK(counts.kernels > 1000 && counts.hostFallbacks == 0);
}

TEST(Mirror, servesSeveralThreads) {
  followModelInThreads();
  CHECK(takeCounts().hostFallbacks == 0);
}

TEST(Mirror, movesDataOnlyWhenNeeded) {
  std::vector<long> in(length, 1);
  std::vector<long> out(length);
  for (int step = 0; step < 5; ++step) add(out.data(), in.data(), step, 0, length);
  Counts counts = takeCounts();
  CHECK(counts.kernels == 5 && counts.bytesToDevice == length * word && counts.bytesToHost == 0);

  CHECK(out[700] == 5 && takeCounts().bytesToHost == page);
  in[3] = 10;
  add(out.data(), in.data(), 0, 0, length);
  CHECK(std::accumulate(out.begin(), out.end(), 0L) == length + 9 && out[3] == 10);
  counts = takeCounts();
  CHECK(counts.bytesToDevice == page && counts.bytesToHost == length * word);
}

TEST(Mirror, dropsFreedMemoryUnread) {
  auto *array = static_cast<long *>(std::calloc(length, word));
  add(array, array, 1, 0, length);
  std::free(array);
  CHECK(takeCounts().bytesToHost == 0);
}

TEST(Mirror, survivesRealloc) {
  auto *array = static_cast<long *>(std::calloc(length, word));
  add(array, array, 1, 0, length);
  auto *grown = static_cast<long *>(std::realloc(array, 50 * length * word));
  CHECK(grown && std::accumulate(grown, grown + length, 0L) == length);
  std::free(grown);
}

TEST(Mirror, returnsUntrackedMemoryAtOnce) {
  long local[100] = {};
  add(local, local, 4, 0, 100);
  CHECK(local[99] == 4 && takeCounts().kernels == 1);
}

TEST(Mirror, uploadsUnguardedInputOnlyIfItHasChanged) {
  long weights[100] = {};
  std::vector<long> out(100);
  for (int step = 0; step < 10; ++step) {
    if (step == 5) weights[99] = 7;
    add(out.data(), weights, step, 0, 100);
  }
  CHECK(takeCounts().bytesToDevice == 2 * sizeof weights && out[99] == 16);
}

TEST(Mirror, walksALargeArrayInFewFaults) {
  std::vector<long> array(1 << 22);
  add(array.data(), array.data(), 1, 0, std::ssize(array));
  const unsigned long before = looplift::pages::generation();
  CHECK(std::accumulate(array.rbegin(), array.rend(), 0L) == std::ssize(array));
  CHECK(looplift::pages::generation() - before < 30);
  CHECK(takeCounts().bytesToHost == array.size() * word);
}

TEST(Mirror, isVoidOnceItsMemoryIsReplacedUnseen) {
  constexpr long bytes = 4 * page;
  const auto map = [](void *at, int flags) {
    return looplift::kernelCall(SYS_mmap, at, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  };
  auto *array = reinterpret_cast<long *>(map(nullptr, 0));
  add(array, array, 5, 0, bytes / word);
  map(array, MAP_FIXED);
  add(array, array, 1, 0, bytes / word);
  CHECK(array[0] == 1 && array[bytes / word - 1] == 1 && takeCounts().kernels == 2);
  munmap(array, bytes);
}

TEST(Mirror, copiesLargeArraysOfAwkwardSizes) {
  for (const long count : {131'071L, 131'073L, 262'144L, 1'000'003L, 5'000'011L}) {
    std::vector<long> array(count);
    std::iota(array.begin(), array.end(), count);
    add(array.data(), array.data(), 1, 1, count);
    for (long i = 0; i < count; ++i) CHECK(array[i] == count + i + (i > 0));
  }
}

TEST(Mirror, poolReusesBuffersAndLetsOutgrownOnesGo) {
  const looplift::LockedMirrors lock;
  // Like the runtime's own, it keeps its memory until exit.
  static looplift::Pool &pool = *new looplift::Pool;
  for (std::size_t mebibytes = 1; mebibytes <= 30; ++mebibytes) {
    const looplift::Pool::Buffer buffer = pool.take(mebibytes << 20);
    pool.give(buffer);
    CHECK(pool.take(mebibytes << 20).memory == buffer.memory && pool.held() < 100 << 20);
    pool.give(buffer);
  }
}

TEST(Eviction, keepsTheAnswers) {
  for (int seed = 0; seed < 20; ++seed) followModel(seed);
  followModelInThreads();
  CHECK(takeCounts().hostFallbacks == 0);
}

TEST(Eviction, takesTheOldestMirror) {
  std::vector<std::vector<long>> arrays(3, std::vector<long>(length));
  for (std::vector<long> &array : arrays) add(array.data(), array.data(), 1, 0, length);
  CHECK(takeCounts().bytesToHost == length * word);
  CHECK(arrays[0][5] == 1 && takeCounts().bytesToHost == 0);
  CHECK(arrays[1][5] == 1 && takeCounts().bytesToHost == page);
}

TEST(Eviction, leavesWhatCannotFitOnTheHost) {
  std::vector<long> small(length);
  std::vector<long> large(10 * length);
  add(small.data(), small.data(), 1, 0, length);
  add(large.data(), small.data(), 1, 0, length);
  const Counts counts = takeCounts();
  CHECK(large[length - 1] == 2 && counts.kernels == 1 && counts.hostFallbacks == 1);
}
