#include "IR/Print.h"

#include <stdexcept>

namespace looplift::ir {
namespace {

void require(bool holds, const std::string &fault) {
  if (!holds) throw std::logic_error(fault);
}

void verifyNode(const Expr &expr, const Variables &scope) {
  const auto typed = [&](bool holds) {
    if (!holds) throw std::logic_error("mismatched types in " + print(expr));
  };
  if (Variable *variable = expr->variable) {
    const bool everywhere = variable->kind == Variable::Kind::Table ||
                            variable->kind == Variable::Kind::Scratch || variable->rowLength;
    require(everywhere || scope.contains(variable), variable->name + " is not in scope");
    typed(variable->isArray() == expr.is(Op::Element));
  }
  if (expr.is(Op::Element)) {
    typed(expr->operands.size() == expr->variable->strides.size() + (expr->field ? 1 : 0));
    for (const Expr &subscript : expr->operands) typed(subscript->type == longType);
  } else if (expr.is(Op::Select)) {
    typed(expr[0]->type == boolType && expr[1]->type == expr[2]->type);
  } else if (expr.is(Op::And) || expr.is(Op::Or) || expr.is(Op::Not)) {
    for (const Expr &operand : expr->operands) typed(operand->type == boolType);
  } else if (expr->operands.size() == 2 && !expr.is(Op::Call) && !expr.is(Op::ShiftLeft) &&
             !expr.is(Op::ShiftRight)) {
    typed(expr[0]->type == expr[1]->type);
  }
}

void verifyOperands(const Stmt &statement, const Variables &scope) {
  for (const Expr &operand : statement.operands)
    visit(operand, [&](const Expr &part) { verifyNode(part, scope); });
  switch (statement.kind) {
  case Kind::Declare:
    require(statement.operands.empty() || statement.value()->type == statement.variable->type,
            statement.variable->name + " starts with a value of another type");
    break;
  case Kind::Assign:
    require(statement.target()->variable &&
                statement.target()->variable->kind != Variable::Kind::Counter,
            "an assignment's target cannot be assigned");
    require(statement.target()->type == statement.value()->type,
            statement.target()->variable->name + " is assigned a value of another type");
    break;
  case Kind::If: require(statement.condition()->type == boolType, "a condition is not bool"); break;
  case Kind::For:
    require(statement.first()->type == longType && statement.end()->type == longType,
            "a loop's bounds are not long");
    break;
  case Kind::Leave:
  case Kind::Offer:
    require(scope.contains(statement.variable), statement.variable->name + " is not in scope");
    break;
  case Kind::Kernel: require(!contains(statement.body, Kind::Kernel), "kernels are nested"); break;
  default: break;
  }
}

void verifyBlock(const Block &block, Variables &scope) {
  std::vector<Variable *> added;
  const auto enter = [&](Variable *variable, std::vector<Variable *> &list) {
    require(scope.insert(variable).second, variable->name + " is declared twice");
    list.push_back(variable);
  };
  for (const Stmt &statement : block) {
    verifyOperands(statement, scope);
    if (statement.is(Kind::Declare)) enter(statement.variable, added);
    std::vector<Variable *> inner;
    if (statement.is(Kind::For) || statement.is(Kind::Scope)) enter(statement.variable, inner);
    for (Variable *counter : statement.counters) enter(counter, inner);
    verifyBlock(statement.body, scope);
    verifyBlock(statement.otherwise, scope);
    for (Variable *variable : inner) scope.erase(variable);
  }
  for (Variable *variable : added) scope.erase(variable);
}

} // namespace

void verify(const Region &region) {
  Variables scope;
  for (const Input &input : region.inputs) scope.insert(input.variable);
  if (region.abandoned) scope.insert(region.abandoned);
  verifyBlock(region.body, scope);
  verifyBlock(region.trustedBody, scope);
}

} // namespace looplift::ir
