// Threads contend for a mutex and wait on a condition that share their page with an array which
// loops keep writing.
// expect: device
// skip-verify: it takes long
#include <condition_variable>
#include <cstdio>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>
constexpr int N = 3000, STEPS = 1500;
struct Shared {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  int values[N] = {};
};
static void advance(int *values) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) values[i] += i % 5;
}
int main() {
  const auto shared = std::make_unique<Shared>();
  std::vector<std::thread> threads;
  for (int own = 0; own < 3; own++)
    threads.emplace_back([&, own] {
      for (int step = 0; step < STEPS; step++) {
        std::unique_lock lock(shared->mutex);
        shared->changed.wait(lock, [&] { return shared->turn % 3 == own; });
        shared->turn++;
        shared->changed.notify_all();
      }
    });
  for (int step = 0; step < STEPS; step++) advance(shared->values);
  for (std::thread &thread : threads) thread.join();
  std::printf("%d %d %d\n", shared->turn, shared->values[1], shared->values[N - 1]);
}
