// The IR as text. Expressions print as C++, so that code generation shares their printer.
#pragma once

#include "IR/Region.h"

namespace looplift::ir {

/// Gives the text of a variable or an element.
using Speller = std::function<std::string(const Expr &)>;

std::string print(Type type);
std::string print(Combine combine);
std::string print(Variant variant);
std::string print(const Expr &expr, const Speller &spell);
/// For a place that converts to the expression's type anyway.
std::string printConverted(const Expr &expr, const Speller &spell);
/// `target = value`, in the short form where there is one.
std::string printAssignment(const Stmt &assignment, const Speller &spell);

/// With the variables' own names, and one pair of brackets for each subscript.
std::string print(const Expr &expr);
std::string print(const Block &block);
std::string print(const Region &region);

} // namespace looplift::ir
