#include "Transforms/Tiling/Reuse/Reuse.h"

#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Tiling/Points.h"
#include "Transforms/Tiling/Shorthands.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool mentionsAny(const Expr &expr, const Grid &axes) {
  return std::ranges::any_of(axes, [&](const Axis &axis) { return mentions(expr, axis.counter); });
}

bool mayTrap(const Expr &expr) {
  return contains(expr, [](const Expr &part) {
    return (part.is(Op::Divide) || part.is(Op::Remainder)) && part->type.isInteger() &&
           !part[1].constant();
  });
}

/// It has the same value wherever the same counters have the same values.
class Steadiness {
public:
  explicit Steadiness(const Map &map) : effects_(map) {
    std::erase_if(effects_.declared,
                  [](Variable *each) { return each->kind == Variable::Kind::Counter; });
  }
  bool operator()(const Expr &expr) const { return effects_.leavesAlone(expr); }

private:
  Effects effects_;
};

/// Replaces the operands in a step by their stand-ins.
class OperandFinder {
public:
  OperandFinder(const Reuse &reuse, TermLoop &loop, const Steadiness &isSteady,
                LauncherValues &values, Region &region)
      : reuse_(reuse), loop_(loop), isSteady_(isSteady), values_(values), region_(region) {}

  void search(Block &block, const std::vector<Expr> &conditions) {
    for (Stmt &statement : block) {
      const auto *test = statement.as<If>();
      const Expr condition = test ? test->condition : Expr();
      const auto *counted = statement.as<For>();
      const bool isInner = counted && counted->first.constant() && counted->trips().constant() > 0;
      for (Expr &operand : statement.operands())
        if (&operand != statement.place()) operand = search(operand, conditions);
      const Variables own =
          statement.is<Repetition>() && !isInner ? Effects(statement).declared : Variables();
      unknown_.insert(own.begin(), own.end());
      if (isInner) inner_.push_back(*counted);
      for (Block &inner : statement.blocks()) {
        std::vector<Expr> more = conditions;
        if (!isInner)
          more.push_back(!test                   ? Expr()
                         : &inner == &test->body ? condition
                                                 : unary(Op::Not, condition));
        search(inner, more);
      }
      if (isInner) inner_.pop_back();
    }
  }

  /// What a value differs along. Null unless it could be an operand.
  std::optional<Operand> classify(const Expr &value) const {
    if (!value || !isSteady_(value) || value->type.isHalf() || mentionsAny(value, unknown_))
      return std::nullopt;
    Operand operand{value, mentionsAny(value, reuse_.rows), mentionsAny(value, reuse_.columns),
                    mentionsAny(value, loop_.terms)};
    std::ranges::copy_if(inner_, std::back_inserter(operand.inner),
                         [&](const Axis &axis) { return mentions(value, axis.counter); });
    const bool isOfPair =
        operand.ofRow && (reuse_.columns.empty() ? operand.ofTerm : operand.ofColumn);
    return isOfPair && operand.ofTerm ? std::nullopt : std::optional(operand);
  }

private:
  /// A null condition is one that is not known.
  Expr search(const Expr &expr, const std::vector<Expr> &conditions) {
    // The counters of a nest would cost a division each.
    const bool isWorthwhile =
        readsMemory(expr) || (mentionsAny(expr, loop_.terms) &&
                              (loop_.terms.size() > 1 || contains(expr, isCostlyCall)));
    if (const auto operand = isWorthwhile && !mayTrap(expr) ? classify(expr) : std::nullopt)
      return standInFor(*operand, conditions);
    std::vector<Expr> parts = expr->operands;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      std::vector<Expr> more = conditions;
      if (expr.chooses() && at > 0)
        more.push_back(at == 2 || expr.is(Op::Or) ? unary(Op::Not, expr[0]) : expr[0]);
      parts[at] = search(parts[at], more);
    }
    return parts.empty() ? expr : withOperands(expr, std::move(parts));
  }

  Expr standInFor(Operand operand, const std::vector<Expr> &conditions) {
    const auto find = [&] {
      return std::ranges::find(loop_.operands, operand.value, &Operand::value);
    };
    if (find() == loop_.operands.end() && readsMemory(operand.value))
      operand.value = guarded(operand, conditions);
    if (find() != loop_.operands.end()) return use(find()->standIn);
    std::string name = operand.value->type == boolType ? "holds" : "value";
    contains(operand.value, [&](const Expr &part) {
      if (!part.is(Op::Element) || operand.value->type == boolType) return false;
      name = part->variable->name + (part->field ? "_" + part->field->name : "");
      return true;
    });
    operand.standIn = region_.addScalar(name, operand.value->type);
    return use(loop_.operands.emplace_back(std::move(operand)).standIn);
  }

  /// A tile reads it whether or not a point would. So it keeps the conditions that it can, and
  /// without all of them, reads only what exists.
  Expr guarded(const Operand &operand, const std::vector<Expr> &conditions) {
    Expr kept = boolean(true);
    bool keepsAll = operand.ofTerm;
    for (const Expr &condition : conditions) {
      const auto own =
          keepsAll && !mayTrap(condition ? condition : kept) ? classify(condition) : std::nullopt;
      keepsAll = own && own->ofRow <= operand.ofRow && own->ofColumn <= operand.ofColumn &&
                 (own->inner.empty() ||
                  classify(both(condition, cast(operand.value, boolType)))->inner.size() ==
                      operand.inner.size());
      if (keepsAll) kept = both(kept, condition);
    }
    const auto orZero = [](const Expr &condition, const Expr &value) {
      return select(condition, value, number(0, value->type));
    };
    if (keepsAll) return orZero(kept, operand.value);
    return rewrite(operand.value, [&](const Expr &part) {
      return part.is(Op::Element) ? orZero(values_.isResident(part), part) : part;
    });
  }

  const Reuse &reuse_;
  TermLoop &loop_;
  const Steadiness &isSteady_;
  LauncherValues &values_;
  Region &region_;
  Grid inner_;
  /// What the step's other loops declare.
  Variables unknown_;
};

