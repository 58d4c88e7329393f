#include "Driver/System/Program.h"

#include "Driver/System/Interrupts.h"
#include "Driver/System/Memory.h"

#include <cstdio>
#include <cstdlib>

namespace looplift::driver {

int runAsProgram(const std::string &program, const std::function<int()> &body) {
  failWhenOutOfMemory(program);
  const int status = reportingErrors(program, [&body] {
    watchForInterrupts();
    return body();
  });
  const auto hold = holdInterrupts();
  return status;
}

int reportingErrors(const std::string &program, const std::function<int()> &body) {
  try {
    const int status = body();
    flushStandardOutput();
    return status;
  } catch (const std::exception &error) {
    // What an interrupt breaks is not worth a message.
    const auto hold = holdInterrupts();
    // Not through fmt, which would throw again if standard error is on a full disk.
    std::fprintf(stderr, "%s: error: %s\n", program.c_str(), error.what());
    return 1;
  }
}

bool isStrict() {
  const char *setting = std::getenv("LOOPLIFT_STRICT");
  return setting && setting == std::string_view("1");
}

} // namespace looplift::driver
