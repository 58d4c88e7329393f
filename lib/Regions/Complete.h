// Gives general regions of other files the functions that this file defines.
#pragma once

#include "Frontend/Directives/Constructs.h"
#include "Frontend/Directives/Pragmas.h"

#include <map>
#include <string>
#include <vector>

namespace looplift::regions {

struct Completion {
  /// The region's IR.
  std::string text;
  /// The symbols to ask of the file. Those that it has dealt with are taken out.
  std::vector<std::string> wanted = {};
  /// Why a symbol could not be had.
  std::map<std::string, std::string> failures = {};
};

void complete(clang::ASTContext &context, const frontend::Pragmas &pragmas,
              const frontend::Constructs &constructs, frontend::Honoured honoured,
              const std::vector<Completion *> &completions);

} // namespace looplift::regions
