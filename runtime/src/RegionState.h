// What a region has declared and acquired so far.
#pragma once

#include "Mirrors.h"
#include "looplift/region.hpp"

#include <list>

namespace looplift {

/// One call of Region::uses.
struct ArrayUse {
  /// The launcher's pointer variable. Uses that share it are of one array.
  void *variable;
  Address base;
  const char *name;
  unsigned use;
  long unit;
  std::vector<Dimension> dimensions;
  /// The bytes that may be touched, and the object that holds them. Both are empty for no access.
  Interval range{};
  Interval object{};
  bool resident = false;
  Mirror *mirror = nullptr;

  bool writes() const { return (use & (Writes | Overwrites)) != 0; }
};

struct Region::State {
  explicit State(Site &site) : site(site) {}

  /// Device memory that lasts until the region ends. Null if there is no room.
  char *takeScratch(std::size_t bytes);

  Site &site;
  LockedMirrors mirrors;
  std::vector<ArrayUse> uses;
  std::vector<Interval> loads;
  std::vector<Interval> extents;
  std::vector<std::pair<void *, std::size_t>> wantedScratch;
  std::vector<Pool::Buffer> scratch;
  /// Mirrors of small or untracked memory, which go home when the region ends.
  std::list<Mirror> transients;
  /// Why the region cannot run on the device, if that is known.
  const char *obstacle = nullptr;
  std::size_t scalarBytesUsed = 0;
  bool located = false;
  bool running = false;
  /// The loop has no annotation, so the host is no fallback for it.
  bool optional = false;
};

} // namespace looplift
