// The grid of a kernel: which loops become its axes, and in which order.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Mapping/Launches.h"
#include "Transforms/Memory/Accumulators.h"
#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The same loop, counting from zero.
Stmt fromZero(const Stmt &loop, Region &region) {
  Variable *offset = region.addScalar(loop.variable->name, longType, Variable::Kind::Counter);
  Stmt result = loop;
  result.variable = offset;
  const auto lessFirst = [&](const Expr &end) { return simplify(end - loop.first()); };
  const Expr &end = loop.end();
  result.operands = {integer(0), end.is(Op::Min)
                                     ? binary(Op::Min, lessFirst(end[0]), lessFirst(end[1]))
                                     : lessFirst(end)};
  substitute(result.body, loop.variable, loop.first() + use(offset));
  return result;
}

/// The loop inside the last of `axes`, with bounds that the host can work out.
std::optional<Stmt> nextAxis(const Stmt &loop, const Nest &axes, Nest context,
                             const std::vector<Reduction> &reductions, Parallelism &parallelism) {
  const auto inner = asInnerLoop(loop);
  // Declarations and conditions that move inwards are read again after the loop's stores.
  if (!inner || (parallelism.basis == Basis::Trust && !onlyLoopIn(loop))) return std::nullopt;
  context.insert(context.end(), axes.begin(), axes.end());
  auto parallel = parallelism.byInterchange(*inner, context, reductions);
  if (!parallel || parallel->readsPartials) return std::nullopt;
  const auto varies = [&](const Expr &bound) {
    return std::ranges::any_of(axes,
                               [&](const Level &axis) { return mentions(bound, axis.counter); });
  };
  // The box around a band or a tile would be mostly empty.
  if (varies(parallel->loop.first()) && varies(parallel->loop.end()))
    parallel->loop = fromZero(parallel->loop, parallelism.region);
  return boxed(parallel->loop, axes);
}

/// Rewrites each loop of a kernel's body, outer ones first.
void rewriteLoops(Block &block, const Nest &context,
                  const std::function<std::optional<Block>(const Stmt &, const Nest &)> &rewriter) {
  Block result;
  for (Stmt &statement : block) {
    auto rewritten = statement.is(Kind::For) ? rewriter(statement, context) : std::nullopt;
    append(result, rewritten ? std::move(*rewritten) : Block{std::move(statement)});
  }
  block = std::move(result);
  for (Stmt &statement : block) {
    if (!statement.body.empty()) rewriteLoops(statement.body, inside(context, statement), rewriter);
    if (!statement.otherwise.empty())
      rewriteLoops(statement.otherwise, inside(context, statement, true), rewriter);
  }
}

Block launchesFor(ParallelLoop parallel, const Nest &context, Parallelism &parallelism) {
  constexpr std::size_t mostAxes = 6;
  Stmt kernel{.kind = Kind::Kernel,
              .location = parallel.loop.location,
              .reductions = parallel.loop.reductions};
  Nest axes;
  for (std::optional<Stmt> loop = std::move(parallel.loop); loop;) {
    axes.push_back({loop->variable, loop->first(), loop->end()});
    kernel.body = loop->body;
    if (parallel.readsPartials || axes.size() == mostAxes) break;
    loop = nextAxis(*loop, axes, context, kernel.reductions, parallelism);
  }
  Nest nest = context;
  nest.insert(nest.end(), axes.begin(), axes.end());
  Region &region = parallelism.region;
  const bool analysed = parallelism.basis == Basis::Analysis;
  if (analysed)
    rewriteLoops(kernel.body, nest, [&](const Stmt &loop, const Nest &around) {
      return withAccumulators(loop, around, region);
    });

  const auto fastest =
      std::ranges::min_element(axes.rbegin(), axes.rend(), {}, [&](const Level &axis) {
        return scatterOf(kernel.body, axis.counter);
      });
  std::rotate(fastest.base() - 1, fastest.base(), axes.end());
  for (const Level &axis : axes) {
    kernel.counters.push_back(axis.counter);
    kernel.operands.insert(kernel.operands.end(), {axis.first, axis.end});
  }
  if (analysed && !parallel.readsPartials)
    if (auto launches = forSparseRows(kernel, nest, parallelism);
        launches || (launches = forScatteredRows(kernel, region))) {
      append(parallel.before, std::move(*launches));
      return std::move(parallel.before);
    }
  if (!parallel.readsPartials && !(analysed && formTiles(kernel, region)))
    kernel = withTeams(std::move(kernel), nest, parallelism);
  if (Stmt &usual = kernel.seldom ? kernel.otherwise.front() : kernel;
      analysed && usual.form == Stmt::Form::Map)
    rewriteLoops(usual.body, nest,
                 [&](const Stmt &loop, const Nest &) { return withCarries(loop, region); });
  parallel.before.push_back(std::move(kernel));
  return std::move(parallel.before);
}

} // namespace

bool widensGrid(const Stmt &loop, const Nest &context, Parallelism &parallelism) {
  const auto parallel = asInnerLoop(loop) ? parallelism.of(loop, context) : std::nullopt;
  const auto axis = parallel ? nextAxis(parallel->loop, {Level::of(loop)}, context,
                                        parallel->loop.reductions, parallelism)
                             : std::nullopt;
  return axis && !(isShort(*axis) && loopDepth(axis->body) == 0);
}

Block kernelFor(ParallelLoop parallel, const Nest &context, Parallelism &parallelism) {
  const Block repairs = std::move(parallel.repairs);
  Block launches = launchesFor(std::move(parallel), context, parallelism);
  for (const Stmt &repair : repairs)
    launches.push_back(launchedRepair(repair, context, parallelism, [&](ParallelLoop loop) {
      return kernelFor(std::move(loop), context, parallelism);
    }));
  return launches;
}

} // namespace looplift::transforms
