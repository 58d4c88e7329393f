#include "region/Locate.h"

#include "memory/host/Mappings.h"
#include "memory/host/ThreadState.h"
#include "region/Footprints.h"
#include "trace/Report.h"
#include "trace/Settings.h"

namespace looplift {
namespace {

using State = Region::State;
using Found = std::optional<Allocation>;

/// The allocation that the runtime saw being made.
Found recorded(State &state, const ArrayUse &use, std::optional<Interval> range) {
  for (const Interval copy : state.packedCopies)
    if (range ? copy.overlaps(*range) : copy.contains(use.base)) return Allocation{copy};
  const auto at = [&](Address inside) { return state.mirrors().allocationAt(inside); };
  const bool perhaps = (use.use & Perhaps) != 0;
  // The pointer itself may stand outside its array, so exact footprints speak first.
  Found found = range && !perhaps ? at(range->first) : at(use.base);
  if (range && perhaps && !found) found = at(range->first);
  if (range && !(found && found->extent.overlaps(*range))) found = at(range->end - 1);
  if (!found || (range && !perhaps && !found->extent.contains(*range)))
    if (const Found around = at(use.base); around && (!range || around->extent.overlaps(*range)))
      found = around;
  return found;
}

Allocation lent(Interval extent) {
  const bool isOnStack = ThreadState::own().ownStack().overlaps(extent);
  return {extent, isOnStack ? Allocation::Unguarded : Allocation::Lent};
}

Found stated(const State &state, Address inside) {
  for (const Interval extent : state.extents)
    if (extent.contains(inside)) return lent(extent);
  return std::nullopt;
}

/// For memory whose allocation was not seen.
Found inferred(State &state, const ArrayUse &use, std::optional<Interval> range) {
  Found found = stated(state, use.base);
  if (!found && range) found = stated(state, range->first);
  if (found) return found;
  const bool isExact = range && (use.use & (Perhaps | Whole)) == 0;
  if (isExact) return lent(*range);
  // The launcher's frame holds the state, and its caller's arrays lie above that.
  found = allocations::bound(use.base, &state);
  if (!range || (found && found->extent.overlaps(*range))) return found;
  if ((use.use & Whole) != 0) return std::nullopt;
  const Address anchor = std::clamp(use.base, range->first, range->end - 1);
  if (const Mirror *mirror = state.mirrors().find(anchor);
      mirror && !mirror->guardable.empty() && mirror->host.contains(*range))
    return Allocation{*range};
  const Interval readable = mappings::readablePart(*range, anchor);
  // A pointer that leads to no memory at all is not followed.
  const bool isWild = readable.empty() && mappings::around(range->first).empty() &&
                      mappings::around(range->end - 1).empty() && range->size() <= pageBytes;
  return readable.empty() && !isWild ? std::nullopt : Found(Allocation{readable});
}

/// The loop is sure to leave the size on record, so the record is out of date or the program wrong.
void goPastTheRecord(ArrayUse &use, Interval range) {
  const Interval object = use.allocation.extent;
  if (settings().debug)
    warn("the loop reaches bytes %ld to %ld of the allocation of %s, which has %zu",
         static_cast<long>(range.first - object.first),
         static_cast<long>(range.end - 1 - object.first), use.name, object.size());
  use.range = pagesAround(object).contains(range)
                  ? range
                  : mappings::readablePart(range, std::max(range.first, object.first));
  use.use &= ~(Overwrites | Fills);
}

/// A member array does not reach the members that the launcher has read. The last may be longer
/// than it is declared.
Interval withinMember(const State &state, const ArrayUse &use, Interval range) {
  const auto member = std::ranges::find(state.extents, use.base, &Interval::first);
  if (member == state.extents.end()) return range;
  for (const Interval load : state.loads) {
    if (load.overlaps(range) && load.end <= member->first) range.first = member->first;
    if (load.overlaps(range) && load.first >= member->end) range.end = member->end;
  }
  return range;
}

/// False if nothing bounds the use.
bool locate(State &state, ArrayUse &use) {
  const std::optional<Interval> range = hull(use);
  const bool perhaps = (use.use & Perhaps) != 0;
  if (isEmpty(use) || (use.base == 0 && (perhaps || !range))) return true;
  Found found = recorded(state, use, range);
  if (!found) found = inferred(state, use, range);
  if (!found || ((use.use & Whole) != 0 && range && !found->extent.contains(*range))) return false;

  use.allocation = *found;
  const Interval object = found->extent;
  // A footprint far outside its object comes of unsigned arithmetic that wrapped round.
  constexpr Address farOutside = Address{1} << 30;
  const bool plausible = range && range->end <= object.end + farOutside;
  use.range = plausible ? *range & object : withinMember(state, use, object);
  if (!plausible) use.use &= ~(Overwrites | Fills | InPlace);
  if (plausible && !perhaps && !object.contains(*range)) goPastTheRecord(use, *range);
  if (use.range.empty()) {
    use.range = {};
    use.allocation = {};
  }
  return true;
}

bool mayWrite(const State &state, const ArrayUse &use, Interval bytes) {
  if (!use.writes() || !use.range.overlaps(bytes)) return false;
  const long size = use.type.bytes;
  const long offset = (static_cast<long>(bytes.first - use.base) % size + size) % size;
  const Interval inElement = Interval::at(offset, bytes.size());
  bool hasFields = false;
  for (const auto &[index, field] : state.writtenFields) {
    if (&state.uses[index] != &use) continue;
    if (field.overlaps(inElement)) return true;
    hasFields = true;
  }
  return !hasFields || inElement.end > static_cast<Address>(size);
}

bool isRecorded(const Allocation &allocation) {
  return allocation.kind != Allocation::Lent && allocation.kind != Allocation::Unguarded;
}

} // namespace

void locateAll(State &state) {
  if (state.located) return;
  state.located = true;
  for (ArrayUse &use : state.uses) {
    if (use.writes()) use.use |= Writes;
    if (locate(state, use)) continue;
    trace("the size of %s is not known; state it with '#pragma looplift extent'", use.name);
    state.obstacle = "it uses memory of unknown size";
  }
  for (const ArrayUse &use : state.uses) {
    for (const ArrayUse &other : state.uses)
      if (use.variable == other.variable && isRecorded(use.allocation) && !other.range.empty() &&
          use.allocation.extent != other.allocation.extent)
        state.obstacle = "one pointer reaches into two allocations";
    for (const Interval load : state.loads)
      if (mayWrite(state, use, load))
        state.obstacle = "it may write a size or pointer that it also reads";
  }
  for (const Interval store : state.stores) {
    const auto overlaps = [&](Interval other) { return store.overlaps(other); };
    if (std::ranges::count_if(state.loads, overlaps) > 1 ||
        std::ranges::any_of(state.uses, overlaps, &ArrayUse::range))
      state.obstacle = "it assigns a scalar that it also reaches by another name";
  }
}

Interval extentAround(Address inside) {
  for (const Interval array : arraysOfTeam)
    if (array.contains(inside)) return array;
  Found found = allocations::find(inside);
  if (!found && inside != 0) {
    const LockedMirrors lock;
    found = allocations::bound(inside, nullptr);
  }
  return found ? found->extent : Interval{};
}

} // namespace looplift
