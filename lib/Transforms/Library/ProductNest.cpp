#include "Transforms/Library/ProductNest.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Transforms/Utils/Rewrites.h"
#include "Transforms/Utils/Terms.h"

#include <algorithm>
#include <array>
#include <climits>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

std::optional<Product> Product::ofNest(const Stmt &loop, std::string &obstacle) {
  Product product;
  const Stmt *update = &loop;
  for (; update->is(Kind::For) && update->body.size() == 1; update = &update->body.front())
    product.loops.push_back(Level::of(*update));
  const std::vector<Term> terms = addedBy(*update);
  obstacle = "its loops cannot be split from the conditions or statements around it";
  if (terms.size() != 1) return std::nullopt;
  product.c = update->target();
  product.location = update->location;
  product.recovers = recoversInfinities(*update);
  const Type type = product.c->type;
  Term scale{.negative = terms.front().negative};
  std::vector<Expr> operands;
  for (const Expr &factor : terms.front().factors)
    (product.varies(factor) ? operands : scale.factors).push_back(factor);
  obstacle = "the factors that change within the nest are not exactly two";
  if (operands.size() != 2) return std::nullopt;
  obstacle = "its factors and its sum are not all plain array elements of one type";
  for (Expr &operand : operands) {
    const bool isHalf = operand.is(Op::Cast) && operand[0]->type.isHalf() && type == floatType;
    if (isHalf) operand = operand[0];
    if (!operand.is(Op::Element) || operand->field ||
        operand->variable->kind == Variable::Kind::Table || (!isHalf && operand->type != type))
      return std::nullopt;
  }
  product.alpha = scale.value(type);
  product.a = operands[0];
  product.b = operands[1];
  if (!product.c.is(Op::Element) || product.c->field || product.a->type != product.b->type)
    return std::nullopt;
  return product;
}

Product Product::ofContract(const Stmt &contract) {
  const Stmt &update = contract.body.front();
  Product product{{},
                  update.target(),
                  update.value()[1][0],
                  contract.factor(0),
                  contract.factor(1),
                  contract.triangle,
                  update.location,
                  contract.recovers};
  for (std::size_t axis = 0; axis < contract.counters.size(); ++axis)
    product.loops.push_back({contract.counters[axis], contract.first(axis), contract.end(axis)});
  return product;
}

Stmt Product::contract(const Location &where, Variant variant) const {
  Stmt result{.kind = Kind::Contract,
              .location = where,
              .recovers = recovers,
              .triangle = triangle,
              .variant = variant};
  for (const Level &level : loops) {
    result.counters.push_back(level.counter);
    result.operands.insert(result.operands.end(), {level.first, level.end});
  }
  // Built by hand, since a factor of one must not fold away.
  const Expr scaled({.op = Op::Multiply,
                     .type = c->type,
                     .operands = {alpha, cast(a, c->type) * cast(b, c->type)}});
  result.body = {assign(c, c + scaled, location)};
  return result;
}

bool Product::varies(const Expr &expr) const {
  return std::ranges::any_of(loops,
                             [&](const Level &loop) { return mentions(expr, loop.counter); });
}

const Level &Product::loopOf(const Variable *counter) const {
  return *std::ranges::find(loops, counter, &Level::counter);
}

bool Product::squareOff() {
  const Nest original = loops;
  const IsParameter isParameter = [&](const Expr &expr) { return !varies(expr); };
  for (std::size_t at = 0; at < original.size(); ++at)
    for (const bool upper : {false, true}) {
      Level &loop = loops[at];
      Expr &bound = upper ? loop.end : loop.first;
      if (!varies(bound)) continue;
      const auto leader = std::ranges::find_if(
          loops, [&](const Level &other) { return mentions(bound, other.counter); });
      const Expr gap = simplify(bound - toLong(use(leader->counter)));
      bound = upper ? upperBound(bound, original, isParameter)
                    : lowerBound(bound, original, isParameter);
      if (triangle || !bound || varies(gap)) return false;
      const int own = static_cast<int>(at);
      const int other = static_cast<int>(leader - loops.begin());
      triangle = upper
                     ? Triangle{own, other, simplify(gap - integer(1) + leader->first - loop.first)}
                     : Triangle{other, own, simplify(loop.first - leader->first - gap)};
    }
  return true;
}

