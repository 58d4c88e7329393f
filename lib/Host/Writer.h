// Prints the user's files as one, with insertions made and line numbers kept.
#pragma once

#include "Host/Source.h"

namespace looplift::host {

/// Inlines each header that has insertions, or that includes one that does.
std::string writeSource(const clang::SourceManager &sources, const Includes &includes,
                        const std::set<clang::FileID> &editable, std::vector<Insertion> insertions);

} // namespace looplift::host
