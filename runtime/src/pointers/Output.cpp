#include "pointers/Output.h"

#include "looplift/detail/iteration.hpp"
#include "support/Interval.h"

#include <bit>
#include <cstdio>
#include <cstring>
#include <map>
#include <ostream>
#include <vector>

namespace looplift {

namespace {

using Insertion = void (*)(std::ostream &, long);

template <class T> void insertAs(std::ostream &stream, long value) {
  stream << static_cast<T>(value);
}
template <auto Manipulator> void manipulate(std::ostream &stream, long /*value*/) {
  stream << Manipulator;
}

void insert(std::ostream &stream, std::string_view what, long value) {
  static const std::map<std::string_view, Insertion> insertions = {
      {"bool", insertAs<bool>},
      {"char", insertAs<char>},
      {"short", insertAs<short>},
      {"unsigned short", insertAs<unsigned short>},
      {"int", insertAs<int>},
      {"unsigned int", insertAs<unsigned>},
      {"long", insertAs<long>},
      {"unsigned long", insertAs<unsigned long>},
      {"long long", insertAs<long long>},
      {"unsigned long long", insertAs<unsigned long long>},
      {"double", [](std::ostream &to, long bits) { to << std::bit_cast<double>(bits); }},
      {"endl", [](std::ostream &to, long) { to.put('\n').flush(); }},
      {"flush", [](std::ostream &to, long) { to.flush(); }},
      {"setw", [](std::ostream &to, long width) { to.width(width); }},
      {"setprecision", [](std::ostream &to, long digits) { to.precision(digits); }},
      {"fixed", manipulate<std::fixed>},
      {"scientific", manipulate<std::scientific>},
      {"dec", manipulate<std::dec>},
      {"hex", manipulate<std::hex>},
      {"left", manipulate<std::left>},
      {"right", manipulate<std::right>}};
  insertions.at(what)(stream, value);
}

} // namespace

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
    const auto cxxStream = [&]() -> std::ostream & {
      return *reinterpret_cast<std::ostream *>(stream);
    };
    switch (each->kind) {
    case Printed::Inserted: insert(cxxStream(), format, each->value); break;
    case Printed::InsertedString: cxxStream() << format + std::strlen(format) + 1; break;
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
