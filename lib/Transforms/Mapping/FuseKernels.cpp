// Neighbouring maps over one grid become one, so that what the first writes is still at hand.
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <ranges>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isPlain(const Map *map) {
  return !contains<Repetition>(map->body) && !contains(map->body, isAtomic);
}

std::optional<Map> fused(const Map &first, const Map &second, PassState &state) {
  if (!std::ranges::equal(first.operands(), second.operands(), std::equal_to<Expr>()) ||
      !first.reductions.empty() || std::ranges::any_of(first.operands(), readsMemory) ||
      std::ranges::any_of(second.reductions, [&](const Reduction &reduction) {
        return mentions(first, reduction.variable);
      }))
    return std::nullopt;
  Block later = refreshed(second.body, state.region);
  rewrite(later, [&](const Expr &part) {
    const auto axis =
        std::ranges::find(second.grid, part->variable, &Axis::counter) - second.grid.begin();
    return axis < std::ssize(second.grid) ? cast(use(first.grid[axis].counter), part->type) : part;
  });
  Map kernel = first;
  append(kernel.body, std::move(later));
  kernel.reductions = second.reductions;

  Block nest = kernel.body;
  for (const Axis &axis : std::views::reverse(kernel.grid))
    nest = {forLoop(axis, std::move(nest), kernel.location)};
  Nest context;
  for (const For *loop = only<For>(nest); context.size() < kernel.grid.size();
       loop = only<For>(loop->body)) {
    if (!Parallelism(state, Basis::Analysis).arraysAllow(*loop, context)) return std::nullopt;
    context = inside(context, *loop);
  }
  return kernel;
}

} // namespace

void fuseKernels(PassState &state) {
  rebuild(state.region.body, [&](AnyStmt &statement, Block &result) {
    const Map *first = result.empty() ? nullptr : result.back().as<Map>();
    const Map *second = statement.as<Map>();
    // Loops in the bodies of different nests may want different teams.
    const bool suit = first && second && !first->readsPartials && !second->readsPartials &&
                      (first->location == second->location || (isPlain(first) && isPlain(second)));
    auto both = suit ? fused(*first, *second, state) : std::nullopt;
    if (!both) return result.push_back(std::move(statement));
    if (second->location.line != first->location.line) {
      ++state.region.fusedLoops;
      state.region.note("fused", second->location,
                        "this loop runs in the same kernel as the one before it");
    }
    result.back() = std::move(*both);
  });
}

} // namespace looplift::transforms
