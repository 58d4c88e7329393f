// Issues kernels. A long run of small ones goes in batches, and a batch that repeats as a graph.
#pragma once

namespace looplift::launches {

/// Issues all that are held back. Anything else that enters the stream calls this first.
void flush();

} // namespace looplift::launches
