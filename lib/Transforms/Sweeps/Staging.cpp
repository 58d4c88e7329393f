#include "Transforms/Sweeps/Staging.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Updates.h"
#include "Transforms/Loops/IslLoops.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/ranges.h>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

Rewriter rewriterOf(const Values &values) {
  return [&values](const Expr &part) {
    const auto found = part.is(Op::Variable) ? values.find(part->variable) : values.end();
    if (found != values.end()) return cast(found->second, part->type);
    if (!part.is(Op::Element)) return part;
    std::vector<Expr> subscripts = part->operands;
    for (Expr &subscript : subscripts) subscript = simplify(subscript);
    return withOperands(part, std::move(subscripts));
  };
}

/// The subscripts that an access takes along an axis, in isl's notation. Clears `exact` if it may
/// leave some of them out.
std::optional<std::string> subscriptsOf(const Access &access, std::size_t axis,
                                        AffineWriter &writer, bool &exact) {
  CounterNames names;
  std::string counters = "none";
  for (const Level &level : access.nest)
    if (level.counter)
      counters += ", " + (names[level.counter] = "i" + std::to_string(level.counter->id));
  const auto isAffine = [&](const Expr &expr) {
    const Polynomial sum(expr);
    return isInvariant(expr) && std::ranges::all_of(sum.terms(), [](const auto &term) {
             const Expr factors = product(term.first);
             return isFixed(factors) ||
                    (term.first.size() == 1 && (term.first.front().is(Op::Variable) ||
                                                factors.is(Op::Min) || factors.is(Op::Max)));
           });
  };
  auto text =
      isAffine(access.element[axis]) ? writer.value(access.element[axis], names) : std::nullopt;
  if (!text) return text;
  exact &= !access.uncertain;
  for (const Level &level : access.nest)
    for (const Expr &constraint : constraintsOf(level, exact)) {
      const auto value = isAffine(constraint) ? writer.value(constraint, names) : std::nullopt;
      if (value) *text += " and " + *value + " >= 0";
      exact &= value.has_value();
    }
  return "[e] : exists (" + counters + " : e = " + *text + "); ";
}

} // namespace

Expr Values::in(const Expr &expr) const { return rewrite(expr, rewriterOf(*this)); }

std::vector<Expr> Values::in(std::vector<Expr> exprs) const {
  for (Expr &expr : exprs) expr = in(expr);
  return exprs;
}

Block Values::in(Block block) const {
  edit(block, [&](Stmt &statement) {
    for (Expr &operand : statement.operands()) operand = in(operand);
  });
  return block;
}

std::optional<Values> solved(const std::array<Variable *, 2> &counters, const Expr &element,
                             const std::array<Variable *, 2> &subscripts) {
  long factors[2][2];
  Expr rests[2];
  for (std::size_t axis = 0; axis < 2; ++axis) {
    rests[axis] = use(subscripts[axis]) - element[axis];
    for (std::size_t loop = 0; loop < 2; ++loop) {
      const auto factor = Polynomial(element[axis]).coefficientOf(counters[loop]);
      if (!factor) return std::nullopt;
      factors[axis][loop] = *factor;
      rests[axis] = rests[axis] + toLong(use(counters[loop])) * integer(*factor);
    }
  }
  const long sign = factors[0][0] * factors[1][1] - factors[0][1] * factors[1][0];
  if (std::abs(sign) != 1) return std::nullopt;
  const auto sum = [&](long first, long second) {
    return simplify(rests[0] * integer(sign * first) + rests[1] * integer(sign * second));
  };
  return Values{{counters[0], sum(factors[1][1], -factors[0][1])},
                {counters[1], sum(-factors[1][0], factors[0][0])}};
}

