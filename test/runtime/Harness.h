// A small test harness, since the tests also build on GPU machines that have no test library.
// The program's argument names a suite, or one case as Suite.name.
#pragma once

#include "looplift/region.hpp"

#include <string>
#include <vector>

namespace looplift::test {

bool addCase(const char *suite, const char *name, void (*run)());
[[noreturn]] void failCheck(const char *file, int line, const char *condition);
/// Printed if a check fails, such as the seed of a random case.
void setContext(const std::string &context);

/// A seeded generator that gives the same numbers with every standard library.
class Random {
public:
  explicit Random(unsigned long seed) : state_(seed) { setContext("seed " + std::to_string(seed)); }

  unsigned long bits() {
    state_ = state_ * 6364136223846793005UL + 1442695040888963407UL;
    const unsigned long mixed = (state_ ^ state_ >> 32) * 0xd6e8feb86659fd93UL;
    return mixed ^ mixed >> 32;
  }
  long between(long least, long most) {
    return least + static_cast<long>(bits() % static_cast<unsigned long>(most - least + 1));
  }
  bool oneIn(long cases) { return between(1, cases) == 1; }
  template <class T> void shuffle(std::vector<T> &items) {
    for (long index = std::ssize(items) - 1; index > 0; --index)
      std::swap(items[index], items[between(0, index)]);
  }

private:
  unsigned long state_;
};

struct Counts {
  unsigned long kernels;
  unsigned long libraryCalls;
  unsigned long bytesToDevice;
  unsigned long bytesToHost;
  unsigned long hostFallbacks;
  unsigned long graphLaunches;
};

/// What the runtime has done since the last call.
Counts takeCounts();

struct Outcome {
  int status;
  std::string errors;

  bool says(const char *text) const { return errors.find(text) != std::string::npos; }
};

/// Runs one case in a new process, with these `NAME=value` ahead of its environment.
Outcome runProcess(const char *name, std::vector<std::string> variables);

/// Declares that a region reads and writes a whole vector, and keeps it on the device.
template <class T> class OnDevice {
public:
  OnDevice(Region &region, std::vector<T> &host) : pointer_(host.data()) {
    region.uses(pointer_, "array", Reads | Writes, {{1, 0, host.size()}});
  }
  operator T *() const { return pointer_; }

private:
  T *pointer_;
};

inline Site site{"test.c", 7};

} // namespace looplift::test

#define TEST(suite, name)                                                                          \
  static void name();                                                                              \
  static const bool name##Added = ::looplift::test::addCase(#suite, #name, name);                  \
  static void name()

#define CHECK(...)                                                                                 \
  ((__VA_ARGS__) ? void() : ::looplift::test::failCheck(__FILE__, __LINE__, #__VA_ARGS__))
