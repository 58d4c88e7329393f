#include "Transforms/Tiling/Time/Stencils.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Work.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr long mostPeriod = 3;
constexpr long farthestNeighbour = 4;
constexpr long mostCode = 4000;

/// `m` of `(counter + ...) % m` or `(counter + ...) & (m - 1)`, else zero.
long modulusOf(const Expr &expr, Variable *counter) {
  const long modulus = expr.is(Op::Remainder) ? expr[1].constant().value_or(0)
                       : expr.is(Op::BitAnd) && expr[1].constant() == 1 ? 2
                                                                        : 0;
  return modulus > 1 && modulus <= mostPeriod &&
                 isFixed(simplify(toLong(expr[0]) - toLong(use(counter))))
             ? modulus
             : 0;
}

void widen(Box &box, const Box &other) {
  if (box.empty()) box = other;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const auto extreme = [&](Op op, Expr &own, const Expr &bound) {
      // Each sweep would otherwise nest its bounds once more.
      const std::function<bool(Expr &)> absorbs = [&](Expr &part) {
        if (const auto gap = constantDifference(part, bound)) {
          if ((*gap > 0) == (op == Op::Min)) part = bound;
          return true;
        }
        std::vector<Expr> parts = part.is(op) ? part->operands : std::vector<Expr>();
        if (!std::ranges::any_of(parts, absorbs)) return false;
        part = withOperands(part, std::move(parts));
        return true;
      };
      if (!absorbs(own)) own = binary(op, own, bound);
    };
    extreme(Op::Min, box[axis].first, other[axis].first);
    extreme(Op::Max, box[axis].end, other[axis].end);
  }
}

class Reader {
public:
  Reader(const For &loop, Region &region) : loop_(loop), region_(region), effects_(loop.body) {}

  std::optional<Stencil> run() {
    if (effects_.escapes() || effects_.declaresArray() || !isFixed(loop_.trips()) ||
        !std::ranges::all_of(effects_.outputs(), &Variable::isArray) ||
        !collect(oneRound(), boolean(true), {}) || !findAxes())
      return std::nullopt;
    for (const Map &map : maps_)
      if (!addSweeps(map)) return std::nullopt;
    for (Sweep &sweep : stencil_.sweeps)
      if (!findNeighbours(sweep)) return std::nullopt;
    for (std::size_t sweep = 0; sweep < stencil_.sweeps.size(); ++sweep) findStage(sweep);
    return std::move(stencil_);
  }

private:
  /// The iterations of a round, in which the counter's remainders are constants.
  Block oneRound() {
    visitExprs(loop_, [&](const Expr &part) {
      stencil_.period = std::max(stencil_.period, modulusOf(part, loop_.counter));
    });
    const long period = stencil_.period;
    stencil_.round = region_.addScalar("round", longType, Variable::Kind::Counter);
    std::set<Expr> conditions;
    Block round;
    for (long step = 0; step < period; ++step) {
      const Expr first = loop_.first + integer(step);
      Block body = refreshed(loop_.body, region_);
      rewrite(body, [&](const Expr &part) {
        if (modulusOf(part, loop_.counter) != period) return part;
        const Polynomial start(substituted(toLong(part[0]), loop_.counter, first));
        const long known = start.terms().contains({}) ? start.terms().at({}) : 0;
        const Expr rest = (start - Polynomial(known)).expr();
        conditions.insert(
            binary(Op::Equal, binary(Op::Remainder, rest, integer(period)), integer(0)));
        conditions.insert(binary(Op::GreaterEqual, rest, integer(std::max(-known, 0L))));
        return integer((known % period + period) % period, part->type);
      });
      substitute(body, loop_.counter, first + use(stencil_.round) * integer(period));
      append(round, std::move(body));
    }
    for (const Expr &each : conditions)
      stencil_.condition = binary(Op::And, stencil_.condition, each);
    return round;
  }

  /// Gathers the maps, with the conditions and the values around them moved in. A store between
  /// them is a map of one point.
  bool collect(const Block &block, const Expr &condition, Block values) {
    for (const Stmt &statement : block) {
      const auto *test = statement.as<If>();
      const auto *value = statement.as<Declare>();
      if (test && contains<Map>(*test)) {
        const auto collectArm = [&](const Block &arm, const Expr &holds) {
          return holds.constant() == 0 || collect(arm, binary(Op::And, condition, holds), values);
        };
        if (!isInvariant(test->condition) || !collectArm(test->body, test->condition) ||
            !collectArm(test->otherwise, unary(Op::Not, test->condition)))
          return false;
      } else if (value) {
        if (!value->value || dependsOnWrites(value->value) || !condition.constant() ||
            contains<Store>(block,
                            [&](const Store &each) { return assigns(each, value->variable); }))
          return false;
        values.push_back(*value);
      } else if (!addMap(statement.is<Map>() ? statement.to<Map>()
                                             : withBody(Map{statement.location}, {statement}),
                         condition, values)) {
        return false;
      }
    }
    return true;
  }

