#include "Frontend/SourceUses.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace looplift::frontend {

using namespace clang;

namespace {

bool names(const Stmt *statement, const VarDecl &variable) {
  const auto *expr = dyn_cast_or_null<Expr>(statement);
  const auto *reference = expr ? dyn_cast<DeclRefExpr>(expr->IgnoreParens()) : nullptr;
  return reference && reference->getDecl() == &variable;
}

/// `consumed` says that the statement's lvalue, if it is one, is only read or assigned.
bool escapes(const Stmt *statement, const VarDecl &variable, bool consumed) {
  if (!statement || isa<UnaryExprOrTypeTraitExpr>(statement)) return false;
  if (names(statement, variable)) return !consumed;
  const auto *cast = dyn_cast<CastExpr>(statement);
  const auto *unary = dyn_cast<UnaryOperator>(statement);
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  const bool consumes =
      (cast && llvm::is_contained({CK_LValueToRValue, CK_ToVoid}, cast->getCastKind())) ||
      (unary && unary->isIncrementDecrementOp()) || (binary && binary->isAssignmentOp()) ||
      (consumed && isa<ConditionalOperator, ParenExpr>(statement));
  // An argument bound to a const reference, as by std::min, outlives the call too rarely to matter
  // for reading, and nothing can be written through it.
  const bool constant =
      cast && cast->getCastKind() == CK_NoOp && cast->getType().isConstQualified();
  return llvm::any_of(statement->children(), [&](const Stmt *child) {
    return escapes(child, variable,
                   consumes || (constant && consumed) ||
                       (isa<CallExpr>(statement) && isa_and_nonnull<ImplicitCastExpr>(child)));
  });
}

/// Follows the function in order, and tracks whether the variable may hold the region's value.
class Flow {
public:
  Flow(const VarDecl &variable, Statements region) : variable_(variable), region_(region) {}

  bool readsRegionValue(const Stmt *body) {
    walk(body, [&](const Stmt &statement) {
      jumps_ |= isa<LabelStmt, SwitchStmt, CXXTryStmt>(statement);
    });
    follow(body, false);
    return read_;
  }

private:
  bool follow(const Stmt *statement, bool holds) {
    if (!statement || read_) return holds;
    if (llvm::is_contained(region_, statement)) return true;
    if (names(statement, variable_)) read_ = holds || jumps_;
    if (isa<BreakStmt, ContinueStmt>(statement)) jumpedWith_ |= holds;
    if (const auto *assignment = dyn_cast<BinaryOperator>(statement);
        assignment && assignment->getOpcode() == BO_Assign &&
        names(assignment->getLHS(), variable_)) {
      follow(assignment->getRHS(), holds);
      return false;
    }
    if (const auto *loop = dyn_cast<ForStmt>(statement)) return followFor(*loop, holds);
    if (isa<WhileStmt, DoStmt, CXXForRangeStmt>(statement))
      return repeat([&](bool state) { return followBranches(*statement, state); }, holds);
    const auto *binary = dyn_cast<BinaryOperator>(statement);
    if (!isa<CompoundStmt>(statement) && !(binary && binary->isCommaOp()))
      return followBranches(*statement, holds);
    for (const Stmt *child : statement->children()) holds = follow(child, holds);
    return holds;
  }

  bool followFor(const ForStmt &loop, bool holds) {
    // A loop that sets its own counter first is safe from jumps, which never enter one in practice.
    const bool setsVariable = loop.getInit() && !follow(loop.getInit(), true);
    bool holdsRegion = false;
    walk(&loop, [&](const Stmt &part) { holdsRegion |= llvm::is_contained(region_, &part); });
    const bool jumps = std::exchange(jumps_, jumps_ && (!setsVariable || holdsRegion));
    holds = repeat(
        [&](bool state) {
          state = follow(loop.getCond(), state) || state;
          state = follow(loop.getBody(), state);
          return follow(loop.getInc(), state || jumpedWith_);
        },
        holds && !setsVariable);
    jumps_ = jumps;
    return holds;
  }

  /// Any of the children may be skipped.
  bool followBranches(const Stmt &statement, bool holds) {
    for (const Stmt *child : statement.children()) holds = follow(child, holds) || holds;
    return holds;
  }

  template <class Iteration> bool repeat(Iteration iteration, bool holds) {
    const bool outer = std::exchange(jumpedWith_, false);
    const bool after = iteration(holds) || jumpedWith_;
    if (after && !holds) iteration(true);
    jumpedWith_ = outer;
    return holds || after;
  }

  const VarDecl &variable_;
  Statements region_;
  bool jumps_ = false;
  bool jumpedWith_ = false;
  bool read_ = false;
};

} // namespace

void walk(const Stmt *statement, const std::function<void(const Stmt &)> &visitor) {
  if (!statement) return;
  visitor(*statement);
  for (const Stmt *child : statement->children()) walk(child, visitor);
}

const VarDecl *variableOf(const Expr *expr) {
  const auto *reference = dyn_cast<DeclRefExpr>(expr->IgnoreParenImpCasts());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

bool mayBeAliased(const VarDecl &variable, const FunctionDecl &function) {
  if (variable.getType()->isReferenceType()) return true;
  if (variable.getType().isConstQualified()) return false;
  return !variable.hasLocalStorage() || variable.getParentFunctionOrMethod() != &function ||
         escapes(function.getBody(), variable, false);
}

bool isLiveAfter(const VarDecl &variable, const FunctionDecl &function, Statements region) {
  return mayBeAliased(variable, function) ||
         Flow(variable, region).readsRegionValue(function.getBody());
}

} // namespace looplift::frontend
