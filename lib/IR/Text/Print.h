// The IR as text that Parse.h reads back.
#pragma once

#include "IR/Region.h"

namespace looplift::ir {

std::string print(const Region &region);
/// With names that need not be unique.
std::string print(const Expr &expr);
std::string print(Type type);

} // namespace looplift::ir
