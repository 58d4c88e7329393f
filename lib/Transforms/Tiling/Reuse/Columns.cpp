// A row that weighs the rows of a matrix, as attention does, has loops over the columns of its
// result between the statements that work out the weights. Those loops move to a second kernel with
// an axis for them, so that it can get tiles. The first leaves in scratch what the second needs.
#include "Analysis/Bounds.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Updates.h"
#include "Transforms/Memory/Accumulators.h"
#include "Transforms/Tiling/Passes.h"
#include "Transforms/Tiling/Points.h"
#include "Transforms/Tiling/Reuse/Reuse.h"
#include "Transforms/Tiling/Shorthands.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// One that updates the same elements in each iteration of a long loop around it.
const For *columnLoopIn(const Map &map) {
  for (const Access &access : accessesOf(map.body)) {
    std::vector<const For *> loops;
    for (const Level &level : access.nest)
      if (level.counter) loops.push_back(level.statement->as<For>());
    if (access.writes && loops.size() == 2 && loops[0] && loops[1] && !isShort(*loops[0]) &&
        !isShort(*loops[1]) && isFixed(loops[1]->first + loops[1]->end) &&
        mentions(access.element, loops[1]->counter) && !mentions(access.element, loops[0]->counter))
      return loops[1];
  }
  return nullptr;
}

/// The same axes, but last comes one whose rows all weigh the same matrix. Tiles lie along that.
Grid withSharingAxisLast(Grid rows, const For &columns) {
  const std::vector<Access> accesses = accessesOf(columns.body);
  std::ranges::stable_partition(rows, [&](const Axis &axis) {
    return std::ranges::none_of(accesses, [&](const Access &access) {
      return access.array()->kind == Variable::Kind::Memory &&
             mentions(access.element, columns.counter) && !mentions(access.element, axis.counter);
    });
  });
  return rows;
}

class Splitter {
public:
  Splitter(const Map &map, const For &model, const Nest &context, Parallelism &parallelism)
      : rows_(map), storedRows_(withSharingAxisLast(map.grid, model)), column_(model),
        context_(context), parallelism_(parallelism), region_(parallelism.region),
        results_(Effects(model).outputs()) {
    column_.counter =
        region_.addScalar(model.counter->name, model.counter->type, Variable::Kind::Counter);
  }

  std::optional<Block> run(const Map &original) {
    for (std::size_t known = 0; known != results_.size();) {
      known = results_.size();
      visit<For>(rows_.body, [&](const For &loop) {
        if (isColumnLoop(loop)) results_.merge(Effects(loop).outputs());
      });
    }
    Map columns = withBody(rows_, {});
    if (!std::ranges::all_of(results_, &Variable::isArray) || !split(columns.body) ||
        !holdPrivateResults(columns.body) ||
        std::ranges::any_of(results_, [&](Variable *each) { return mentions(rows_.body, each); }) ||
        !parallelism_.of(forLoop(column_, columns.body, columns.location), context_))
      return std::nullopt;
    columns.grid.push_back(column_);
    if (!getsTiles(columns)) return std::nullopt;

    constexpr double mostBytes = 4e9;
    constexpr long leastColumns = 16;
    Expr serves = both(isBelow(integer(leastColumns - 1), simplify(column_.trips())),
                       isAtLeast(real(mostBytes, doubleType), bytes_));
    if (serves.constant() == 0) return std::nullopt;
    for (Variable *array : scratch_) array->count = select(serves, array->count, integer(0));
    Block parts = {std::move(rows_), std::move(columns)};
    if (serves.constant()) return parts;
    If choice = unlikelyIf(unary(Op::Not, serves), {original});
    choice.otherwise = std::move(parts);
    return Block{std::move(choice)};
  }

private:
  bool isColumnLoop(const Stmt &statement) const {
    const auto *loop = statement.as<For>();
    return loop && constantDifference(loop->first, column_.first) == 0 &&
           constantDifference(loop->end, column_.end) == 0 && loopDepth(loop->body) == 0 &&
           std::ranges::any_of(results_, [&](Variable *each) { return mentions(*loop, each); });
  }
  bool holdsColumnLoop(const Stmt &statement) const {
    return contains(statement, [&](const Stmt &part) { return isColumnLoop(part); });
  }

