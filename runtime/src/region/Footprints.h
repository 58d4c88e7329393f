// Arithmetic on the footprints that a region declares.
#pragma once

#include "region/RegionState.h"

namespace looplift {

bool isEmpty(const ArrayUse &use);
/// The bytes from the first element to the last, if every dimension is known and plausible.
std::optional<Interval> hull(const ArrayUse &use);
/// True if the footprint leaves no gap in its hull.
bool isDense(const ArrayUse &use);
/// True if uses of two arrays have been located on the same bytes.
bool sharesBytes(const ArrayUse &use, const ArrayUse &other);
/// True if the two keep to different columns of rows that they share.
bool interleave(const ArrayUse &one, const ArrayUse &other);
/// True if different subscripts always give different elements.
bool isInjective(std::vector<Dimension> dimensions);

} // namespace looplift
