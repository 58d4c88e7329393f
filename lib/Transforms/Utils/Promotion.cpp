#include "Transforms/Utils/Promotion.h"
#include "Transforms/Utils/Rewrites.h"

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

std::string stemOf(const Expr &value) {
  if (value->variable) return value->field ? value->field->name : value->variable->name;
  return value.is(Op::Call) ? value->function.substr(value->function.rfind(':') + 1) : "value";
}

} // namespace

Promotion Promotion::toRegister(Expr element, const std::string &suffix, Region &region) {
  const Expr home = use(region.addScalar(stemOf(element) + suffix, element->type));
  return {std::move(element), home};
}

Promotion Promotion::toSlot(Expr element, const std::string &suffix, long slots, Variable *slot,
                            Region &region) {
  Variable *array =
      region.addArray(stemOf(element) + suffix, element->type, Variable::Kind::Private);
  array->count = integer(slots);
  return {std::move(element), ir::element(array, {use(slot)})};
}

Declare Promotion::load(const Location &location, const Expr &guard) const {
  return declare(home->variable, select(guard, element, number(0, element->type)), location);
}

Block Promotion::writeBack(const Location &location, const Expr &guard) const {
  return onlyIf(guard, {assign(element, home, location)});
}

void Promotion::redirectReads(Block &block) const {
  edit(block, [&](Stmt &statement) {
    for (Expr &operand : statement.operands())
      if (&operand != statement.place() || operand != element)
        operand = rewrite(operand, replacing(element, home));
  });
}

} // namespace looplift::transforms
