#include "Analysis/Accesses.h"

#include "Analysis/Polynomial.h"

namespace looplift::analysis {

using namespace ir;

namespace {

class Collector {
public:
  explicit Collector(Nest nest) : nest_(std::move(nest)) {}

  void collect(const Block &block, bool uncertain) {
    for (const Stmt &statement : block) {
      collect(statement, uncertain);
      uncertain = uncertain || (contains(statement, Kind::Leave) && Effects(statement).escapes());
    }
  }

  void collect(const Stmt &statement, bool uncertain) {
    for (const Expr &operand : statement.operands) {
      for (const Expr &read :
           statement.isTarget(operand) ? operand->operands : std::vector{operand})
        collect(read, statement, uncertain);
    }
    if (statement.is(Kind::Assign) && statement.target().is(Op::Element))
      found.push_back({statement.target(), true, &statement, nest_, uncertain});
    const std::size_t depth = nest_.size();
    for (std::size_t axis = 0; axis < statement.counters.size(); ++axis)
      nest_.push_back(
          {statement.counters[axis], statement.first(axis), statement.end(axis), {}, &statement});
    // A loop that is left early skips its later iterations.
    const bool cutShort = statement.isLoop() && Effects(statement).escapes();
    for (const bool otherwise : {false, true}) {
      const bool opens = statement.isLoop() || statement.is(Kind::If);
      if (opens) nest_.push_back(Level::of(statement, otherwise));
      collect(otherwise ? statement.otherwise : statement.body,
              uncertain || cutShort || statement.triangle);
      if (opens) nest_.pop_back();
    }
    nest_.resize(depth);
  }

  std::vector<Access> found;

private:
  void collect(const Expr &expr, const Stmt &statement, bool uncertain) {
    const bool chooses = expr.is(Op::Select) || expr.is(Op::And) || expr.is(Op::Or);
    for (std::size_t at = 0; at < expr->operands.size(); ++at) {
      const bool guarded = chooses && at > 0;
      if (guarded)
        nest_.push_back(
            {.condition = at == 2 || expr.is(Op::Or) ? unary(Op::Not, expr[0]) : expr[0]});
      collect(expr[at], statement, uncertain);
      if (guarded) nest_.pop_back();
    }
    if (expr.is(Op::Element)) found.push_back({expr, false, &statement, nest_, uncertain});
  }

  Nest nest_;
};

/// An unsigned comparison agrees with the signed one unless an operand has wrapped below zero.
bool mayBeBelowZero(const Expr &operand) {
  return contains(operand, [](const Expr &part) {
    return part.is(Op::Subtract) || part.is(Op::Negate) || part.constant().value_or(0) < 0 ||
           (part.is(Op::Variable) && part->type != longType && !part->type.isUnsigned()) ||
           (part.is(Op::Variable) && part->variable->kind != Variable::Kind::Counter &&
            part->type.bytes == 8 && !part->type.isUnsigned());
  });
}

class Constraints {
public:
  explicit Constraints(bool &exact) : exact_(exact) {}

  /// `lesser + gap <= greater`.
  void order(const Expr &lesser, long gap, const Expr &greater) {
    if (lesser.is(Op::Max) || greater.is(Op::Min)) {
      for (const Expr &part : (lesser.is(Op::Max) ? lesser : greater)->operands)
        lesser.is(Op::Max) ? order(part, gap, greater) : order(lesser, gap, part);
      return;
    }
    found.push_back(simplify(greater - lesser - integer(gap)));
  }

  void require(const Expr &condition, bool holds) {
    if (condition.is(Op::Not)) {
      require(condition[0], !holds);
    } else if (condition.is(holds ? Op::And : Op::Or)) {
      require(condition[0], holds);
      require(condition[1], holds);
    } else if (isComparison(condition->op) && condition[0]->type.isInteger() &&
               !(condition[0]->type.isUnsigned() && mayBeBelowZero(condition))) {
      compare(condition->op, toLong(condition[0]), toLong(condition[1]), holds);
    } else {
      exact_ = false;
    }
  }

  std::vector<Expr> found;

private:
  void compare(Op op, const Expr &left, const Expr &right, bool holds) {
    if (op == Op::Greater || op == Op::GreaterEqual) {
      compare(mirrored(op), right, left, holds);
    } else if (op == Op::Less || op == Op::LessEqual) {
      const long gap = (op == Op::Less) == holds ? 1 : 0;
      order(holds ? left : right, gap, holds ? right : left);
    } else if ((op == Op::Equal) == holds) {
      order(left, 0, right);
      order(right, 0, left);
    } else {
      exact_ = false;
    }
  }

  bool &exact_;
};

} // namespace

Level Level::of(const Stmt &statement, bool otherwise) {
  if (statement.is(Kind::For))
    return {statement.variable, statement.first(), statement.end(), {}, &statement};
  if (!statement.is(Kind::If)) return {.statement = &statement};
  return {.condition = otherwise ? unary(Op::Not, statement.condition()) : statement.condition(),
          .statement = &statement};
}

Nest inside(Nest nest, const Stmt &statement, bool otherwise) {
  nest.push_back(Level::of(statement, otherwise));
  return nest;
}

std::vector<Access> accessesOf(const Stmt &statement, const Nest &nest) {
  Collector collector(nest);
  collector.collect(statement, false);
  return std::move(collector.found);
}

std::vector<Access> accessesOf(const Block &block, const Nest &nest) {
  Collector collector(nest);
  collector.collect(block, false);
  return std::move(collector.found);
}

std::vector<Expr> constraintsOf(const Level &level, bool &exact) {
  Constraints constraints(exact);
  if (level.counter) {
    const Expr counter = toLong(use(level.counter));
    constraints.order(level.first, 0, counter);
    // The front end ends a loop at its start when that is negative and the comparison unsigned.
    const bool mayBeSkipped =
        level.end.is(Op::Select) && simplify(level.end[1]) == simplify(level.first);
    if (mayBeSkipped) constraints.require(level.end[0], false);
    constraints.order(counter, 1, mayBeSkipped ? level.end[2] : level.end);
  } else if (level.condition) {
    constraints.require(level.condition, true);
  } else {
    exact = false;
  }
  return std::move(constraints.found);
}

} // namespace looplift::analysis
