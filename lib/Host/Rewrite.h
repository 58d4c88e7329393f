// The rewrite of the user's source: launches in place of lifted statements, and hooks before
// host accesses to memory that may be on the device.
#pragma once

#include "Frontend/Directives.h"
#include "IR/Remark.h"

namespace clang {
class ASTContext;
} // namespace clang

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

/// The text of the host file, in the source's own language. It includes <looplift/host.h>, and
/// must be compiled with the user's flags and `-iquote` for the folder of the source.
std::string rewrite(clang::ASTContext &context, const Includes &includes,
                    const frontend::Directives &directives,
                    const std::vector<frontend::Launch> &launches, Remarks &remarks);

} // namespace looplift::host
