// Tells ccache what an object depends on beside its source and its command line.
#pragma once

#include "Driver/Options/Options.h"

namespace looplift::driver {

/// Whether ccache is preprocessing a source to look up its object.
bool isCcacheLookup(const CompilerArguments &arguments);

/// Preprocesses, and adds what tells one choice of compilers from another. Gives the exit status.
int answerCcacheLookup(const CompilerOptions &options, const CompilerArguments &arguments);

} // namespace looplift::driver
