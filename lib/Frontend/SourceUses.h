// What the rest of a function does with the variables that a region names.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

#include <functional>
#include <span>

namespace looplift::frontend {

using Statements = std::span<const clang::Stmt *const>;

/// Visits a statement and all below it, parents first.
void walk(const clang::Stmt *statement, const std::function<void(const clang::Stmt &)> &visitor);
/// The variable that an expression names, or null.
const clang::VarDecl *variableOf(const clang::Expr *expr);

/// A pointer or a reference to the variable may exist.
bool mayBeAliased(const clang::VarDecl &variable, const clang::FunctionDecl &function);
/// Code outside the region may read the value that the region leaves in the variable.
bool isLiveAfter(const clang::VarDecl &variable, const clang::FunctionDecl &function,
                 Statements region);

} // namespace looplift::frontend
