#include "Driver/System/Memory.h"

#include "Driver/System/Error.h"
#include "Driver/System/Interrupts.h"

#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/ErrorHandling.h>

#include <malloc.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdio>
#include <new>
#include <utility>

namespace looplift::driver {
namespace {

constexpr const char *outOfMemory = "out of memory; see whether `ulimit -v` or `ulimit -d` caps it";

/// Syntax trees and the IR are walked by recursion. Pages that are never touched cost nothing.
constexpr unsigned wantedStackBytes = 1U << 30;
/// What Clang itself counts on.
constexpr unsigned leastStackBytes = 8U << 20;

std::string programName;
/// Given up when memory runs out, so that the clean-up has some.
void *reserve = nullptr;

[[noreturn]] void endForLackOfMemory() {
  std::free(std::exchange(reserve, nullptr));
  std::fprintf(stderr, "%s: error: %s\n", programName.c_str(), outOfMemory);
  abandon();
}

bool hasRoomFor(std::size_t bytes) {
  void *block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return block != MAP_FAILED && munmap(block, bytes) == 0;
}

/// Under a cap, three quarters of the room are left for the heap.
unsigned affordableStackBytes() {
  for (unsigned bytes = wantedStackBytes; bytes >= leastStackBytes; bytes /= 2)
    if (hasRoomFor(std::size_t{4} * bytes)) return bytes;
  throw Error(outOfMemory);
}

/// Lets the handler of crashes run when this thread's stack is full.
void catchStackOverflow() {
  static char spare[1 << 16];
  const stack_t stack = {.ss_sp = spare, .ss_flags = 0, .ss_size = sizeof spare};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  action.sa_flags |= SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

} // namespace

void failWhenOutOfMemory(const std::string &program) {
  programName = program;
  // Threads take turns, and each further arena would claim 64 MiB of a cap.
  mallopt(M_ARENA_MAX, 1);
  reserve = std::malloc(1 << 20);
  std::set_new_handler(endForLackOfMemory);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { endForLackOfMemory(); });
}

bool runOnDeepStack(const std::function<void()> &body) {
  const unsigned stackBytes = affordableStackBytes();
  bool wasRefusedMemory = false;
  llvm::CrashRecoveryContext::Enable();
  const bool survived = llvm::CrashRecoveryContext().RunSafelyOnThread(
      [&] {
        catchStackOverflow();
        errno = 0;
        body();
        // When malloc fails, isl gives up as it does on a loop that is too complex.
        wasRefusedMemory = errno == ENOMEM;
      },
      stackBytes);
  llvm::CrashRecoveryContext::Disable();
  const bool isCapped = stackBytes < wantedStackBytes;
  if (isCapped && (wasRefusedMemory || !survived)) throw Error(outOfMemory);
  return survived;
}

} // namespace looplift::driver