/// The elements that a block reads anew in each iteration of its loops.
std::vector<Expr> streamsIn(const Block &block) {
  std::vector<Expr> streams;
  for (const Access &access : accessesOf(block))
    if (access.array()->kind != Variable::Kind::Private &&
        std::ranges::all_of(access.element->operands, isInvariant) &&
        std::ranges::any_of(access.nest, [&](const Level &level) {
          return level.counter && mentions(access.element, level.counter);
        }))
      streams.push_back(access.element);
  return streams;
}

class Finder {
public:
  Finder(const Map &map, LauncherValues &values, Region &region)
      : map_(map), isSteady_(map), values_(values), region_(region) {}

  std::optional<Reuse> run() {
    inlineLocals(map_.body, [](const Expr &value) { return isInvariant(value); });
    Reuse reuse;
    if (const If *test = only<If>(map_.body);
        test && test->otherwise.empty() && isInvariant(test->condition)) {
      reuse.condition = test->condition;
      map_.body = Block(test->body);
    }
    if (!groupAxes(reuse)) return std::nullopt;
    if (auto found = split(reuse, map_.body)) return found;
    return reuse.columns.empty() ? withColumnsInOrder(reuse) : std::nullopt;
  }

private:
  /// Axes along which the same streams differ form a group.
  bool groupAxes(Reuse &reuse) const {
    const std::vector<Expr> streams = streamsIn(map_.body);
    const auto streamsOf = [&](const Axis &axis) {
      std::set<Expr> own;
      for (const Expr &stream : streams)
        if (mentions(stream, axis.counter)) own.insert(stream);
      return own;
    };
    const auto groupOf = [&](const Axis &member) {
      Grid group;
      std::ranges::copy_if(map_.grid, std::back_inserter(group),
                           [&](const Axis &axis) { return streamsOf(axis) == streamsOf(member); });
      return group;
    };
    const std::set<Expr> ofLast = streamsOf(map_.grid.back());
    for (const Axis &axis : map_.grid)
      if (const std::set<Expr> own = streamsOf(axis);
          !own.empty() && !ofLast.empty() &&
          std::ranges::none_of(own, [&](const Expr &each) { return ofLast.contains(each); }))
        reuse.rows = groupOf(axis);
    if (!reuse.rows.empty()) {
      reuse.columns = groupOf(map_.grid.back());
    } else {
      const auto fewest =
          std::ranges::min_element(map_.grid.rbegin(), map_.grid.rend(), {},
                                   [&](const Axis &axis) { return streamsOf(axis).size(); });
      reuse.rows = groupOf(*fewest);
    }
    std::ranges::copy_if(map_.grid, std::back_inserter(reuse.outer), [&](const Axis &axis) {
      return !mentionsAny(use(axis.counter), reuse.rows) &&
             !mentionsAny(use(axis.counter), reuse.columns);
    });
    return !streams.empty();
  }

  static bool isLong(const Stmt &statement) { return loopDepth({statement}) > 0; }

  std::optional<Reuse> split(Reuse reuse, const Block &body) {
    for (const Stmt &statement : body) {
      TermLoop loop{reuse.after};
      if (statement.is<For>() && isLong(statement) && readTerms(statement.to<For>(), reuse, loop)) {
        reuse.loops.push_back(std::move(loop));
        reuse.after.clear();
        continue;
      }
      // Each point would run it alone.
      const auto *other = statement.as<For>();
      if (isLong(statement) && !(other && reuse.columns.empty() && other->trips().constant() &&
                                 loopDepth(other->body) == 0))
        return std::nullopt;
      reuse.after.push_back(statement);
    }
    return reuse.loops.empty() ? std::nullopt : std::optional(reuse);
  }

