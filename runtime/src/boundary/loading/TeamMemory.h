// What all threads of a team know without asking one another. Each starts with a copy of the
// primary thread's, and all must make the same changes to it.
#pragma once

#include "boundary/patching/Patch.h"

#include <bitset>

namespace looplift::boundary {

struct TeamMemory {
  static constexpr std::size_t loops = 1021;
  /// Where all threads keep what they know of a shared loop. A long loop that had a short one's
  /// entry would skip its meetings too, and never be weighed. So two share one only if hundreds
  /// have run.
  static std::size_t entryOf(int loop);

  /// The shared loops for which the threads do not meet, and for how many more runs in all.
  std::bitset<loops> skipped;
  int runsLeft = 0;
};

/// Null unless translated code has had libgomp start the calling thread's team.
TeamMemory *teamMemory();

Hooks teamHooks();

} // namespace looplift::boundary
