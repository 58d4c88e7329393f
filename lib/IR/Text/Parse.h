// Reads the text that Print.h writes.
#pragma once

#include "IR/Region.h"

namespace looplift::ir {

struct ParseError {
  /// Of the text, from 1.
  unsigned line;
  unsigned column;
  std::string message;
};

struct ParsedRegion {
  std::unique_ptr<Region> region;
  /// Where it starts in the text.
  unsigned line;
};

/// Each region has been verified. Throws ParseError.
std::vector<ParsedRegion> parse(std::string_view text);

} // namespace looplift::ir
