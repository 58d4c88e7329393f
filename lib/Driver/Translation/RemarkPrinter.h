// Shows remarks to people, in Clang's style, and to tools.
#pragma once

#include "Driver/Options/Options.h"
#include "IR/Remark.h"

namespace looplift::driver {

/// Text goes to standard error and JSON to standard output. False if a remark is an error.
bool reportRemarks(const Path &source, Remarks remarks, const TranslationOptions &options);

void warnUntranslated(const Path &source, const std::string &reason,
                      const std::string &details = {});

} // namespace looplift::driver
