// A thread that walks a recurrence waits for each load in turn, since the compiler cannot move one
// past a store. So it reads a batch of iterations while it works on the batch before.
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Promotion.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Elements that every iteration reads, and that nothing before the read in the loop writes.
std::set<Expr> earlyReads(const For &loop, const Nest &context, Solver &solver) {
  const Dependences dependences(loop, context, solver);
  const std::vector<Access> accesses = accessesOf(loop.body, inside({}, loop));
  std::set<Expr> elements;
  std::set<Expr> overwritten;
  for (const Access &read : accesses) {
    if (read.writes || !read.array()->isInDeviceMemory()) continue;
    const auto feeds = [&](const Access &write) {
      return write.writes && write.array() == read.array() &&
             (dependences.mayOverlap(write, read, Order::Earlier) ||
              (&write < &read && dependences.mayOverlap(write, read, Order::Same)));
    };
    if (std::ranges::any_of(accesses, feeds))
      overwritten.insert(read.element);
    else if (read.nest.size() == 1 && !read.uncertain && mentions(read.element, loop.counter) &&
             std::ranges::all_of(read.element->operands, isInvariant))
      elements.insert(read.element);
  }
  std::erase_if(elements, [&](const Expr &read) { return overwritten.contains(read); });
  return elements;
}

/// Quick steps need more of them to cover a wait.
long stepsAhead(const For &loop, std::size_t elements) {
  bool isSlow = elements > 2;
  visitExprs(loop, [&](const Expr &part) { isSlow |= isCostlyCall(part) || part.is(Op::Divide); });
  return isSlow ? 8 : 16;
}

std::optional<Block> withReadsAhead(const For &loop, const Nest &context, PassState &state) {
  Region &region = state.region;
  constexpr std::size_t mostElements = 4;
  const Effects effects(loop);
  const auto isLeaf = !contains<Repetition>(loop.body) && !contains(loop.body, isAtomic);
  const bool stores = std::ranges::any_of(effects.written, &Variable::isInDeviceMemory);
  if (!isLeaf || !stores || isShort(loop) || effects.escapes() ||
      !std::ranges::all_of(loop.operands(), isInvariant))
    return std::nullopt;
  const std::set<Expr> elements = earlyReads(loop, context, state.solver);
  if (elements.empty() || elements.size() > mostElements) return std::nullopt;

  const Location &location = loop.location;
  const Expr steps = integer(stepsAhead(loop, elements.size()));
  const auto counter = [&](const char *suffix) {
    return region.addScalar(loop.counter->name + suffix, longType, Variable::Kind::Counter);
  };
  Variable *batch = counter("_batch");
  Variable *step = counter("_step");
  const auto buffer = [&](const Expr &read, const char *suffix, Block &block) {
    const auto slots = Promotion::toSlot(read, suffix, steps->integer, step, region);
    block.push_back(declare(slots.home->variable, {}, location));
    return slots;
  };
  const auto overBatch = [&](const Expr &number, Block block) {
    substitute(block, loop.counter, loop.first + number * steps + use(step));
    return forLoop({step, integer(0), steps}, std::move(block), location);
  };
  Block result;
  Block eachBatch;
  Block reads;
  Block copies;
  Block body = loop.body;
  for (const Expr &read : elements) {
    const Promotion ahead = buffer(read, "_ahead", result);
    const Promotion now = buffer(read, "_now", eachBatch);
    reads.push_back(ahead.fill(location));
    copies.push_back(assign(now.home, ahead.home, location));
    now.redirectReads(body);
  }
  const Expr batches = binary(Op::Divide, simplify(loop.end - loop.first), steps);
  const auto fetch = [&](const Expr &number) {
    return onlyIf(isBelow(number, batches), {overBatch(number, reads)});
  };
  append(result, fetch(integer(0)));
  eachBatch.push_back(overBatch(use(batch), copies));
  append(eachBatch, fetch(use(batch) + integer(1)));
  eachBatch.push_back(overBatch(use(batch), body));
  result.push_back(forLoop({batch, integer(0), batches}, std::move(eachBatch), location));
  result.push_back(loop);
  result.back().to<For>().first = loop.first + binary(Op::Max, batches, integer(0)) * steps;
  return result;
}

} // namespace

void readAhead(PassState &state) {
  edit<Map>(state.region.body, [&](Map &kernel) {
    // A wider grid has threads enough to hide the waits. One of two axes mostly has too.
    constexpr std::size_t mostAxes = 2;
    if (kernel.grid.size() > mostAxes) return;
    replaceLoops(kernel.body, {}, [&](For &loop, const Nest &context) {
      const bool carries = !std::ranges::all_of(Effects(loop).outputs(), &Variable::isArray);
      const bool pays = kernel.grid.size() == 1 || carries;
      return (pays ? withReadsAhead(loop, context, state) : std::nullopt).value_or(Block{loop});
    });
  });
}

} // namespace looplift::transforms
