// Types and expressions as C++.
#pragma once

#include "IR/Nodes.h"

namespace looplift::codegen {

/// Gives the text of a variable or an element.
using Speller = std::function<std::string(const ir::Expr &)>;

std::string print(ir::Type type);
std::string print(const ir::Expr &expr, const Speller &spell);
/// For a place that converts to the expression's type anyway.
std::string printConverted(const ir::Expr &expr, const Speller &spell);
/// `target = value`, in the short form where there is one.
std::string printAssignment(const ir::Expr &target, const ir::Expr &value, const Speller &spell);
/// For users to read: with the variables' own names, and one pair of brackets for each subscript.
std::string describe(const ir::Expr &expr);

} // namespace looplift::codegen
