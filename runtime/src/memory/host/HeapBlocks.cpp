#include "memory/host/HeapBlocks.h"

#include "support/Unchecked.h"

namespace looplift::heap {
namespace {

/// Shows where blocks of a granule or more have started, so that a search from inside one need not
/// read all of the finer map. It is never cleared.
AddressMap<16, 36> largeStarts;
constexpr Address largeBytes = decltype(largeStarts)::granuleBytes;
std::atomic<std::size_t> largestSeen = 0;

std::uint64_t spread(std::uint64_t size) {
  size = (size & 0xfffffff) | (size >> 28 & 0xfffffff) << 32;
  size = (size & 0x3fff00003fff) | (size & 0xfffc0000fffc000) << 2;
  return (size & 0x7f007f007f007f) | (size & 0x3f803f803f803f80) << 1;
}

std::uint64_t gather(std::uint64_t digits) {
  digits = (digits & 0x7f007f007f007f) | (digits & 0x7f007f007f007f00) >> 1;
  digits = (digits & 0x3fff00003fff) | (digits & 0x3fff00003fff0000) >> 2;
  return (digits & 0xfffffff) | digits >> 32 << 28;
}

[[gnu::no_sanitize("thread")]] Block blockAt(Address granule) {
  const unsigned char *entry = starts.find(granule);
  const unsigned char byte = entry ? *entry : 0;
  if ((byte & startBit) == 0) return {};
  const unsigned char code = byte & ~(startBit | oddBit);
  const std::size_t bytes = code < longCode
                                ? code * wordBytes
                                : gather(*reinterpret_cast<const UnalignedWord *>(entry + 1));
  return {Interval::at(granule + (byte & oddBit) / 4, bytes), code == ownPagesCode};
}

} // namespace

[[gnu::no_sanitize("thread")]] void add(Block block) {
  const auto [first, end] = block.extent;
  const std::size_t bytes = end - first;
  unsigned char *entry = starts.make(first);
  if (!entry || (!block.ownsPages && addShort(first, bytes))) return;
  *reinterpret_cast<UnalignedWord *>(entry + 1) = spread(bytes);
  *entry = startBit | (first << 2 & oddBit) | (block.ownsPages ? ownPagesCode : longCode);
  if (bytes < largeBytes) return;
  largeStarts.fill({first, first + 1}, 1);
  for (std::size_t seen = largestSeen;
       seen < bytes && !largestSeen.compare_exchange_weak(seen, bytes);) {
  }
}

[[gnu::no_sanitize("thread")]] Block remove(Address first) {
  const Block block = blockAt(roundDown(first, starts.granuleBytes));
  if (block.extent.first != first) return {};
  *starts.find(first) = 0;
  return block;
}

std::optional<Block> lastStartingIn(Interval range) {
  const auto start =
      starts.last({range.first, roundDown(range.end, starts.granuleBytes)}, startBit);
  const Block block = start ? blockAt(*start) : Block{};
  // Another thread may just have freed it.
  return block.extent.first != 0 ? std::optional(block) : std::nullopt;
}

std::optional<Block> find(Address inside) {
  const auto back = [](Address from, Address bytes) { return from - std::min(from, bytes); };
  const Address nearby = roundDown(back(inside, largeBytes), largeBytes);
  std::optional<Address> start = starts.last({nearby, inside + 1}, startBit);
  // Another block may start later in the same granule.
  if (start && blockAt(*start).extent.first > inside)
    start = starts.last({nearby, *start}, startBit);
  for (Address end = nearby; !start;) {
    const std::optional<Address> large = largeStarts.last({back(inside, largestSeen), end}, 1);
    if (!large) return std::nullopt;
    start = starts.last(Interval::at(*large, largeBytes), startBit);
    end = *large;
  }
  const Block block = blockAt(*start);
  return block.extent.contains(inside) ? std::optional(block) : std::nullopt;
}

} // namespace looplift::heap
