#include "Transforms/Tiling/Reuse/SlidingWindows.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Updates.h"
#include "Transforms/Tiling/CardModel.h"
#include "Transforms/Tiling/Points.h"
#include "Transforms/Tiling/Shorthands.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <ranges>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr long blockThreads = 128;
constexpr long longestUnrolled = 16;

struct Filter {
  Block before;
  Grid taps;
  /// The step runs where they all hold.
  std::vector<Expr> conditions;
  Block step;
  Block after;
};

void addConjuncts(const Expr &condition, bool holds, std::vector<Expr> &conjuncts) {
  if (condition.is(Op::Not)) return addConjuncts(condition[0], !holds, conjuncts);
  if (!condition.is(holds ? Op::And : Op::Or))
    return conjuncts.push_back(holds ? condition : unary(Op::Not, condition));
  for (const Expr &part : condition->operands) addConjuncts(part, holds, conjuncts);
}

bool sumsInAnyOrder(const For &nest, const Region &region) {
  return std::ranges::all_of(Effects(nest).outputs(), [&](Variable *total) {
    const auto combine = total->isArray() ? std::nullopt : commonUpdate(nest.body, total);
    return combine && !mustKeepOrder(region, total, combine) && !zeroTiesOf(nest.body, total);
  });
}

std::optional<Filter> filterOf(Map map, const Region &region) {
  inlineLocals(map.body, isInvariant);
  const auto place = findFirst<For>(map.body);
  if (place == map.body.end() || Effects(*place).escapes() ||
      !sumsInAnyOrder(place->to<For>(), region))
    return std::nullopt;
  Filter filter{.before = {map.body.begin(), place}, .after = {place + 1, map.body.end()}};
  const Effects effects(map);
  for (std::optional<For> loop = place->to<For>(); loop; loop = asInnerLoop(filter.step)) {
    if (!isInvariant(loop->trips()) || !effects.leavesAlone(loop->first + loop->end))
      loop = boxed(*loop, inside(inside({}, map), filter.taps));
    if (!loop || !isInvariant(loop->trips()) || !effects.leavesAlone(loop->first + loop->end))
      return std::nullopt;
    filter.taps.push_back(*loop);
    filter.step = loop->body;
  }
  for (const If *test = only<If>(filter.step);
       test && isInvariant(test->condition) && test->body.empty() != test->otherwise.empty();
       test = only<If>(filter.step)) {
    addConjuncts(test->condition, !test->body.empty(), filter.conditions);
    filter.step = Block(test->body.empty() ? test->otherwise : test->body);
  }
  constexpr double mostInstructions = 24;
  const auto isPlain = [](const Block &block) {
    return !contains<Repetition>(block) && !Effects(block).declaresArray();
  };
  return isPlain(filter.before) && isPlain(filter.step) && isPlain(filter.after) &&
                 instructionsOf(filter.step) <= mostInstructions
             ? std::optional(filter)
             : std::nullopt;
}

class WindowBuilder {
public:
  /// The window slides along an axis of the grid, as one of the taps moves in a direction.
  WindowBuilder(const Map &map, Filter filter, std::size_t axis, std::size_t tap, long direction,
                Region &region)
      : map_(map), filter_(std::move(filter)), axis_(axis), along_(map.grid[axis]),
        tap_(filter_.taps[tap]), direction_(direction), region_(region),
        place_(
            region.addScalar(along_.counter->name + "_place", longType, Variable::Kind::Counter)),
        block_(region, map.location, blockThreads) {
    filter_.taps.erase(filter_.taps.begin() + static_cast<long>(tap));
  }

  std::optional<Block> run() {
    // Only what is read for each tap is sure to exist.
    for (Stmt &statement : filter_.step)
      for (Expr &operand : statement.operands()) operand = withStandIns(operand);
    const auto streams = [&](const Access &access) {
      return mentions(access.element, along_.counter) && mentions(access.element, tap_.counter);
    };
    if (operands_.empty() || std::ranges::any_of(accessesOf(filter_.step), streams))
      return std::nullopt;
    long registers = 0;
    for (const auto &[value, standIn] : operands_) registers += registersOf(value->type);
    for (const Stmt &statement : filter_.before)
      if (statement.is<Declare>()) registers += registersOf(statement.to<Declare>().variable->type);
    constexpr long mostRegisters = 48;
    constexpr long leastStrip = 4;
    while (strip_ >= leastStrip && strip_ * registers > mostRegisters) strip_ /= 2;
    return strip_ >= leastStrip ? launch() : std::nullopt;
  }

private:
  /// In terms of the place in the window. The tap drops out of a value that slides.
  Expr byPlace(const Expr &value) const {
    const Expr moved = use(place_) - integer(direction_) * toLong(use(tap_.counter));
    return rewrite(substituted(value, along_.counter, moved), [&](const Expr &part) {
      const bool isSum = part->type.isInteger() && (part.is(Op::Add) || part.is(Op::Subtract)) &&
                         !part->wraps && mentions(part, place_);
      return isSum && !mentions(simplify(part), tap_.counter) ? cast(simplify(part), part->type)
                                                              : part;
    });
  }

