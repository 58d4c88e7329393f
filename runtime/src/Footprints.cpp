#include "Footprints.h"

#include <cstdlib>

namespace looplift {
namespace {

using Wide = __int128;

void sortByStride(std::vector<Dimension> &dimensions) {
  std::erase_if(dimensions, [](const Dimension &d) { return d.known && d.end - d.first <= 1; });
  std::ranges::sort(dimensions, {}, [](const Dimension &d) { return std::labs(d.stride); });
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
