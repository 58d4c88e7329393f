#include "Frontend/Lowering/Parallel/CarriedPrivates.h"

#include "Analysis/Liveness.h"
#include "Analysis/Polynomial.h"

namespace looplift::frontend {

using namespace ir;
using namespace analysis;

namespace {

/// Conditions that hold at a point, or fail there.
using Guards = std::set<std::pair<Expr, bool>>;

bool isOf(const Expr &expr, const Variables &variables) {
  return expr->variable && variables.contains(expr->variable);
}

class Search {
public:
  Search(const Block &body, const Variables &privates, const VariableTest &isCounter)
      : privates_(privates), effects_(body) {
    for (Variable *scalar : exposedReads(body))
      if (isCounter(*scalar) || (!scalar->isArray() && effects_.written.contains(scalar)))
        positions_.insert(scalar);
    follow(body, {});
  }

  const Variable *found = nullptr;

private:
  struct Write {
    Expr place;
    Guards guards;
  };

  bool mentionsPosition(const Expr &expr) const {
    return contains(expr, [&](const Expr &part) { return isOf(part, positions_); });
  }

  /// It is the same throughout an iteration, and tells where in the loop that is.
  bool isPosition(const Expr &expr) const {
    return expr && mentionsPosition(expr) && !contains(expr, [&](const Expr &part) {
             return part.is(Op::Element) || (isOf(part, effects_.declared) &&
                                             !isOf(part, positions_) && !isOf(part, constants_));
           });
  }

  Guards with(Guards guards, const Expr &condition, bool holds) const {
    if (condition.is(holds ? Op::And : Op::Or))
      guards = with(with(guards, condition[0], holds), condition[1], holds);
    else if (isPosition(condition))
      guards.emplace(condition, holds);
    return guards;
  }

  /// As the halves of a rolling buffer are, which trade places by the counter.
  bool isElsewhere(const Expr &read, const Expr &written) const {
    return read.is(Op::Element) && mentionsPosition(read[0]) && mentionsPosition(written[0]) &&
           !readsMemory(read[0]) && !readsMemory(written[0]) &&
           mentionsPosition(simplify(toLong(read[0]) - toLong(written[0])));
  }

  bool seemsUnset(const Expr &read, const Guards &guards) {
    const std::vector<Write> &writes = writes_[read->variable];
    if (writes.empty()) return !guards.empty() && effects_.written.contains(read->variable);
    // Writes under several tests are taken for the cases of one choice.
    const auto isSkipped = [&](const Write &write) {
      return write.guards == writes[0].guards && !std::ranges::includes(guards, write.guards);
    };
    return std::ranges::all_of(writes, isSkipped) ||
           std::ranges::all_of(writes, [&](auto &write) { return isElsewhere(read, write.place); });
  }

  void follow(const Expr &expr, const Guards &guards) {
    if (!expr) return;
    if (isOf(expr, privates_) && seemsUnset(expr, guards)) found = expr->variable;
    for (std::size_t at = 0; at < expr->operands.size(); ++at)
      follow(expr[at], expr.chooses() && at > 0 ? with(guards, expr[0], at == 1 && !expr.is(Op::Or))
                                                : guards);
  }

  void noteValue(Variable *local, const Expr &value) {
    if (value && isPosition(value))
      positions_.insert(local);
    else if (value && effects_.leavesAlone(value))
      constants_.insert(local);
  }

  void follow(const Block &block, Guards guards) {
    for (const Stmt &statement : block) {
      for (const Expr &operand : statement.operands())
        if (&operand != statement.place() || !statement.is<Store>()) follow(operand, guards);
      if (const Expr *place = statement.place())
        writes_[(*place)->variable].push_back({*place, guards});
      if (const auto *local = statement.as<Declare>()) noteValue(local->variable, local->value);
      if (const auto *store = statement.as<Store>(); store && !store->target.is(Op::Element))
        noteValue(store->target->variable, store->value);
      const auto *test = statement.as<If>();
      for (const Block &inner : statement.blocks())
        follow(inner, test ? with(guards, test->condition, &inner == &test->body) : guards);
      if (test && !test->body.empty() && test->body.back().is<Break>())
        guards = with(guards, test->condition, false);
    }
  }

  const Variables &privates_;
  Variables positions_;
  /// Locals that are the same in all iterations.
  Variables constants_;
  const Effects effects_;
  std::map<const Variable *, std::vector<Write>> writes_;
};

} // namespace

const Variable *carriedPrivate(const Block &body, const Variables &privates,
                               const VariableTest &isCounter) {
  return Search(body, privates, isCounter).found;
}

} // namespace looplift::frontend
