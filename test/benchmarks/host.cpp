// Host code that touches no array of a loop, timed while an array is on the device.
// It prints the seconds of the named workload, and the peak memory in KiB.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Random {
  unsigned operator()() { return (state = state * 6364136223846793005UL + 1) >> 33; }
  unsigned long state = 1;
};

struct Shape {
  virtual ~Shape() = default;
  virtual long area() const = 0;
};
template <int Words> struct Sized : Shape {
  long area() const override { return sides[0] * Words; }
  long sides[Words] = {Words};
};

std::unique_ptr<Shape> makeShape(unsigned choice) {
  if (choice % 3 == 0) return std::make_unique<Sized<1>>();
  if (choice % 3 == 1) return std::make_unique<Sized<4>>();
  return std::make_unique<Sized<11>>();
}

long smallObjects() {
  Random random;
  std::vector<std::unique_ptr<Shape>> shapes(4096);
  long sum = 0;
  for (int step = 0; step < 10'000'000; ++step)
    sum += (shapes[random() % shapes.size()] = makeShape(random()))->area();
  return sum;
}

long virtualCalls() {
  Random random;
  std::vector<std::unique_ptr<Shape>> shapes(10'000);
  for (std::unique_ptr<Shape> &shape : shapes) shape = makeShape(random());
  long sum = 0;
  for (int round = 0; round < 5'000; ++round)
    for (const std::unique_ptr<Shape> &shape : shapes) sum += shape->area();
  return sum;
}

long trees() {
  Random random;
  std::map<unsigned, long> tree;
  for (int step = 0; step < 1'000'000; ++step)
    step % 4 == 3 ? tree.erase(random() % 500'000) : ++tree[random() % 500'000];
  return static_cast<long>(tree.size());
}

long strings() {
  Random random;
  std::vector<std::string> lines(20'000, "a line of text to start with");
  long sum = 0;
  for (int step = 0; step < 3'000'000; ++step) {
    const std::string &other = lines[random() % lines.size()];
    std::string line = other.substr(0, random() % 400) + ", then " + std::to_string(step);
    sum += static_cast<long>(line.find("then"));
    lines[random() % lines.size()] = std::move(line);
  }
  return sum;
}

long mallocInThreads() {
  const auto churn = [](unsigned long seed) {
    Random random{seed};
    std::vector<void *> blocks(1024);
    for (int step = 0; step < 6'000'000; ++step) {
      void *&block = blocks[random() % blocks.size()];
      std::free(block);
      block = std::malloc(8 + random() % (step % 8 == 0 ? 4000 : 200));
      *static_cast<volatile char *>(block) = 1;
    }
    for (void *block : blocks) std::free(block);
  };
  std::thread other(churn, 2);
  churn(3);
  other.join();
  return 0;
}

long largeHeap() {
  Random random;
  std::vector<std::string> blocks;
  for (int count = 0; count < 2'000'000; ++count)
    blocks.emplace_back(16 + random() % (count % 2000 == 0 ? 300'000
                                         : count % 50 == 0 ? 8000
                                                           : 100),
                        'x');
  return static_cast<long>(blocks.size());
}

} // namespace

int main(int count, char **arguments) {
  const std::map<std::string, long (*)()> workloads = {{"small-objects", smallObjects},
                                                       {"virtual-calls", virtualCalls},
                                                       {"trees", trees},
                                                       {"strings", strings},
                                                       {"malloc-in-threads", mallocInThreads},
                                                       {"large-heap", largeHeap}};
  if (count != 2 || workloads.count(arguments[1]) == 0) {
    for (const auto &[name, run] : workloads) std::puts(name.c_str());
    return count == 1 ? 0 : 2;
  }
  constexpr int size = 100'000;
  std::vector<long> resident(size);
#pragma omp parallel for
  for (int i = 0; i < size; ++i) resident[i] = i;

  const auto start = std::chrono::steady_clock::now();
  const long result = workloads.at(arguments[1])();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %ld %ld\n", seconds.count(), usage.ru_maxrss, result + resident[size - 1]);
}
