// Moves a region's arrays to the side that runs it.
#pragma once

#include "region/RegionState.h"

namespace looplift {

/// The host will run the loop: this saves it the faults. With `trusted`, the loop's assumptions are
/// known to hold. It takes no lock unless a guard is in the way.
void fetchForHost(const Region::State &state, bool trusted);

// For these the uses have been located.

/// False if the device has no room.
bool obtainMemory(Region::State &state);
/// Also points the launcher's variables at the device's memory.
void moveToDevice(Region::State &state);
/// Follows the last launch.
void takeResults(Region::State &state);
void releaseMirrors(Region::State &state);

} // namespace looplift
