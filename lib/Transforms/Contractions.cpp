// Decides whether a perfect nest is a contraction, by what its indices do in each of three arrays.
#include "Analysis/Bounds.h"
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Launches.h"
#include "Transforms/Rewrites.h"
#include "Transforms/Terms.h"

#include <algorithm>
#include <array>
#include <climits>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// `c += alpha * a * b` at each point of `loops`.
struct Product {
  Nest loops;
  Expr c;
  Expr alpha;
  Expr a;
  Expr b;

  bool varies(const Expr &expr) const {
    return std::ranges::any_of(loops,
                               [&](const Level &loop) { return mentions(expr, loop.counter); });
  }
};

Expr tripsOf(const Level &loop) { return simplify(loop.end - loop.first); }

bool readFactors(const Stmt &update, Product &product) {
  const std::vector<Term> terms = addedBy(update);
  if (terms.size() != 1 || !update.target().is(Op::Element)) return false;
  product.c = update.target();
  const Type type = product.c->type;
  Term scale{.negative = terms.front().negative};
  std::vector<Expr> operands;
  for (const Expr &factor : terms.front().factors)
    (product.varies(factor) ? operands : scale.factors).push_back(factor);
  if (operands.size() != 2) return false;
  for (Expr &operand : operands) {
    const bool isHalf = operand.is(Op::Cast) && operand[0]->type == halfType && type == floatType;
    if (isHalf) operand = operand[0];
    if (!operand.is(Op::Element) || operand->field ||
        operand->variable->kind == Variable::Kind::Table || (!isHalf && operand->type != type))
      return false;
  }
  product.alpha = scale.value(type);
  product.a = operands[0];
  product.b = operands[1];
  return !product.c->field && product.a->type == product.b->type;
}

/// Merges a loop over tiles with the loop over the points of one tile.
bool mergeTile(Product &product, std::size_t outer, std::size_t inner) {
  const Level tiles = product.loops[outer];
  Level points = product.loops[inner];
  const Expr tile = toLong(use(tiles.counter));
  std::array elements = {product.c, product.a, product.b};
  Expr shift = integer(0);
  if (!mentions(points.first, tiles.counter)) {
    const Expr &walked = *std::ranges::max_element(
        elements, {}, [&](const Expr &e) { return mentions(e, points.counter); });
    for (const Expr &subscript : walked->operands)
      if (Polynomial(subscript).coefficientOf(points.counter) == 1)
        shift = simplify(subscript - substituted(subscript, tiles.counter, integer(0)));
    for (Expr &element : elements)
      element = substituted(element, points.counter, toLong(use(points.counter)) - shift);
  }
  const Expr first = simplify(points.first + shift);
  Expr tileEnd = simplify(points.end + shift);
  Expr limit;
  if (points.end.is(Op::Min)) {
    tileEnd = simplify(points.end[0] + shift);
    limit = simplify(points.end[1] + shift);
    if (mentions(limit, tiles.counter)) std::swap(tileEnd, limit);
  }
  const auto usesTile = [&](const Expr &expr) { return expr && mentions(expr, tiles.counter); };
  const auto usesEither = [&](const Level &loop) {
    return loop.counter != points.counter &&
           (usesTile(loop.first + loop.end) || mentions(loop.first + loop.end, points.counter));
  };
  if (!usesTile(first) || usesTile(limit) || usesTile(simplify(tileEnd - first)) ||
      std::ranges::any_of(elements, usesTile) || std::ranges::any_of(product.loops, usesEither) ||
      constantDifference(substituted(first, tiles.counter, tile + integer(1)), tileEnd) != 0)
    return false;
  points.first = simplify(substituted(first, tiles.counter, tiles.first));
  points.end = simplify(substituted(first, tiles.counter, tiles.end));
  if (limit) points.end = binary(Op::Min, points.end, limit);
  points.end = select(isBelow(first, tileEnd).constant() == 1 ? boolean(true)
                                                              : isBelow(tiles.first, tiles.end),
                      points.end, points.first);
  product.loops[inner] = points;
  product.loops.erase(product.loops.begin() + static_cast<long>(outer));
  std::tie(product.c, product.a, product.b) = std::tuple_cat(elements);
  return true;
}