// Counters that share a subscript count like the digits of a number.
bool Product::isOneToOne() const {
  for (const Expr &subscript : c->operands) {
    Nest digits;
    std::ranges::copy_if(loops, std::back_inserter(digits),
                         [&](const Level &loop) { return mentions(subscript, loop.counter); });
    const auto step = [&](const Level &loop) {
      return simplify(substituted(subscript, loop.counter, toLong(use(loop.counter)) + integer(1)) -
                      subscript);
    };
    auto digit = std::ranges::min_element(digits, {}, [&](const Level &loop) {
      return std::abs(step(loop).constant().value_or(LONG_MAX));
    });
    if (digit != digits.end() && step(*digit).constant().value_or(0) <= 0 && digits.size() > 1)
      return false;
    if (digits.size() == 1 && step(*digit).constant().value_or(0) == 0) return false;
    while (digits.size() > 1) {
      const Expr reach = step(*digit) * (digit->end - digit->first);
      digits.erase(digit);
      digit = std::ranges::min_element(digits, {}, [&](const Level &loop) {
        return static_cast<unsigned long>(constantDifference(step(loop), reach).value_or(-1));
      });
      if (constantDifference(step(*digit), reach).value_or(-1) < 0) return false;
    }
  }
  return true;
}

bool Product::hostCanPrepare(const Region &region) const {
  const Effects effects(region.body);
  const auto readsResult = [&](const Expr &expr) {
    return contains(expr, [&](const Expr &part) {
      return part.is(Op::Element) && (effects.written.contains(part->variable) ||
                                      part->variable->kind == Variable::Kind::Scratch);
    });
  };
  return !readsResult(alpha) && std::ranges::none_of(loops, [&](const Level &loop) {
    return readsResult(loop.first + loop.end);
  }) && std::ranges::none_of(std::array{c, a, b}, [&](const Expr &element) {
    return std::ranges::any_of(element->operands, readsResult);
  });
}

std::optional<HalfSquare> HalfSquare::of(const Product &product) {
  if (!product.triangle) return std::nullopt;
  const Level &lesser = product.loops[product.triangle->lesser];
  const Level &greater = product.loops[product.triangle->greater];
  // The most by which `lesser` exceeds `greater`.
  const long lead =
      constantDifference(product.triangle->offset + lesser.first, greater.first).value_or(1);
  // The other two bounds must cut nothing off.
  if ((lead != 0 && lead != -1) ||
      constantDifference(greater.first, lesser.first).value_or(2) > -lead ||
      constantDifference(lesser.end, greater.end).value_or(-2) < lead)
    return std::nullopt;
  return HalfSquare{lesser.counter, greater.counter, lesser.first, greater.end, lead == -1};
}

void HalfSquare::applyTo(Product &product) const {
  for (Level &loop : product.loops)
    if (loop.counter == lesser || loop.counter == greater) loop = {loop.counter, first, end};
  product.triangle->offset = integer(strict ? -1 : 0);
}

Expr withCounters(const Expr &expr, const std::map<Variable *, Variable *> &twins) {
  return rewrite(expr, [&](const Expr &part) {
    const auto twin = twins.find(part->variable);
    return twin == twins.end() ? part : cast(use(twin->second), part->type);
  });
}

std::optional<long> distanceOf(const Expr &later, const Expr &earlier) {
  if (!later.is(Op::Element) || later->variable != earlier->variable || later->field)
    return std::nullopt;
  return constantDifference(flatIndex(later), flatIndex(earlier));
}

bool haveSameBounds(const Level &left, const Level &right) {
  return constantDifference(left.first, right.first) == 0 &&
         constantDifference(left.end, right.end) == 0;
}

Block pathsOf(const Stmt &nest) {
  if (!nest.is(Kind::For)) return {nest};
  Block loops;
  for (const Stmt &child : nest.body)
    for (Stmt &path : pathsOf(child)) loops.push_back(withBody(nest, {std::move(path)}));
  return loops;
}

} // namespace looplift::transforms
