// Statements other than counted loops.
#include "Frontend/Lowering/Lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;

ir::Block Lowering::nested(const Action &action) {
  ir::Block block;
  const llvm::SaveAndRestore current(memory_.block, &block);
  action();
  return block;
}

ir::Block Lowering::arm(const Action &action) {
  const llvm::SaveAndRestore conditional(conditional_, true);
  return nested(action);
}

void Lowering::scope(ir::Variable *&label, const char *name, const Action &action) {
  const llvm::SaveAndRestore outer(
      label, region_->addScalar(name, ir::boolType, ir::Variable::Kind::Label));
  const Location location = here();
  ir::Block body = nested(action);
  if (ir::mentions(body, label))
    memory_.emit(ir::Scope{location, label, std::move(body)});
  else
    ir::append(*memory_.block, std::move(body));
}

void Lowering::leave(ir::Variable *label) {
  if (!label) memory_.refuse("early-exit", "it jumps out of the annotated code");
  memory_.emit(ir::Break{here(), label});
}

void Lowering::lowerStatement(const Stmt *statement) {
  if (!statement) return;
  at(statement->getBeginLoc());
  const bool isFirst = statement == statements_.front() && frames_.size() == 1;
  lowerAnnotated(*statement, source_.annotations.of(*statement, *frame().function,
                                                    isFirst ? request_.outerPragmas : 0));
}

void Lowering::lowerPlainly(const Stmt &statement, const Annotation &annotation) {
  if (!isa<CompoundStmt, ForStmt, CXXForRangeStmt>(statement)) collapsed_ = 0;
  if (const auto *expr = dyn_cast<clang::Expr>(&statement)) {
    evaluate(*expr);
  } else if (const auto *block = dyn_cast<CompoundStmt>(&statement)) {
    if (block->size() != 1) collapsed_ = 0;
    for (const Stmt *child : block->body()) lowerStatement(child);
    checkDirectives(*block, source_.annotations.atEndOf(*block, *frame().function));
  } else if (const auto *declarations = dyn_cast<DeclStmt>(&statement)) {
    for (const Decl *declaration : declarations->decls()) {
      if (const auto *variable = dyn_cast<VarDecl>(declaration)) declare(*variable);
      if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration))
        noteRows(alias->getUnderlyingType());
    }
  } else if (const auto *loop = dyn_cast<ForStmt>(&statement)) {
    lowerFor(*loop, annotation);
  } else if (const auto *range = dyn_cast<CXXForRangeStmt>(&statement)) {
    lowerRangeFor(*range, annotation);
  } else if (const auto *whileLoop = dyn_cast<WhileStmt>(&statement);
             whileLoop && !whileLoop->hasVarStorage()) {
    lowerRepeat(
        whileLoop->getCond(), [&] { lowerStatement(whileLoop->getBody()); }, nullptr, nullptr);
  } else if (const auto *doLoop = dyn_cast<DoStmt>(&statement)) {
    lowerRepeat(nullptr, [&] { lowerStatement(doLoop->getBody()); }, nullptr, doLoop->getCond());
  } else if (const auto *branch = dyn_cast<IfStmt>(&statement); branch && !branch->isConsteval()) {
    lowerIf(*branch);
  } else if (const auto *choice = dyn_cast<SwitchStmt>(&statement)) {
    lowerSwitch(*choice);
  } else if (const auto *exit = dyn_cast<ReturnStmt>(&statement)) {
    lowerReturn(*exit);
  } else if (isa<BreakStmt, ContinueStmt>(statement)) {
    leave(isa<BreakStmt>(statement) ? frame().jumps.breaks : frame().jumps.continues);
  } else if (const auto *attributed = dyn_cast<AttributedStmt>(&statement)) {
    const Stmt &inner = *attributed->getSubStmt();
    if (annotation.coveredLoops > 0)
      lowerPlainly(inner, annotation);
    else
      lowerStatement(&inner);
  } else if (!isa<NullStmt>(statement)) {
    unsupported(statement);
  }
}

