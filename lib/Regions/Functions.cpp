#include "Regions/Functions.h"

#include "Frontend/Directives/DeclaredReductions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include <set>

namespace looplift::regions {

using namespace clang;
using namespace frontend;

namespace {

struct Search {
  void findFunctions(const Decl *declaration) {
    if (!declaration || !visited.insert(declaration).second) return;
    const bool isSystem = isInSystemHeader(*declaration);
    if (isSystem && !entersSystemHeaders) return;
    if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
      if (!function->doesThisDeclarationHaveABody() || function->isDependentContext() ||
          (isSystem && !isUsed(*function)))
        return;
      found.push_back(function);
      findLocalFunctions(function->getBody());
    } else if (const auto *functions = dyn_cast<FunctionTemplateDecl>(declaration)) {
      for (const FunctionDecl *instance : functions->specializations()) findFunctions(instance);
    } else if (const auto *classes = dyn_cast<ClassTemplateDecl>(declaration)) {
      for (const Decl *instance : classes->specializations()) findFunctions(instance);
    } else if (const auto *befriended = dyn_cast<FriendDecl>(declaration)) {
      findFunctions(befriended->getFriendDecl());
    } else if (const auto *context = dyn_cast<DeclContext>(declaration)) {
      for (const Decl *member : context->decls()) findFunctions(member);
    }
  }

  void findLocalFunctions(const Stmt *statement) {
    if (!statement) return;
    if (const auto *lambda = dyn_cast<LambdaExpr>(statement))
      return findFunctions(lambda->getLambdaClass());
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls()) findFunctions(declaration);
    for (const Stmt *child : statement->children()) findLocalFunctions(child);
  }

  bool entersSystemHeaders = false;
  std::set<const Decl *> visited;
  std::vector<const FunctionDecl *> found;
};

} // namespace

std::vector<const FunctionDecl *> definedFunctions(const ASTContext &context,
                                                   const Pragmas &pragmas) {
  const SourceManager &sources = context.getSourceManager();
  Search search;
  for (const auto &[token, all] : pragmas.byToken)
    for (const Pragma &pragma : all)
      search.entersSystemHeaders |=
          sources.isInSystemHeader(sources.getExpansionLoc(token)) && !pragma.standsAlone();
  search.findFunctions(context.getTranslationUnitDecl());
  return std::move(search.found);
}

std::vector<const FunctionDecl *> takeReductions(std::vector<const FunctionDecl *> &functions) {
  const auto isReduction = [](const FunctionDecl *each) { return isDeclaredReduction(*each); };
  std::vector<const FunctionDecl *> reductions;
  llvm::copy_if(functions, std::back_inserter(reductions), isReduction);
  std::erase_if(functions, isReduction);
  return reductions;
}

bool isUsed(const FunctionDecl &function) { return function.isUsed() || !function.isInlined(); }

} // namespace looplift::regions