  bool addMap(Map map, const Expr &condition, const Block &values) {
    const auto isOther = [](const Stmt &each) {
      return isAtomic(each) || !(each.is<Declare>() || each.is<Store>() || each.is<If>());
    };
    if (!map.reductions.empty() || !std::ranges::all_of(map.operands(), isFixed) ||
        !unrollShortLoops(map.body, mostCode, region_) || contains(map.body, isOther) ||
        !std::ranges::all_of(Effects(map).outputs(), &Variable::isArray))
      return false;
    for (auto value = values.rbegin(); value != values.rend(); ++value)
      if (mentions(map.body, value->to<Declare>().variable))
        map.body.insert(map.body.begin(), *value);
    map.body = onlyIf(condition, std::move(map.body));
    maps_.push_back(std::move(map));
    return true;
  }

  bool dependsOnWrites(const Expr &expr) const {
    return contains(expr, [&](const Expr &part) {
      return part.is(Op::Element) && effects_.written.contains(part->variable);
    });
  }

  /// Which subscripts of each written array are coordinates. The others pick a field.
  bool findAxes() {
    const auto widest =
        std::ranges::max_element(maps_, {}, [](const Map &map) { return map.grid.size(); });
    const std::size_t rank = widest == maps_.end() ? 0 : widest->grid.size();
    if (rank != 2 && rank != 3) return false;
    for (const Map &map : maps_)
      for (const Access &access :
           map.grid.size() == rank ? accessesOf(map.body) : std::vector<Access>()) {
        if (!access.writes || axes_.contains(access.array())) continue;
        for (std::size_t axis = 0; axis < access.array()->strides.size(); ++axis)
          for (Variable *counter : map.bound()) {
            if (!mentions(access.element[axis], counter)) continue;
            axes_[access.array()].push_back(axis);
            if (stencil_.coordinates.size() < rank)
              stencil_.coordinates.push_back(
                  region_.addScalar(counter->name, intType, Variable::Kind::Counter));
          }
      }
    return std::ranges::all_of(effects_.outputs(), [&](Variable *array) {
      return array->kind == Variable::Kind::Memory && axes_[array].size() == rank;
    });
  }

  std::vector<Expr> positionOf(const Expr &element) const {
    std::vector<Expr> position;
    for (const std::size_t axis : axes_.at(element->variable))
      position.push_back(simplify(element[axis]));
    return position;
  }

  /// The element at the coordinates. Null if its other subscripts are not constants.
  Expr fieldOf(const Expr &element) const {
    const std::vector<std::size_t> &axes = axes_.at(element->variable);
    std::vector<Expr> subscripts;
    for (const Expr &subscript : element->operands) {
      const std::size_t along = std::ranges::find(axes, subscripts.size()) - axes.begin();
      subscripts.push_back(along < axes.size() ? toLong(use(stencil_.coordinates[along]))
                                               : simplify(subscript));
      if (along == axes.size() && !subscripts.back().constant()) return {};
    }
    return element->type.isHalf() ? Expr() : withOperands(element, std::move(subscripts));
  }

  /// A map that writes at several places, such as two edges, gives a sweep for each statement.
  bool addSweeps(const Map &map) {
    std::set<std::vector<Expr>> positions;
    for (const Access &access : accessesOf(map.body))
      if (access.writes) positions.insert(positionOf(access.element));
    if (positions.size() == 1) return addSweep(map, *positions.begin());
    return map.body.size() > 1 && std::ranges::all_of(map.body, [&](const Stmt &statement) {
             return addSweeps(withBody(map, {statement}));
           });
  }

  bool addSweep(const Map &map, const std::vector<Expr> &position) {
    Sweep sweep{.body = map.body};
    Grid unused = map.grid;
    std::vector<Expr> &point = points_.emplace_back();
    for (const Expr &subscript : position) {
      Variable *coordinate = stencil_.coordinates[point.size()];
      const auto axis = std::ranges::find_if(
          unused, [&](const Axis &each) { return mentions(subscript, each.counter); });
      const bool isThin = axis == unused.end();
      const Expr shift = isThin ? subscript : simplify(subscript - toLong(use(axis->counter)));
      if (!isFixed(shift)) return false;
      const Span span{simplify(shift + (isThin ? integer(0) : axis->first)),
                      simplify(shift + (isThin ? integer(1) : axis->end))};
      sweep.box.push_back(span);

      point.push_back(isThin ? shift : toLong(use(coordinate)));
      if (isThin) continue;
      substitute(sweep.body, axis->counter, point.back() - shift);
      unused.erase(axis);
    }
    sweep.isThin = map.grid.size() < position.size();
    if (stencil_.interior.empty() && !sweep.isThin) stencil_.domain = stencil_.interior = sweep.box;
    for (const Access &access : accessesOf(sweep.body))
      if (access.writes && !addTarget(access, sweep)) return false;
    stencil_.sweeps.push_back(std::move(sweep));
    return unused.empty();
  }

