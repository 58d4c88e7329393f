// Subscripts that an index array picks. They count as unknown unless that makes arrays overlap.
#include "region/Locate.h"

#include <climits>

namespace looplift {

void Region::addPick(const Pick &pick) {
  state_->picks.emplace_back(state_->uses.size() - 1, pick);
}

bool narrowByPicks(Region::State &state) {
  bool narrowed = false;
  for (const auto &[index, pick] : state.picks) {
    const Interval bytes{addressOf(pick.indices) + pick.first * pick.unit,
                         addressOf(pick.indices) + pick.end * pick.unit};
    const Interval object = extentAround(bytes.first);
    if (pick.first >= pick.end || !object.contains(bytes)) continue;
    // What the region writes under another name would change the indices.
    if (std::ranges::any_of(state.uses, [&](const ArrayUse &use) {
          return use.writes() && use.range.overlaps(bytes);
        }))
      continue;
    state.mirrors().toHost(bytes, HostAccess::Read);
    long least = LONG_MAX;
    long most = LONG_MIN;
    for (long at = pick.first; at < pick.end; ++at) {
      const long value = pick.read(pick.indices, at);
      least = std::min(least, value);
      most = std::max(most, value);
    }
    if (least < INT_MIN || most > LONG_MAX / 2) continue;
    Dimension &dimension = state.uses[index].dimensions[pick.axis];
    dimension = {dimension.stride, least + pick.leastAdded, most + pick.mostAdded + 1};
    narrowed = true;
  }
  state.picks.clear();
  return narrowed;
}

} // namespace looplift
