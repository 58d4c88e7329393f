// Prints the figures of docs/runtime.md. It is not a test: it checks nothing.
#include "looplift/host.h"
#include "looplift/kernels.hpp"
#include "looplift/runtime.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace looplift::benchmark {
namespace {

Site site{__FILE__, __LINE__};

struct Fill {
  static constexpr const char *name = "fill";
  double *a;
  __device__ void operator()(long i) const { a[i] = (i * 2654435761 >> 7) % 1000 / 997.0; }
};

struct Triad {
  static constexpr const char *name = "triad";
  double *a, *b, *c;
  __device__ void operator()(int i) const { a[i] = b[i] + 0.4 * c[i]; }
};

__global__ void plainTriad(Triad body) { body(blockIdx.x * blockDim.x + threadIdx.x); }

struct Dot {
  static constexpr const char *name = "dot";
  double *a, *b;
  __device__ void operator()(int i, double &sum) const { sum += a[i] * b[i]; }
};

struct Jacobi {
  static constexpr const char *name = "jacobi";
  double *a, *b;
  int n;
  __device__ void operator()(int i, int j) const {
    const int at = i * n + j;
    a[at] = 0.2 * (b[at] + b[at - 1] + b[at + 1] + b[at - n] + b[at + n]);
  }
};

struct LineSums {
  static constexpr const char *name = "line sums";
  double *matrix, *x, *y;
  int n, lineStep, termStep;
  __device__ void operator()(Team team, int i) const {
    double sum = 0;
    team.reduce<Sum<double>>(
        0, n, [&](int j, double &part) { part += matrix[i * lineStep + j * termStep] * x[j]; },
        sum);
    team.once([&] { y[i] = sum; });
  }
};

struct Recurrence {
  static constexpr const char *name = "recurrence";
  double *r, *y, *z;
  int n;
  __device__ void operator()(Team team, int /*only*/) const {
    for (int k = 1; k < n; ++k) {
      double sum = 0;
      team.reduce<Sum<double>>(
          0, k, [&](int i, double &part) { part += r[k - i - 1] * y[i]; }, sum);
      const double alpha = -1e-9 * (r[k] + sum);
      team.each(0, k, [&](int i) { z[i] = y[i] + alpha * y[k - i - 1]; });
      team.each(0, k, [&](int i) { y[i] = z[i]; });
      team.once([&] { y[k] = alpha; });
    }
  }
};

template <class Work> double microseconds(Work work, int repeats = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  looplift_wait();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         repeats;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

template <class Work> void report(const char *what, int repeats, Work work) {
  std::vector<double> times;
  for (int round = 0; round < 3; ++round) {
    // A card that has just multiplied matrices lowers its clock.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    microseconds(work);
    times.push_back(microseconds(work, repeats));
  }
  std::printf("%-40s %10.2f us\n", what, median(times));
}

void skeletons(Region &region, double *a, double *b, double *c) {
  Scalar<double> sum(region);
  report("triad 2^28", 10, [&] { map(region, Triad{c, a, b}, grid({{0, 1 << 28}})); });
  report("  plain kernel", 10, [&] { plainTriad<<<1 << 18, 1024>>>({c, a, b}); });
  report("triad 2^25", 50, [&] { map(region, Triad{c, a, b}, grid({{0, 1 << 25}})); });
  report("  plain kernel", 50, [&] { plainTriad<<<1 << 15, 1024>>>({c, a, b}); });
  report("triad 1024", 2000, [&] { map(region, Triad{c, a, b}, grid({{0, 1024}})); });
  report("  plain kernel", 2000, [&] { plainTriad<<<1, 1024>>>({c, a, b}); });
  report("dot 2^28", 10,
         [&] { reduce(region, Dot{a, b}, grid({{0, 1 << 28}}), Into<Sum<double>>{sum.inOut()}); });
  report("jacobi 8192^2", 50,
         [&] { map(region, Jacobi{c, a, 8192}, grid({{1, 8191}, {1, 8191}})); });
  report("row sums 4000^2", 100, [&] {
    teams(region, LineSums{a, b, c, 4000, 4000, 1}, grid({{0, 4000}}), {Layout::Rows, 4000});
  });
  report("column sums 4000^2", 100, [&] {
    teams(region, LineSums{a, b, c, 4000, 1, 4000}, grid({{0, 4000}}), {Layout::Columns, 4000});
  });
  report("one team, 4000 rounds of 4 steps", 1,
         [&] { teams(region, Recurrence{a, b, c, 4000}, grid({{0, 1}}), {Layout::Rows, 2000}); });
}

/// A whole region, as a launcher runs it.
void triadInPlace(double *array, long count, long computed) {
  Region region(site);
  region.uses(array, "array", Reads | Writes, {{1, 0, count}});
  if (region.independent() && region.start({1e15}))
    map(region, Triad{array, array, array}, grid({{0, computed}}));
}

/// Time loops of tiny kernels, each in a region of its own or all in one.
void launches() {
  std::vector<double> array(8192);
  // Such small loops run on the device only if their data is there.
  triadInPlace(array.data(), 8192, 8192);
  const auto step = [&](long from, long to, long count) {
    Region region(site);
    double *data = array.data();
    region.uses(data, "array", Reads | Writes, {{1, 0, 8192}});
    if (!region.independent() || !region.start({1024})) std::abort();
    map(region, Triad{data + to, data + from, data + from}, grid({{0, count}}));
  };
  long time = 0;
  report("time loop of regions, two arrays in turn", 20000, [&] {
    ++time;
    step(time % 2 * 4096, (time + 1) % 2 * 4096, 1024);
  });
  report("  new arguments and grid at each step", 20000, [&] {
    ++time;
    step(time % 1999, 4096, 1024 + time % 1999);
  });
}

/// A region that must look its allocation up, among many.
void lookups() {
  for (const int live : {100, 100000}) {
    constexpr int used = 50;
    std::vector<std::vector<double>> arrays(live);
    for (int index = 0; index < live; ++index)
      arrays[index].resize(index % (live / used) == 0 ? 1024 : 64);
    for (int index = 0; index < live; index += live / used)
      triadInPlace(arrays[index].data(), 1024, 1024);
    long turn = 0;
    std::printf("with %d allocations:\n", live);
    report("  malloc and free", 100000, [] {
      void *volatile block = std::malloc(512);
      std::free(block);
    });
    report("  a region's checks", 100000,
           [&] { triadInPlace(arrays[++turn % used * (live / used)].data(), 1024, 0); });
  }
}

/// The host reads a resident array with no transition, beside one download of it all.
void faults() {
  constexpr long count = 1 << 27;
  std::vector<double> array(count, 1);
  const auto time = [&](int rounds, auto read) {
    std::vector<double> times;
    for (int round = 0; round < rounds; ++round) {
      microseconds([&] { triadInPlace(array.data(), count, 1); });
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      const auto start = std::chrono::steady_clock::now();
      read(round);
      times.push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
              .count());
    }
    return median(times);
  };
  const volatile double *values = array.data();
  const auto readEachPage = [&](int /*round*/) {
    for (long index = 0; index < count; index += 512) static_cast<void>(values[index]);
  };
  const double explicitly = time(7, [&](int round) {
    looplift_host_reads(array.data(), 8, 0, count);
    readEachPage(round);
  });
  const double byFaults = time(7, readEachPage);
  const double oneElement =
      time(51, [&](int round) { static_cast<void>(values[(round + 1) * (count / 53)]); });
  std::printf("1 GiB: one element %.1f us; all by faults %.1f ms, by one download %.1f ms\n",
              oneElement, byFaults / 1e3, explicitly / 1e3);
}

void copies() {
  for (const long mebibytes : {4, 32, 200, 1024}) {
    std::vector<double> array(mebibytes << 17, 1);
    std::vector<double> ups;
    std::vector<double> downs;
    for (int round = 0; round < 5; ++round) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      ups.push_back(microseconds([&] { triadInPlace(array.data(), std::ssize(array), 0); }));
      downs.push_back(
          microseconds([&] { looplift_host_writes(array.data(), 8, 0, std::ssize(array)); }));
    }
    const auto rate = [&](double time) {
      return static_cast<double>(mebibytes << 20) / time / 1e3;
    };
    std::printf("%4ld MiB: first upload %.1f, upload %.1f, download %.1f GB/s\n", mebibytes,
                rate(ups[0]), rate(median(ups)), rate(median(downs)));
  }
}

} // namespace

int run(std::string_view only) {
  std::vector<double> small(1024);
  std::printf("%-40s %10.1f us\n", "start-up",
              microseconds([&] { triadInPlace(small.data(), 1024, 1024); }));
  report("a whole region of 1024, no graph", 2000, [&] { triadInPlace(small.data(), 1024, 1024); });
  launches();
  if (only == "launches") return 0;
  lookups();
  copies();
  faults();
  if (only == "memory") return 0;

  Region region(site);
  double *arrays[3] = {};
  for (double *&array : arrays) region.scratch(array, 1 << 28);
  if (!region.start({1e15})) return 1;
  for (double *array : arrays) map(region, Fill{array}, grid({{0, 1 << 28}}));
  skeletons(region, arrays[0], arrays[1], arrays[2]);
  return 0;
}

} // namespace looplift::benchmark

int main(int count, char **arguments) {
  return looplift::benchmark::run(count > 1 ? arguments[1] : "");
}