  bool addTarget(const Access &access, Sweep &sweep) {
    const Expr element = fieldOf(access.element);
    if (!element) return false;
    auto field = std::ranges::find(stencil_.fields, element, &GridField::element);
    if (field == stencil_.fields.end()) field = stencil_.fields.insert(field, {element});
    if (sweep.targets.insert(field - stencil_.fields.begin()).second) ++field->writers;
    return true;
  }

  static bool dividesByValues(const Block &body) {
    bool found = false;
    for (const Stmt &statement : body)
      visitExprs(statement, [&](const Expr &part) {
        found |= part->type.isInteger() && (part.is(Op::Divide) || part.is(Op::Remainder)) &&
                 !isInvariant(part[1]);
      });
    return found;
  }

  bool isSafeWithStaleValues(const Access &access, const Block &body) const {
    const Effects own(body);
    const auto isSteady = [&](const Expr &expr) {
      return !dependsOnWrites(expr) && !mentionsAny(expr, own.declared);
    };
    return std::ranges::all_of(access.element->operands, isSteady) &&
           std::ranges::all_of(access.nest, isSteady, &Level::condition);
  }

  /// A test may keep an access from leaving the grid.
  Box boundsOf(const Access &access, const Sweep &sweep) const {
    Nest nest;
    for (const Span &span : sweep.box)
      nest.push_back({{stencil_.coordinates[nest.size()], span.first, span.end}});
    nest.insert(nest.end(), access.nest.begin(), access.nest.end());
    Box box;
    for (const Expr &subscript : positionOf(access.element))
      box.push_back({simplify(lowerBound(subscript, nest)),
                     simplify(upperBound(subscript, nest) + integer(1))});
    return box;
  }

  bool findNeighbours(Sweep &sweep) {
    const std::vector<Expr> &point = points_[&sweep - stencil_.sweeps.data()];
    for (const Access &access : accessesOf(sweep.body)) {
      const Expr element =
          axes_.contains(access.array()) ? fieldOf(access.element) : access.element;
      if (!element) return false;
      const auto field = std::ranges::find(stencil_.fields, element, &GridField::element);
      if (field == stencil_.fields.end()) {
        if (!isSafeWithStaleValues(access, sweep.body)) return false;
        continue;
      }
      Neighbour neighbour{static_cast<std::size_t>(field - stencil_.fields.begin())};
      for (const Expr &subscript : positionOf(access.element)) {
        const auto offset = constantDifference(subscript, point[neighbour.offsets.size()]);
        if (!offset || std::abs(*offset) > farthestNeighbour) return false;
        neighbour.offsets.push_back(*offset);
      }
      if (touched_.insert(neighbour.field).second && access.writes && access.nest.empty() &&
          std::ranges::none_of(accessesOf(sweep.body), [&](const Access &other) {
            return !other.writes && other.array() == access.array() &&
                   fieldOf(other.element) == element;
          }))
        field->overwritten = sweep.box;
      const Box bounds = boundsOf(access, sweep);
      widen(field->bounds, bounds);
      widen(stencil_.domain, bounds);
      sweep.neighbours[access.element] = std::move(neighbour);
    }
    return !dividesByValues(sweep.body);
  }

  void findStage(std::size_t index) {
    Sweep &sweep = stencil_.sweeps[index];
    sweep.stage = index;
    if (index == 0 || !sweep.isThin || sweep.targets != stencil_.sweeps[index - 1].targets) return;
    Expr areApart = boolean(true);
    for (std::size_t earlier = stencil_.sweeps[index - 1].stage; earlier < index; ++earlier)
      for (const auto &[element, read] : sweep.neighbours) {
        Expr isApart = boolean(!sweep.targets.contains(read.field));
        for (std::size_t axis = 0; axis < read.offsets.size(); ++axis) {
          const Expr &own = points_[index][axis];
          const Expr &other = points_[earlier][axis];
          if (isFixed(own) && isFixed(other))
            isApart =
                binary(Op::Or, isApart,
                       binary(Op::NotEqual, simplify(own + integer(read.offsets[axis]) - other),
                              integer(0)));
        }
        areApart = binary(Op::And, areApart, isApart);
      }
    if (areApart.constant() == 0) return;
    sweep.stage = stencil_.sweeps[index - 1].stage;
    stencil_.condition = binary(Op::And, stencil_.condition, areApart);
  }

  const For &loop_;
  Region &region_;
  const Effects effects_;
  Stencil stencil_;
  std::vector<Map> maps_;
  std::map<Variable *, std::vector<std::size_t>, ById> axes_;
  /// For each sweep, the subscripts of the point itself.
  std::vector<std::vector<Expr>> points_;
  std::set<std::size_t> touched_;
};

} // namespace

std::optional<Stencil> stencilOf(const For &loop, Region &region) {
  return codeSizeOf(loop.body) <= mostCode ? Reader(loop, region).run() : std::nullopt;
}

} // namespace looplift::transforms
