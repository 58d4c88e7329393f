#include "region/Verify.h"

#include "looplift/detail/half.hpp"
#include "support/Unchecked.h"
#include "trace/Report.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <utility>

namespace looplift {
namespace {

template <class T> T read(const char *bytes) {
  T value;
  std::memcpy(static_cast<void *>(&value), bytes, sizeof value);
  return value;
}

double realAt(const char *bytes, ValueType type) {
  if (type.kind == ValueType::BFloat16) return read<BFloat>(bytes);
  if (type.bytes == sizeof(double)) return read<double>(bytes);
  return type.bytes == sizeof(float) ? read<float>(bytes) : static_cast<float>(read<Half>(bytes));
}

/// Sums in another order differ by a share of their terms, which `scale` stands in for.
bool isRounding(double host, double device, int size, double scale) {
  if (host == device || (std::isnan(host) && std::isnan(device))) return true;
  const auto [ofValue, ofScale] = size == sizeof(double)  ? std::pair(1e-8, 1e-11)
                                  : size == sizeof(float) ? std::pair(1e-3, 1e-5)
                                                          : std::pair(1e-2, 1e-3);
  return std::isfinite(host) &&
         std::fabs(host - device) <= ofValue * std::fabs(host) + ofScale * scale;
}

/// The types of a record's fields are not known, so its words may differ as real numbers do.
/// Small integers would read as subnormal numbers.
bool recordsAgree(const char *host, const char *device, int bytes) {
  const auto agreeAs = [&]<class T>(T /*type*/, int at) {
    constexpr int size = sizeof(T);
    return at % size == 0 && at + size <= bytes && std::isnormal(read<T>(host + at)) &&
           isRounding(read<T>(host + at), read<T>(device + at), size, 0);
  };
  for (int at = 0; at < bytes; ++at)
    if (host[at] != device[at] && !agreeAs(0.0, at / 8 * 8) && !agreeAs(0.0F, at / 4 * 4))
      return false;
  return true;
}

bool agree(const char *host, const char *device, ValueType type, double scale) {
  if (type.kind == ValueType::Record) return recordsAgree(host, device, type.bytes);
  if (!type.isReal()) return std::memcmp(host, device, type.bytes) == 0;
  return isRounding(realAt(host, type), realAt(device, type), type.bytes, scale);
}

std::string print(const char *value, ValueType type) {
  std::array<char, 32> text{};
  if (type.isReal()) {
    std::snprintf(text.data(), text.size(), "%.*g", type.bytes == sizeof(double) ? 17 : 9,
                  realAt(value, type));
    return text.data();
  }
  if (type.kind == ValueType::Record || type.bytes > 8) {
    std::string bytes = "bytes";
    for (int at = 0; at < type.bytes; ++at) {
      std::snprintf(text.data(), text.size(), " %02x", static_cast<unsigned char>(value[at]));
      bytes += text.data();
    }
    return bytes;
  }
  unsigned long bits = 0;
  std::memcpy(&bits, value, type.bytes);
  const int spare = 64 - 8 * type.bytes;
  return type.kind == ValueType::Unsigned
             ? std::to_string(bits)
             : std::to_string(static_cast<long>(bits << spare) >> spare);
}

} // namespace

void verify(Site &site, const DeviceResult &result) {
  if (site.differed) return;
  const int parts = result.type.kind == ValueType::Complex ? 2 : 1;
  const ValueType type{parts == 2 ? ValueType::Real : result.type.kind, result.type.bytes / parts};
  const long size = std::ssize(result.bytes);
  const long step = (result.step != 0 ? result.step : size) / parts;
  const long offset = static_cast<long>(result.first - result.base);
  const long start = result.step != 0 ? (step - offset % step) % step : 0;
  std::vector<char> host(size);
  copyUnchecked(host.data(), pointerTo(result.first), size);

  double scale = 0;
  for (long at = start; at + type.bytes <= size && type.isReal(); at += step)
    if (const double value = realAt(&host[at], type); std::isfinite(value))
      scale = std::max(scale, std::fabs(value));
  for (long at = start; at + type.bytes <= size; at += step) {
    if (agree(&host[at], &result.bytes[at], type, scale)) continue;
    const std::string index =
        result.step != 0 ? "[" + std::to_string((offset + at) / result.step) + "]" : "";
    const Site *outer = std::exchange(currentSite, &site);
    warn("%s%s is %s on the device, but %s on the host", result.name.c_str(), index.c_str(),
         print(&result.bytes[at], type).c_str(), print(&host[at], type).c_str());
    currentSite = outer;
    site.differed = true;
    return;
  }
}

} // namespace looplift
