// The processes above and below this one.
#pragma once

#include <string_view>

namespace looplift::driver {

/// Whether a program of this file name started this one, directly or not.
bool runsUnder(std::string_view program);

/// Ends the children, their children and so on, and waits until all are gone.
void endDescendants();

} // namespace looplift::driver