  bool getsTiles(Map map) const {
    replaceEach(map.body, [&](const Stmt &statement) {
      return statement.is<For>() ? withAccumulators(statement.to<For>(),
                                                    inside(context_, {column_}), parallelism_.state)
                                 : std::nullopt;
    });
    LauncherValues values(region_, map.location);
    const auto reuse = reuseIn(map, values, region_);
    return reuse && !reuse->columns.empty();
  }

  /// Takes the column loops out of the rows' body, and builds the body of the columns.
  bool split(Block &columns) {
    Block kept;
    const Block body = std::exchange(rows_.body, {});
    for (auto statement = body.begin(); statement != body.end(); ++statement) {
      Block own = {*statement};
      if (holdsColumnLoop(*statement)) {
        // What no later statement changes can be read where it is, or saved once for the row.
        changing_ = Effects(Block(statement, body.end())).written;
        std::erase_if(changing_, [&](Variable *each) {
          return results_.contains(each) ||
                 (!each->isArray() && !Effects(own).written.contains(each));
        });
        Variables earlier;
        for (const Stmt &each : kept)
          if (each.is<Declare>()) earlier.insert(each.to<Declare>().variable);
        inlineLocals(own, [&](const Expr &value) { return isSettled(value, earlier); });
        ofRow_.clear();
        for (Variable *local : Effects(own).read)
          if (earlier.contains(local) && !local->isArray() && !changing_.contains(local))
            ofRow_[local] = {};
        // A scalar that the loop both sets and looks at passes from one iteration to the next.
        isInOrder_ = std::ranges::any_of(changing_, [&](Variable *each) {
          return earlier.contains(each) && !each->isArray() && !commonUpdate(own, each);
        });
        Block saves;
        rowSaves_ = &saves;
        if (!split(own, columns, rows_.grid)) return false;
        append(kept, std::move(saves));
      }
      append(kept, std::move(own));
    }
    rows_.body = std::move(kept);
    return true;
  }

  bool isSettled(const Expr &value, const Variables &earlier) const {
    return !contains(value, [&](const Expr &part) {
      Variable *variable = part->variable;
      return variable && (changing_.contains(variable) || results_.contains(variable) ||
                          variable->kind == Variable::Kind::Private ||
                          (variable->kind == Variable::Kind::Local && !earlier.contains(variable)));
    });
  }

  bool split(Block &block, Block &columns, const Grid &around) {
    Block kept;
    for (AnyStmt &statement : block) {
      if (isColumnLoop(statement)) {
        const For &loop = statement.to<For>();
        Block body = refreshed(loop.body, region_);
        substitute(body, loop.counter, toLong(use(column_.counter)));
        own_ = Effects(body).declared;
        own_.insert(column_.counter);
        own_.insert(results_.begin(), results_.end());
        saveInputs(body, true, around, kept);
        append(columns, std::move(body));
        continue;
      }
      if (holdsColumnLoop(statement)) {
        AnyStmt copy = statement;
        Grid within = around;
        if (auto *loop = copy.as<For>(); loop && isInvariant(loop->first + loop->end)) {
          within.push_back(*loop);
          loop->trusted = false;
          loop->reductions.clear();
        } else if (auto *test = copy.as<If>()) {
          own_ = results_;
          test->condition = withSavedInputs(test->condition, true, around, kept);
        } else {
          return false;
        }
        for (std::size_t at = 0; at < copy->blocks().size(); ++at) {
          Block &inner = copy->blocks()[at];
          inner.clear();
          if (!split(statement->blocks()[at], inner, within)) return false;
        }
        columns.push_back(std::move(copy));
      }
      if (!statement->blocks().empty() && isHollow(statement)) continue;
      kept.push_back(std::move(statement));
    }
    block = std::move(kept);
    return isSaved_;
  }

  void saveInputs(Block &block, bool isCertain, const Grid &around, Block &saves) {
    for (Stmt &statement : block) {
      for (Expr &operand : statement.operands())
        operand = withSavedInputs(operand, isCertain, around, saves);
      for (Block &inner : statement.blocks()) saveInputs(inner, false, around, saves);
    }
  }

