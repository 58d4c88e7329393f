#include "Analysis/Updates.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace looplift::analysis {

using namespace ir;

namespace {

bool holds(const Expr &expr, const Expr &target) {
  return contains(expr, [&](const Expr &part) { return part == target; });
}

/// What a value folds into the target by `op`, and by its `inverse` on the right. The target itself
/// if nothing, and null if the value is no such fold.
Expr termIn(const Expr &value, const Expr &target, Op op, Op inverse) {
  if (value.is(Op::Cast)) {
    // Wider arithmetic changes nothing, but rounding to an integer after each term does.
    const Type a = value->type;
    const Type b = value[0]->type;
    const bool wraps = op != Op::Min && op != Op::Max;
    const bool sameKind =
        (a.isFloating() && a.kind == b.kind) || (a.isInteger() && b.isInteger() && wraps) ||
        (op == Op::BitOr && (a == boolType || b == boolType) && target->type == boolType);
    return sameKind && std::min(a.bytes, b.bytes) >= target->type.bytes
               ? termIn(value[0], target, op, inverse)
               : Expr();
  }
  if (value == target) return target;
  if (!value.is(op) && !value.is(inverse)) return {};
  const bool isLeft = !holds(value[1], target);
  const Expr inner = isLeft || (value.is(op) && !holds(value[0], target))
                         ? termIn(value[isLeft ? 0 : 1], target, op, inverse)
                         : Expr();
  if (!inner) return {};
  if (inner == target) return value.is(op) ? value[isLeft ? 1 : 0] : unary(Op::Negate, value[1]);
  const Expr rest = convert(inner, value->type);
  return isLeft ? binary(value->op, rest, value[1]) : binary(op, value[0], rest);
}

Expr withoutCasts(Expr expr) {
  while (expr.is(Op::Cast) && (expr->type == boolType || expr[0]->type == boolType)) expr = expr[0];
  return expr;
}

bool foldsLogically(const Expr &written, const Expr &target, Op op) {
  const Expr value = withoutCasts(written);
  if (!value.is(op)) return false;
  const auto isTarget = [&](const Expr &part) {
    return withoutCasts(part) == target || foldsLogically(part, target, op);
  };
  // With the target first, `ok && a[i]` may guard its other operand, which partials would not.
  const bool unguarded = !contains(value[1], [](const Expr &part) {
    return (part.is(Op::Element) && !std::ranges::all_of(part->operands, isInvariant));
  });
  return (isTarget(value[0]) && !mentions(value[1], target->variable) && unguarded) ||
         (isTarget(value[1]) && !mentions(value[0], target->variable));
}

/// The comparison as `other OP target`, or null.
std::optional<std::pair<Op, Expr>> against(const Expr &comparison, const Expr &target) {
  if (!isComparison(comparison->op) || comparison.is(Op::Equal) || comparison.is(Op::NotEqual))
    return std::nullopt;
  const auto isTarget = [&](const Expr &side) {
    return side == target || (side.is(Op::Cast) && side[0] == target && side->type == intType &&
                              target->type.bytes < 4);
  };
  const bool first = isTarget(comparison[0]);
  const Expr &other = comparison[first ? 1 : 0];
  if ((!first && !isTarget(comparison[1])) || mentions(other, target->variable))
    return std::nullopt;
  if (other->type != target->type && !(other.is(Op::Cast) && other[0]->type == target->type))
    return std::nullopt;
  return std::pair(first ? mirrored(comparison->op) : comparison->op, cast(other, target->type));
}

bool isGreater(Op op) { return op == Op::Greater || op == Op::GreaterEqual; }

std::string functionOf(Combine combine, Type type) {
  if (combine == Combine::MinOrNan) return "looplift::minOrNan";
  if (combine == Combine::MaxOrNan) return "looplift::maxOrNan";
  return std::string(combine == Combine::FMin ? "fmin" : "fmax") + (type == floatType ? "f" : "");
}

std::optional<UpdateMatch> extremeOf(const Expr &value, const Expr &target) {
  if (value.is(Op::Call) && value->operands.size() == 2 &&
      (value[0] == target) != (value[1] == target)) {
    const Expr &term = value[value[0] == target ? 1 : 0];
    for (const Combine combine :
         {Combine::FMin, Combine::FMax, Combine::MinOrNan, Combine::MaxOrNan})
      if (value->function == functionOf(combine, value->type) && !mentions(term, target->variable))
        return UpdateMatch{target, combine, value, term};
  }
  if (!value.is(Op::Select)) return std::nullopt;
  const bool negated = value[0].is(Op::Not);
  const auto test = against(negated ? value[0][0] : value[0], target);
  if (!test) return std::nullopt;
  const auto &[comparison, term] = *test;
  const Expr &ifTrue = value[negated ? 2 : 1];
  const Expr &ifFalse = value[negated ? 1 : 2];
  const bool takesTerm = ifTrue == term && ifFalse == target;
  if (!takesTerm && !(ifFalse == term && ifTrue == target)) return std::nullopt;
  return UpdateMatch{target,
                     isGreater(comparison) == takesTerm ? Combine::Max : Combine::Min,
                     value,
                     term,
                     !takesTerm && target->type.isFloating(),
                     comparison == Op::LessEqual || comparison == Op::GreaterEqual};
}

std::optional<UpdateMatch> updateBy(const Expr &value, const Expr &target) {
  static const std::vector<std::tuple<Combine, Op, Op>> foldings = {
      {Combine::Sum, Op::Add, Op::Subtract},     {Combine::Product, Op::Multiply, Op::Multiply},
      {Combine::Min, Op::Min, Op::Min},          {Combine::Max, Op::Max, Op::Max},
      {Combine::BitAnd, Op::BitAnd, Op::BitAnd}, {Combine::BitOr, Op::BitOr, Op::BitOr},
      {Combine::BitXor, Op::BitXor, Op::BitXor}};
  if (value == target || target->type.isHalf()) return std::nullopt;
  for (const auto &[combine, op, inverse] : foldings)
    if (const Expr term = termIn(value, target, op, inverse);
        term && term != target && (combine == Combine::Sum || !target->type.isComplex()))
      return UpdateMatch{target, combine, value, term};
  if (foldsLogically(value, target, Op::And)) return UpdateMatch{target, Combine::And, value};
  if (foldsLogically(value, target, Op::Or)) return UpdateMatch{target, Combine::Or, value};
  return extremeOf(value, target);
}

bool onlyUpdates(const Block &block, const Variable *variable, bool restarting,
                 std::optional<Combine> &common) {
  return std::ranges::all_of(block, [&](const Stmt &statement) {
    if (const auto update = updateOf(statement); update && update->target->variable == variable) {
      if (!update->usesOnlyTarget()) return false;
      if (!common) common = update->combine;
      return common == update->combine && (update->restarts && !isAtomic(statement)) == restarting;
    }
    return !names(statement, variable) &&
           std::ranges::all_of(statement.blocks(), [&](const Block &inner) {
             return onlyUpdates(inner, variable, restarting, common);
           });
  });
}

std::optional<Argmax> argmaxOf(const If &branch) {
  if (!branch.otherwise.empty()) return std::nullopt;
  Argmax argmax{&branch};
  Expr key;
  for (const Stmt &each : branch.body) {
    if (!each.is<Store>()) return std::nullopt;
    const auto &statement = each.to<Store>();
    if (!statement.target.is(Op::Variable)) return std::nullopt;
    argmax.outputs.insert(statement.target->variable);
    const auto test = against(branch.condition, statement.target);
    if (!test || test->second != statement.value) continue;
    argmax.best = statement.target->variable;
    argmax.greatest = isGreater(test->first);
    argmax.firstWins = test->first == Op::Greater || test->first == Op::Less;
    key = statement.value;
  }
  const Effects effects(branch.body);
  const bool readsOutput =
      std::ranges::any_of(argmax.outputs, [&](Variable *v) { return effects.read.contains(v); });
  if (!key || readsOutput || argmax.outputs.size() != branch.body.size()) return std::nullopt;
  return argmax;
}

/// What is known of the sign bit of a real that a block computes.
class Signs {
public:
  explicit Signs(const Block &block) {
    const Variables written = Effects(block).written;
    visit<Declare>(block, [&](const Declare &statement) {
      if (!statement.value || written.contains(statement.variable)) return;
      if (isClear(statement.value)) clear_.insert(statement.variable);
    });
  }

