// Launchers like those that the translator writes, for tests that have no kernels of their own.
#pragma once

#include "looplift/region.hpp"

namespace looplift::test {

/// `to[i] = from[i] + amount` for `first <= i < end`. False if it must run on the host.
bool tryAdd(long *to, const long *from, long amount, long first, long end, Cost cost = {1e12});
/// The same, with the host's loop and its hooks as the fallback.
void add(long *to, const long *from, long amount, long first, long end);
/// `array[i] += amount` in a running region.
void increase(Region &region, long *array, long amount, long first, long end);

} // namespace looplift::test
