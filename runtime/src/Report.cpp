#include "Report.h"

#include "Profile.h"
#include "Settings.h"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace looplift {

thread_local const Site *currentSite = nullptr;
Counters counters;

namespace {

void print(const char *severity, const char *format, std::va_list arguments) {
  flockfile(stderr);
  std::fputs("looplift: ", stderr);
  if (currentSite) std::fprintf(stderr, "%s:%d: ", currentSite->file, currentSite->line);
  std::fputs(severity, stderr);
  std::vfprintf(stderr, format, arguments);
  std::fputc('\n', stderr);
  funlockfile(stderr);
}

std::string countersJson() {
  return "{\"kernels\": " + std::to_string(counters.kernels) +
         ", \"library_calls\": " + std::to_string(counters.libraryCalls) +
         ", \"bytes_to_device\": " + std::to_string(counters.bytesToDevice) +
         ", \"bytes_to_host\": " + std::to_string(counters.bytesToHost) +
         ", \"host_fallbacks\": " + std::to_string(counters.hostFallbacks) + "}\n";
}

// A bad variable is reported before the program does anything, even if it has no kernels.
[[gnu::constructor(101)]] void checkSettings() { settings(); }

[[gnu::destructor(101)]] void writeReports() {
  const Settings &wanted = settings();
  if (getpid() != wanted.process) return;
  if (!wanted.statsFile.empty())
    writeReport("LOOPLIFT_STATS", wanted.statsFile.c_str(), countersJson());
  if (wanted.profiling()) profile::report(wanted.profileFile.c_str());
}

} // namespace

void fail(const char *format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  print("error: ", format, arguments);
  va_end(arguments);
  // Exit handlers are skipped: they could print results that never left the device.
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void warn(const char *format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  print("warning: ", format, arguments);
  va_end(arguments);
}

void writeReport(const char *variable, const char *path, const std::string &text) {
  std::FILE *file = std::fopen(path, "w");
  if (!file || std::fputs(text.c_str(), file) < 0 || std::fclose(file) != 0)
    fail("cannot write %s to '%s': %s", variable, path, std::strerror(errno));
}

void trace(const char *format, ...) {
  if (!settings().debug) return;
  std::va_list arguments;
  va_start(arguments, format);
  print("", format, arguments);
  va_end(arguments);
}

} // namespace looplift
