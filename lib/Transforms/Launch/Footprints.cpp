#include "Analysis/Bounds.h"
#include "Analysis/Coverage.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

struct Box {
  Footprint footprint;
  /// The ranges of the loops around the accesses, without which there are none.
  std::vector<Span> loops;
  /// Those of them that leave the box empty when they are.
  std::vector<Span> implied;
};

Span spanOf(const Access &access, std::size_t axis) {
  const Expr least = lowerBound(access.element[axis], access.nest);
  const Expr most = upperBound(access.element[axis], access.nest);
  if (least && most) return {least, simplify(most + integer(1))};
  // C keeps a subscript inside its declared row.
  const std::vector<Expr> &strides = access.array()->strides;
  if (axis == 0 || !strides[axis - 1].is(Op::Variable) || !strides[axis - 1]->variable->isRow ||
      strides[axis - 1]->variable->isTableRow || access.element[axis - 1].constant() == 0)
    return {};
  return {integer(0), binary(Op::Divide, strides[axis - 1], strides[axis])};
}

/// The values of the locals that are never assigned.
using Definitions = std::map<Variable *, Expr, ById>;

std::optional<Pick> pickOf(const Access &access, std::size_t axis, const Definitions &definitions,
                           const Effects &effects) {
  const Polynomial subscript(rewrite(access.element[axis], [&](const Expr &part) {
    return part.is(Op::Variable) && definitions.contains(part->variable)
               ? definitions.at(part->variable)
               : part;
  }));
  for (const auto &[monomial, coefficient] : subscript.terms()) {
    if (monomial.size() != 1 || coefficient != 1 || !monomial.front().is(Op::Element)) continue;
    const Expr &index = monomial.front();
    if (index->field || index->variable->kind != Variable::Kind::Memory ||
        effects.written.contains(index->variable))
      continue;
    const Expr rest = (subscript - Polynomial(index)).expr();
    Pick pick{axis,
              index->variable,
              {integer(0), integer(1)},
              lowerBound(rest, access.nest),
              upperBound(rest, access.nest)};
    if (!pick.leastAdded || !pick.mostAdded) return std::nullopt;
    for (std::size_t inner = 0; inner < index->operands.size(); ++inner) {
      const Expr least = lowerBound(index[inner], access.nest);
      const Expr most = upperBound(index[inner], access.nest);
      if (!least || !most) return std::nullopt;
      const Expr &stride = index->variable->strides[inner];
      pick.span = {pick.span.first + binary(Op::Min, least * stride, most * stride),
                   pick.span.end + binary(Op::Max, least * stride, most * stride)};
    }
    return pick;
  }
  return std::nullopt;
}

Box boxOf(const Access &access, const std::vector<Access> &all) {
  Box box{{.array = access.array(), .reads = !access.writes, .writes = access.writes}};
  Footprint &footprint = box.footprint;
  std::vector<Variable *> counters;
  for (const Level &level : access.nest)
    if (level.counter && isFixed(level.first) && isFixed(level.end)) {
      box.loops.push_back({level.first, level.end});
      counters.push_back(level.counter);
    }
  footprint.perhaps = access.uncertain || counters.size() != access.nest.size();
  for (std::size_t axis = 0; axis < access.array()->strides.size(); ++axis) {
    footprint.spans.push_back(spanOf(access, axis));
    const Polynomial subscript(access.element[axis]);
    const auto varying = std::ranges::count_if(subscript.terms(), [&](const auto &term) {
      if (isFixed(product(term.first))) return false;
      footprint.perhaps |= term.first.size() != 1 || !term.first.front().is(Op::Variable);
      return true;
    });
    footprint.perhaps |= !footprint.spans.back().first || !isInvariant(access.element[axis]);
    for (std::size_t at = 0; at < counters.size(); ++at) {
      if (!mentions(access.element[axis], counters[at])) continue;
      if (varying == 1) box.implied.push_back(box.loops[at]);
      // A diagonal that runs backwards misses the corners of its box.
      for (std::size_t other = 0; other < axis; ++other)
        footprint.perhaps |= mentions(access.element[other], counters[at]);
    }
  }
  footprint.fills = fillsBox(access);
  footprint.overwrites = footprint.fills && precedesReads(access, all);
  return box;
}

/// Widens a box to hold another, if they are alike but for constant shifts.
bool absorb(Box &box, const Box &other) {
  Footprint &own = box.footprint;
  const Footprint &added = other.footprint;
  if (own.array != added.array || own.picks != added.picks) return false;
  const bool sameLoops = box.loops == other.loops;
  if (own.spans == added.spans &&
      (sameLoops || own.perhaps || (!own.overwrites && box.loops == box.implied)) &&
      (!added.overwrites || (sameLoops && !own.perhaps))) {
    own.reads |= added.reads;
    own.writes |= added.writes;
    own.fills |= added.fills && sameLoops && !own.perhaps;
    own.overwrites |= added.overwrites;
    return true;
  }
  if (own.writes || added.writes || !sameLoops || !own.picks.empty()) return false;
  constexpr long farthestShift = 64;
  std::vector<Span> spans = own.spans;
  for (std::size_t axis = 0; axis < spans.size(); ++axis) {
    const Span &theirs = added.spans[axis];
    if (spans[axis] == theirs) continue;
    if (!spans[axis].first || !theirs.first) return false;
    const auto before = constantDifference(spans[axis].first, theirs.first);
    const auto after = constantDifference(theirs.end, spans[axis].end);
    if (!before || !after || std::max(*before, *after) > farthestShift) return false;
    if (*before > 0) spans[axis].first = theirs.first;
    if (*after > 0) spans[axis].end = theirs.end;
  }
  own.spans = std::move(spans);
  own.perhaps |= added.perhaps || own.spans.size() > 1;
  box.implied.clear();
  return true;
}

/// Makes the box empty whenever one of its loops is.
Footprint guarded(Box box) {
  Expr allRun = boolean(true);
  for (const Span &loop : box.loops) {
    if (box.footprint.perhaps || std::ranges::find(box.implied, loop) != box.implied.end())
      continue;
    allRun = binary(Op::And, allRun, isBelow(loop.first, loop.end));
    box.implied.push_back(loop);
  }
  Span &span = box.footprint.spans.front();
  if (span.first) span.end = select(allRun, span.end, span.first);
  return box.footprint;
}

} // namespace

void findFootprints(Region &region) {
  const Effects effects(region.body);
  Definitions definitions;
  visit<Declare>(region.body, [&](const Declare &statement) {
    if (statement.value && !effects.written.contains(statement.variable))
      definitions[statement.variable] = statement.value;
  });
  std::map<Variable *, std::vector<Access>, ById> byArray;
  for (Access &access : accessesOf(region.body))
    if (access.array()->kind == Variable::Kind::Memory)
      byArray[access.array()].push_back(std::move(access));
  for (const auto &[array, accesses] : byArray) {
    std::vector<Box> boxes;
    for (const Access &access : accesses) {
      Box box = boxOf(access, accesses);
      for (std::size_t axis = 0; axis < array->strides.size(); ++axis)
        if (const auto pick = box.footprint.spans[axis].first
                                  ? std::nullopt
                                  : pickOf(access, axis, definitions, effects))
          box.footprint.picks.push_back(*pick);
      if (std::ranges::none_of(boxes, [&](Box &known) { return absorb(known, box); }))
        boxes.push_back(std::move(box));
    }
    for (Box &box : boxes) region.footprints.push_back(guarded(std::move(box)));
  }
}

} // namespace looplift::transforms
