#include "pointers/Output.h"

#include "looplift/detail/iteration.hpp"
#include "support/Interval.h"

#include <bit>
#include <cstdio>
#include <cstring>
#include <vector>

namespace looplift {

void replayOutput(std::span<const char> records) {
  using detail::Printed;
  std::vector<const Printed *> order;
  for (std::size_t at = 0; at < records.size(); at += order.back()->bytes)
    order.push_back(reinterpret_cast<const Printed *>(&records[at]));
  std::ranges::sort(order, {},
                    [](const Printed *each) { return std::pair(each->iteration, each->number); });
  for (const Printed *each : order) {
    FILE *stream = each->stream == 0 ? stdout : reinterpret_cast<FILE *>(pointerTo(each->stream));
    const char *format = reinterpret_cast<const char *>(each + 1);
    // The translator has matched each format with its value.
    switch (each->kind) {
    case Printed::Flush: std::fflush(each->stream == 0 ? nullptr : stream); break;
    case Printed::Text:
    case Printed::Int: std::fprintf(stream, format, static_cast<int>(each->value)); break;
    case Printed::Long: std::fprintf(stream, format, each->value); break;
    case Printed::Real: std::fprintf(stream, format, std::bit_cast<double>(each->value)); break;
    case Printed::String: std::fprintf(stream, format, format + std::strlen(format) + 1); break;
    }
  }
}

} // namespace looplift
