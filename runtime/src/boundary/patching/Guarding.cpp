#include "boundary/patching/Guarding.h"

#include "memory/faults/Server.h"
#include "memory/host/Padding.h"
#include "trace/Report.h"

#include <cstdarg>
#include <cstdio>

namespace looplift::boundary {
namespace {

std::atomic<bool> stopped = false;
using Reason = std::array<char, 512>;
Reason untold;

} // namespace

bool mayGuard() { return !stopped; }

void neverGuard() {
  stopped = true;
  padding::stop();
}

void stopGuarding(const char *because, ...) {
  if (stopped && Mirror::guardedRuns == 0) return;
  Reason reason{};
  std::va_list arguments;
  va_start(arguments, because);
  std::vsnprintf(reason.data(), reason.size(), because, arguments);
  va_end(arguments);
  server::run([&](Mirrors &mirrors) {
    if (!stopped) untold = reason;
    neverGuard();
    mirrors.stopGuarding();
    if (mirrors.deviceRunning()) tellWhyUnguarded();
  });
}

void tellWhyUnguarded() {
  if (untold[0] != '\0') note("arrays go home after every loop, because %s", untold.data());
  untold[0] = '\0';
}

} // namespace looplift::boundary
