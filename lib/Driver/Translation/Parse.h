// Runs Clang on one source, in the user's dialect.
#pragma once

#include "Driver/Translation/Dialect.h"
#include "Frontend/Directives/Constructs.h"

#include <memory>

namespace clang {
class DiagnosticConsumer;
class FrontendAction;
} // namespace clang

#include <clang/Lex/PPCallbacks.h>

namespace looplift::driver {

/// `flags` come before the dialect's. False if Clang did not get through the source.
bool runClang(const Path &source, const Dialect &dialect, const Words &flags,
              std::unique_ptr<clang::FrontendAction> action,
              clang::DiagnosticConsumer &diagnostics);

/// Under -fsingle-precision-constant, Clang keeps the digits of a constant that becomes a double.
void roundConstantsToFloat(clang::ASTContext &context);

/// Parses the source with OpenMP and OpenACC on. Its errors spoil only the directives that have
/// them.
frontend::Constructs parseDirectives(const Path &source, const Dialect &dialect,
                                     frontend::Honoured honoured);

/// Makes the members of std::string that the C++ library has compiled visible to kernels.
std::unique_ptr<clang::PPCallbacks> instantiateStrings(clang::Preprocessor &preprocessor);

} // namespace looplift::driver
