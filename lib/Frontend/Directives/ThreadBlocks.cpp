#include "Frontend/Directives/ThreadBlocks.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace looplift::frontend {

using namespace clang;

namespace {

/// Null unless it allocates an array, and leaves that unset.
const Expr *sizeAllocatedBy(const Expr &start) {
  const Expr *bare = start.IgnoreParenCasts();
  if (const auto *array = dyn_cast<CXXNewExpr>(bare))
    return array->hasInitializer() || array->getNumPlacementArgs() > 0
               ? nullptr
               : array->getArraySize().value_or(nullptr);
  const auto *call = dyn_cast<CallExpr>(bare);
  return call && call->getBuiltinCallee() == Builtin::BImalloc ? call->getArg(0) : nullptr;
}

/// The pointer that a statement frees or tests for null, if any.
const Expr *disposedBy(const Stmt &statement) {
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(&statement)) return deletion->getArgument();
  if (const auto *call = dyn_cast<CallExpr>(&statement))
    return call->getBuiltinCallee() == Builtin::BIfree ? call->getArg(0) : nullptr;
  if (const auto *negation = dyn_cast<UnaryOperator>(&statement))
    return negation->getOpcode() == UO_LNot ? negation->getSubExpr() : nullptr;
  const auto *comparison = dyn_cast<BinaryOperator>(&statement);
  return comparison && comparison->isEqualityOp() ? comparison->getLHS() : nullptr;
}

bool holds(const Stmt &outer, const Stmt &inner) {
  bool found = false;
  walk(&outer, [&](const Stmt &part) { found |= &part == &inner; });
  return found;
}

/// It reads only numbers that the team leaves alone, under names that the team does not declare.
bool isSameAtLoop(const Expr &size, const LoopInTeam &place) {
  const Stmt *const team = place.team;
  std::set<std::string> declared;
  walk(team, [&](const Stmt &part) {
    if (const auto *declarations = dyn_cast<DeclStmt>(&part))
      for (const Decl *each : declarations->decls())
        if (isa<NamedDecl>(each)) declared.insert(cast<NamedDecl>(each)->getNameAsString());
  });
  const ASTContext &context = place.function.getASTContext();
  const std::function<bool(const Stmt *)> isSame = [&](const Stmt *part) {
    if (cast<Expr>(part)->isIntegerConstantExpr(context) || isa<UnaryExprOrTypeTraitExpr>(part))
      return cast<Expr>(part)->isIntegerConstantExpr(context);
    if (!isa<DeclRefExpr>(part))
      return isa<BinaryOperator, CastExpr, ParenExpr>(part) && !assignedBy(*part) &&
             llvm::all_of(part->children(), isSame);
    const VarDecl *variable = variableOf(cast<Expr>(part));
    return variable && variable->hasLocalStorage() && variable->getType()->isIntegerType() &&
           !declared.contains(variable->getNameAsString()) && isOnlyRead(*variable, {&team, 1}) &&
           !mayBeAliased(*variable, place.function, true);
  };
  return isSame(&size);
}

} // namespace

bool isBlockOfLoop(const VarDecl &pointer, const LoopInTeam &place) {
  const Stmt *const team = place.team;
  const Expr *size = pointer.getType()->isPointerType() && pointer.hasInit()
                         ? sizeAllocatedBy(*pointer.getInit())
                         : nullptr;
  if (!size || !isOnlyRead(pointer, {&team, 1}) || !isSameAtLoop(*size, place)) return false;
  int otherUses = 0;
  bool mayRepeat = false;
  const std::function<void(const Stmt *)> survey = [&](const Stmt *part) {
    if (!part || part == &place.loop) return;
    if (const Expr *disposed = disposedBy(*part))
      otherUses -= variableOf(disposed->IgnoreParenCasts()) == &pointer ? 1 : 0;
    otherUses += isa<DeclRefExpr>(part) && cast<DeclRefExpr>(part)->getDecl() == &pointer ? 1 : 0;
    mayRepeat |= isa<LabelStmt>(part) ||
                 ((isLoop(part) || isa<LambdaExpr>(part)) && holds(*part, place.loop));
    llvm::for_each(part->children(), survey);
  };
  survey(team);
  return otherUses == 0 && !mayRepeat;
}

} // namespace looplift::frontend