void mergeTiles(Product &product) {
  for (std::size_t outer = product.loops.size(); outer-- > 0;)
    for (std::size_t inner = outer + 1; inner < product.loops.size(); ++inner)
      if (mergeTile(product, outer, inner)) break;
}

/// Gives every loop bounds of its own. One bound may follow another counter, and makes the
/// triangle.
bool squareOff(Product &product, std::optional<Triangle> &triangle) {
  const Nest original = product.loops;
  const IsParameter isParameter = [&](const Expr &expr) { return !product.varies(expr); };
  for (std::size_t at = 0; at < original.size(); ++at)
    for (const bool upper : {false, true}) {
      Level &loop = product.loops[at];
      Expr &bound = upper ? loop.end : loop.first;
      if (!product.varies(bound)) continue;
      const auto leader = std::ranges::find_if(
          product.loops, [&](const Level &other) { return mentions(bound, other.counter); });
      const Expr gap = simplify(bound - toLong(use(leader->counter)));
      bound = upper ? upperBound(bound, original, isParameter)
                    : lowerBound(bound, original, isParameter);
      if (triangle || !bound || product.varies(gap)) return false;
      const int own = static_cast<int>(at);
      const int other = static_cast<int>(leader - product.loops.begin());
      triangle = upper
                     ? Triangle{own, other, simplify(gap - integer(1) + leader->first - loop.first)}
                     : Triangle{other, own, simplify(loop.first - leader->first - gap)};
    }
  return true;
}

/// Counters that share a subscript count like the digits of a number.
bool isOneToOne(const Expr &output, const Nest &loops) {
  for (const Expr &subscript : output->operands) {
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
      const Expr reach = step(*digit) * tripsOf(*digit);
      digits.erase(digit);
      digit = std::ranges::min_element(digits, {}, [&](const Level &loop) {
        return static_cast<unsigned long>(constantDifference(step(loop), reach).value_or(-1));
      });
      if (constantDifference(step(*digit), reach).value_or(-1) < 0) return false;
    }
  }
  return true;
}

/// Each index is a batch, a row, a column or summed, and there is enough of each for a library.
bool suitsLibrary(const Product &product, bool listed) {
  constexpr long leastSide = 8;
  // The constant size of each kind of index, by the one array that it is missing from.
  std::array<std::optional<long>, 3> sides;
  const std::array elements = {product.c, product.a, product.b};
  std::array<std::set<Expr>, 3> strides;
  for (const Level &loop : product.loops) {
    std::vector<std::size_t> missing;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const Expr stride = strideOf(elements[at], loop.counter);
      if (!stride || product.varies(stride)) return false;
      if (stride.constant() == 0) missing.push_back(at);
      // Two indices that slide along one axis make a convolution.
      else if (!strides[at].insert(stride).second ||
               strides[at].contains(simplify(unary(Op::Negate, stride))))
        return false;
    }
    if (missing.size() > 1) return false;
    if (missing.empty()) continue;
    std::optional<long> &side = sides[missing.front()];
    side = std::min(side.value_or(1) *
                        std::min(tripsOf(loop).constant().value_or(leastSide), leastSide),
                    leastSide);
  }
  if (!sides[0] || product.loops.size() < 3 || !isOneToOne(product.c, product.loops)) return false;
  return std::ranges::all_of(
      sides, [&](const std::optional<long> &side) { return side ? *side >= leastSide : listed; });
}