  /// The rows' one loop becomes the columns, if its iterations can start before earlier ones end.
  std::optional<Reuse> withColumnsInOrder(Reuse reuse) {
    const auto place = std::ranges::find_if(map_.body, isLong);
    const For *loop = place == map_.body.end() ? nullptr : place->as<For>();
    if (!loop || !isKnownToLauncher(loop->trips()) || !isKnownToLauncher(loop->first) ||
        Effects(*loop).escapes() || std::any_of(place + 1, map_.body.end(), isLong))
      return std::nullopt;
    reuse.columns = {*loop};
    reuse.isInOrder = true;
    reuse.beforeColumns.assign(map_.body.begin(), place);
    reuse.afterColumns.assign(place + 1, map_.body.end());
    const auto end = std::find_if(loop->body.rbegin(), loop->body.rend(), [](const Stmt &each) {
                       return each.is<For>() && isLong(each) && !streamsIn({each}).empty();
                     }).base();
    const Block start(loop->body.begin(), end);
    const Effects ahead(start);
    const Variables later = Effects(*loop).outputs();
    if (!ahead.outputs().empty() ||
        std::ranges::any_of(ahead.read, [&](Variable *each) { return later.contains(each); }))
      return std::nullopt;
    auto found = split(reuse, start);
    if (found) found->after.insert(found->after.end(), end, loop->body.end());
    return found;
  }

  bool isKnownToLauncher(const Expr &bound) const {
    return !readsMemory(bound) && Effects(map_).leavesAlone(bound);
  }

  bool readTerms(For nest, const Reuse &reuse, TermLoop &loop) {
    if (Effects(nest).escapes()) return false;
    const Nest grid = inside({}, map_);
    const bool isRagged = !isKnownToLauncher(nest.first + nest.end);
    if (isRagged && (reuse.rows.size() > 1 || mentionsAny(nest.first + nest.end, reuse.columns) ||
                     asInnerLoop(nest.body))) {
      const auto box = boxed(nest, grid);
      if (!box) return false;
      nest = *box;
    }
    const auto hasBounds = [&](const Expr &bound) {
      return lowerBound(bound, grid) && upperBound(bound, grid);
    };
    if (!isInvariant(nest.trips()) || (!isKnownToLauncher(nest.first + nest.end) &&
                                       !std::ranges::all_of(nest.operands(), hasBounds)))
      return false;
    loop.terms = {nest};
    for (auto inner = asInnerLoop(nest.body); inner; inner = asInnerLoop(nest.body)) {
      const Nest around = inside(grid, loop.terms);
      if (!isKnownToLauncher(inner->first + inner->end)) inner = boxed(*inner, around);
      if (!inner || !isKnownToLauncher(inner->first + inner->end)) return false;
      loop.terms.push_back(nest = *inner);
    }
    loop.step = std::move(nest.body);
    return findOperands(reuse, loop);
  }

  bool findOperands(const Reuse &reuse, TermLoop &loop) {
    OperandFinder finder(reuse, loop, isSteady_, values_, region_);
    inlineLocals(loop.step, [&](const Expr &value) { return finder.classify(value).has_value(); });
    const bool maySkip = contains<Break>(loop.step) || !reuse.condition.constant() ||
                         !isKnownToLauncher(loop.terms.front().first + loop.terms.front().end);
    Block whole = loop.step;
    for (const Axis &axis : loop.terms) whole = {forLoop(axis, std::move(whole), map_.location)};
    if (!std::ranges::all_of(streamsIn(whole), [&](const Expr &stream) {
          return finder.classify(stream).has_value();
        }))
      return false;
    finder.search(loop.step, std::vector<Expr>(maySkip ? 1 : 0));
    const auto isInMemory = [](Variable *each) {
      return each->isArray() && each->kind != Variable::Kind::Private;
    };
    const auto isShared = [&](const Operand &operand) {
      return operand.ofTerm && readsMemory(operand.value) &&
             (reuse.columns.empty() || operand.ofColumn);
    };
    return streamsIn(loop.step).empty() &&
           std::ranges::none_of(Effects(whole).written, isInMemory) &&
           std::ranges::any_of(loop.operands, isShared) &&
           (loop.terms.size() == 1 || std::ranges::none_of(loop.terms, [&](const Axis &axis) {
              return mentions(loop.step, axis.counter);
            }));
  }

  Map map_;
  const Steadiness isSteady_;
  LauncherValues &values_;
  Region &region_;
};

} // namespace

std::optional<Reuse> reuseIn(const Map &map, LauncherValues &values, Region &region) {
  return Finder(map, values, region).run();
}

} // namespace looplift::transforms
