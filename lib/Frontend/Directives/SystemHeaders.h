// What tells a library's declarations from the program's own.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

namespace looplift::frontend {

/// What a macro declares counts where the macro is used.
inline bool isInSystemHeader(const clang::Decl &declaration) {
  const clang::SourceManager &sources = declaration.getASTContext().getSourceManager();
  return sources.isInSystemHeader(sources.getExpansionLoc(declaration.getLocation()));
}

} // namespace looplift::frontend
