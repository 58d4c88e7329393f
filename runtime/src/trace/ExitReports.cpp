#include "trace/Counters.h"
#include "trace/Profile.h"
#include "trace/Report.h"
#include "trace/Settings.h"

namespace looplift {
namespace {

std::string countersJson() {
  return "{\"kernels\": " + std::to_string(counters.kernels) +
         ", \"library_calls\": " + std::to_string(counters.libraryCalls) +
         ", \"bytes_to_device\": " + std::to_string(counters.bytesToDevice) +
         ", \"bytes_to_host\": " + std::to_string(counters.bytesToHost) +
         ", \"host_fallbacks\": " + std::to_string(counters.hostFallbacks) +
         ", \"graph_launches\": " + std::to_string(counters.graphLaunches) + "}\n";
}

// A bad variable is reported before the program does anything, even if it has no kernels.
[[gnu::constructor(101)]] void checkSettings() {
  if (settings().debug) startTracing();
}

} // namespace

/// Each link asks for this.
extern "C" [[gnu::destructor(101)]] void looplift_write_reports() {
  const NoThrow noThrow;
  const Settings &wanted = settings();
  if (getpid() != wanted.process) return;
  if (!wanted.statsFile.empty())
    writeReport("LOOPLIFT_STATS", wanted.statsFile.c_str(), countersJson());
  if (wanted.profiling()) profile::report(wanted.profileFile.c_str());
}

} // namespace looplift
