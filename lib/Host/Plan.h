// Decides where each hook of a function goes.
#pragma once

#include "Host/Anchors.h"
#include "Host/Hooks.h"

namespace looplift::host {

struct PlacedHook {
  Anchor anchor;
  Hook hook;
};

struct Plan {
  /// In the order in which they must run, where they share an anchor.
  std::vector<PlacedHook> hooks;
  /// The function leaves data on the device between its statements, whoever called it.
  bool wantsFrame = false;
  /// Some access cannot be hooked after a launch, so every launch must bring its data home.
  bool eager = false;
  /// The functions of other files whose markers the hooks test.
  llvm::SetVector<const clang::FunctionDecl *> externals;
  Remarks remarks;
};

Plan planHooks(const Program &program, const Function &function, const Source &source);

/// The function can start with a declaration that has a clean-up.
bool canHaveFrame(const clang::FunctionDecl &function);

/// Precedes a statement whose calls may leave data on the device.
inline constexpr const char *beLazy = "looplift_be_lazy()";

} // namespace looplift::host
