// Chooses the narrowest hook that can be written at a given place for an access or a call.
#pragma once

#include "Host/Spelling.h"

namespace looplift::host {

struct Hook {
  enum class Reach { Calls, Element, Range, Allocation, Everything };

  Reach reach = Reach::Element;
  std::string text;
  /// Serves instead if other instantiations of a template disagree, and `text` may not compile.
  std::vector<std::string> portable;
};

using Hooks = std::vector<Hook>;

Hook hookEverything(bool writes);
Hook callHook(std::string text);

/// Hooks that stand before the stretch. Nothing if only hookEverything would do.
std::optional<Hooks> hooksFor(const Access &access, const Stretch &stretch, Evaluation evaluation);

/// Keeps track of the buffers of MPI's nonblocking receives.
std::optional<Hook> messageHook(const CallSite &call, const Stretch &stretch,
                                Evaluation evaluation);

/// The test, before the stretch, of whether a call through a pointer or a virtual table is foreign.
Hook indirectCallHook(const CallSite &call, const Stretch &stretch, Evaluation evaluation);

} // namespace looplift::host
