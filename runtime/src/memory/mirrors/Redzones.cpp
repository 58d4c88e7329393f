#include "memory/mirrors/Redzones.h"

#include "device/Device.h"
#include "trace/Report.h"
#include "trace/Settings.h"

#include <array>

namespace looplift::redzones {
namespace {

constexpr std::size_t width = 1024;
constexpr char pattern = 0x5a;

std::array<Address, 2> bandsOf(const Mirror &mirror) {
  return {mirror.host.first - width, mirror.host.end};
}

} // namespace

std::size_t bytes() { return settings().debug ? width : 0; }

void lay(const Mirror &mirror) {
  if (mirror.redzoneBytes == 0) return;
  for (const Address band : bandsOf(mirror))
    device::fill(mirror.deviceAddress(band), pattern, width);
}

void check(const Mirror &mirror, const char *name) {
  if (mirror.redzoneBytes == 0) return;
  for (const Address band : bandsOf(mirror)) {
    std::array<char, width> found{};
    device::download(found.data(), mirror.deviceAddress(band), width);
    const auto stray = std::ranges::find_if(found, [](char byte) { return byte != pattern; });
    if (stray == found.end()) continue;
    warn("the loop wrote to byte %ld of the allocation of %s, which has %zu",
         static_cast<long>(band - mirror.host.first) + (stray - found.begin()), name,
         mirror.host.size());
    return lay(mirror);
  }
}

} // namespace looplift::redzones
