// Calls that fill or copy arrays, which the runtime can do on the device if the data is there.
#pragma once

#include "Host/Program.h"

namespace looplift::host {

/// Returns the text that sends such calls to the runtime, and marks them as redirected. They then
/// need no hooks, but may launch. The functions' summaries must be current.
std::vector<Insertion> redirectBulkCalls(const Program &program, std::deque<Function> &functions);

} // namespace looplift::host
