// Traces an address back to variables, through the fields of objects and the results of calls.
#pragma once

#include "Host/Stretch.h"

namespace looplift::host {

/// An address that can be computed without risk, even where the program itself would not.
struct Origin {
  std::string text;
  /// Otherwise it is only known to lie in the same allocation.
  bool exact = true;
  /// It compiles whatever the types of the variables in it, so it may serve a whole template.
  bool portable = true;
};

/// Where an expression may point during the stretch, as seen before it, after further loads of
/// pointers. Memory that cannot be on the device is left out. Nothing if it is unknown.
std::optional<std::vector<Origin>> originsOf(const clang::Expr *base, bool isPointer,
                                             llvm::ArrayRef<long> loads, const Stretch &stretch);

} // namespace looplift::host
