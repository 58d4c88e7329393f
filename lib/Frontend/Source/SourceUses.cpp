#include "Frontend/Source/SourceUses.h"

#include <clang/AST/Attr.h>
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

/// The C++ library keeps no reference to a number, though std::min and its like return one.
bool keepsNoReference(const CallExpr &call, bool isConsumed) {
  const FunctionDecl *callee = call.getDirectCallee();
  return callee && callee->isInStdNamespace() &&
         (isConsumed || call.getType()->isVoidType() ||
          (call.isPRValue() && call.getType()->isArithmeticType()));
}

/// `consumed` says that the statement's lvalue, if it is one, is only read or assigned.
bool escapes(const Stmt *statement, const VarDecl &variable, bool consumed, bool forWriting) {
  if (!statement || isa<UnaryExprOrTypeTraitExpr>(statement)) return false;
  if (names(statement, variable)) return !consumed;
  const auto *cast = dyn_cast<CastExpr>(statement);
  const auto *call = dyn_cast<CallExpr>(statement);
  const bool addsConst =
      cast && cast->getCastKind() == CK_NoOp && cast->getType().isConstQualified();
  const bool consumes =
      (cast && llvm::is_contained({CK_LValueToRValue, CK_ToVoid}, cast->getCastKind())) ||
      (!call && assignedBy(*statement)) ||
      (consumed && (addsConst || isa<ConditionalOperator, ParenExpr>(statement)));
  const bool lends = call && (forWriting || keepsNoReference(*call, consumed));
  return llvm::any_of(statement->children(), [&](const Stmt *child) {
    const bool isConstant =
        isa_and_nonnull<Expr>(child) && llvm::cast<Expr>(child)->getType().isConstQualified();
    return escapes(child, variable, consumes || (lends && isConstant), forWriting);
  });
}

bool onlyReads(const Stmt *statement, const ValueDecl &variable) {
  if (!statement) return true;
  if (const auto *expr = dyn_cast<Expr>(statement)) {
    const auto *cast = dyn_cast<ImplicitCastExpr>(expr);
    const bool reads =
        cast && (cast->getCastKind() == CK_LValueToRValue ||
                 (cast->getCastKind() == CK_NoOp && cast->getType().isConstQualified()));
    if (declarationOf(reads ? *cast->getSubExpr() : *expr) == &variable) return reads;
  }
  return llvm::all_of(statement->children(),
                      [&](const Stmt *child) { return onlyReads(child, variable); });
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

bool isLoop(const Stmt *statement) {
  return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement);
}

const VarDecl *variableOf(const Expr *expr) {
  const auto *reference = dyn_cast<DeclRefExpr>(expr->IgnoreParenImpCasts());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

const ValueDecl *declarationOf(const Expr &expr) {
  const Expr *bare = expr.IgnoreParens();
  const auto *reference = dyn_cast<DeclRefExpr>(bare);
  const auto *member = dyn_cast<MemberExpr>(bare);
  const ValueDecl *named = reference ? reference->getDecl()
                           : member  ? member->getMemberDecl()
                                     : nullptr;
  const bool isOwnField =
      member && isa<FieldDecl>(named) && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
  return isOwnField || isa_and_nonnull<VarDecl>(named) ? cast<ValueDecl>(named->getCanonicalDecl())
                                                       : nullptr;
}

const Expr *assignedBy(const Stmt &statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(&statement); binary && binary->isAssignmentOp())
    return binary->getLHS();
  if (const auto *unary = dyn_cast<UnaryOperator>(&statement);
      unary && unary->isIncrementDecrementOp())
    return unary->getSubExpr();
  const auto *call = dyn_cast<CXXOperatorCallExpr>(&statement);
  return call && call->isAssignmentOp() ? call->getArg(0) : nullptr;
}

bool isOpenMpQuery(const FunctionDecl &function) {
  return function.getIdentifier() && !function.hasBody() &&
         (function.getName().starts_with("omp_get_") || function.getName().starts_with("omp_in_"));
}

bool isOnlyRead(const ValueDecl &variable, Statements statements) {
  const auto &first = *cast<ValueDecl>(variable.getCanonicalDecl());
  return llvm::all_of(statements, [&](const Stmt *each) { return onlyReads(each, first); });
}

bool mayBeAliased(const VarDecl &variable, const FunctionDecl &function, bool forWriting) {
  if (variable.getType()->isReferenceType() || variable.hasAttr<CleanupAttr>()) return true;
  if (variable.getType().isConstQualified()) return false;
  return !variable.hasLocalStorage() || variable.getParentFunctionOrMethod() != &function ||
         escapes(function.getBody(), variable, false, forWriting);
}

bool isLiveAfter(const VarDecl &variable, const FunctionDecl &function, Statements region) {
  return mayBeAliased(variable, function) ||
         Flow(variable, region).readsRegionValue(function.getBody());
}

} // namespace looplift::frontend
