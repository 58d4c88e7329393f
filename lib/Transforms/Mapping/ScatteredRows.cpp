// Maps of the form `y[row[e]][j] += ...` or `y[row[e]] += ... x[column[e]]`, whose neighbouring
// entries often share a row.
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Parallel.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The body is some declarations, then one atomic addition whose place memory decides.
bool scattersRows(const Map &kernel) {
  if (kernel.grid.size() > 2 || !kernel.reductions.empty() || kernel.body.empty() ||
      !kernel.body.back().is<Update>())
    return false;
  const auto &update = kernel.body.back().to<Update>();
  if (update.combine != Combine::Sum || update.target->type.bytes < 4 || update.target->field)
    return false;
  Expr place = flatIndex(update.target);
  Expr term = update.term;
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
  return term->type.isFloating() && contains(term, [](const Expr &part) {
           return part.is(Op::Element) && std::ranges::any_of(part->operands, readsMemory);
         });
}

std::optional<Block> forScatteredRows(const Map &kernel, const Nest & /*context*/,
                                      Parallelism &parallelism) {
  if (parallelism.basis != Basis::Analysis || !scattersRows(kernel)) return std::nullopt;
  Region &region = parallelism.region;
  const auto &update = kernel.body.back().to<Update>();
  Variable *place = region.addScalar("place", longType);
  Variable *term = region.addScalar("term", update.target->type);
  std::vector<Expr> subscripts(update.target->operands.size(), integer(0));
  subscripts.back() = use(place);
  const Expr target = withOperands(update.target, std::move(subscripts));
  auto result = withBody(ScatteredRows{kernel}, {kernel.body.begin(), kernel.body.end() - 1});

  append(result.body, {declare(place, flatIndex(update.target), update.location),
                       declare(term, update.term, update.location),
                       Update{update.location, target, Combine::Sum, use(term)}});
  return Block{std::move(result)};
}

} // namespace

void formScatteredRows(PassState &state) { replaceMaps(state, forScatteredRows); }

} // namespace looplift::transforms