  bool mayBeNegativeZero(const Expr &value) const {
    if (value.is(Op::Add)) return mayBeNegativeZero(value[0]) && mayBeNegativeZero(value[1]);
    return !isClear(value) && !(value.is(Op::Cast) && !value[0]->type.isFloating()) &&
           value->function != "looplift::unlessNegativeZero";
  }

private:
  bool isClear(const Expr &value) const {
    static const std::set<std::string> magnitudes = {"fabs", "fabsf", "exp",
                                                     "expf", "hypot", "hypotf"};
    if (value.is(Op::Real)) return !std::signbit(value->real);
    if (value.is(Op::Variable)) return clear_.contains(value->variable);
    if (magnitudes.contains(value->function) || (value.is(Op::Multiply) && value[0] == value[1]))
      return true;
    const bool keepsSign = value.is(Op::Cast) || value.is(Op::Add) || value.is(Op::Multiply) ||
                           value.is(Op::Divide) || value->function == "sqrt" ||
                           value->function == "sqrtf";
    return keepsSign &&
           std::ranges::all_of(value->operands, [&](const Expr &part) { return isClear(part); });
  }

  Variables clear_;
};

/// Updates by `found` come to the same whether or not they pass through copies that `stated` joins.
bool agrees(Combine found, Combine stated, Type type) {
  if (found == Combine::FMin || found == Combine::MinOrNan) return stated == Combine::Min;
  if (found == Combine::FMax || found == Combine::MaxOrNan) return stated == Combine::Max;
  return stated == found ||
         (type == boolType && ((found == Combine::BitAnd && stated == Combine::And) ||
                               (found == Combine::BitOr && stated == Combine::Or)));
}

Expr extremeOf(Type type, bool greatest) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (type.isReal()) return real(greatest ? infinity : -infinity, type);
  const long lowest = type.kind == Type::Kind::Signed ? -(1L << (8 * type.bytes - 2)) * 2 : 0;
  return integer(greatest ? ~lowest : lowest, type);
}

} // namespace

