// Under a reduction clause, the body sees a copy that starts as the identity. That makes no
// difference to a body that only updates the variable by the clause's operator.
#include "Analysis/Updates.h"
#include "Transforms/Utils/Passes.h"

namespace looplift::transforms {

using namespace ir;

namespace {

void makeCopies(Block &block, const Variables &copied, Region &region) {
  Block result;
  for (Stmt &statement : block) {
    Variables inner = copied;
    Block after;
    const auto *loop = statement.as<For>();
    for (const Reduction &reduction : loop ? loop->reductions : Reductions()) {
      Variable *variable = reduction.variable;
      if (!reduction.binding || variable->isArray() || !inner.insert(variable).second ||
          analysis::onlyReduces(loop->body, reduction))
        continue;
      Variable *earlier = region.addScalar(variable->name + "_before", variable->type);
      variable->assigned = true;
      const Location &place = statement.location;
      result.push_back(declare(earlier, use(variable), place));
      result.push_back(
          assign(use(variable), analysis::identityOf(reduction.combine, variable->type), place));
      after.push_back(assign(use(variable),
                             analysis::combined(reduction.combine, use(earlier), use(variable)),
                             place));
    }
    for (Block &part : statement.blocks()) makeCopies(part, inner, region);
    result.push_back(std::move(statement));
    append(result, std::move(after));
  }
  block = std::move(result);
}

} // namespace

void copyReductions(Region &region) {
  if (!contains<For>(region.body, [](const For &loop) { return !loop.reductions.empty(); })) return;
  propagate(region);
  makeCopies(region.body, {}, region);
}

} // namespace looplift::transforms
