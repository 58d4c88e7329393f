// GCC's long options, such as `--output=a.o`, in their usual spelling.
#pragma once

#include "Driver/System/Process.h"

namespace looplift::driver {

/// Whether this long option has its value in the next word.
bool isLongOptionBeforeValue(std::string_view word);

/// `option` is a word and, if that is a word of its own, its value. Any but a long option of GCC's
/// comes back as it is.
Words withShortSpelling(const Words &option);

} // namespace looplift::driver
