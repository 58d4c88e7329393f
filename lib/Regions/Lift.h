// From a parsed file to its kernels.
#pragma once

#include "Frontend/Directives/Constructs.h"
#include "Frontend/Directives/Pragmas.h"
#include "IR/Remark.h"
#include "Regions/Launch.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace looplift::regions {

struct LiftOptions {
  frontend::Honoured honoured;
  /// A flag of the host's compiler whose meaning kernels cannot have, or empty.
  std::string unsupportedFlag;
  /// Objects of different types never overlap.
  bool strictAliasing = true;
  /// A pass after which the IR is printed to standard output, or empty.
  std::string printAfter;
  bool injectsFault = false;
  /// Floating-point sums and products keep the program's order.
  bool keepsOrder = false;
  /// Trusted loops become general regions if they can.
  bool prefersGeneral = false;
  /// The link will finish kernels that call functions of other files.
  bool linksLater = false;
};

struct LiftedFile {
  std::vector<Launch> launches;
  std::vector<DeviceUse> deviceUses;
  /// The IR of the regions that lack functions, by their launchers.
  std::map<std::string, std::string> unfinished;
  /// The whole .cu file. With no launches it holds only a comment.
  std::string deviceCode;
  /// The device code calls the matrix library.
  bool callsLibrary = false;
  /// Where the file may read the errno, or the floating-point exceptions, of another file's loop.
  Location errnoReader;
  Location exceptionsReader;
  Remarks remarks;
};

LiftedFile lift(clang::ASTContext &context, clang::Sema &sema, const frontend::Pragmas &pragmas,
                const frontend::Constructs &constructs, const LiftOptions &options);

} // namespace looplift::regions
