// From a parsed file to its kernels.
#pragma once

#include "Frontend/Directives.h"
#include "IR/Remark.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace looplift::frontend {

struct LiftOptions {
  /// The user's flags turn OpenMP on, so a bare `omp for` may be shared by several threads.
  bool openmp = false;
  /// A pass after which the IR is printed to standard output, or empty.
  std::string printAfter;
  /// Floating-point sums and products keep the program's order.
  bool keepsOrder = false;
};

struct LiftedFile {
  std::vector<Launch> launches;
  /// The whole .cu file. With no launches it holds only a comment.
  std::string deviceCode;
  /// The device code calls the matrix library.
  bool callsLibrary = false;
  Remarks remarks;
};

LiftedFile lift(clang::ASTContext &context, const Directives &directives,
                const LiftOptions &options);

/// The values that `printAfter` accepts, in the order in which the passes run.
std::vector<std::string> passNames();

} // namespace looplift::frontend
