#include "Transforms/Utils/Passes.h"

#include <utility>

namespace looplift::transforms {

using namespace ir;

void confineToKernel(Region &region) {
  if (!region.isGeneral()) return;
  bool isLaunched = false;
  for (const Stmt &statement : region.body) {
    if (statement.is<Map>() && !std::exchange(isLaunched, true)) continue;
    const Effects effects(statement);
    const auto isOutOfReach = [&](const Variable *variable) {
      return variable->kind == Variable::Kind::Private || (isLaunched && variable->isArray());
    };
    if (contains<Kernel>(statement) || effects.writesArray() || effects.declaresArray() ||
        std::ranges::any_of(effects.read, isOutOfReach))
      throw Refusal{"unsupported-code",
                    "it follows pointers or makes calls outside its parallel iterations",
                    statement.location, "work out its bounds before it"};
  }
}

} // namespace looplift::transforms
