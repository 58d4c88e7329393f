#include "pointers/WorkingSet.h"

#include "memory/host/HeapBlocks.h"
#include "memory/host/Mappings.h"
#include "memory/host/ThreadState.h"
#include "placement/CostModel.h"

namespace looplift {
namespace {

/// A time step may call one loop on this many sets of arrays in turn.
constexpr long launchesKept = 12;

bool isSmall(const heap::Block &block) {
  return !block.ownsPages && pagesWithin(block.extent).empty();
}

/// A run of small blocks. No gap among them is as long as a page, so all of it is mapped.
Interval neighboursOf(Interval block) {
  const Address base = roundDown(block.first, smallBlockSpan);
  Interval run;
  for (auto next = heap::lastStartingIn({base, base + smallBlockSpan}); next;
       next = heap::lastStartingIn({base, next->extent.first})) {
    const bool joins = isSmall(*next) && (run.empty() || run.first - next->extent.end < pageBytes);
    if (!joins && run.contains(block)) break;
    run = !isSmall(*next) ? Interval{} : joins ? run | next->extent : next->extent;
  }
  return run.contains(block) ? run : block;
}

std::optional<Allocation> largeObjectAt(Mirrors &mirrors, Address inside) {
  const auto known = mirrors.allocationAt(inside);
  return known && (known->extent.size() > 2 * pageBytes || !known->pages().empty()) ? known
                                                                                    : std::nullopt;
}

/// For memory of which nothing more is known than that the program uses it.
Interval pageAround(Mirrors &mirrors, Address inside) {
  Interval page = pagesAround(Interval::at(inside, 1));
  if (const auto before = largeObjectAt(mirrors, page.first)) page.first = before->extent.end;
  if (const auto after = largeObjectAt(mirrors, page.end - 1)) page.end = after->extent.first;
  // The frames below the launcher's change all the time.
  if (const Address frame = addressOf(__builtin_frame_address(0)); page.contains(frame))
    page.first = roundDown(frame, 16);
  char byte = 0;
  return page.contains(inside) && allocations::tryRead(&byte, inside, 1) ? page : Interval{};
}

/// Its range is empty if the device cannot have the address.
Reached windowAround(Mirrors &mirrors, Address inside) {
  if (const Mirror *mirror = mirrors.find(inside); mirror && mirror->adopted) return {};
  if (const auto object = largeObjectAt(mirrors, inside)) {
    constexpr Address pieceBytes = 64 << 20;
    if (object->kind != Allocation::Mapping && object->kind != Allocation::Unguarded)
      return {object->extent, *object};
    const Interval piece = Interval::at(roundDown(inside, pieceBytes), pieceBytes) & object->extent;
    const Mirror *mirror = mirrors.find(inside);
    return {mirror && mirror->onDevice.overlaps(piece) ? piece
                                                       : mappings::readablePart(piece, inside),
            *object};
  }
  const auto block =
      ThreadState::own().ownStack().contains(inside) ? std::nullopt : heap::find(inside);
  const Interval range = block ? neighboursOf(block->extent) : pageAround(mirrors, inside);
  return {range, {range}};
}

} // namespace

void WorkingSet::declare(Region::State &state) {
  const auto isRecent = [&](long last) { return last > 0 && launch - last <= launchesKept; };
  std::ranges::sort(witnesses, {}, &Witness::address);
  PrivateVector<Witness> kept;
  for (const Witness &witness : witnesses) {
    if (!isRecent(std::max(witness.read, witness.written))) continue;
    if (kept.empty() || !state.reached.back().range.contains(witness.address)) {
      const Reached window = windowAround(state.mirrors(), witness.address);
      // A block's mirror goes with it. What has taken its place is anybody's, even the device's.
      const bool isOthers = !witness.isNew && state.mirrors().isGuarding() &&
                            !window.allocation.pages().empty() &&
                            !state.mirrors().find(witness.address);
      if (isOthers || window.range.empty() || kept.size() == detail::Outcome::mostWindows) continue;
      state.reached.push_back(window);
      kept.push_back(witness);
      kept.back().isNew = false;
    }
    kept.back().read = std::max(kept.back().read, witness.read);
    kept.back().written = std::max(kept.back().written, witness.written);
    state.reached.back().writes = isRecent(kept.back().written);
  }
  witnesses = std::move(kept);
}

bool WorkingSet::add(Region::State &state, Address address, bool writes) {
  const auto holds = [&](const Interval &range) { return range.contains(address); };
  if (std::ranges::any_of(state.stores, holds) ||
      (writes && std::ranges::any_of(state.loads, holds)))
    return false;
  // This makes a global known.
  if (!state.mirrors().allocationAt(address)) allocations::bound(address, nullptr);
  witnesses.push_back({address, launch, writes ? launch : 0});
  return state.mirrors().allocationAt(address) || !pageAround(state.mirrors(), address).empty();
}

} // namespace looplift
