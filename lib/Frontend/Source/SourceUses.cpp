#include "Frontend/Source/SourceUses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Analysis/CFG.h>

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

/// Some path of the function leads from the region to a read of the variable, past no assignment.
/// Those by which the function can enter the region.
llvm::DenseSet<const Stmt *> firstSteps(const CFG &graph,
                                        const llvm::DenseSet<const Stmt *> &inRegion) {
  llvm::DenseSet<const Stmt *> first;
  llvm::DenseSet<const CFGBlock *> reached;
  for (std::vector pending = {&graph.getEntry()}; !pending.empty();) {
    const CFGBlock *block = pending.back();
    pending.pop_back();
    const bool enters = llvm::any_of(*block, [&](const CFGElement &element) {
      const auto step = element.getAs<CFGStmt>();
      return step && inRegion.contains(step->getStmt()) && (first.insert(step->getStmt()), true);
    });
    for (const CFGBlock *next : block->succs())
      if (!enters && next && reached.insert(next).second) pending.push_back(next);
  }
  return first;
}

bool readsRegionValue(const VarDecl &variable, const FunctionDecl &function, Statements region,
                      bool readsAtStart) {
  CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  options.AddEHEdges = true;
  options.PruneTriviallyFalseEdges = false;
  const auto graph =
      CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options);
  if (!graph) return true;
  llvm::DenseSet<const Stmt *> inRegion;
  for (const Stmt *statement : region)
    walk(statement, [&](const Stmt &part) { inRegion.insert(&part); });
  llvm::DenseSet<const Stmt *> assignments;
  llvm::DenseSet<const Stmt *> targets;
  walk(function.getBody(), [&](const Stmt &part) {
    const auto *store = dyn_cast<BinaryOperator>(&part);
    if (!store || store->getOpcode() != BO_Assign || !names(store->getLHS(), variable)) return;
    assignments.insert(store);
    targets.insert(store->getLHS()->IgnoreParens());
  });
  const auto starts = readsAtStart ? firstSteps(*graph, inRegion) : llvm::DenseSet<const Stmt *>();
  // Each block is followed once without the region's value, and at most once with it.
  std::vector<std::pair<const CFGBlock *, bool>> pending;
  for (const CFGBlock *block : *graph) pending.emplace_back(block, false);
  llvm::DenseSet<const CFGBlock *> reached;
  while (!pending.empty()) {
    auto [block, holds] = pending.back();
    pending.pop_back();
    for (const CFGElement &element : *block) {
      const Stmt *step = element.getAs<CFGStmt>() ? element.castAs<CFGStmt>().getStmt() : nullptr;
      const auto *declaration = dyn_cast_or_null<DeclStmt>(step);
      if (holds && starts.contains(step)) return true;
      if (inRegion.contains(step))
        holds = true;
      else if (assignments.contains(step) ||
               (declaration && llvm::is_contained(declaration->decls(), &variable)))
        holds = false;
      else if (holds && names(step, variable) && !targets.contains(step))
        return true;
    }
    for (const CFGBlock *next : block->succs())
      if (holds && next && reached.insert(next).second) pending.emplace_back(next, true);
  }
  return false;
}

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
  return mayBeAliased(variable, function) || readsRegionValue(variable, function, region, false);
}

bool reachesNextRun(const VarDecl &variable, const FunctionDecl &function, Statements region) {
  return mayBeAliased(variable, function) || readsRegionValue(variable, function, region, true);
}

} // namespace looplift::frontend