// The bounds must be reached, since the row after the last may lie outside the allocation.
std::optional<Extent> Extent::of(const std::vector<Access> &accesses, PassState &state) {
  constexpr unsigned long mostOperations = 1000000;
  Extent extent{accesses.front().array()};
  std::map<Expr, bool> isCertain;
  for (std::size_t axis = 0; axis < extent.array->strides.size(); ++axis) {
    const Effects none;
    AffineWriter writer(none);
    std::set<std::string> parts;
    for (const Access &access : accesses) {
      bool exact = true;
      const auto part = subscriptsOf(access, axis, writer, exact);
      if (!part) return std::nullopt;
      parts.insert(*part);
      isCertain[access.element] |= exact;
    }
    const std::vector<Expr> &parameters = writer.parameters();
    if (!std::ranges::all_of(parameters, isFixed)) return std::nullopt;
    try {
      const isl::set all =
          isl::set(state.solver.context(mostOperations),
                   fmt::format("{}{{ {} }}", writer.header(), fmt::join(parts, "")))
              .coalesce();
      if (all.is_empty()) return std::nullopt;
      const auto bound = [&](isl_pw_aff *(*extreme)(isl_set *, int)) {
        return valueOf(isl::manage(extreme(all.copy(), 0)).coalesce(), parameters, state.region);
      };
      const Expr first = bound(isl_set_dim_min);
      extent.spans.push_back(
          {first, select(conditionOf(all.params().coalesce(), parameters, state.region),
                         simplify(bound(isl_set_dim_max) + integer(1)), first)});
    } catch (const isl::exception &) {
      return std::nullopt;
    }
  }
  extent.isDoubtful = !std::ranges::all_of(isCertain, [](const auto &each) { return each.second; });
  return extent;
}

Expr Extent::holds(const Expr &element) const {
  Expr result = boolean(true);
  for (std::size_t axis = 0; axis < spans.size(); ++axis)
    result = both(result, within(element[axis], spans[axis].first, spans[axis].end));
  return result;
}

void Extent::reserve(Region &region) {
  for (Span &span : spans)
    span = {named(array->name + "_first", span.first, region),
            named(array->name + "_end", span.end, region)};
  if (array->kind != Variable::Kind::Memory) return;
  region.footprints.push_back({.array = array, .spans = spans, .reads = true, .perhaps = true});
  region.speculates |= isDoubtful;
}

Span hull(const Span &left, const Span &right) {
  if (!left.first) return right;
  const auto widest = [](Op op, const Expr &old, const Expr &added) {
    const auto isAdded = [&](const Expr &part) { return part == added; };
    return old.is(op) && std::ranges::any_of(old->operands, isAdded)
               ? old
               : simplify(binary(op, old, added));
  };
  return {widest(Op::Min, left.first, right.first), widest(Op::Max, left.end, right.end)};
}

Span spanOf(const Expr &value, const Nest &nest) {
  const Expr least = lowerBound(value, nest);
  const Expr most = upperBound(value, nest);
  return least && most ? Span{least, simplify(most + integer(1))} : Span();
}

Expr named(const std::string &name, const Expr &value, Region &region) {
  constexpr long mostNodes = 4;
  return value->size <= mostNodes ? value : use(region.addComputed(name, value));
}

Expr addLocal(Block &block, const std::string &name, const Expr &value, const Location &location,
              Region &region) {
  Variable *local = region.addScalar(name, value->type);
  block.push_back(declare(local, value, location));
  return use(local);
}

Expr joined(Combine combine, const Expr &earlier, const Expr &later) {
  return combine == Combine::FMin || combine == Combine::FMax ? extreme(combine, earlier, later)
                                                              : combined(combine, earlier, later);
}

Expr startOf(Combine combine, Type type) {
  // These two pass over a NaN.
  return combine == Combine::FMin || combine == Combine::FMax ? real(NAN, type)
                                                              : identityOf(combine, type);
}

std::optional<Combine> reductionInParts(const Block &block, Variable *total, const Region &region) {
  const auto combine = commonUpdate(block, total);
  return combine > Combine::BitXor || total->type == boolType || zeroTiesOf(block, total) ||
                 mustKeepOrder(region, total, combine)
             ? std::nullopt
             : combine;
}

bool dividesIntegers(const Expr &expr) {
  return expr->type.isInteger() && (expr.is(Op::Divide) || expr.is(Op::Remainder)) &&
         expr[1].constant().value_or(0) <= 0;
}

bool mayTrap(const Block &block) {
  bool found = false;
  for (const Stmt &statement : block)
    visitExprs(statement, [&](const Expr &part) {
      found |= dividesIntegers(part) ||
               (part.is(Op::Element) && part->variable->kind != Variable::Kind::Private);
    });
  return found;
}

void replaceSequentialNests(PassState &state, const NestTiler &tiler) {
  Parallelism parallelism(state, Basis::Analysis);
  replaceOuterLoops(
      state.region.body, {}, parallelism, [&](const For &loop, const Nest &context, Parallelism &) {
        if (auto tiled = contains<Kernel>(loop) ? std::nullopt : tiler(loop, context)) return tiled;
        const bool mayHoldNest =
            contains<For>(loop.body, [](const For &inner) { return contains<For>(inner.body); });
        return mayHoldNest && !parallelism.of(loop, context) ? std::nullopt
                                                             : std::optional(Block{loop});
      });
}

} // namespace looplift::transforms
