#include "region/Footprints.h"

#include <cstdlib>

namespace looplift {
namespace {

using Wide = __int128;

void sortByStride(std::vector<Dimension> &dimensions) {
  std::erase_if(dimensions, [](const Dimension &d) { return d.known && d.end - d.first <= 1; });
  std::ranges::sort(dimensions, {}, [](const Dimension &d) { return std::labs(d.stride); });
}

/// The first byte and the width of what a use touches in each row of `pitch` bytes.
std::optional<std::pair<Wide, Wide>> columnsOf(const ArrayUse &use, Wide pitch) {
  Wide first = use.base;
  Wide width = use.unit;
  for (const Dimension &dimension : use.dimensions) {
    const Wide step = Wide{dimension.stride} * use.unit;
    if (step % pitch == 0) continue;
    if (!dimension.known) return std::nullopt;
    first += std::min(step * dimension.first, step * (dimension.end - 1));
    width += (step < 0 ? -step : step) * (dimension.end - dimension.first - 1);
  }
  return std::pair(first, width);
}

} // namespace

bool isEmpty(const ArrayUse &use) {
  return std::ranges::any_of(use.dimensions,
                             [](const Dimension &d) { return d.known && d.first >= d.end; });
}

std::optional<Interval> hull(const ArrayUse &use) {
  Wide first = use.base;
  Wide last = use.base;
  for (const Dimension &dimension : use.dimensions) {
    if (!dimension.known) return std::nullopt;
    const Wide from = Wide{dimension.stride} * dimension.first * use.unit;
    const Wide to = Wide{dimension.stride} * (dimension.end - 1) * use.unit;
    first += std::min(from, to);
    last += std::max(from, to);
  }
  constexpr Wide addressSpace = Wide{1} << 56;
  if (first < 0 || last >= addressSpace) return std::nullopt;
  return Interval{static_cast<Address>(first), static_cast<Address>(last + use.unit)};
}

bool isDense(const ArrayUse &use) {
  std::vector<Dimension> dimensions(use.dimensions.begin(), use.dimensions.end());
  sortByStride(dimensions);
  Wide covered = 1;
  for (const Dimension &dimension : dimensions) {
    if (!dimension.known || std::labs(dimension.stride) > covered) return false;
    covered += Wide{std::labs(dimension.stride)} * (dimension.end - dimension.first - 1);
  }
  return true;
}

bool sharesBytes(const ArrayUse &use, const ArrayUse &other) {
  return use.variable != other.variable && use.range.overlaps(other.range);
}

bool interleave(const ArrayUse &one, const ArrayUse &other) {
  return std::ranges::any_of(one.dimensions, [&](const Dimension &row) {
    const Wide pitch = Wide{std::labs(row.stride)} * one.unit;
    const auto a = pitch > 0 ? columnsOf(one, pitch) : std::nullopt;
    const auto b = pitch > 0 ? columnsOf(other, pitch) : std::nullopt;
    if (!a || !b) return false;
    const Wide gap = ((b->first - a->first) % pitch + pitch) % pitch;
    return gap >= a->second && pitch - gap >= b->second;
  });
}

bool isInjective(std::vector<Dimension> dimensions) {
  sortByStride(dimensions);
  Wide reach = 0;
  for (const Dimension &dimension : dimensions) {
    if (std::labs(dimension.stride) <= reach) return false;
    if (!dimension.known) return &dimension == &dimensions.back();
    reach += Wide{std::labs(dimension.stride)} * (dimension.end - dimension.first - 1);
  }
  return true;
}

} // namespace looplift
