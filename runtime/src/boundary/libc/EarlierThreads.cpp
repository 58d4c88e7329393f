#include "boundary/libc/EarlierThreads.h"

#include "boundary/patching/Guarding.h"
#include "boundary/patching/SystemCallTable.h"

#include <sys/single_threaded.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace looplift::boundary {
namespace {

bool blocksFaults(const std::filesystem::path &thread) {
  std::ifstream status(thread / "status");
  for (std::string word; status >> word;)
    if (unsigned long mask = 0; word == "SigBlk:" && status >> std::hex >> mask)
      return (mask >> (SIGSEGV - 1) & 1) != 0;
  return false;
}

bool waitsForData(const std::filesystem::path &thread) {
  // The file holds a word instead if the thread is running.
  long number = -1;
  return std::ifstream(thread / "syscall") >> number && number >= 0 &&
         movesData(signatureOf(number));
}

} // namespace

void checkEarlierThreads() {
  if (__libc_single_threaded != 0) return;
  std::error_code error;
  for (const auto &thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    if (thread.path().filename() == std::to_string(gettid())) continue;
    if (blocksFaults(thread))
      stopGuarding("a thread that was started before looplift blocks SIGSEGV");
    if (waitsForData(thread))
      stopGuarding("a thread that was started before looplift is in a system call");
  }
  if (error) stopGuarding("the threads that were started before looplift cannot be listed");
}

} // namespace looplift::boundary
