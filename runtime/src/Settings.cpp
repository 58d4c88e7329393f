#include "Settings.h"

#include "Report.h"

#include <charconv>
#include <cstdlib>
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

bool readSwitch(const char *name) {
  const std::string_view value = variable(name);
  if (!value.empty() && value != "0" && value != "1") reject(name, "0 or 1");
  return value == "1";
}

void readBytes(const char *name, std::size_t &bytes) {
  const std::string_view value = variable(name);
  if (value.empty()) return;
  const auto [stop, error] = std::from_chars(value.begin(), value.end(), bytes);
  if (error != std::errc() || stop != value.end()) reject(name, "a whole number of bytes");
}

const Settings *readSettings() {
  auto *read = new Settings;
  read->offload = readOffload();
  read->debug = readSwitch("LOOPLIFT_DEBUG");
  read->statsFile = variable("LOOPLIFT_STATS");
  readBytes("LOOPLIFT_MEMORY_LIMIT", read->memoryLimit);
  return read;
}

} // namespace

const Settings &settings() {
  // Never destroyed, like all runtime state: the user's static destructors may still need it.
  static const Settings *const instance = readSettings();
  return *instance;
}

} // namespace looplift
