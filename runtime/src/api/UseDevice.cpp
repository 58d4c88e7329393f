// `host_data use_device` and `use_device_ptr`. The pointer keeps its value, and the card is given
// the host's memory at that address.
#include "boundary/loading/CudaDriver.h"
#include "device/Device.h"
#include "looplift/host.h"
#include "memory/host/Mappings.h"
#include "memory/host/Pins.h"
#include "region/Locate.h"
#include "trace/Report.h"

#include <list>

namespace looplift {
namespace {

/// One pointer of one clause.
struct Block {
  Address pointer;
  /// Empty while it is not known.
  Interval allocation;
  bool isMapped = false;
};

struct Blocks {
  std::list<Block> open;
  /// What CUDA has registered for them. It allows no overlap, so no two share a page.
  std::vector<Interval> mapped;
};

/// The open blocks that are not mapped, since the program has shown no CUDA code so far.
std::atomic<long> waiting = 0;

void mapRange(std::vector<Interval> &mapped, Interval range) {
  if (std::ranges::any_of(mapped, [&](Interval other) { return other.contains(range); })) return;
  const Interval pages = pagesAround(range);
  std::erase_if(mapped, [&](Interval neighbour) {
    if (!neighbour.overlaps(pages)) return false;
    device::waitForProgram();
    device::unmapHostMemory(neighbour.first);
    range = range | neighbour;
    return true;
  });
  const device::Mapped result = device::mapHostMemory(range);
  if (result == device::Mapped::Done) mapped.push_back(range);
  if (result == device::Mapped::Failed)
    warn("use_device: CUDA cannot map the %zu bytes at %p", range.size(), pointerTo(range.first));
}

void map(Block &block, Mirrors &mirrors) {
  block.isMapped = true;
  if (!device::allocationAround(block.pointer).empty()) return;
  if (block.allocation.empty()) block.allocation = extentAround(block.pointer);
  if (block.allocation.empty()) block.allocation = mappings::around(block.pointer);
  if (block.allocation.empty()) return;
  mirrors.pin(&block, block.allocation, HostAccess::Write);
  mapRange(immortal<Blocks>().mapped, block.allocation);
}

void unmapUnused(Blocks &blocks) {
  std::erase_if(blocks.mapped, [&](Interval range) {
    const bool isUsed = std::ranges::any_of(
        blocks.open, [&](const Block &block) { return block.allocation.overlaps(range); });
    if (!isUsed) device::unmapHostMemory(range.first);
    return !isUsed;
  });
}

} // namespace

/// The program is about to call CUDA, so the blocks that it has begun must take effect now.
static void mapForOpenBlocks() {
  if (waiting == 0) return;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  for (Block &block : immortal<Blocks>().open)
    if (!block.isMapped) map(block, *mirrors);
  waiting = 0;
}

} // namespace looplift

using namespace looplift;

void *looplift_begin_use_device(looplift_address pointer) {
  if (!pointer || !device::isCuda()) return nullptr;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  // Only this thread knows its stack arrays.
  const std::optional<Allocation> known = allocations::find(addressOf(pointer));
  std::list<Block> &open = immortal<Blocks>().open;
  open.push_back({addressOf(pointer), known ? known->extent : Interval{}});
  ++waiting;
  boundary::beforeProgramCallsCuda = mapForOpenBlocks;
  if (boundary::programMayCallCudaUnseen()) mapForOpenBlocks();
  return &open.back();
}

void looplift_end_use_device(void *const *begun) {
  const auto *block = static_cast<const Block *>(*begun);
  if (!block) return;
  const NoThrow noThrow;
  const LockedMirrors mirrors;
  auto &blocks = immortal<Blocks>();
  if (block->isMapped)
    device::waitForProgram();
  else
    --waiting;
  pins::remove(block);
  blocks.open.remove_if([&](const Block &each) { return &each == block; });
  unmapUnused(blocks);
}
