// Repeats the user's expressions in hooks.
#pragma once

#include "Host/Stretch.h"

namespace looplift::host {

enum class Evaluation {
  /// The program is about to evaluate the expression anyway.
  Certain,
  /// It might never do so, and the copy must not crash: no loads through pointers, no division.
  Speculative,
};

/// Text that has no effects and that gives, before the stretch, what the expression gives in it.
std::optional<std::string> spell(const clang::Expr *expression, const Stretch &stretch,
                                 Evaluation evaluation);

/// The same for an expression that may be evaluated at any time, and needs no hooks itself.
std::optional<std::string> spellFreely(const clang::Expr *expression, const Stretch &stretch);

/// The name of a variable outside functions, from any scope. Nothing if it has none.
std::optional<std::string> globalName(const clang::VarDecl &variable);

/// The variable is one of several that a parameter pack gives the same name.
bool isPackElement(const clang::VarDecl &variable);

} // namespace looplift::host
