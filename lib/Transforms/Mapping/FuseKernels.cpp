// Neighbouring maps over one grid become one, so that what the first writes is still at hand.
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool isPlainMap(const Stmt &kernel) {
  return kernel.is(Kind::Kernel) && kernel.form == Stmt::Form::Map &&
         !contains(kernel.body,
                   [](const Stmt &statement) { return statement.isLoop() || statement.atomic; });
}

std::optional<Stmt> fused(const Stmt &first, const Stmt &second, Region &region) {
  if (!isPlainMap(first) || !isPlainMap(second) || first.operands != second.operands ||
      !first.reductions.empty() || std::ranges::any_of(first.operands, readsMemory) ||
      std::ranges::any_of(second.reductions, [&](const Reduction &reduction) {
        return mentions(first, reduction.variable);
      }))
    return std::nullopt;
  Block later = refreshed(second.body, region);
  rewrite(later, [&](const Expr &part) {
    const auto axis = std::ranges::find(second.counters, part->variable) - second.counters.begin();
    return axis < std::ssize(second.counters) ? cast(use(first.counters[axis]), part->type) : part;
  });
  Stmt kernel = first;
  append(kernel.body, std::move(later));
  kernel.reductions = second.reductions;

  Block nest = kernel.body;
  for (std::size_t axis = kernel.counters.size(); axis-- > 0;)
    nest = {forLoop(kernel.counters[axis], kernel.first(axis), kernel.end(axis), std::move(nest),
                    kernel.location)};
  Nest context;
  const Stmt *loop = &nest.front();
  for (std::size_t axis = 0; axis < kernel.counters.size(); ++axis, loop = &loop->body.front()) {
    if (!Parallelism(region, Basis::Analysis).arraysAllow(*loop, context)) return std::nullopt;
    context = inside(context, *loop);
  }
  return kernel;
}

} // namespace

void fuseKernels(Region &region) {
  editBlocks(region.body, [&](Block &block) {
    Block result;
    for (Stmt &statement : block) {
      auto both = result.empty() ? std::nullopt : fused(result.back(), statement, region);
      if (!both) {
        result.push_back(std::move(statement));
        continue;
      }
      result.back() = std::move(*both);
      if (statement.location.line != result.back().location.line)
        region.note("fused", statement.location,
                    "this loop runs in the same kernel as the one before it");
    }
    block = std::move(result);
  });
}

} // namespace looplift::transforms
