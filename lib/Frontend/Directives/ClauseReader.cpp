#include "Frontend/Directives/ClauseReader.h"

#include "Frontend/Source/SourceUses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclOpenMP.h>
#include <clang/AST/ExprCXX.h>

namespace looplift::frontend {

using namespace clang;

namespace {

bool writesOnlyLocals(const Stmt *statement, int depth);

bool isPure(const FunctionDecl *callee, int depth) {
  constexpr int deepestCall = 16;
  if (!callee || depth > deepestCall) return false;
  if (callee->isTrivial() || callee->hasAttr<ConstAttr>() || callee->hasAttr<PureAttr>() ||
      isOpenMpQuery(*callee))
    return true;
  const ASTContext &context = callee->getASTContext();
  if (const unsigned builtin = callee->getBuiltinID())
    return context.BuiltinInfo.isConst(builtin) || context.BuiltinInfo.isPure(builtin) ||
           context.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin);
  const auto *method = dyn_cast<CXXMethodDecl>(callee);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(callee->getDefinition() ?: callee))
    for (const CXXCtorInitializer *start : constructor->inits())
      if (!writesOnlyLocals(start->getInit(), depth + 1)) return false;
  return callee->hasBody() && !callee->isWeak() && !(method && method->isVirtual()) &&
         writesOnlyLocals(callee->getBody(), depth + 1);
}

/// Only the callees, at a depth above zero, have locals.
bool writesOnlyLocals(const Stmt *statement, int depth) {
  if (!statement) return true;
  if (const auto *expression = dyn_cast<Expr>(statement)) {
    statement = asWritten(expression);
    if (expression->getType().isNull() || expression->getType().isVolatileQualified()) return false;
  }
  if (const Expr *target = assignedBy(*statement)) {
    const VarDecl *local = variableOf(target);
    if (depth == 0 || !local || !local->hasLocalStorage() || local->getType()->isReferenceType())
      return false;
  }
  const auto *call = dyn_cast<CallExpr>(statement);
  const auto *construction = dyn_cast<CXXConstructExpr>(statement);
  if ((call && !isPure(call->getDirectCallee(), depth)) ||
      (construction && !isPure(construction->getConstructor(), depth)) ||
      isa<CXXNewExpr, CXXDeleteExpr, CXXThrowExpr, AtomicExpr, AsmStmt, OMPExecutableDirective>(
          statement))
    return false;
  return llvm::all_of(statement->children(),
                      [depth](const Stmt *child) { return writesOnlyLocals(child, depth); });
}

} // namespace

const Expr *asWritten(const Expr *expression) {
  const auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  const auto *captured = reference ? dyn_cast<OMPCapturedExprDecl>(reference->getDecl()) : nullptr;
  return captured && captured->getInit() ? asWritten(captured->getInit()) : expression;
}

const ValueDecl *rootOf(const Expr &item) {
  const Expr *bare = asWritten(&item)->IgnoreParenImpCasts();
  if (const auto *section = dyn_cast<ArraySectionExpr>(bare)) return rootOf(*section->getBase());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(bare)) return rootOf(*element->getBase());
  return declarationOf(*bare);
}

void ClauseReader::object(const std::string &reason) {
  if (construct.objection.empty()) construct.objection = reason;
}

SourceKey ClauseReader::variableOf(const Expr &item, bool mayBeSection) {
  const ValueDecl *named =
      mayBeSection ? rootOf(item) : declarationOf(*asWritten(&item)->IgnoreParenImpCasts());
  if (named) return sourceKey(*named);
  object("a clause of '" + construct.name + "' names only a part of a variable");
  return {};
}

void ClauseReader::checkExpression(const Stmt *expression, const std::string &clause) {
  if (!isa_and_nonnull<Expr>(expression)) return;
  if (construct.binding && !writesOnlyLocals(expression, 0))
    object("the expression of its '" + clause + "' clause may have side effects");
}

std::optional<long> ClauseReader::valueOf(const Expr *expression) const {
  Expr::EvalResult result;
  if (!expression || expression->containsErrors() ||
      !asWritten(expression)->EvaluateAsInt(result, context))
    return std::nullopt;
  return result.Val.getInt().getExtValue();
}

std::optional<std::string> ClauseReader::textOf(const Expr &expression) const {
  const Expr *written = asWritten(&expression);
  bool needsLibrary = false;
  walk(written, [&](const Stmt &part) {
    const auto *call = dyn_cast<CallExpr>(&part);
    needsLibrary |= call && call->getDirectCallee() && isOpenMpQuery(*call->getDirectCallee());
  });
  if ((needsLibrary && !construct.binding) || !writesOnlyLocals(written, 0)) return std::nullopt;
  std::string text;
  llvm::raw_string_ostream stream(text);
  written->printPretty(stream, nullptr, context.getPrintingPolicy());
  if (text.find('\n') != std::string::npos) return std::nullopt;
  return "(" + text + ")";
}

void ClauseReader::requireCondition(const Expr &expression, bool negated) {
  Promise &promise = construct.promise;
  if (const auto value = valueOf(&expression))
    promise.withheld |= (*value != 0) == negated;
  else if (const auto text = textOf(expression))
    promise.conditions.push_back((negated ? "!" : "") + *text);
  else
    promise.withheld = true;
}

std::optional<std::string> ClauseReader::requireSeveral(const Expr &count, Promise &promise) {
  std::optional<std::string> text = textOf(count);
  // What the environment chooses is not the source's doing.
  const auto *call = dyn_cast<CallExpr>(asWritten(&count)->IgnoreParenImpCasts());
  if (call && call->getDirectCallee() &&
      llvm::is_contained({"omp_get_max_threads", "omp_get_num_procs"},
                         llvm::StringRef(call->getDirectCallee()->getNameAsString())))
    return text;
  const auto value = valueOf(&count);
  if (text && !value)
    promise.counts.push_back(*text + " != 1");
  else
    promise.withheld |= value.value_or(1) == 1;
  return value ? std::to_string(*value) : text;
}

} // namespace looplift::frontend
