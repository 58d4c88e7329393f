#include "Analysis/Strides.h"
#include "Transforms/Utils/Parallel.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

void orderAxes(PassState &state) {
  replaceMaps(state, [](Map map, const Nest &, Parallelism &) {
    const auto fastest =
        std::ranges::min_element(map.grid.rbegin(), map.grid.rend(), {}, [&](const Axis &axis) {
          return scatterOf(map.body, axis.counter);
        });
    std::rotate(fastest.base() - 1, fastest.base(), map.grid.end());
    return Block{std::move(map)};
  });
}

} // namespace looplift::transforms
