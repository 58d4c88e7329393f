// Maps of the form `y[row[e]][j] += ...` or `y[row[e]] += ... x[column[e]]`, whose neighbouring
// entries often share a row.
#include "Analysis/Polynomial.h"
#include "Transforms/Mapping/Launches.h"
#include "Transforms/Utils/Terms.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The body is some declarations, then one atomic addition whose place memory decides.
bool scattersRows(const Map &kernel) {
  if (kernel.grid.size() > 2 || !kernel.reductions.empty() || kernel.body.empty() ||
      !kernel.body.back().is<Store>())
    return false;
  const auto &update = kernel.body.back().to<Store>();
  if (!update.atomic || !update.target.is(Op::Element) || update.target->type.bytes < 4 ||
      !update.value.is(Op::Add) || update.value[0] != update.target || update.target->field ||
      update.target->variable->kind == Variable::Kind::Private ||
      mentions(update.value[1], update.target->variable))
    return false;
  Expr place = flatIndex(update.target);
  Expr term = update.value[1];
  for (auto at = kernel.body.rbegin() + 1; at != kernel.body.rend(); ++at) {
    const auto *earlier = at->as<Declare>();
    if (!earlier || !earlier->value || earlier->captures ||
        mentions(earlier->value, update.target->variable))
      return false;
    for (Expr *whole : {&place, &term})
      *whole = rewrite(*whole, replacing(use(earlier->variable), earlier->value));
  }
  if (!readsMemory(place) || !mentions(place, kernel.grid[0].counter)) return false;
  if (kernel.grid.size() == 2) return Polynomial(place).coefficientOf(kernel.grid[1].counter) == 1;
  // Other sums, such as histograms, seldom come sorted.
  return term->type.isReal() && contains(term, [](const Expr &part) {
           return part.is(Op::Element) && std::ranges::any_of(part->operands, readsMemory);
         });
}

} // namespace

bool addsToPickedRows(const For &loop) {
  return std::ranges::any_of(accessesOf(loop), [](const Access &access) {
    return access.writes && access.nest.size() == 2 && !isSteady(access.element[0]) &&
           !addedBy(*access.statement).empty();
  });
}

std::optional<Block> forScatteredRows(const Map &kernel, Region &region) {
  if (!scattersRows(kernel)) return std::nullopt;
  const auto &update = kernel.body.back().to<Store>();
  Variable *place = region.addScalar("place", longType);
  Variable *term = region.addScalar("term", update.target->type);
  std::vector<Expr> subscripts(update.target->operands.size(), integer(0));
  subscripts.back() = use(place);
  const Expr target = withOperands(update.target, std::move(subscripts));
  auto result = withBody(ScatteredRows{kernel}, {kernel.body.begin(), kernel.body.end() - 1});

  append(result.body, {declare(place, flatIndex(update.target), update.location),
                       declare(term, update.value[1], update.location),
                       Store{update.location, target, target + use(term), true}});
  return Block{std::move(result)};
}

} // namespace looplift::transforms
