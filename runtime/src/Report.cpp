#include "Report.h"

#include "Profile.h"
#include "Settings.h"
#include "looplift/host.h"

#include <execinfo.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>

__thread const char *looplift_file = nullptr;
__thread int looplift_line = 0;

namespace looplift {

thread_local const Site *currentSite = nullptr;
Counters counters;

namespace {

std::atomic<looplift_error_handler> handler = nullptr;
std::atomic<bool> lost = false;
/// A bad variable fails while the settings are being read, when they cannot be asked for.
std::atomic<bool> settingsRead = false;

void print(const char *severity, const char *format, std::va_list arguments) {
  flockfile(stderr);
  std::fputs("looplift: ", stderr);
  if (const Place place = currentPlace(); place.file)
    std::fprintf(stderr, "%s:%d: ", place.file, place.line);
  std::fputs(severity, stderr);
  std::vfprintf(stderr, format, arguments);
  std::fputc('\n', stderr);
  funlockfile(stderr);
}

using Message = std::array<char, 2048>;

[[noreturn]] void failWith(looplift_error kind, const Message &message) {
  const Place place = currentPlace();
  const std::string where = place.file ? place.text() + ": " : "";
  looplift_file = nullptr;
  // Work that was issued in part leaves arrays that are neither old nor new.
  if (kind == looplift_library_error) loseDevice();
  if (const auto handle = handler.load();
      handle && !NoThrow::inside() && std::uncaught_exceptions() == 0) {
    const NoThrow once;
    handle(kind, (where + message.data()).c_str());
  }
  std::fprintf(stderr, "looplift: %serror: %s\n", where.c_str(), message.data());
  if (settingsRead && settings().debug) {
    std::array<void *, 64> frames{};
    backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
  }
  // Exit handlers are skipped: they could print results that never left the device.
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

std::string countersJson() {
  return "{\"kernels\": " + std::to_string(counters.kernels) +
         ", \"library_calls\": " + std::to_string(counters.libraryCalls) +
         ", \"bytes_to_device\": " + std::to_string(counters.bytesToDevice) +
         ", \"bytes_to_host\": " + std::to_string(counters.bytesToHost) +
         ", \"host_fallbacks\": " + std::to_string(counters.hostFallbacks) +
         ", \"graph_launches\": " + std::to_string(counters.graphLaunches) + "}\n";
}

// A bad variable is reported before the program does anything, even if it has no kernels.
[[gnu::constructor(101)]] void checkSettings() {
  settings();
  settingsRead = true;
}

[[gnu::destructor(101)]] void writeReports() {
  const NoThrow noThrow;
  const Settings &wanted = settings();
  if (getpid() != wanted.process) return;
  if (!wanted.statsFile.empty())
    writeReport("LOOPLIFT_STATS", wanted.statsFile.c_str(), countersJson());
  if (wanted.profiling()) profile::report(wanted.profileFile.c_str());
}

} // namespace

Place currentPlace() {
  return currentSite ? Place{currentSite->file, currentSite->line}
                     : Place{looplift_file, looplift_line};
}

void loseDevice() { lost = true; }
bool deviceLost() { return lost; }

void fail(looplift_error kind, const char *format, ...) {
  Message message{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  failWith(kind, message);
}

void fail(const char *format, ...) {
  Message message{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  failWith(looplift_broken_precondition, message);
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

looplift_error_handler looplift_on_error(looplift_error_handler handler) {
  return looplift::handler.exchange(handler);
}
