#include "Report.h"

#include "Settings.h"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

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

[[gnu::destructor(101)]] void writeCounters() {
  const std::string &path = settings().statsFile;
  if (path.empty()) return;
  std::ofstream file(path);
  file.imbue(std::locale::classic());
  file << "{\"kernels\": " << counters.kernels << ", \"library_calls\": " << counters.libraryCalls
       << ", \"bytes_to_device\": " << counters.bytesToDevice
       << ", \"bytes_to_host\": " << counters.bytesToHost
       << ", \"host_fallbacks\": " << counters.hostFallbacks << "}\n";
  file.close();
  if (!file) fail("cannot write LOOPLIFT_STATS to '%s': %s", path.c_str(), std::strerror(errno));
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

void trace(const char *format, ...) {
  if (!settings().debug) return;
  std::va_list arguments;
  va_start(arguments, format);
  print("", format, arguments);
  va_end(arguments);
}

} // namespace looplift
