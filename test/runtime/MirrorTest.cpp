#include "../../runtime/src/Mirrors.h"
#include "Bodies.h"
#include "Harness.h"
#include "looplift/host.h"

#include <cstdlib>
#include <numeric>
#include <thread>

using namespace looplift::test;

namespace {

constexpr long length = 2000;
constexpr long word = sizeof(long);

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
    const long bytes = (end - first) * word;
    const long action = random.between(0, 9);
    if (action < 5) {
      add(arrays[to].data(), arrays[from].data(), step, first, end);
      for (long i = first; i < end; ++i) model[to][i] = model[from][i] + step;
    } else if (action < 7) {
      looplift_read(&arrays[to][first], bytes);
      for (long i = first; i < end; ++i) CHECK(arrays[to][i] == model[to][i]);
    } else if (action < 9) {
      looplift_write(&arrays[to][first], bytes);
      for (long i = first; i < end; ++i) arrays[to][i] += i, model[to][i] += i;
    } else {
      arrays[to] = std::vector<long>();
      arrays[to] = model[to] = std::vector<long>(length, step);
    }
  }
  for (const std::vector<long> &array : arrays) looplift_read_all(array.data());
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

  looplift_read(&out[700], word);
  CHECK(out[700] == 5 && takeCounts().bytesToHost == word);
  looplift_write(&in[3], word);
  in[3] = 10;
  add(out.data(), in.data(), 0, 0, length);
  looplift_read_all(out.data());
  looplift_read_all(out.data());
  counts = takeCounts();
  CHECK(out[3] == 10 && counts.bytesToDevice == word && counts.bytesToHost == length * word);
}

TEST(Mirror, dropsFreedMemoryUnread) {
  auto *array = static_cast<long *>(std::calloc(length, word));
  add(array, array, 1, 0, length);
  std::free(array);
  looplift_read_everything();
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

TEST(Mirror, copiesLargeArraysOfAwkwardSizes) {
  for (const long count : {131'071L, 131'073L, 262'144L, 1'000'003L, 5'000'011L}) {
    std::vector<long> array(count);
    std::iota(array.begin(), array.end(), count);
    add(array.data(), array.data(), 1, 1, count);
    looplift_read_all(array.data());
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
  CHECK(arrays[0][5] == 1 && arrays[1][5] == 0 && takeCounts().bytesToHost == length * word);
}

TEST(Eviction, leavesWhatCannotFitOnTheHost) {
  std::vector<long> small(length);
  std::vector<long> large(10 * length);
  add(small.data(), small.data(), 1, 0, length);
  add(large.data(), small.data(), 1, 0, length);
  const Counts counts = takeCounts();
  CHECK(large[length - 1] == 2 && counts.kernels == 1 && counts.hostFallbacks == 1);
}
