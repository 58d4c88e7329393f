#include "Transforms/Sweeps/Recurrence.h"

#include "Analysis/Liveness.h"
#include "Analysis/Strides.h"
#include "Analysis/Updates.h"
#include "Analysis/Work.h"
#include "Transforms/Sweeps/Quotients.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"

#include <ranges>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

using Window = Recurrence::Window;

class Matcher {
public:
  Matcher(const For &loop, const Nest &context, PassState &state)
      : whole_(loop), effects_(loop), context_(context), region_(state.region),
        solver_(state.solver), parallelism_(state, Basis::Analysis) {}

  std::optional<Recurrence> run() {
    if (effects_.escapes() || contains(whole_, isAtomic) || !findLoops()) return std::nullopt;
    for (Variable *output : effects_.outputs())
      if (!output->isArray() && !folded_.contains(output) && !foldByRows(output))
        return std::nullopt;
    if (!joinRows()) return std::nullopt;
    if (assumption_.constant() == 0 || hasParallelLoop(whole_, context_) || splitsIntoParallel())
      return std::nullopt;
    findWindows();
    if (!findSkew()) return std::nullopt;
    if (!assumption_.constant()) region_.assume(assumption_);
    return std::move(result_);
  }

private:
  std::size_t depth() const { return result_.loops.size(); }
  Expr counter(std::size_t axis) const { return toLong(use(result_.loops[axis].counter)); }

  /// As in a red-black sweep, whose conditions the skew takes no account of.
  bool hasParallelLoop(const Stmt &statement, const Nest &around) {
    if (statement.is<For>() && !isShort(statement) && parallelism_.of(statement.to<For>(), around))
      return true;
    for (const Block &block : statement.blocks())
      for (const Stmt &inner : block)
        if (hasParallelLoop(inner, inside(around, statement, &block))) return true;
    return false;
  }

  /// As sums along the rows and along the columns do, which only share a nest.
  bool splitsIntoParallel() {
    const Block parts = distributeFully(whole_, context_, parallelism_.solver);
    return parts.size() > 1 && std::ranges::all_of(parts, [&](const Stmt &part) {
             return loopDepth({part}) < 2 || isParallelThroughout(part, context_);
           });
  }

  /// Each of its innermost loops is parallel, or stands in one that is.
  bool isParallelThroughout(const Stmt &statement, const Nest &around) {
    if (loopDepth({statement}) == 0 ||
        (statement.is<For>() && parallelism_.of(statement.to<For>(), around)))
      return true;
    if (statement.is<For>() && loopDepth({statement}) == 1) return false;
    return std::ranges::all_of(statement.blocks(), [&](const Block &block) {
      return std::ranges::all_of(block, [&](const Stmt &inner) {
        return isParallelThroughout(inner, inside(around, statement, &block));
      });
    });
  }

  /// Only the innermost loop may have other statements than declarations beside it.
  bool findLoops() {
    constexpr std::size_t mostLoops = 4;
    constexpr long mostCode = 800;
    For loop = whole_;
    for (; loopDepth(loop.body) > 1; loop = *asInnerLoop(loop.body)) {
      if (!asInnerLoop(loop.body) || (isShort(loop) && depth() > 0)) return false;
      result_.loops.push_back(loop);
    }
    const auto isLong = [](const Stmt &each) { return loopDepth({each}) > 0; };
    const auto found = std::ranges::find_if(loop.body, isLong);
    if (std::ranges::count_if(loop.body, isLong) != 1 || !found->is<For>() || isShort(loop) ||
        isShort(*found))
      return false;
    const For &inner = found->to<For>();
    result_.loops.insert(result_.loops.end(), {loop, inner});
    result_.innermost = inner;
    ahead_.assign(loop.body.begin(), found);
    behind_.assign(found + 1, loop.body.end());
    result_.body = inner.body;
    const auto moves = [&](const Access &access) {
      return access.writes && !effects_.declared.contains(access.array()) &&
             mentions(access.element, inner.counter);
    };
    bool exact = true;
    for (const Level &level : inside({}, result_.loops))
      for (const Expr &constraint : constraintsOf(level, exact))
        exact &=
            isInvariant(constraint) && std::ranges::all_of(result_.loops, [&](const Axis &axis) {
              return Polynomial(constraint).coefficientOf(axis.counter).has_value();
            });
    return exact && depth() <= mostLoops && std::ranges::any_of(accessesOf(inner.body), moves) &&
           unrollShortLoops(result_.body, mostCode, region_);
  }

