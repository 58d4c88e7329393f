// LOOPLIFT_PROFILE: a timeline in Chrome's trace format, and a table by source line.
#pragma once

#include "trace/ActivityKind.h"
#include "trace/Report.h"

#include <chrono>

namespace looplift::profile {

struct Event {
  ActivityKind::Kind kind;
  const char *name;
  std::size_t bytes;
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

/// It stands under this thread's region, or else under the host code that caused it.
/// The runtime's lock is held.
void record(const Event &event);
/// Writes the timeline to `path` and the table to stderr.
void report(const char *path);

} // namespace looplift::profile