void Lowering::lowerIf(const IfStmt &statement) {
  const Location location = here();
  lowerStatement(statement.getInit());
  lowerStatement(statement.getConditionVariableDeclStmt());
  // The C++ library guards its checks this way, and their other arms need not be supported.
  const Expr known = constant(*statement.getCond());
  const Expr test = known ? ir::cast(known, ir::boolType) : condition(*statement.getCond());
  if (test.constant()) {
    lowerStatement(test->integer != 0 ? statement.getThen() : statement.getElse());
    return;
  }
  ir::Block body = arm([&] { lowerStatement(statement.getThen()); });
  ir::Block otherwise = arm([&] { lowerStatement(statement.getElse()); });
  memory_.emit(ir::branch(test, std::move(body), std::move(otherwise), location));
}

void Lowering::lowerSwitch(const SwitchStmt &statement) {
  lowerStatement(statement.getInit());
  lowerStatement(statement.getConditionVariableDeclStmt());
  const auto *body = dyn_cast<CompoundStmt>(statement.getBody());
  if (!body) unsupported(statement);
  const Expr selector = memory_.freeze(number(*statement.getCond()), "selector");
  const auto matches = [&](const CaseStmt &label) {
    if (label.caseStmtIsGNURange()) unsupported(label);
    return arithmetic(BO_EQ, selector, constant(*label.getLHS()));
  };
  Expr anyMatches = ir::boolean(false);
  for (const SwitchCase *label = statement.getSwitchCaseList(); label;
       label = label->getNextSwitchCase())
    if (isa<CaseStmt>(label))
      anyMatches = ir::binary(ir::Op::Or, matches(*cast<CaseStmt>(label)), anyMatches);

  scope(frame().jumps.breaks, "switched", [&] {
    Expr reached = ir::boolean(false);
    for (const Stmt *child : body->body()) {
      for (; isa<SwitchCase>(child); child = cast<SwitchCase>(child)->getSubStmt())
        reached = ir::binary(ir::Op::Or, reached,
                             isa<CaseStmt>(child) ? matches(*cast<CaseStmt>(child))
                                                  : ir::unary(ir::Op::Not, anyMatches));
      if (isa<DeclStmt>(child)) unsupported(*child);
      ir::Block lowered = arm([&] { lowerStatement(child); });
      const bool leaves = !lowered.empty() && lowered.back().is<ir::Break>();
      ir::Block &block = *memory_.block;
      if (!block.empty() && block.back().to<ir::If>().condition == reached)
        ir::append(block.back().to<ir::If>().body, std::move(lowered));
      else
        memory_.emit(ir::branch(reached, std::move(lowered), {}, here()));
      if (leaves) reached = ir::boolean(false);
    }
  });
}

void Lowering::lowerRepeat(const clang::Expr *before, const Action &body, const clang::Expr *step,
                           const clang::Expr *after) {
  const Location location = here();
  const auto leaveUnless = [&](const clang::Expr *test) {
    if (!test) return;
    const Expr fails = ir::unary(ir::Op::Not, condition(*test));
    memory_.emit(ir::branch(fails, nested([&] { leave(frame().jumps.breaks); }), {}, here()));
  };
  scope(frame().jumps.breaks, "done", [&] {
    // Macros wrap their statements in a loop that runs once.
    if (const Expr again = after ? constant(*after) : Expr(); again && again.constant() == 0) {
      scope(frame().jumps.continues, "next", body);
      return;
    }
    const int observations = observations_;
    ir::Block iteration = nested([&] {
      leaveUnless(before);
      scope(frame().jumps.continues, "next", body);
      if (step) evaluate(*step);
      leaveUnless(after);
    });
    // It may be waiting for another thread.
    if (observations != observations_) ++orderings_;
    memory_.emit(ir::withBody(ir::Loop{location}, std::move(iteration)));
  });
}

} // namespace looplift::frontend
