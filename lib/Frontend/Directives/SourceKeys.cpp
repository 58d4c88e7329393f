// Directives add macro expansions to a parse, so Clang's own locations differ between the two.
#include "Frontend/Directives/Constructs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

namespace looplift::frontend {

using namespace clang;

SourceKey sourceKey(SourceLocation location, const SourceManager &sources) {
  if (location.isInvalid()) return {};
  if (location.isMacroID())
    return fmt::format("({} in {})", sourceKey(sources.getSpellingLoc(location), sources),
                       sourceKey(sources.getImmediateExpansionRange(location).getBegin(), sources));
  const auto [file, offset] = sources.getDecomposedLoc(location);
  // Pasted tokens and predefined macros lie wherever the parse had room.
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  if (!entry) return {};
  return fmt::format("{}:{}<{}", entry->getName().str(), offset,
                     sourceKey(sources.getIncludeLoc(file), sources));
}

SourceKey sourceKey(const NamedDecl &declaration) {
  return declaration.getNameAsString() + "@" +
         sourceKey(declaration.getCanonicalDecl()->getLocation(),
                   declaration.getASTContext().getSourceManager());
}

SourceKey instanceKey(const FunctionDecl &function) {
  SourceKey key;
  llvm::raw_string_ostream stream(key);
  for (const DeclContext *scope = &function; scope; scope = scope->getParent()) {
    const TemplateArgumentList *arguments = nullptr;
    if (const auto *instance = dyn_cast<FunctionDecl>(scope))
      arguments = instance->getTemplateSpecializationArgs();
    if (const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(scope))
      arguments = &instance->getTemplateArgs();
    if (arguments)
      printTemplateArgumentList(stream, arguments->asArray(),
                                function.getASTContext().getPrintingPolicy());
  }
  return key;
}

} // namespace looplift::frontend