  /// Only a value that the column loop is certain to work out may be worked out ahead of it.
  Expr withSavedInputs(const Expr &expr, bool isCertain, const Grid &around, Block &saves) {
    if (expr.is(Op::Variable) && ofRow_.contains(expr->variable)) {
      Expr &saved = ofRow_.at(expr->variable);
      return saved = saved ? saved : save(expr, rows_.grid, *rowSaves_);
    }
    const auto isOwn = [&](const Expr &part) {
      return part->variable && own_.contains(part->variable);
    };
    const auto isFleeting = [&](const Expr &part) {
      Variable *variable = part->variable;
      return variable && !isOwn(part) && !ofRow_.contains(variable) &&
             (changing_.contains(variable) || declared_.contains(variable)) &&
             variable->kind != Variable::Kind::Counter;
    };
    if (!contains(expr, isOwn) && contains(expr, isFleeting) &&
        (isCertain || expr.is(Op::Variable)))
      return save(expr, around, saves);
    isSaved_ &= !isFleeting(expr);
    std::vector<Expr> parts = expr->operands;
    for (std::size_t at = 0; at < parts.size(); ++at)
      parts[at] =
          withSavedInputs(parts[at], isCertain && !(expr.chooses() && at > 0), around, saves);
    return parts.empty() ? expr : withOperands(expr, std::move(parts));
  }

  Expr save(const Expr &value, Grid around, Block &saves) {
    const Nest nest = inside({}, around);
    // If one thread must run a row's loop, neighbouring threads have neighbouring rows.
    if (around.size() > rows_.grid.size() && isInOrder_) {
      around.erase(around.begin(), around.begin() + std::ssize(rows_.grid));
      around.insert(around.end(), storedRows_.begin(), storedRows_.end());
    }
    std::vector<Span> spans;
    std::vector<Expr> subscripts;
    Grid box;
    for (const Axis &axis : around) {
      subscripts.push_back(toLong(use(axis.counter)));
      const Expr least = lowerBound(subscripts.back(), nest);
      const Expr most = upperBound(subscripts.back(), nest);
      if (!(isSaved_ &= least && most && !value->type.isHalf())) return value;
      spans.push_back({least, simplify(most + integer(1))});
      box.push_back({nullptr, least, spans.back().end});
    }
    const Expr element =
        addScratch(region_, (value.is(Op::Variable) ? value->variable->name : "weight") + "_all",
                   value->type, spans, subscripts);
    scratch_.push_back(element->variable);
    bytes_ = bytes_ + pointsOf(box) * real(static_cast<double>(value->type.bytes), doubleType);
    saves.push_back(assign(element, value, rows_.location));
    return element;
  }

  /// A thread of the columns needs just its own element of a private array.
  bool holdPrivateResults(Block &columns) {
    for (Variable *array : results_) {
      const auto place = std::ranges::find_if(rows_.body, [&](const Stmt &each) {
        return each.is<Declare>() && each.to<Declare>().variable == array;
      });
      if (place == rows_.body.end()) continue;
      Variable *own = region_.addScalar(array->name, array->type);
      rewrite(columns, replacing(element(array, {toLong(use(column_.counter))}), use(own)));
      if (mentions(columns, array)) return false;
      columns.insert(columns.begin(), declare(own, number(0, own->type), (*place)->location));
      rows_.body.erase(place);
    }
    return std::ranges::none_of(results_, [&](Variable *each) {
      return declared_.contains(each) && mentions(columns, each);
    });
  }

  Map rows_;
  const Variables declared_ = Effects(rows_.body).declared;
  const Grid storedRows_;
  Axis column_;
  const Nest &context_;
  Parallelism &parallelism_;
  Region &region_;
  /// The arrays that the column loops write.
  Variables results_;
  /// Of the top statement in hand: what the rows' kernel has yet to settle, the locals that it
  /// has settled with their places in scratch, and the stores to those.
  Variables changing_;
  std::map<Variable *, Expr, ById> ofRow_;
  Block *rowSaves_ = nullptr;
  /// What the column loop in hand has to itself.
  Variables own_;
  bool isInOrder_ = false;
  bool isSaved_ = true;
  std::vector<Variable *> scratch_;
  Expr bytes_ = real(0, doubleType);
};

} // namespace

void splitOffColumns(PassState &state) {
  replaceMaps(state, [](const Map &map, const Nest &context, Parallelism &parallelism) {
    const For *model = parallelism.basis == Basis::Analysis && map.reductions.empty() &&
                               !contains(map.body, isAtomic) && !contains<Break>(map.body) &&
                               std::ranges::all_of(map.operands(), isFixed)
                           ? columnLoopIn(map)
                           : nullptr;
    return model ? Splitter(map, *model, context, parallelism).run(map) : std::nullopt;
  });
}

} // namespace looplift::transforms
