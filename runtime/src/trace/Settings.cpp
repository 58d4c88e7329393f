#include "trace/Settings.h"

#include "trace/Report.h"

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>

namespace looplift {
namespace {

std::string_view variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

[[noreturn]] void reject(const char *name, const char *expected) {
  fail("%s is '%s', but must be %s", name, std::getenv(name), expected);
}

Offload readOffload() {
  const std::string_view value = variable("LOOPLIFT_OFFLOAD");
  if (value.empty() || value == "auto") return Offload::Auto;
  if (value == "always") return Offload::Always;
  if (value == "never") return Offload::Never;
  reject("LOOPLIFT_OFFLOAD", "auto, always or never");
}

bool readEager() {
  const std::string_view value = variable("LOOPLIFT_MIRRORS");
  if (!value.empty() && value != "guarded" && value != "eager")
    reject("LOOPLIFT_MIRRORS", "guarded or eager");
  return value == "eager";
}

bool readSwitch(const char *name) {
  const std::string_view value = variable(name);
  if (!value.empty() && value != "0" && value != "1") reject(name, "0 or 1");
  return value == "1";
}

std::optional<std::size_t> wholeNumber(std::string_view text) {
  std::size_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return number;
}

void readBytes(const char *name, std::size_t &bytes) {
  if (variable(name).empty()) return;
  const std::optional<std::size_t> number = wholeNumber(variable(name));
  if (!number) reject(name, "a whole number of bytes");
  bytes = *number;
}

/// Each process of an MPI job writes a file of its own.
std::string rankSuffix() {
  for (const auto &[rank, size] :
       {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("PMI_RANK", "PMI_SIZE"), std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")})
    if (wholeNumber(variable(rank)) && wholeNumber(variable(size)) > 1U)
      return "." + std::string(variable(rank));
  return {};
}

/// Absolute, since the program may change its directory before the file is written.
std::string readPath(const char *name) {
  if (variable(name).empty()) return {};
  std::error_code error;
  const std::filesystem::path path =
      std::filesystem::absolute(std::string(variable(name)) + rankSuffix(), error);
  const bool writable = access(path.c_str(), W_OK) == 0 ||
                        (errno == ENOENT && access(path.parent_path().c_str(), W_OK) == 0);
  if (!writable || std::filesystem::is_directory(path, error))
    reject(name, "a file that can be written");
  return path;
}

std::size_t readLocalRank() {
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"})
    if (const std::optional<std::size_t> rank = wholeNumber(variable(name))) return *rank;
  return 0;
}

const Settings *readSettings() {
  const int savedError = errno;
  auto *read = new Settings;
  read->offload = readOffload();
  read->eager = readEager();
  read->debug = readSwitch("LOOPLIFT_DEBUG");
  read->verify = readSwitch("LOOPLIFT_VERIFY");
  read->tf32 = readSwitch("LOOPLIFT_TF32");
  read->statsFile = readPath("LOOPLIFT_STATS");
  read->profileFile = readPath("LOOPLIFT_PROFILE");
  read->localRank = readLocalRank();
  readBytes("LOOPLIFT_MEMORY_LIMIT", read->memoryLimit);
  errno = savedError;
  return read;
}

} // namespace

const Settings &settings() {
  // Never destroyed, like all runtime state: the user's static destructors may still need it.
  static const Settings *const instance = readSettings();
  return *instance;
}

} // namespace looplift