bool UpdateMatch::usesOnlyTarget() const {
  const auto usesArray = [&](const Expr &part) { return part && mentions(part, target->variable); };
  return !usesArray(term) && std::ranges::none_of(target->operands, usesArray);
}

std::optional<UpdateMatch> updateOf(const Stmt &statement) {
  if (const auto *node = statement.as<Update>())
    return UpdateMatch{node->target, node->combine, node->value(), node->term};
  const auto *guard = statement.as<If>();
  const Store *store =
      guard && guard->otherwise.empty() ? only<Store>(guard->body) : statement.as<Store>();
  if (!store || (guard && !mentions(guard->condition, store->target->variable)))
    return std::nullopt;
  return updateBy(guard ? select(guard->condition, store->value, store->target) : store->value,
                  store->target);
}

std::optional<Combine> commonUpdate(const Block &block, const Variable *variable) {
  std::optional<Combine> common;
  return onlyUpdates(block, variable, false, common) ? common : std::nullopt;
}

std::optional<Combine> restartingUpdate(const Block &block, const Variable *variable) {
  std::optional<Combine> common;
  return onlyUpdates(block, variable, true, common) ? common : std::nullopt;
}

ZeroTies zeroTiesOf(const Block &block, const Variable *variable) {
  ZeroTies ties;
  const Signs signs(block);
  visit(block, [&](const Stmt &statement) {
    const auto update = updateOf(statement);
    if (!update || update->target->variable != variable || !update->target->type.isFloating() ||
        !update->value.is(Op::Select) || isAtomic(statement))
      return;
    ties.inTerms |= signs.mayBeNegativeZero(update->term);
    ties.withStart |= update->isInclusive;
  });
  return ties;
}

Expr extreme(Combine combine, const Expr &target, const Expr &term) {
  return call(functionOf(combine, target->type), target->type, {target, term});
}

bool onlyReduces(const Block &block, const Reduction &reduction) {
  const Variable *variable = reduction.variable;
  auto found = commonUpdate(block, variable);
  if (!found) found = restartingUpdate(block, variable);
  return found ? agrees(*found, reduction.combine, variable->type) : !mentions(block, variable);
}

std::optional<Argmax> argmaxFor(const Block &block, Variable *variable) {
  std::optional<Argmax> found;
  visit<If>(block, [&](const If &statement) {
    if (auto argmax = argmaxOf(statement); argmax && argmax->outputs.contains(variable))
      found = argmax;
  });
  if (!found) return found;
  const bool usedElsewhere = contains(block, [&](const Stmt &statement) {
    const Block &own = found->branch->body;
    if (&statement == found->branch ||
        std::ranges::any_of(own, [&](const Stmt &store) { return &store == &statement; }))
      return false;
    return std::ranges::any_of(found->outputs,
                               [&](Variable *output) { return names(statement, output); });
  });
  return usedElsewhere ? std::nullopt : found;
}

Expr identityOf(Combine combine, Type type) {
  if (combine == Combine::Min || combine == Combine::Max)
    return extremeOf(type, combine == Combine::Min);
  if (combine == Combine::BitAnd) return number(-1, type);
  return number(combine == Combine::Product || combine == Combine::And ? 1 : 0, type);
}

Expr combined(Combine combine, const Expr &earlier, const Expr &copy) {
  static const std::map<Combine, Op> operations = {
      {Combine::Sum, Op::Add},     {Combine::Product, Op::Multiply}, {Combine::BitAnd, Op::BitAnd},
      {Combine::BitOr, Op::BitOr}, {Combine::BitXor, Op::BitXor},    {Combine::And, Op::And},
      {Combine::Or, Op::Or},       {Combine::Min, Op::Less},         {Combine::Max, Op::Greater}};
  const Op op = operations.at(combine);
  if (isComparison(op)) return select(binary(op, copy, earlier), copy, earlier);
  const Type type = op == Op::And || op == Op::Or ? boolType
                    : copy->type.bytes < 4        ? intType
                                                  : copy->type;
  return convert(binary(op, cast(earlier, type), cast(copy, type)), copy->type);
}

} // namespace looplift::analysis
