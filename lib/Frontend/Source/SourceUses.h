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
bool isLoop(const clang::Stmt *statement);
/// The variable that an expression names, or null.
const clang::VarDecl *variableOf(const clang::Expr *expr);
/// The first declaration of the variable, or the member of `this`, that it names. Or null.
const clang::ValueDecl *declarationOf(const clang::Expr &expr);
/// The target of an assignment or an increment, or null.
const clang::Expr *assignedBy(const clang::Stmt &statement);
/// It is one of OpenMP's functions that only tell something, such as `omp_get_max_threads`.
bool isOpenMpQuery(const clang::FunctionDecl &function);
/// The statements use nothing but the variable's value.
bool isOnlyRead(const clang::ValueDecl &variable, Statements statements);

/// A pointer or a reference to the variable may exist. With `forWriting`, only those count through
/// which it could be changed.
bool mayBeAliased(const clang::VarDecl &variable, const clang::FunctionDecl &function,
                  bool forWriting = false);
/// Code outside the region may read the value that the region leaves in the variable.
bool isLiveAfter(const clang::VarDecl &variable, const clang::FunctionDecl &function,
                 Statements region);
/// The region itself may start with that value, the next time that it runs.
bool reachesNextRun(const clang::VarDecl &variable, const clang::FunctionDecl &function,
                    Statements region);

} // namespace looplift::frontend
