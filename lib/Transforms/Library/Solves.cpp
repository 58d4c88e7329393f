// Forward and backward substitution, by rows or by columns, for one right-hand side or many.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Library/Library.h"
#include "Transforms/Library/ProductNest.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Makes a loop count the subscript of the unknowns that it moves. Returns whether that falls.
bool countSubscript(Block &nest, Variable *counter, const ProductNest &update, Variable *inner) {
  for (const Expr &element : {update.c, update.b})
    for (const Expr &subscript : element->operands) {
      const long step = Polynomial(subscript).coefficientOf(counter).value_or(0);
      const Expr own = toLong(use(counter));
      const Expr rest = simplify(subscript - own * integer(step));
      const auto isForeign = [&](const Axis &loop) {
        return mentions(rest, loop.counter) &&
               (loop.counter == inner || !mentions(update.a, loop.counter));
      };
      if (std::abs(step) != 1 || std::ranges::any_of(update.grid, isForeign)) continue;
      edit<For>(nest, [&](For &loop) {
        if (loop.counter != counter) return;
        const Expr above = rest + integer(1);
        std::tie(loop.first, loop.end) =
            std::pair(simplify(step > 0 ? rest + loop.first : above - loop.end),
                      simplify(step > 0 ? rest + loop.end : above - loop.first));
        substitute(loop.body, counter, (own - rest) * integer(step));
      });
      return step < 0;
    }
  return false;
}

/// The path divides each unknown of the outer loop's row by that row's diagonal element.
bool dividesByDiagonal(const Stmt &path, const ProductNest &update, const HalfSquare &half,
                       Variable *outer) {
  std::map<Variable *, Variable *> twins = {{half.lesser, outer}, {half.greater, outer}};
  const auto column = std::ranges::find_if(
      update.grid, [&](const Axis &loop) { return !twins.contains(loop.counter); });
  const Stmt *inner = &path;
  std::size_t depth = 0;
  bool inOuter = false;
  for (; inner->is<For>(); inner = &*inner->to<For>().body.front(), ++depth) {
    const Axis &loop = inner->to<For>();
    if (loop.counter == outer) {
      inOuter = haveSameBounds(loop, {outer, half.first, half.end});
    } else if (column != update.grid.end() && haveSameBounds(loop, *column)) {
      twins[column->counter] = loop.counter;
    } else {
      return false;
    }
  }
  const auto *store = inner->as<Store>();
  if (!inOuter || depth + 1 != update.grid.size() || !store || store->atomic) return false;
  const Expr &value = store->value;
  return distanceOf(store->target, withCounters(update.c, twins)) == 0 && value.is(Op::Divide) &&
         value[0] == store->target && distanceOf(value[1], withCounters(update.a, twins)) == 0;
}

/// The update of a path, with the matrix as `a` and the unknowns as `b`.
std::optional<ProductNest> updateIn(const Stmt &path) {
  std::string obstacle;
  std::optional<ProductNest> update = ProductNest::of(path, obstacle);
  if (!update) return update;
  if (update->a->variable == update->c->variable) std::swap(update->a, update->b);
  const Type type = update->c->type;
  if (update->a->variable == update->c->variable || update->b->variable != update->c->variable ||
      !type.isReal() || update->alpha != number(-1, type) || update->grid.size() > 3)
    return std::nullopt;
  return update;
}

bool hasEvenSteps(const ProductNest &update) {
  constexpr long leastOrder = 16;
  return std::ranges::all_of(update.grid, [&](const Axis &loop) {
    const Expr steps[] = {strideOf(update.a, loop.counter), strideOf(update.c, loop.counter)};
    return std::ranges::all_of(steps, [&](const Expr &e) { return e && !update.varies(e); }) &&
           (!mentions(update.a, loop.counter) ||
            constantDifference(loop.end, loop.first).value_or(leastOrder) >= leastOrder);
  });
}

} // namespace

std::optional<AnyStmt> asSolve(const Stmt &nest, const Region &region) {
  Block paths = pathsOf(nest);
  if (paths.empty() || paths.size() > 2) return std::nullopt;
  const std::size_t at = updateIn(paths.front()) ? 0 : paths.size() - 1;
  std::optional<ProductNest> update = updateIn(paths[at]);
  if (!update) return std::nullopt;
  std::vector<Variable *> sides;
  for (const Axis &level : update->grid)
    if (mentions(update->a, level.counter)) sides.push_back(level.counter);
  if (sides.size() != 2) return std::nullopt;
  Variable *outer = sides[0];
  int outerLoops = 0;
  visit<For>(nest, [&](const For &loop) { outerLoops += loop.counter == outer ? 1 : 0; });

  const bool falls = countSubscript(paths, outer, *update, sides[1]);
  if ((update = updateIn(paths[at]))) countSubscript(paths, sides[1], *update, nullptr);
  update = updateIn(paths[at]);
  const auto half = update && update->squareOff() ? HalfSquare::of(*update) : std::nullopt;
  if (outerLoops != 1 || !half || !half->strict ||
      !std::ranges::is_permutation(sides, std::vector{half->lesser, half->greater}))
    return std::nullopt;

  const bool lower = mentions(update->c, half->greater);
  Variable *row = lower ? half->greater : half->lesser;
  Variable *term = lower ? half->lesser : half->greater;
  const bool unit = paths.size() == 1;
  const auto movesOutput = [&](const Axis &level) {
    return mentions(update->c, level.counter) == (level.counter != term);
  };
  // A row is divided after it has taken its terms, and before it gives any.
  if (lower == falls || !std::ranges::all_of(update->grid, movesOutput) ||
      distanceOf(update->b, withCounters(update->c, {{row, term}})) != 0 ||
      (!unit &&
       ((at == 0) != (outer == row) || !dividesByDiagonal(paths[1 - at], *update, *half, outer))))
    return std::nullopt;
  half->applyTo(*update);
  if (!hasEvenSteps(*update) || !update->isOneToOne() || !update->hostCanPrepare(region))
    return std::nullopt;
  auto solve = update->call<TriangularSolve>(nest.location);
  solve.unit = unit;
  return solve;
}

} // namespace looplift::transforms
