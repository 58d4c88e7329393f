// From a parsed file to its kernels.
#pragma once

#include "Frontend/Constructs.h"
#include "Frontend/Pragmas.h"
#include "IR/Remark.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace looplift::frontend {

struct LiftOptions {
  Honoured honoured;
  /// A flag of the host's compiler whose meaning kernels cannot have, or empty.
  std::string unsupportedFlag;
  /// Objects of different types never overlap.
  bool strictAliasing = true;
  /// A pass after which the IR is printed to standard output, or empty.
  std::string printAfter;
  /// Floating-point sums and products keep the program's order.
  bool keepsOrder = false;
};

struct LiftedFile {
  std::vector<Launch> launches;
  std::vector<DeviceUse> deviceUses;
  /// The whole .cu file. With no launches it holds only a comment.
  std::string deviceCode;
  /// The device code calls the matrix library.
  bool callsLibrary = false;
  /// Where the file may read the errno, or the floating-point exceptions, of another file's loop.
  Location errnoReader;
  Location exceptionsReader;
  Remarks remarks;
};

LiftedFile lift(clang::ASTContext &context, const Pragmas &pragmas, const Constructs &constructs,
                const LiftOptions &options);

/// The values that `printAfter` accepts, in the order in which the passes run.
std::vector<std::string> passNames();

} // namespace looplift::frontend
