// The programs in tools/. Each takes the words after its name and gives its exit status.
#pragma once

#include "Driver/Options/CompilerArguments.h"

namespace looplift::driver {

int translatorMain(const Words &words);
int optimiserMain(const Words &words);
/// `language` tells looplift-cc from looplift-c++.
int compilerMain(Language language, const Words &words);

} // namespace looplift::driver