  /// Gives each row its own copy of a scalar that the nest reduces into.
  bool foldByRows(Variable *total) {
    const Location &location = whole_.location;
    const auto ownCopy = [&](Variable *variable, const Expr &start) {
      if (mentions(ahead_, variable) || mentions(behind_, variable)) return Expr();
      Variable *copy = region_.addScalar(variable->name + "_of_row", variable->type);
      rename(result_.body, {{variable, copy}});
      result_.carried.push_back({copy, {}, true});
      starts_.push_back(assign(use(copy), start, location));
      folded_.insert(variable);
      return use(copy);
    };
    if (const auto combine = reductionInParts(result_.body, total, region_)) {
      const Expr copy = ownCopy(total, startOf(*combine, total->type));
      if (copy) folds_.push_back(assign(use(total), joined(*combine, use(total), copy), location));
      return static_cast<bool>(copy);
    }
    const auto argmax = argmaxFor(result_.body, total);
    if (!argmax || !argmax->firstWins) return false;
    If fold{location};
    for (Variable *output : argmax->outputs) {
      const Expr copy = effects_.declared.contains(output) ? Expr() : ownCopy(output, use(output));
      if (!copy) return false;
      fold.body.push_back(assign(use(output), copy, location));
      if (output == argmax->best)
        fold.condition = binary(argmax->greatest ? Op::Greater : Op::Less, copy, use(output));
    }
    folds_.push_back(std::move(fold));
    return true;
  }

  /// Makes iterations of the statements before and after the innermost loop.
  bool joinRows() {
    const Location &location = whole_.location;
    Effects changes = effects_;
    changes.declared.clear();
    Effects own(result_.body);
    for (const Block *block : {&ahead_, &behind_})
      for (const Stmt &statement : *block) own.add(statement);
    Block first;
    for (AnyStmt &statement : ahead_) {
      const auto *local = statement.as<Declare>();
      if (!local) {
        first.push_back(std::move(statement));
      } else if (local->variable->isArray()) {
        return false;
      } else if (local->value && !own.written.contains(local->variable) &&
                 changes.leavesAlone(local->value)) {
        result_.rowStart.push_back(std::move(statement));
      } else {
        changes.written.insert(local->variable);
        result_.carried.push_back({local->variable});
        if (local->value) first.push_back(assign(use(local->variable), local->value, location));
      }
    }
    Axis &last = result_.loops.back();
    const Expr position = counter(depth() - 1);
    shareReciprocals(result_.body, region_);
    result_.main = result_.body;
    if (!behind_.empty()) {
      result_.body = {branch(equal(position, last.end), alongRow(behind_, last.end),
                             std::move(result_.body), location)};
      last.end = simplify(last.end + integer(1));
    }
    if (!first.empty()) {
      last.first = simplify(last.first - integer(1));
      result_.first = alongRow(first, last.first);
      result_.body = {
          branch(equal(position, last.first), result_.first, std::move(result_.body), location)};
    }
    // The added iterations are in their places unless the user's loop ends before it starts.
    if (!first.empty() || !behind_.empty()) {
      const Expr hasRoom = atMost(result_.innermost.first, result_.innermost.end);
      if (!isFixed(hasRoom) &&
          mayHold(both(domainOf(inside({}, Grid(result_.loops.begin(), result_.loops.end() - 1))),
                       unary(Op::Not, hasRoom)),
                  solver_))
        return false;
      if (isFixed(hasRoom)) assumption_ = hasRoom;
    }
    std::vector<Expr> row;
    for (std::size_t axis = 0; axis < depth(); ++axis) {
      result_.spans.push_back(spanOf(counter(axis), inside(context_, result_.loops)));
      if (!result_.spans.back().first) return false;
      if (axis + 1 < depth()) row.push_back(counter(axis));
    }
    Values homes;
    for (auto &[local, home, isTotal] : result_.carried)
      homes[local] = home = addScratch(region_, local->name + "_between_tiles", local->type,
                                       {result_.spans.begin(), result_.spans.end() - 1}, row);
    const auto overRows = [&](Block block) {
      for (std::size_t axis = depth() - 1; axis-- > 0 && !block.empty();)
        block = {forLoop(result_.loops[axis], std::move(block), location)};
      return homes.in(std::move(block));
    };
    result_.before = overRows(starts_);
    result_.after = overRows(folds_);
    return true;
  }

