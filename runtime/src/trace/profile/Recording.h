// What a profile holds.
#pragma once

#include "support/CallStack.h"
#include "trace/ActivityKind.h"

#include <sys/types.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

namespace looplift::profile {

/// Holds copies of the names, since a library that has them may be unloaded before exit.
struct Row {
  /// Until the report, host code has only a call stack.
  std::string place;
  CallStack stack;
  /// Of a kernel, a routine or an array; or why a loop ran on the host.
  std::string name;
  ActivityKind::Kind kind;
  bool isOfMainThread;
  auto operator<=>(const Row &) const = default;
};

struct Totals {
  void operator+=(const Totals &other) {
    seconds += other.seconds;
    deviceSeconds += other.deviceSeconds;
    work += other.work;
    count += other.count;
    rounds = std::max(rounds, other.rounds);
    runs += other.runs;
    bytes += other.bytes;
  }

  /// Of its thread's time. Each moment counts for one row.
  double seconds = 0;
  /// A kernel also runs while the host does other things.
  double deviceSeconds = 0;
  double work = 0;
  unsigned long count = 0;
  /// As `count`, but those with no launch between them count as one.
  unsigned long rounds = 0;
  /// Of a region, on the device.
  unsigned long runs = 0;
  /// Copied; or for a launch, in the arrays of its region.
  std::size_t bytes = 0;

  /// The launches of the whole program before its last round, plus one.
  unsigned long lastRound = 0;

  /// Of a kernel's launches whose work is within a factor of two.
  struct Pace {
    unsigned long launches = 0;
    /// From the last one that was timed.
    double secondsForWork = 0;
  };
  Pace &paceAt(double launchWork) { return paces[std::ilogb(launchWork)]; }
  std::map<int, Pace> paces = {};
};

using Table = std::map<Row, Totals>;
using Entry = Table::value_type;

struct Span {
  const Entry *entry;
  /// Zero for the device.
  pid_t thread;
  std::size_t bytes;
  double start;
  double seconds;
};

class Timeline {
public:
  /// Past this it stops, so that memory stays bounded. The table goes on.
  static constexpr std::size_t mostSpans = 1'000'000;

  void add(const Span &span) {
    if (spans.size() < mostSpans) spans.push_back(span);
  }

  std::vector<Span> spans;
};

struct Recording {
  double origin = 0;
  double wallSeconds = 0;
  std::string card;
  /// Zero unless the device is a real card.
  double bytesPerSecond = 0;
  Table table;
  Timeline timeline;
};

} // namespace looplift::profile
