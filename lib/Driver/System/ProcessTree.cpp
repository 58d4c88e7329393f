#include "Driver/System/ProcessTree.h"

#include <fmt/core.h>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>
#include <vector>

namespace looplift::driver {
namespace {

namespace fs = std::filesystem;

/// The number that `text` starts with, or 0.
pid_t idIn(const std::string &text) {
  return static_cast<pid_t>(std::strtol(text.c_str(), nullptr, 10));
}

/// 0 if it has none, or is gone.
pid_t parentOf(pid_t process) {
  constexpr std::string_view key = "PPid:";
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(key)) return idIn(line.substr(key.size()));
  return 0;
}

std::vector<pid_t> ancestorsOf(pid_t process) {
  std::vector<pid_t> ancestors;
  while ((process = parentOf(process)) != 0) ancestors.push_back(process);
  return ancestors;
}

std::vector<pid_t> descendants() {
  std::vector<pid_t> found;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const pid_t process = idIn(entry->path().filename());
    if (process > 0 && std::ranges::count(ancestorsOf(process), getpid()) != 0)
      found.push_back(process);
  }
  return found;
}

/// Reaps those that have ended.
bool hasChildren() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

} // namespace

bool runsUnder(std::string_view program) {
  return std::ranges::any_of(ancestorsOf(getpid()), [program](pid_t process) {
    std::error_code ignored;
    return fs::read_symlink(fmt::format("/proc/{}/exe", process), ignored).filename() == program;
  });
}

// A compiler's driver passes no signal on to its passes. A process group would reach them, but
// would take them out of the terminal's job control.
void endDescendants() {
  using namespace std::chrono_literals;
  // Orphans now become children, and so stay in sight.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // SIGTERM lets them remove their own temporary files.
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  std::set<pid_t> asked;
  while (hasChildren()) {
    const bool isLate = std::chrono::steady_clock::now() > deadline;
    for (const pid_t process : descendants())
      if (isLate || asked.insert(process).second) kill(process, isLate ? SIGKILL : SIGTERM);
    std::this_thread::sleep_for(10ms);
  }
}

} // namespace looplift::driver