/// No iteration reads a factor that an earlier one has written.
bool readsOldValues(const Stmt &loop, const Nest &context) {
  const Dependences dependences(loop, context);
  const Access &write = dependences.accesses().back();
  const bool seesWrite = std::ranges::any_of(dependences.accesses(), [&](const Access &read) {
    return read.element != write.element && dependences.mayOverlap(write, read, Order::Earlier);
  });
  const Stmt *inner = onlyLoopIn(loop);
  return !seesWrite && (!inner || readsOldValues(*inner, inside(context, loop)));
}

/// The host works out all but the three elements, and must not wait for the device to do so.
bool hostCanPrepare(const Stmt &contract, const Product &product, const Region &region) {
  const Effects effects(region.body);
  const auto readsResult = [&](const Expr &expr) {
    return contains(expr, [&](const Expr &part) {
      return part.is(Op::Element) && (effects.written.contains(part->variable) ||
                                      part->variable->kind == Variable::Kind::Scratch);
    });
  };
  return !readsResult(product.alpha) && std::ranges::none_of(contract.operands, readsResult) &&
         std::ranges::none_of(std::array{product.c, product.a, product.b},
                              [&](const Expr &element) {
                                return std::ranges::any_of(element->operands, readsResult);
                              });
}

std::optional<Stmt> asContract(const Stmt &loop, const Nest &context, const Region &region,
                               bool listed) {
  Product product;
  const Stmt *update = &loop;
  for (; update->is(Kind::For) && update->body.size() == 1; update = &update->body.front())
    product.loops.push_back(Level::of(*update));
  if (!readFactors(*update, product)) return std::nullopt;
  const bool inPlace =
      product.a->variable == product.c->variable || product.b->variable == product.c->variable;
  mergeTiles(product);
  Stmt contract{.kind = Kind::Contract, .location = loop.location};
  if (!squareOff(product, contract.triangle) || !suitsLibrary(product, listed) ||
      (inPlace && (listed || !readsOldValues(loop, context))))
    return std::nullopt;
  for (const Level &level : product.loops) {
    contract.counters.push_back(level.counter);
    contract.operands.insert(contract.operands.end(), {level.first, level.end});
  }
  const Type type = product.c->type;
  // Built by hand, since a factor of one must not fold away.
  const Expr scaled({.op = Op::Multiply,
                     .type = type,
                     .operands = {product.alpha, cast(product.a, type) * cast(product.b, type)}});
  contract.body = {assign(product.c, product.c + scaled, update->location)};
  return hostCanPrepare(contract, product, region) ? std::optional(contract) : std::nullopt;
}

/// The levels that pick the operands stay on the host.
std::optional<Stmt> withListedContract(const Stmt &statement, const Nest &context,
                                       const Region &region) {
  const bool isLevel =
      (statement.is(Kind::For) || statement.is(Kind::If)) && statement.otherwise.empty();
  if (!isLevel || statement.body.size() != 1) return std::nullopt;
  const Effects effects(statement);
  const auto readsOutput = [&](Variable *array) {
    return std::ranges::any_of(statement.operands,
                               [&](const Expr &e) { return mentions(e, array); });
  };
  if (std::ranges::any_of(effects.written, readsOutput)) return std::nullopt;
  const Nest nest = inside(context, statement);
  auto inner = statement.body.front().is(Kind::For)
                   ? asContract(statement.body.front(), nest, region, true)
                   : std::nullopt;
  if (!inner) inner = withListedContract(statement.body.front(), nest, region);
  if (!inner) return inner;
  Stmt level = withBody(statement, {std::move(*inner)});
  level.reductions.clear();
  return level;
}

} // namespace

std::optional<Stmt> asContraction(const Stmt &loop, const Nest &context, const Region &region) {
  if (auto contract = asContract(loop, context, region, false)) return contract;
  const auto levels = withListedContract(loop, context, region);
  return levels ? std::optional(compound(Kind::ContractionList, {*levels}, loop.location))
                : std::nullopt;
}

} // namespace looplift::transforms
