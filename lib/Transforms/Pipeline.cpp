#include "Transforms/Pipeline.h"

#include "Analysis/Affine.h"
#include "Analysis/Work.h"
#include "IR/Print.h"
#include "Transforms/Utils/Passes.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace looplift::transforms {
namespace {

struct Pass {
  const char *name;
  void (*run)(ir::Region &);
};

/// Each of these opens chances for the others.
void simplify(ir::Region &region) {
  for (int round = 0; round < 2; ++round) {
    propagate(region);
    localise(region);
    propagate(region);
    solveInductions(region);
  }
  propagate(region);
}

/// Footprints and work describe the program as written, which later passes only reorder.
void measure(ir::Region &region) {
  findFootprints(region);
  region.work = analysis::workOf(region.body);
}

constexpr std::array passes = {
    Pass{"lower", [](ir::Region &) {}},
    Pass{"structure", structure},
    // Simplifying would drop the value that a variable has before a loop which only assigns it.
    Pass{"copy-reductions", copyReductions},
    Pass{"simplify", simplify},
    Pass{"guards", checkGuardsFirst},
    Pass{"search", widenSearches},
    Pass{"assume", assumeSizes},
    Pass{"delinearise", delinearise},
    Pass{"footprints", measure},
    // This keeps a copy of the body, before any pass assumes that arrays do not overlap.
    Pass{"trust", checkTrust},
    Pass{"expand", expandWorkspaces},
    Pass{"split", splitAtPivots},
    Pass{"schedule", schedule},
    Pass{"fuse", fuseKernels},
    Pass{"read-ahead", readAhead},
    Pass{"place", placeScalars},
    Pass{"prepare", prepareLaunch},
    Pass{"bins", findBins},
    // These two must know which arrays the launcher lets overlap.
    Pass{"load-early", loadEarly},
    Pass{"keep-rows", keepRows},
};

} // namespace

void runPasses(ir::Region &region, const std::string &printAfter, double effort) {
  analysis::resetAnalysisBudget(effort);
  for (const Pass &pass : passes) {
    pass.run(region);
    if (printAfter == pass.name) fmt::print("{}", ir::print(region));
    try {
      ir::verify(region);
    } catch (const std::logic_error &fault) {
      throw std::logic_error(fmt::format("after '{}', {}", pass.name, fault.what()));
    }
  }
  explain(region);
}

std::vector<std::string> passNames() {
  std::vector<std::string> names;
  names.reserve(passes.size());
  for (const Pass &pass : passes) names.emplace_back(pass.name);
  return names;
}

} // namespace looplift::transforms
