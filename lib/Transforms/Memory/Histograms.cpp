// Atomic additions to a few places queue up in the card's cache. If a kernel has no other use for
// an array, each block can add to a copy in shared memory.
#include "Analysis/Accesses.h"
#include "Transforms/Utils/Passes.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool onlyAdds(const Access &access) {
  const auto *update = access.statement->as<Update>();
  return update && update->combine == Combine::Sum && access.element == update->target &&
         !access.element->field && access.element->type.bytes >= 4;
}

} // namespace

void findHistograms(Region &region) {
  constexpr std::size_t mostArrays = 4;
  edit<Map>(region.body, [&](Map &kernel) {
    Variables added;
    Variables others = Effects(kernel).declared;
    for (const Access &access : accessesOf(kernel.body))
      (onlyAdds(access) ? added : others).insert(access.array());
    for (Variable *array : added)
      if (!others.contains(array) && kernel.histograms.size() < mostArrays)
        kernel.histograms.push_back(array);
  });
}

} // namespace looplift::transforms
