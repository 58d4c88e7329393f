// Finds the user's source lines in call stacks, with addr2line.
#pragma once

#include "support/CallStack.h"

#include <map>
#include <span>
#include <string>

namespace looplift {

class SourceLines {
public:
  explicit SourceLines(std::span<const CallStack> stacks);

  /// The innermost line that is neither the system's nor looplift's. With no line tables, it is the
  /// innermost such function of the program's, or else the library that the thread is in.
  std::string placeOf(const CallStack &stack) const;

private:
  std::map<Address, std::string> places_;
  std::map<Address, std::string> libraries_;
};

} // namespace looplift