  Expr withStandIns(const Expr &expr) {
    const auto isSteady = [&](const Expr &part) {
      return !part->variable || part->variable->kind == Variable::Kind::Counter ||
             !(effects_.written.contains(part->variable) ||
               effects_.declared.contains(part->variable));
    };
    if (readsMemory(expr) && mentions(expr, along_.counter) && !expr->type.isHalf() &&
        !contains(expr, std::not_fn(isSteady)))
      if (const Expr value = byPlace(expr); !mentions(value, tap_.counter)) {
        Variable *&standIn = operands_[value];
        if (!standIn) standIn = region_.addScalar("window", expr->type);
        return use(standIn);
      }
    std::vector<Expr> parts = expr->operands;
    for (Expr &part : parts | std::views::take(expr.chooses() ? 1 : parts.size()))
      part = withStandIns(part);
    return parts.empty() ? expr : withOperands(expr, std::move(parts));
  }

  std::optional<Block> launch() {
    LauncherValues values(region_, map_.location);
    const Grid across(map_.grid.begin() + static_cast<long>(axis_) + 1, map_.grid.end());
    const Numbering columns(across, values);
    const Expr count = values.named("columns", columns.count());
    const Expr strip = block_.axis(along_.counter->name + "_strip",
                                   tilesOf(simplify(along_.trips()), integer(strip_)));
    const Expr tile = block_.axis("column_tile", tilesOf(count, integer(blockThreads)));
    const Expr size = toLong(block_.size("strip_points", strip_));
    const Expr first = block_.value(along_.counter->name + "_first", along_.first + strip * size);
    const Expr column =
        block_.value("column", cast(tile, intType) * small(blockThreads) + block_.thread());

    // A strip in which a test along it may fail takes its points one by one.
    Expr isInner = binary(Op::LessEqual, first + size, along_.end);
    Expr reached = runs(tap_);
    const Nest whole =
        inside(inside({{{along_.counter, first, first + integer(strip_)}}}, filter_.taps), {tap_});
    const IsParameter isCommon = [&](const Expr &expr) {
      return std::ranges::none_of(
          whole, [&](const Level &level) { return mentions(expr, level.counter); });
    };
    for (const Expr &condition : filter_.conditions) {
      if (!mentions(condition, along_.counter) && !mentions(condition, tap_.counter)) {
        reached = both(reached, condition);
        continue;
      }
      bool isExact = true;
      for (const Expr &slack : constraintsOf({.condition = condition}, isExact)) {
        const Expr least = lowerBound(slack, whole, isCommon);
        isExact &= static_cast<bool>(least);
        if (least) isInner = both(isInner, binary(Op::GreaterEqual, least, integer(0)));
      }
      if (!isExact) return std::nullopt;
    }

    copies_.adopt(filter_.before, {strip_}, block_, region_);
    Block taps = onlyIf(reached, slide(first));
    for (const Axis &axis : std::views::reverse(filter_.taps)) {
      taps = {forLoop(axis, std::move(taps), map_.location)};
      // Their loads then share the addresses of their rows.
      const long trips = simplify(axis.trips()).constant().value_or(0);
      if (filter_.taps.size() == 1 && trips > 0 && trips <= longestUnrolled / 2)
        taps.front().to<For>().unroll = trips;
    }
    Block inner = forPoints(first, filter_.before);
    append(inner, std::move(taps));
    append(inner, forPoints(first, filter_.after));
    For edge = forLoop({along_.counter, first, binary(Op::Min, first + size, along_.end)},
                       map_.body, map_.location);
    edge.unroll = 1;
    Blocks kernel = block_.finish(
        onlyIf(binary(Op::Less, column, count),
               columns.at(column, {branch(isInner, std::move(inner), {edge}, map_.location)},
                          region_)),
        4,
        fmt::format("strips of {} {} for each thread, whose windows slide with {}", strip_,
                    quoted({along_.counter}), quoted({tap_.counter})));
    kernel.grid.insert(kernel.grid.begin(), map_.grid.begin(),
                       map_.grid.begin() + static_cast<long>(axis_));
    Block block = values.take();
    block.push_back(std::move(kernel));

    const auto atLeast = [](const Expr &amount, long least) {
      return isAtLeast(amount, real(static_cast<double>(least), doubleType));
    };
    const Expr fills = isAtLeast(pointsOf(map_.grid),
                                 real(static_cast<double>(2 * blockThreads * strip_), doubleType) *
                                     cast(multiprocessors(), doubleType));
    const Expr pays = both(
        both(atLeast(pointsOf({along_}), 4 * strip_), atLeast(pointsOf(across), blockThreads / 2)),
        both(canNumber(across), fills));
    if (pays.constant() == 0) return std::nullopt;
    If choice = unlikelyIf(unary(Op::Not, pays), {map_});
    choice.otherwise = std::move(block);
    return Block{std::move(choice)};
  }

