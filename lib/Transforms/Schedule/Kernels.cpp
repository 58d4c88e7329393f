// The grid of a kernel: which loops become its axes.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Schedule/Plans.h"

#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// The same loop, counting from zero.
For fromZero(const For &loop, Region &region) {
  Variable *offset = region.addScalar(loop.counter->name, longType, Variable::Kind::Counter);
  For result = loop;
  result.counter = offset;
  const auto lessFirst = [&](const Expr &end) { return simplify(end - loop.first); };
  const Expr &end = loop.end;
  result.first = integer(0);
  result.end =
      end.is(Op::Min) ? binary(Op::Min, lessFirst(end[0]), lessFirst(end[1])) : lessFirst(end);
  substitute(result.body, loop.counter, loop.first + use(offset));
  return result;
}

/// The loop inside the last of `axes`, with bounds that the host can work out.
std::optional<For> nextAxis(const For &loop, const Nest &axes, Nest context,
                            const Reductions &reductions, Parallelism &parallelism) {
  const auto inner = asInnerLoop(loop.body);
  // Declarations and conditions that move inwards are read again after the loop's stores.
  if (!inner || (parallelism.basis == Basis::Trust && !only<For>(loop.body))) return std::nullopt;
  context.insert(context.end(), axes.begin(), axes.end());
  auto parallel = parallelism.byInterchange(*inner, context, reductions);
  if (!parallel || parallel->readsPartials) return std::nullopt;
  const auto varies = [&](const Expr &bound) {
    return std::ranges::any_of(axes,
                               [&](const Level &axis) { return mentions(bound, axis.counter); });
  };
  // The box around a band or a tile would be mostly empty.
  if (varies(parallel->loop.first) && varies(parallel->loop.end))
    parallel->loop = fromZero(parallel->loop, parallelism.region);
  return boxed(parallel->loop, axes);
}

/// Output is put in order by one counter.
bool prints(const Region &region) {
  return std::ranges::any_of(region.allCode(), [](const Block *block) {
    return contains<Call>(*block,
                          [](const Call &call) { return call.function.starts_with("print"); });
  });
}

Block launchesFor(ParallelLoop parallel, const Nest &context, Parallelism &parallelism) {
  constexpr std::size_t mostAxes = 6;
  Map kernel{parallel.loop.location};
  kernel.reductions = parallel.loop.reductions;
  Nest axes;
  for (std::optional<For> loop = std::move(parallel.loop); loop;) {
    axes.push_back({*loop});
    kernel.body = loop->body;
    if (parallel.readsPartials || axes.size() == mostAxes || prints(parallelism.region)) break;
    loop = nextAxis(*loop, axes, context, kernel.reductions, parallelism);
  }
  kernel.grid = {axes.begin(), axes.end()};
  kernel.readsPartials = parallel.readsPartials;
  parallel.before.push_back(std::move(kernel));
  return std::move(parallel.before);
}

} // namespace

bool widensGrid(const For &loop, const Nest &context, Parallelism &parallelism) {
  const auto parallel = asInnerLoop(loop.body) ? parallelism.of(loop, context) : std::nullopt;
  const auto axis = parallel ? nextAxis(parallel->loop, inside({}, loop), context,
                                        parallel->loop.reductions, parallelism)
                             : std::nullopt;
  return axis && !(isShort(*axis) && loopDepth(axis->body) == 0);
}

Block kernelFor(ParallelLoop parallel, const Nest &context, Parallelism &parallelism) {
  const Block repairs = std::move(parallel.repairs);
  Block launches = launchesFor(std::move(parallel), context, parallelism);
  for (const Stmt &repair : repairs)
    launches.push_back(
        launchedRepair(repair.to<If>(), context, parallelism, [&](ParallelLoop loop) {
          return kernelFor(std::move(loop), context, parallelism);
        }));
  return launches;
}

} // namespace looplift::transforms
