// What the runtime tells the user: errors, the debug trace and the counters.
#pragma once

#include "looplift/region.hpp"

#include <atomic>
#include <string>

namespace looplift {

/// The region that this thread is running, which messages name.
extern thread_local const Site *currentSite;

/// Prints an error and ends the program.
[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);
[[gnu::format(printf, 1, 2)]] void warn(const char *format, ...);
/// Writes the file that an environment variable asked for.
void writeReport(const char *variable, const char *path, const std::string &text);
/// Prints a line under LOOPLIFT_DEBUG.
[[gnu::format(printf, 1, 2)]] void trace(const char *format, ...);

struct Counters {
  std::atomic<unsigned long> kernels;
  std::atomic<unsigned long> libraryCalls;
  std::atomic<unsigned long> bytesToDevice;
  std::atomic<unsigned long> bytesToHost;
  std::atomic<unsigned long> hostFallbacks;
};

extern Counters counters;

} // namespace looplift
