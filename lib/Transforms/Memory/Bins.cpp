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
  const Stmt &statement = *access.statement;
  if (!statement.atomic || !statement.is(Kind::Assign) || access.element != statement.target())
    return false;
  const Expr &value = statement.value();
  return (value.is(Op::Add) || value.is(Op::Subtract)) && value[0] == access.element &&
         !mentions(value[1], access.array()) && !access.element->field && value->type.bytes >= 4;
}

} // namespace

void findBins(Region &region) {
  constexpr std::size_t mostArrays = 4;
  edit(region.body, [&](Stmt &kernel) {
    if (!kernel.is(Kind::Kernel) || kernel.form != Stmt::Form::Map) return;
    Variables added;
    Variables others = Effects(kernel).declared;
    for (const Access &access : accessesOf(kernel.body))
      (onlyAdds(access) ? added : others).insert(access.array());
    for (Variable *array : added)
      if (!others.contains(array) && kernel.bins.size() < mostArrays) kernel.bins.push_back(array);
  });
}

} // namespace looplift::transforms
