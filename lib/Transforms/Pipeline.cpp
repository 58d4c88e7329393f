#include "Transforms/Pipeline.h"

#include "Analysis/Work.h"
#include "IR/Fields.h"
#include "IR/Text/Print.h"
#include "IR/Verify.h"
#include "Transforms/Legalise/InPlace.h"
#include "Transforms/Loops/Compaction.h"
#include "Transforms/Mapping/Teams.h"
#include "Transforms/Packing/Packing.h"
#include "Transforms/PrivateArrays/Gathers.h"
#include "Transforms/Sweeps/Sweeps.h"
#include "Transforms/Tiling/Passes.h"
#include "Transforms/Untile/Untile.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace looplift::transforms {
namespace {

using enum ir::Stage;

struct Pass {
  const char *name;
  ir::Stage takes;
  void (*run)(PassState &);
  /// It is right for a general region too.
  bool isGeneral = false;
  /// The passes from `schedule` to `distribute` then repeat until every loop has a schedule.
  bool makesLoops = false;
};

template <void (*Function)(ir::Region &)> void onRegion(PassState &state) {
  Function(state.region);
}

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

void simplifyAll(ir::Region &region) {
  simplify(region);
  simplifyFunctions(region);
}

/// Footprints and work describe the program as written, which later passes only reorder.
void measure(ir::Region &region) {
  findFootprints(region);
  region.work = analysis::workOf(region.body);
}

constexpr std::array passes = {
    Pass{"lower", Flat, [](PassState &) {}},
    // No other pass knows of barriers.
    Pass{"barriers", Flat, onRegion<splitAtBarriers>, true},
    Pass{"structure", Flat, onRegion<structure>, true},
    // Simplifying would drop the value that a variable has before a loop which only assigns it.
    Pass{"copy-reductions", Flat, onRegion<copyReductions>, true},
    Pass{"load-bounds", Flat, onRegion<loadBounds>},
    Pass{"simplify", Flat, onRegion<simplifyAll>, true},
    Pass{"guards", Flat, onRegion<checkGuardsFirst>},
    Pass{"search", Flat, onRegion<widenSearches>},
    Pass{"assume", Flat, onRegion<assumeSizes>, true},
    // Tiles would be taken for rows, and hide the footprints.
    Pass{"untile", Flat, untile},
    Pass{"delinearise", Flat, onRegion<delinearise>, true},
    Pass{"footprints", Loops, onRegion<measure>, true},
    // The footprints know the range of a thread's number only while it is a counter.
    Pass{"threads", Loops, onRegion<spreadThreads>, true},
    Pass{"in-place", Loops, findInPlace},
    // This keeps a copy of the body, before any pass assumes that arrays do not overlap.
    Pass{"trust", Loops, checkTrust, true},
    Pass{"expand", Loops, expandWorkspaces},
    Pass{"sink", Loops, sinkPrivateArrays},
    Pass{"spread-columns", Loops, onRegion<spreadColumns>},
    Pass{"expand-private", Loops, expandPrivateArrays},
    // These take whole nests, which `split` and `distribute` would take apart.
    Pass{"block-pivots", Loops, blockPivots},
    Pass{"tile-intervals", Loops, tileIntervals},
    Pass{"tile-wavefronts", Loops, tileWavefronts},
    Pass{"split", Loops, splitAtPivots},
    Pass{"appends", Loops, simplifyAppends},

    Pass{"schedule", Loops, schedule, true},
    Pass{"libraries", Scheduled, callLibraries},

    Pass{"distribute", Scheduled, distribute, false, true},
    Pass{"wavefronts", Scheduled, formWavefronts, false, true},
    Pass{"one-block", Scheduled, runInOneBlock},
    Pass{"kernels", Scheduled, formKernels, true},
    Pass{"confine", Kernels, onRegion<confineToKernel>, true},
    // A map that clears an output must still be alone.
    Pass{"fuse-calls", Kernels, fuseCalls},
    Pass{"split-components", Kernels, splitComponents},
    Pass{"columns", Kernels, splitOffColumns},
    // What a register holds no longer bears on the order of the axes.
    Pass{"accumulators", Kernels, promoteAccumulators},
    Pass{"order-axes", Kernels, orderAxes},
    Pass{"time-tiles", Kernels, tileInTime},
    Pass{"fuse", Kernels, fuseKernels},
    Pass{"updates", Kernels, onRegion<formUpdates>, true},
    // Each of these takes some maps, and leaves the others to the next.
    Pass{"sparse-rows", Kernels, formSparseRows},
    Pass{"scattered-rows", Kernels, formScatteredRows},
    Pass{"tiles", Kernels, formTiles},
    Pass{"pack-products", Kernels, packProducts},
    Pass{"teams", Kernels, formTeams},
    Pass{"carries", Kernels, promoteCarries},
    Pass{"stream-lines", Kernels, streamLines},
    Pass{"read-ahead", Kernels, readAhead},
    Pass{"hold-steps", Kernels, onRegion<holdSteps>},
    Pass{"place", Kernels, onRegion<placeScalars>},
    Pass{"prepare", Kernels, onRegion<prepareLaunch>, true},
    Pass{"bins", Kernels, onRegion<findHistograms>},
    // The rest must know which arrays the launcher lets overlap.
    Pass{"load-early", Kernels, onRegion<loadEarly>},
    Pass{"store-last", Kernels, onRegion<storeLast>},
    Pass{"keep-rows", Kernels, onRegion<keepRows>},
    Pass{"widen", Kernels, onRegion<widenAccesses>},
};

void runAndVerify(PassState &state, const Pass &pass) {
  pass.run(state);
  try {
    ir::verify(state.region);
  } catch (const ir::BrokenRule &fault) {
    throw std::logic_error(fmt::format("after '{}', {}", pass.name, fault.what()));
  }
}

} // namespace

void simplifyFunctions(ir::Region &region) {
  for (ir::Function &function : region.functions) {
    std::swap(region.body, function.body);
    structure(region);
    propagate(region);
    propagate(region);
    std::swap(region.body, function.body);
  }
}

void runPass(PassState &state, const std::string &name) {
  const auto named = [](std::string_view wanted) {
    return *std::ranges::find(passes, wanted, &Pass::name);
  };
  const Pass pass = named(name);
  if (state.region.stage != pass.takes)
    throw std::invalid_argument(
        fmt::format("'{}' takes a region at the stage '{}', and this one is at '{}'", name,
                    ir::nameOf(pass.takes), ir::nameOf(state.region.stage)));
  if (state.region.isGeneral() && !pass.isGeneral) return;
  runAndVerify(state, pass);
  if (!pass.makesLoops) return;
  do
    for (const char *next : {"libraries", "distribute", "schedule"})
      runAndVerify(state, named(next));
  while (!state.isSettled);
}

void runPasses(PassState &state, const std::string &printAfter, const std::string &last) {
  for (const Pass &pass : passes) {
    runPass(state, pass.name);
    if (printAfter == pass.name || printAfter == "all") fmt::print("{}", ir::print(state.region));
    if (last == pass.name) return;
  }
  explain(state.region);
}

std::vector<std::string> passNames() {
  std::vector<std::string> names;
  names.reserve(passes.size());
  for (const Pass &pass : passes) names.emplace_back(pass.name);
  return names;
}

} // namespace looplift::transforms
