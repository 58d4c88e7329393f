#include "support/SourceLines.h"

#include "support/LoadedObjects.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

namespace looplift {
namespace {

/// For each address: a line with that, then a function and a place for each inlined call.
std::ifstream askAddr2line(const LoadedObject &object, const std::set<Address> &addresses) {
  const int input = memfd_create("addresses", MFD_CLOEXEC);
  const int output = memfd_create("lines", MFD_CLOEXEC);
  for (const Address address : addresses) dprintf(input, "%#lx\n", address - object.base);
  lseek(input, 0, SEEK_SET);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const std::string file =
      object.isProgram() ? "/proc/" + std::to_string(getpid()) + "/exe" : object.path;
  const std::array<const char *, 5> words{"addr2line", "-afiC", "-e", file.c_str(), nullptr};
  // The program is ending, and its handler must not hear of a child that is not its own.
  std::signal(SIGCHLD, SIG_DFL);
  if (pid_t child = 0; posix_spawnp(&child, words[0], &actions, nullptr,
                                    const_cast<char *const *>(words.data()), environ) == 0)
    waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);
  std::ifstream answer("/proc/self/fd/" + std::to_string(output));
  close(input);
  close(output);
  return answer;
}

bool isSystems(std::string_view path) {
  return path.starts_with("/lib") || path.starts_with("/usr/lib") ||
         path.starts_with("/usr/include/") || path.find("/include/c++/") != std::string::npos;
}

/// Empty if it is not the user's code.
std::string describe(const std::string &function, std::string place, bool isProgram) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string_view name = function;
  if (name.starts_with(unnamed)) name.remove_prefix(unnamed.size());
  name = name.substr(0, name.find('('));
  if (name == "??" || name.starts_with("_") || name.starts_with("libcudart_static") ||
      name.find("looplift") != std::string::npos || isSystems(place))
    return "";
  place = place.substr(0, place.find(" (discriminator"));
  // In a stripped library, addr2line takes the nearest exported name.
  if (place.starts_with("??") || place.ends_with("?") || place.ends_with(":0"))
    return isProgram && name.find("std::") == std::string::npos ? "in " + std::string(name) : "";
  std::error_code ignored;
  const std::string folder = std::filesystem::current_path(ignored) / "";
  return place.starts_with(folder) ? place.substr(folder.size()) : place;
}

} // namespace

SourceLines::SourceLines(std::span<const CallStack> stacks) {
  for (const LoadedObject &object : loadedObjects()) {
    std::set<Address> addresses;
    for (const CallStack &stack : stacks)
      for (const Address frame : stack.frames)
        if (object.contains(frame)) addresses.insert(frame);
    if (!object.isProgram() && !object.fileName().starts_with("liblooplift"))
      for (const Address frame : addresses) libraries_[frame] = object.fileName();
    if (addresses.empty() || isSystems(object.path)) continue;
    std::ifstream answer = askAddr2line(object, addresses);
    Address frame = 0;
    for (std::string line, place; std::getline(answer, line);) {
      if (line.starts_with("0x"))
        frame = object.base + std::stoul(line, nullptr, 16);
      else if (std::getline(answer, place) && places_[frame].empty())
        places_[frame] = describe(line, place, object.isProgram());
    }
  }
}

std::string SourceLines::placeOf(const CallStack &stack) const {
  for (const Address frame : stack.frames)
    if (const auto found = places_.find(frame); found != places_.end() && !found->second.empty())
      return found->second;
  const auto library = libraries_.find(stack.frames.front());
  return library == libraries_.end() ? "host code" : "in " + library->second;
}

} // namespace looplift
