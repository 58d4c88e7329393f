// Whether a region is worth running on the device.
#pragma once

#include "region/RegionState.h"

namespace looplift {

/// Runs of the next loop that its team has not offered, since the last one that it did.
inline thread_local long runsSkippedByTeam = 0;

/// The quickest test: the last runs of this loop, no smaller than this one, were all too small.
bool isSkipped(Site &site, double work);
/// To find that a loop stays on the host may take long, as when its index arrays must be read. Such
/// a loop is then not asked again until that time is a small share of the program's.
bool isResting(Region::State &state);
void restAfterRefusal(const Region::State &state);
/// False if it is too small, and no guard stands in the host's way. It takes no lock.
bool mayBeWorthMoving(Region::State &state);
/// The uses have been located.
bool isWorthMoving(Region::State &state);

/// These bracket the launches.
void beginTiming(Region::State &state);
void endTiming(Region::State &state);
/// The region ends, and the host will run its loop at once unless it has run.
void learnFromRun(Region::State &state, bool fallsBack);

} // namespace looplift
