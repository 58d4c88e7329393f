// What the parts of the rewrite add to the user's text.
#pragma once

#include "Host/Program.h"

#include <map>

namespace looplift::host {

struct Output {
  std::vector<Insertion> insertions;
  /// Declarations that come before the user's first line.
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> prelude;
  /// Definitions that come after the user's last line.
  std::vector<std::string> epilogue;
  /// Statements that run before the user's static initialisers.
  std::vector<std::string> atStart;
  /// The numbers of the types that tell instantiations apart, and of the globals with accessors.
  std::map<const void *, int> numbers;
  Remarks remarks;

  /// Declares the marker of a function, and returns the name that the macros of host.h take.
  std::string declareMarker(const clang::FunctionDecl &function) {
    std::string marker = markerOf(function);
    prelude.insert("LOOPLIFT_DECLARE(" + marker + ");");
    return marker;
  }
};

} // namespace looplift::host
