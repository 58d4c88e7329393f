// The functions of a file in which to look for loops.
#pragma once

#include "Frontend/Directives/Pragmas.h"
#include "Frontend/Directives/SystemHeaders.h"

#include <clang/AST/Decl.h>

namespace looplift::regions {

/// Definitions, with instantiations and lambdas. Those of system headers count only if they are
/// used, and such a header has a directive.
std::vector<const clang::FunctionDecl *> definedFunctions(const clang::ASTContext &context,
                                                          const frontend::Pragmas &pragmas);
bool isUsed(const clang::FunctionDecl &function);
using frontend::isInSystemHeader;

/// Those that stand for `omp declare reduction` move to a list of their own.
std::vector<const clang::FunctionDecl *>
takeReductions(std::vector<const clang::FunctionDecl *> &functions);

} // namespace looplift::regions
