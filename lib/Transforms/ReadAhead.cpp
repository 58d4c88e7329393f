// A thread that walks a recurrence waits for each load in turn, since the compiler cannot move one
// past a store. Reading several iterations' worth at once leaves it one wait for them all.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Passes.h"
#include "Transforms/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

std::optional<Block> withReadsAhead(const Stmt &loop, Region &region) {
  constexpr long steps = 8;
  constexpr std::size_t mostElements = 4;
  const Effects effects(loop);
  const auto isLeaf = !contains(
      loop.body, [](const Stmt &statement) { return statement.isLoop() || statement.atomic; });
  const bool stores = std::ranges::any_of(
      effects.written, [](Variable *variable) { return variable->kind == Variable::Kind::Memory; });
  if (!isLeaf || !stores || isShort(loop) || effects.escapes() ||
      !std::ranges::all_of(loop.operands, isSteady))
    return std::nullopt;
  std::set<Expr> elements;
  for (const Access &access : accessesOf(loop.body))
    if (access.array()->kind == Variable::Kind::Memory &&
        !effects.written.contains(access.array()) && access.nest.empty() && !access.uncertain &&
        mentions(access.element, loop.variable) &&
        std::ranges::all_of(access.element->operands, isSteady))
      elements.insert(access.element);
  if (elements.empty() || elements.size() > mostElements) return std::nullopt;

  const Location &location = loop.location;
  const auto counter = [&](const char *suffix) {
    return region.addScalar(loop.variable->name + suffix, longType, Variable::Kind::Counter);
  };
  Variable *batch = counter("_batch");
  Variable *step = counter("_step");
  Block declarations;
  Block reads;
  Block body = loop.body;
  for (const Expr &read : elements) {
    Variable *ahead =
        region.addArray(read->variable->name + "_ahead", read->type, Variable::Kind::Private);
    ahead->count = integer(steps);
    declarations.push_back(declare(ahead, {}, location));
    reads.push_back(assign(element(ahead, {use(step)}), read, location));
    rewrite(body, replacing(read, element(ahead, {use(step)})));
  }
  for (Block *part : {&reads, &body}) {
    substitute(*part, loop.variable, loop.first() + use(batch) * integer(steps) + use(step));
    declarations.push_back(forLoop(step, integer(0), integer(steps), std::move(*part), location));
  }
  const Expr batches = binary(Op::Divide, simplify(loop.end() - loop.first()), integer(steps));
  Stmt rest = loop;
  rest.operands.front() = loop.first() + binary(Op::Max, batches, integer(0)) * integer(steps);
  return Block{forLoop(batch, integer(0), batches, std::move(declarations), location),
               std::move(rest)};
}

} // namespace

void readAhead(Region &region) {
  edit(region.body, [&](Stmt &kernel) {
    // A wider grid has threads enough to hide the waits.
    if (!kernel.is(Kind::Kernel) || kernel.form != Stmt::Form::Map || kernel.counters.size() != 1)
      return;
    replaceLoops(kernel.body, {}, [&](Stmt &loop, const Nest &) {
      return withReadsAhead(loop, region).value_or(Block{loop});
    });
  });
}

} // namespace looplift::transforms
