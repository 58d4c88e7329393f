// `y[row[e]][j] += ...`: a thread takes several entries in turn, and updates memory only when the
// row changes. Sorted entries then cost few atomic updates, and any order is still right.
#include "Analysis/Polynomial.h"
#include "Transforms/Launches.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Terms.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The body is some declarations, then one atomic addition whose place memory decides.
bool scattersRows(const Stmt &kernel) {
  if (kernel.counters.size() != 2 || !kernel.reductions.empty() || kernel.body.empty())
    return false;
  const Stmt &update = kernel.body.back();
  if (!update.is(Kind::Assign) || !update.atomic || !update.target().is(Op::Element) ||
      update.target()->type.bytes < 4 || !update.value().is(Op::Add) ||
      update.value()[0] != update.target() || update.target()->field ||
      mentions(update.value()[1], update.target()->variable))
    return false;
  Expr place = flatIndex(update.target());
  for (auto earlier = kernel.body.rbegin() + 1; earlier != kernel.body.rend(); ++earlier) {
    if (!earlier->is(Kind::Declare) || earlier->operands.empty() || earlier->atomic ||
        mentions(earlier->value(), update.target()->variable))
      return false;
    place = rewrite(place, replacing(use(earlier->variable), earlier->value()));
  }
  return readsMemory(place) && mentions(place, kernel.counters[0]) &&
         Polynomial(place).coefficientOf(kernel.counters[1]) == 1;
}

} // namespace

bool addsToPickedRows(const Stmt &loop) {
  return std::ranges::any_of(accessesOf(loop), [](const Access &access) {
    return access.writes && access.nest.size() == 2 && !isSteady(access.element[0]) &&
           !addedBy(*access.statement).empty();
  });
}

std::optional<Block> forScatteredRows(const Stmt &kernel, Region &region) {
  // Runs grow only while this many threads are left to fill the card.
  constexpr long fewestThreads = 1 << 20;
  constexpr long longestRun = 32;
  if (!scattersRows(kernel)) return std::nullopt;
  const Location &location = kernel.location;
  const Stmt &update = kernel.body.back();
  const Type type = update.target()->type;
  const Expr entries = simplify(kernel.end() - kernel.first());
  const Expr wanted =
      binary(Op::Divide, entries * (kernel.end(1) - kernel.first(1)), integer(fewestThreads));
  const Expr length = use(region.addScalar("run_length", longType));
  Variable *run = region.addScalar("run", longType, Variable::Kind::Counter);
  const Expr first = kernel.first() + use(run) * length;
  const Expr place = use(region.addScalar("place", longType));
  const Expr sum = use(region.addScalar("sum", type));

  std::vector<Expr> subscripts(update.target()->operands.size(), integer(0));
  subscripts.back() = place;
  const Expr held = withOperands(update.target(), std::move(subscripts));
  Stmt flush = assign(held, held + sum, update.location);
  flush.atomic = true;
  const Expr term = update.value()[1];
  const Expr isLater = binary(Op::Greater, toLong(use(kernel.counters[0])), first);
  Block step(kernel.body.begin(), kernel.body.end() - 1);
  const Expr value = use(region.addScalar("term", type));
  step.push_back(declare(value->variable, term, location));
  step.push_back(
      branch(binary(Op::And, isLater, binary(Op::Equal, flatIndex(update.target()), place)),
             {assign(sum, sum + value, location)},
             {branch(isLater, {flush}, {}, location),
              assign(place, flatIndex(update.target()), location), assign(sum, value, location)},
             location));
  Stmt result = withBody(
      kernel, {declare(place->variable, {}, location), declare(sum->variable, {}, location),
               forLoop(kernel.counters[0], first, binary(Op::Min, first + length, kernel.end()),
                       std::move(step), location),
               flush});
  result.counters[0] = run;
  result.operands[0] = integer(0);
  result.operands[1] = binary(Op::FloorDivide, entries + length - integer(1), length);
  return Block{declare(length->variable,
                       binary(Op::Min, binary(Op::Max, wanted, integer(1)), integer(longestRun)),
                       location),
               std::move(result)};
}

} // namespace looplift::transforms
