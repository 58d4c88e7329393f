// The extent of every heap block, in a map with a byte for each 32 bytes of the heap. Recording a
// block takes one store and no lock, since each call of malloc pays for it.
#pragma once

#include "memory/host/AddressMap.h"

namespace looplift::heap {

struct Block {
  Interval extent;
  /// Nothing else lies on its first page or its last.
  bool ownsPages = false;
};

/// The byte of the granule in which a block starts has `startBit`, `oddBit` if the block starts in
/// the granule's second half, and a code: its size in words, or one of the two below. After
/// those, the next eight bytes hold the size, seven bits in each.
constexpr unsigned char startBit = 0x80;
constexpr unsigned char oddBit = 0x40;
constexpr unsigned char longCode = 62;
constexpr unsigned char ownPagesCode = 63;
constexpr std::size_t wordBytes = 8;
constexpr std::size_t largestShort = (longCode - 1) * wordBytes;

inline AddressMap<5, 28> starts;

void add(Block block);
/// Forgets the block that starts here, and returns it. Its extent is empty if it was not known.
Block remove(Address first);
std::optional<Block> find(Address inside);
std::optional<Block> lastStartingIn(Interval range);

constexpr std::size_t wordsOf(std::size_t bytes) { return (bytes + wordBytes - 1) / wordBytes; }

/// Does the same as `add` for most small blocks, and returns false for the rest.
[[gnu::no_sanitize("thread")]] inline bool addShort(Address first, std::size_t bytes) {
  unsigned char *entry = starts.find(first);
  if (!entry || bytes > largestShort) return false;
  *entry = startBit | (first << 2 & oddBit) | wordsOf(bytes);
  return true;
}
/// Does the same as `remove` for a small block, and returns its size in words.
[[gnu::no_sanitize("thread")]] inline std::optional<std::size_t> removeShort(Address first) {
  unsigned char *entry = starts.find(first);
  if (!entry) return std::nullopt;
  const unsigned char words = (*entry & ~oddBit) - startBit;
  if (words >= longCode) return std::nullopt;
  *entry = 0;
  return words;
}

} // namespace looplift::heap