  Block forPoints(const Expr &first, const Block &code) const {
    return block_.unrolled("point", strip_, [&](const Expr &point) {
      Block own = copies_.of({point}, code);
      substitute(own, along_.counter, first + toLong(point));
      rewrite(own, [&](const Expr &part) {
        return part->variable && windows_.contains(part->variable)
                   ? at(windows_.at(part->variable), {point})
                   : part;
      });
      return own;
    });
  }

  /// The loop over the tap, in the order in which the window moves forwards.
  Block slide(const Expr &first) {
    const Location &location = map_.location;
    const auto tapAt = [&](const Expr &turn) {
      return direction_ > 0 ? tap_.first + turn : tap_.end - integer(1) - turn;
    };
    const auto forOperands = [&](const std::function<Block(const Expr &, Variable *)> &body) {
      Block all;
      for (const auto &[value, standIn] : operands_) append(all, body(value, windows_.at(standIn)));
      return all;
    };
    const auto load = [&](const Expr &slot, const Expr &point, const Expr &turn) {
      return forOperands([&](const Expr &value, Variable *window) {
        return Block{assign(
            at(window, {slot}),
            substituted(value, place_, first + toLong(point) + integer(direction_) * tapAt(turn)),
            location)};
      });
    };
    for (const auto &[value, standIn] : operands_)
      windows_[standIn] = block_.registers(standIn->name, standIn->type, {strip_});
    const auto takeTap = [&](const Expr &turn) {
      Block body = block_.unrolled("point", strip_ - 1, [&](const Expr &point) {
        return forOperands([&](const Expr &, Variable *window) {
          return Block{assign(at(window, {point}), at(window, {point + small(1)}), location)};
        });
      });
      append(body, load(small(strip_ - 1), small(strip_ - 1), turn));
      Block step = filter_.step;
      substitute(step, tap_.counter, tapAt(turn));
      append(body, forPoints(first, step));
      return body;
    };
    Block body = block_.unrolled("point", strip_ - 1, [&](const Expr &point) {
      return load(point + small(1), point, integer(0));
    });
    // Unrolled, the moves cost nothing.
    const Expr trips = simplify(tap_.trips());
    if (trips.constant().value_or(longestUnrolled + 1) <= longestUnrolled) {
      append(body, block_.unrolled("tap", trips->integer,
                                   [&](const Expr &turn) { return takeTap(toLong(turn)); }));
      return body;
    }
    constexpr long atOnce = 8;
    Variable *group = region_.addScalar("taps", intType, Variable::Kind::Counter);
    Variable *done = region_.addScalar("taps_done", boolType, Variable::Kind::Label);
    Block turns = block_.unrolled("tap", atOnce, [&](const Expr &own) {
      const Expr turn = toLong(use(group) * small(atOnce) + own);
      Block code = onlyIf(binary(Op::GreaterEqual, turn, trips), {Break{location, done}});
      append(code, takeTap(turn));
      return code;
    });
    body.push_back(Scope{location,
                         done,
                         {forLoop({group, integer(0), tilesOf(trips, integer(atOnce))},
                                  std::move(turns), location)}});
    return body;
  }

  const Map &map_;
  const Effects effects_{map_};
  Filter filter_;
  const std::size_t axis_;
  const Axis along_;
  const Axis tap_;
  const long direction_;
  Region &region_;
  Variable *place_;
  BlockBuilder block_;
  long strip_ = 16;
  PointCopies copies_;
  /// The values that slide, by their place, and what stands for them in the step.
  std::map<Expr, Variable *> operands_;
  std::map<Variable *, Variable *, ById> windows_;
};

} // namespace

std::optional<Block> withSlidingWindows(const Map &map, Region &region) {
  const auto filter = map.grid.size() > 1 ? filterOf(map, region) : std::nullopt;
  if (!filter) return std::nullopt;
  // Few taps with no tests are written out, and then a map's own patches share their loads. Those
  // over bytes are even with tests, since `widen` then loads whole words.
  constexpr double mostWrittenOut = 25;
  bool hasTests = !filter->conditions.empty();
  for (const Stmt &statement : filter->step)
    visitExprs(statement, [&](const Expr &part) {
      hasTests |= (part.chooses() || part.is(Op::Min) || part.is(Op::Max)) && !readsMemory(part[0]);
    });
  const bool readsBytes = std::ranges::all_of(accessesOf(filter->step), [](const Access &access) {
    return access.element->type.bytes == 1 || access.array()->kind != Variable::Kind::Memory;
  });
  if ((!hasTests || readsBytes) &&
      isAtLeast(real(mostWrittenOut, doubleType), pointsOf(filter->taps)).constant() == 1)
    return std::nullopt;
  // Neighbouring threads lie along the last axis, so that loads stay coalesced.
  for (std::size_t axis = 0; axis + 1 < map.grid.size(); ++axis)
    for (std::size_t tap = 0; tap < filter->taps.size(); ++tap)
      for (const long direction : {1, -1})
        if (auto block = WindowBuilder(map, *filter, axis, tap, direction, region).run())
          return block;
  return std::nullopt;
}

} // namespace looplift::transforms
