// The names of a compiler's other outputs: coverage notes, split debug files, saved temporaries.
#pragma once

#include "Driver/Options/Options.h"

namespace looplift::driver {

struct AuxiliaryNames {
  /// Make the compiler use these names, whatever its source and its object are called.
  Words flags;
  /// What each name is before its extension. Empty if the compiler does not say.
  std::string stem;
};

/// Asks the host compiler what it would choose for `source` under the user's whole command. Its
/// rules are intricate, and change between versions.
AuxiliaryNames auxiliaryNamesOf(const CompilerOptions &options, const Argument &source);

} // namespace looplift::driver