  /// Spells the elements at an end of a row as the innermost loop would, where it has their like.
  Block alongRow(Block block, const Expr &position) const {
    Variable *last = result_.loops.back().counter;
    const std::vector<Access> models = accessesOf(result_.main);
    rewrite(block, [&](const Expr &part) {
      if (!part.is(Op::Element)) return part;
      for (const Access &model : models) {
        if (model.array() != part->variable) continue;
        std::vector<Expr> subscripts = part->operands;
        for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
          const long factor = Polynomial(model.element[axis]).coefficientOf(last).value_or(0);
          subscripts[axis] =
              simplify(subscripts[axis] + (toLong(use(last)) - position) * integer(factor));
        }
        return withOperands(part, std::move(subscripts));
      }
      return part;
    });
    return block;
  }

  /// For each subscript, the loop that it follows and in which direction. Null if one is otherwise.
  std::optional<std::vector<std::pair<std::size_t, long>>> directionsOf(const Expr &element) const {
    std::vector<std::pair<std::size_t, long>> directions;
    std::set<std::size_t> followed;
    for (const Expr &subscript : element->operands) {
      auto &direction = directions.emplace_back();
      if (!isInvariant(subscript)) return std::nullopt;
      for (std::size_t axis = 0; axis < depth(); ++axis) {
        const auto factor = Polynomial(subscript).coefficientOf(result_.loops[axis].counter);
        if (factor == 0) continue;
        if (!factor || std::abs(*factor) != 1 || direction.second != 0 ||
            !followed.insert(axis).second)
          return std::nullopt;
        direction = {axis, *factor};
      }
    }
    return directions;
  }

  /// Adds an element to a window, if it is near.
  bool widen(Window &window, const Expr &element) const {
    constexpr long farthest = 4;
    if (element->field != window.element->field) return false;
    const auto directions = *directionsOf(window.element);
    Vector shift(depth());
    for (std::size_t at = 0; at < directions.size(); ++at) {
      const auto &[axis, factor] = directions[at];
      const auto distance = constantDifference(element[at], window.element[at]);
      if (!distance || std::abs(*distance) > farthest * std::abs(factor)) return false;
      if (factor != 0) shift[axis] = *distance * factor;
    }
    window.shifts[element] = shift;
    return true;
  }

  bool areApart(const Window &left, const Window &right) const {
    const auto directions = *directionsOf(left.element);
    for (std::size_t at = 0; at < directions.size(); ++at)
      if (directions[at].second == 0 &&
          constantDifference(left.element[at], right.element[at]).value_or(0) != 0)
        return true;
    return left.element->field != right.element->field;
  }

  /// Empty unless they hold all accesses, and no element that is written is in two.
  std::vector<Window> windowsOf(std::vector<Access> accesses) const {
    const bool isWritten = std::ranges::any_of(accesses, &Access::writes);
    std::ranges::partition(accesses, &Access::writes);
    std::vector<Window> windows;
    for (const Access &access : accesses) {
      const auto directions = directionsOf(access.element);
      if (!directions || access.element->type.isHalf()) return {};
      auto window =
          std::ranges::find_if(windows, [&](Window &each) { return widen(each, access.element); });
      if (window == windows.end()) {
        window = windows.insert(window, {access.element, {}, {{access.element, Vector(depth())}}});
        for (const auto &[axis, factor] : *directions)
          if (factor != 0) window->axes.push_back(axis);
        std::ranges::sort(window->axes);
        const auto meets = [&](const Window &other) { return !areApart(other, *window); };
        if (window->axes.empty() || (isWritten && std::any_of(windows.begin(), window, meets)))
          return {};
      }
      // Only a loop of time steps may come back to an element.
      const auto inner =
          std::ranges::count_if(window->axes, [](std::size_t axis) { return axis > 0; });
      if (access.writes &&
          (access.element != window->element || inner + 1 != std::ssize(result_.loops)))
        return {};
      window->isWritten |= access.writes;
    }
    return windows;
  }

  bool isSetFirst(const Window &window) const {
    Variable *own = region_.addScalar("own", window.element->type);
    Block body = result_.main;
    rewrite(body, replacing(window.element, use(own)));
    return certainWrites(body).contains(own) && !exposedReads(body).contains(own);
  }

  void findWindows() {
    std::map<Variable *, std::vector<Access>, ById> byArray;
    for (Access &access : accessesOf(result_.body, inside(context_, result_.loops)))
      if (access.array()->kind == Variable::Kind::Memory)
        byArray[access.array()].push_back(std::move(access));
    for (const auto &[array, accesses] : byArray) {
      std::vector<Window> windows = windowsOf(accesses);
      // The user's own loops say more of the bounds than the tests at the ends of the rows do.
      std::vector<Access> originals = accessesOf(whole_, context_);
      std::erase_if(originals, [&](const Access &each) { return each.array() != array; });
      const auto extent =
          windows.empty() ? std::nullopt : Extent::of(originals, parallelism_.state);
      if (!extent) continue;
      for (Window &window : windows) {
        window.extent = *extent;
        window.isSetFirst = isSetFirst(window);
        result_.windows.push_back(std::move(window));
      }
    }
  }

  /// When an iteration and its twin touch one element, and one of them writes it.
  std::set<Expr> conflicts(const Values &twins) const {
    const Effects own(result_.body);
    // A window is loaded and stored whatever the conditions around its accesses say.
    std::set<std::tuple<Expr, Expr, bool>> touches;
    for (const Access &access : accessesOf(result_.body)) {
      if (!own.written.contains(access.array()) || own.declared.contains(access.array())) continue;
      Expr condition = boolean(true);
      if (std::ranges::none_of(result_.windows, [&](const Window &each) {
            return each.shifts.contains(access.element);
          }))
        for (const Level &level : access.nest) condition = both(condition, level.condition);
      touches.emplace(access.element, condition, access.writes);
    }
    std::set<Expr> found;
    for (const auto &[first, ifFirst, firstWrites] : touches)
      for (const auto &[second, ifSecond, secondWrites] : touches) {
        if (first->variable != second->variable || first->field != second->field ||
            (!firstWrites && !secondWrites))
          continue;
        Expr meet = both(ifFirst, twins.in(ifSecond));
        for (std::size_t at = 0; at < first->operands.size(); ++at)
          meet = both(meet, equal(first[at], twins.in(second[at])));
        found.insert(meet);
      }
    return found;
  }

  /// Each factor is the least that suits the dependences which its loop carries, given those of the
  /// loops inside it.
  bool findSkew() {
    constexpr long steepest = 8;
    constexpr std::size_t mostConflicts = 100;
    Values twins;
    for (const Axis &loop : result_.loops)
      twins[loop.counter] = use(region_.addScalar("twin", longType, Variable::Kind::Counter));
    const auto distance = [&](std::size_t axis) { return twins.in(counter(axis)) - counter(axis); };
    const std::set<Expr> all = conflicts(twins);
    if (all.size() > mostConflicts) return false;
    const Expr domain = domainOf(inside({}, result_.loops));
    result_.skew.assign(depth(), Vector(depth()));
    for (std::size_t axis = depth(); axis-- > 0;) {
      Expr isCarried = both(both(domain, twins.in(domain)), below(integer(0), distance(axis)));
      for (std::size_t outer = 0; outer < axis; ++outer)
        isCarried = both(isCarried, equal(distance(outer), integer(0)));
      std::vector<Expr> carried;
      for (const Expr &conflict : all)
        if (mayHold(both(isCarried, conflict), solver_))
          carried.push_back(both(isCarried, conflict));
      const bool passesScalars = axis + 1 == depth() && result_.carried.size() > folded_.size();
      if (carried.empty() && !passesScalars) return false;
      result_.skew[axis][axis] = 1;
      for (std::size_t row = axis + 1; row < depth(); ++row) {
        const long least = row + 1 == depth() ? 1 : 0;
        Vector &factors = result_.skew[row];
        const auto isTooFlat = [&](const Expr &dependence) {
          Expr gain = integer(0);
          for (std::size_t at = axis; at <= row; ++at)
            gain = gain + distance(at) * integer(factors[at]);
          return mayHold(both(dependence, below(gain, integer(least))), solver_);
        };
        for (factors[axis] = least; std::ranges::any_of(carried, isTooFlat);)
          if (++factors[axis] > steepest) return false;
      }
    }
    return true;
  }

  const For &whole_;
  const Effects effects_;
  const Nest &context_;
  Region &region_;
  Solver &solver_;
  Parallelism parallelism_;
  Recurrence result_;
  /// The statements before the innermost loop and after it.
  Block ahead_;
  Block behind_;
  /// The scalars that are reduced by rows, and how a row's copies start and join them.
  Variables folded_;
  Block starts_;
  Block folds_;
  Expr assumption_ = boolean(true);
};

} // namespace

std::vector<Expr> constraintsOf(const Grid &loops) {
  std::vector<Expr> constraints;
  bool exact = true;
  for (const Level &level : inside({}, loops))
    std::ranges::move(analysis::constraintsOf(level, exact), std::back_inserter(constraints));
  return constraints;
}

void Recurrence::reserveWindows(Region &region) {
  std::map<Variable *, Extent> reserved;
  for (Window &window : windows) {
    const auto [entry, isNew] = reserved.try_emplace(window.extent.array, window.extent);
    if (isNew) entry->second.reserve(region);
    window.extent = entry->second;
  }
}

std::optional<Recurrence> Recurrence::of(const For &loop, const Nest &context, PassState &state) {
  return loopDepth({loop}) < 2 ? std::nullopt : Matcher(loop, context, state).run();
}

} // namespace looplift::transforms
