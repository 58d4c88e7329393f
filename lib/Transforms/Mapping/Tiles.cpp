// Matrix products that no library has: min-plus, distances, mixed types. Each output still takes
// its terms in order, so the operation need not be associative, and results are exact.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Promotion.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <array>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// Every run of the block works out the expression.
bool alwaysEvaluates(const Block &block, const Expr &wanted) {
  const std::function<bool(const Expr &)> reaches = [&](const Expr &expr) {
    if (expr == wanted) return true;
    return expr.chooses() ? reaches(expr[0]) : std::ranges::any_of(expr->operands, reaches);
  };
  return std::ranges::any_of(block, [&](const Stmt &statement) {
    return std::ranges::any_of(statement.operands(), reaches);
  });
}

/// The step is repeated for each total of a thread, so it must be short.
bool isLightStep(const Block &step, const std::vector<Variable *> &counters) {
  constexpr long mostNodes = 48;
  static const std::set<std::string> lightCalls = {"abs",   "labs", "llabs", "fabs",
                                                   "fabsf", "fma",  "fmaf",  "fmax",
                                                   "fmaxf", "fmin", "fminf", "looplift::countOnes"};
  long nodes = 0;
  return !contains(step, [&](const Stmt &statement) {
    bool heavy = !statement.is<Store>() && !statement.is<If>() &&
                 (!statement.is<Declare>() || statement.to<Declare>().variable->isArray());
    for (const Expr &operand : statement.operands())
      visit(operand, [&](const Expr &part) {
        heavy |= ++nodes > mostNodes || part.is(Op::Element) || part.is(Op::Divide) ||
                 part.is(Op::Remainder) || std::ranges::count(counters, part->variable) > 0 ||
                 (part.is(Op::Call) && !lightCalls.contains(part->function));
      });
    return heavy || isAtomic(statement);
  });
}

/// The one thing outside the loop that it writes: a scalar, or an element that stays the same.
Expr totalOf(const For &loop) {
  const Effects effects(loop);
  std::set<Expr> targets;
  visit<Store>(loop, [&](const Store &statement) {
    if (!effects.declared.contains(statement.target->variable)) targets.insert(statement.target);
  });
  if (targets.size() != 1) return {};
  const Expr &total = *targets.begin();
  const auto stays = [&](const Expr &subscript) { return effects.leavesAlone(subscript); };
  return !total->type.isHalf() && std::ranges::all_of(total->operands, stays) &&
                 (total.is(Op::Variable) || alwaysEvaluates(loop.body, total))
             ? total
             : Expr();
}

/// For each of the last two counters, the one value in the loop that is shared by all points with
/// that counter's value.
std::optional<std::array<Expr, 2>> operandsOf(const Map &kernel, const For &loop) {
  Effects effects(kernel);
  for (Variable *counter : kernel.bound()) effects.declared.erase(counter);
  effects.declared.erase(loop.counter);
  const std::array axes = {kernel.grid.end()[-2].counter, kernel.grid.back().counter};
  std::array<std::set<Expr>, 2> found;
  const std::function<void(const Expr &)> search = [&](const Expr &expr) {
    const bool ofRow = mentions(expr, axes[0]);
    if (ofRow != mentions(expr, axes[1]) && mentions(expr, loop.counter) &&
        effects.leavesAlone(expr))
      found[ofRow ? 0 : 1].insert(expr);
    else
      std::ranges::for_each(expr->operands, search);
  };
  visit(loop.body,
        [&](const Stmt &statement) { std::ranges::for_each(statement.operands(), search); });
  for (const std::set<Expr> &values : found)
    if (values.size() != 1 || (*values.begin())->type.isHalf() || !readsMemory(*values.begin()) ||
        !alwaysEvaluates(loop.body, *values.begin()))
      return std::nullopt;
  return std::array{*found[0].begin(), *found[1].begin()};
}

bool hasRoomForTiles(const Map &kernel) {
  constexpr long leastSide = 16;
  const std::size_t rank = kernel.grid.size();
  return rank >= 2 && std::ranges::all_of(std::array{rank - 2, rank - 1}, [&](std::size_t axis) {
           return constantDifference(kernel.grid[axis].end, kernel.grid[axis].first)
                      .value_or(leastSide) >= leastSide;
         });
}

std::optional<Block> asTiles(const Map &kernel, const Nest & /*context*/,
                             Parallelism &parallelism) {
  if (parallelism.basis != Basis::Analysis) return std::nullopt;
  Region &region = parallelism.region;
  const auto found = findFirst<For>(kernel.body);
  if (!hasRoomForTiles(kernel) || !kernel.reductions.empty() || found == kernel.body.end())
    return std::nullopt;
  Block before(kernel.body.begin(), found);
  For loop = found->to<For>();
  Block after(found + 1, kernel.body.end());
  const Expr bounds = loop.first + loop.end;
  const Expr total = totalOf(loop);
  const auto operands = total ? operandsOf(kernel, loop) : std::nullopt;
  if (!operands || isShort(loop) || readsMemory(bounds) || !Effects(kernel).leavesAlone(bounds) ||
      loopDepth(before) + loopDepth(after) > 0)
    return std::nullopt;

  // Only the total may pass from one part to the next.
  const auto isPassedOn = [&](const Stmt &statement) {
    const auto *local = statement.as<Declare>();
    return local && local->variable != total->variable &&
           (mentions(loop, local->variable) || mentions(after, local->variable));
  };
  if (std::ranges::any_of(before, isPassedOn)) return std::nullopt;
  Variable *held = total->variable;
  if (total.is(Op::Element)) {
    const auto own = Promotion::toRegister(total, "_value", region);
    held = own.home->variable;
    own.redirect(loop.body);
    before.push_back(own.load(loop.location, runs(loop)));
    const Block store = own.writeBack(loop.location, runs(loop));
    after.insert(after.begin(), store.begin(), store.end());
  }
  Block body;
  for (const Expr &operand : *operands) {
    const Promotion value{operand,
                          use(region.addScalar(body.empty() ? "left" : "right", operand->type))};
    value.redirect(loop.body);
    body.push_back(value.load(loop.location));
  }
  std::vector<Variable *> counters = kernel.bound();
  counters.push_back(loop.counter);
  if (!isLightStep(loop.body, counters)) return std::nullopt;
  append(body, std::move(loop.body));
  before.push_back(withBody(loop, std::move(body)));
  append(before, std::move(after));
  return Block{withBody(Tiles{kernel, held}, std::move(before))};
}

} // namespace

void formTiles(PassState &state) { replaceMaps(state, asTiles); }

} // namespace looplift::transforms
