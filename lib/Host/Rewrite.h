// The rewrite of the user's source: launches in place of lifted statements, the extents of arrays,
// and transitions before host loops.
#pragma once

#include "Regions/Lift.h"

#include <clang/AST/ASTContext.h>

namespace looplift::host {

/// An `#include` that stands outside the system's headers.
struct Include {
  /// From the `#` to the end of the header's name.
  clang::CharSourceRange directive;
  /// The header as the preprocessor found it.
  std::string path;
  /// Invalid if a guard or `#pragma once` skipped the header.
  clang::FileID entered;
  bool quoted = false;
};

using Includes = std::vector<Include>;

/// Fills `includes` as the preprocessor runs.
void recordIncludes(clang::Preprocessor &preprocessor, Includes &includes);

struct RewriteOptions {
  bool transitions = true;
  /// The host compiler merges the tentative definitions of different files.
  bool commonSymbols = false;
  /// The user's macros that are defined ahead of looplift/host.h, and that would change it.
  std::vector<std::string> clashingMacros;
};

struct HostFile {
  /// In the source's own language. It must be compiled with the user's flags, and `-iquote` for the
  /// folder of the source.
  std::string text;
  /// Otherwise the text is the source's own.
  bool hasLaunches = false;
};

/// Adds to the remarks of `lifted`.
HostFile rewrite(clang::ASTContext &context, const Includes &includes,
                 const frontend::Pragmas &pragmas, const frontend::Constructs &constructs,
                 regions::LiftedFile &lifted, const RewriteOptions &options);

} // namespace looplift::host
