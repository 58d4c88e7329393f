#include "Regions/ErrorFlags.h"

#include "Frontend/Source/SourceUses.h"
#include "Regions/Functions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <cerrno>

namespace looplift::regions {

using namespace clang;
using namespace frontend;

namespace {

bool calls(const Stmt *node, std::initializer_list<StringRef> names) {
  const auto *call = dyn_cast_or_null<CallExpr>(node);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getIdentifier() && llvm::is_contained(names, callee->getName());
}

bool isErrno(const Expr *expr) {
  const auto *place = expr ? dyn_cast<UnaryOperator>(expr->IgnoreParenImpCasts()) : nullptr;
  return place && calls(place->getSubExpr(), {"__errno_location"});
}

bool isMathError(const Expr &expr) {
  const auto *code = dyn_cast<IntegerLiteral>(expr.IgnoreParenImpCasts());
  return code && (code->getValue() == EDOM || code->getValue() == ERANGE);
}

bool isOfOtherFile(const FunctionDecl &function) {
  return !function.hasBody() && !function.getBuiltinID() && !isInSystemHeader(function);
}

/// What it leads to shows where the library is called, as with `<< std::endl`.
bool isLibraryParameter(const Expr &code) {
  const auto *parameter = dyn_cast_or_null<ParmVarDecl>(code.getReferencedDeclOfCallee());
  return parameter && isInSystemHeader(*parameter);
}

} // namespace

ErrorFlag::ErrorFlag(Kind kind, const std::vector<const FunctionDecl *> &functions) : kind_(kind) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const FunctionDecl *function : functions)
      changed |= scan(*function) && readers_.insert(function->getCanonicalDecl()).second;
  }
}

ErrorFlag::Event ErrorFlag::eventOf(const Stmt &node) const {
  const auto *call = dyn_cast<CallExpr>(&node);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (callee && readers_.contains(callee->getCanonicalDecl()))
    return kind_ == Kind::Errno ? Event::Reads : Event::ReadsMathError;
  if (kind_ == Kind::FloatingPoint)
    return calls(&node, {"feclearexcept"})                     ? Event::Clears
           : calls(&node, {"fetestexcept", "fegetexceptflag"}) ? Event::ReadsMathError
                                                               : Event::None;
  if (isErrno(assignedBy(node))) return Event::Clears;
  if (const auto *test = dyn_cast<BinaryOperator>(&node);
      test && ((isErrno(test->getLHS()) && isMathError(*test->getRHS())) ||
               (isErrno(test->getRHS()) && isMathError(*test->getLHS()))))
    return Event::ReadsMathError;
  const auto *read = dyn_cast<ImplicitCastExpr>(&node);
  if ((read && isErrno(read)) || calls(&node, {"perror"})) return Event::Reads;
  // A program that has not cleared errno asks about its latest call of a library.
  const bool isLibrary = callee && !callee->hasBody() && !call->getType()->isFloatingType() &&
                         !calls(&node, {"__errno_location", "strerror", "printf", "fprintf"});
  return isLibrary ? Event::MaySet : Event::None;
}

void ErrorFlag::watch(const Stmt &node, bool isAsked) {
  if (!watched_.insert(&node).second) return;
  const auto *call = dyn_cast<CallExpr>(&node);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (callee) walk(callee->getBody(), [&](const Stmt &part) { watch(part, isAsked); });
  if (!call || !isAsked) return;
  const auto runs = [&](const Expr *code) {
    const auto *named = dyn_cast_or_null<FunctionDecl>(code->getReferencedDeclOfCallee());
    if (named) walk(named->getBody(), [&](const Stmt &part) { watch(part, isAsked); });
    if (named ? isOfOtherFile(*named) : !isLibraryParameter(*code)) acrossFiles_ = call;
  };
  if (!callee)
    runs(call->getCallee());
  else if (isOfOtherFile(*callee))
    acrossFiles_ = call;
  else if (callee->hasBody() && isInSystemHeader(*callee))
    for (const Expr *argument : call->arguments())
      if (argument->getType()->isFunctionPointerType() || argument->getType()->isFunctionType())
        runs(argument);
}

bool ErrorFlag::scan(const FunctionDecl &function) {
  // Since the flag was last cleared, and since a library may have set it.
  std::vector<const Stmt *> pending;
  std::size_t sinceCall = 0;
  std::size_t latestCall = 0;
  bool isCleared = false;
  bool seesCaller = true;
  bool readsCallers = false;
  walk(function.getBody(), [&](const Stmt &node) {
    const Event event = eventOf(node);
    const bool readsAll = event == Event::ReadsMathError || (event == Event::Reads && isCleared);
    if (readsAll || event == Event::Reads) {
      // Unless errno was cleared, only the latest call is worth all other files' loops.
      for (std::size_t at = readsAll ? 0 : sinceCall; at < pending.size(); ++at)
        watch(*pending[at],
              readsAll && (isCleared || at >= latestCall) && !isInSystemHeader(function));
      if (event == Event::ReadsMathError && seesCaller && latestCall == 0 &&
          function.isExternallyVisible() && !function.isMain() && !isInSystemHeader(function))
        acrossFiles_ = &node;
      readsCallers |= seesCaller && (readsAll || sinceCall == 0);
      isCleared = false;
    }
    if (event == Event::Clears) {
      pending.clear();
      latestCall = 0;
      isCleared = true;
      seesCaller = false;
    }
    if (event == Event::Clears || event == Event::MaySet) sinceCall = pending.size() + 1;
    if (kind_ == Kind::Errno && isa<CallExpr>(node) && !calls(&node, {"__errno_location"}))
      latestCall = pending.size();
    pending.push_back(&node);
  });
  return readsCallers;
}

} // namespace looplift::regions
