#include "region/CostModel.h"

#include "device/Startup.h"
#include "region/Thrashing.h"
#include "trace/Counters.h"

#include <algorithm>
#include <cmath>

// Present if the program uses OpenMP, whose threads then share the host's work.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int omp_get_max_threads();

namespace looplift {
namespace {

// Seconds, rounded from measurements on an H100 and its host.
constexpr double deviceStartUp = 0.3;
constexpr double deviceShutDown = 0.12;
constexpr double libraryStartUp = 0.1;
constexpr double launch = 5e-6;
constexpr double copyLatency = 1e-5;
constexpr double perCopiedByte = 5e-11;
constexpr double perHostOperation = 2.5e-10;
constexpr double perDeviceOperation = 2e-12;

double copySeconds(double bytes) { return bytes > 0 ? copyLatency + bytes * perCopiedByte : 0; }

/// Start-up is paid once for all regions, so their losses count together. The lock guards these.
double forgoneInProgram = 0;
bool libraryStarted = false;
Thrashing thrashing;

double estimateOnHost(const Cost &cost) {
  return cost.work * perHostOperation / (omp_get_max_threads ? omp_get_max_threads() : 1);
}

/// A timed run holds fixed costs, such as starting threads, so it is not scaled up past the
/// estimate.
double hostSeconds(const Site &site, const Cost &cost) {
  if (site.timedWork <= 0) return estimateOnHost(cost);
  return std::min(site.timedSeconds * cost.work / site.timedWork,
                  std::max(site.timedSeconds, estimateOnHost(cost)));
}

/// A run may be slowed many times by faults, or by the thread that starts CUDA.
double leastHostSeconds(const Site &site, const Cost &cost) {
  const double usual = hostSeconds(site, cost);
  return site.timedWork > 0 ? std::min(usual, site.leastSecondsPerWork * cost.work) : usual;
}

double deviceSeconds(const Cost &cost) {
  if (cost.seconds > 0) return cost.seconds;
  return cost.work * perDeviceOperation + cost.launches * launch;
}

void forgo(Site &site, double seconds) {
  site.forgoneSeconds = std::max(site.forgoneSeconds + seconds, 0.0);
  forgoneInProgram = std::max(forgoneInProgram + seconds, 0.0);
}

} // namespace

bool fasterOnDevice(const Cost &cost) { return deviceSeconds(cost) < estimateOnHost(cost); }

bool mayBeFasterOnDevice(const Site &site, const Cost &cost) {
  return fasterOnDevice(cost) ||
         (cost.seconds > 0 && (site.timedWork <= 0 || hostSeconds(site, cost) > cost.seconds));
}

double estimateForGeneralLoop(const Site &site, const Cost &cost, double iterations) {
  constexpr double perTransaction = 4e-5;
  constexpr double perScatteredOperation = 4 * perDeviceOperation;
  constexpr double perOperationInThread = 5e-9;
  const double work = cost.work * hostSeconds(site, cost) / std::max(estimateOnHost(cost), 1e-12);
  return perTransaction +
         work * std::max(perScatteredOperation, perOperationInThread / std::max(iterations, 1.0));
}

bool worthOffloading(Site &site, const Cost &cost, const Placement &placement) {
  const double gain = hostSeconds(site, cost) + copySeconds(placement.bytesToHost) -
                      deviceSeconds(cost) - copySeconds(placement.bytesEachRun);
  const double bytes = placement.bytesToDevice + placement.bytesToHost;
  const double sureGain = leastHostSeconds(site, cost) - deviceSeconds(cost);
  if (thrashing.holdsBack(hostSeconds(site, cost), sureGain, bytes, counters.bytesToHost) ||
      gain <= 0)
    return false;
  forgo(site, gain);

  const double move = copySeconds(placement.bytesToDevice);
  const double library = cost.callsLibrary && !libraryStarted ? libraryStartUp : 0;
  const double startUp = library + (placement.deviceStarted ? 0 : deviceStartUp);
  if (gain < move + startUp + (placement.deviceStarted ? 0 : deviceShutDown)) {
    // A site whose data keeps going home tries ever less often.
    const double rent = gain >= move ? 0 : std::ldexp(move, site.wastedMoves);
    if (site.forgoneSeconds < rent || forgoneInProgram < move + startUp) return false;
    if (!placement.deviceStarted && !startup::poll()) return false;
  }
  site.wastedMoves = gain >= move ? 0 : site.wastedMoves + 1;
  site.forgoneSeconds = 0;
  thrashing.credit(sureGain);
  libraryStarted |= cost.callsLibrary;
  return true;
}

void measuredOnHost(Site &site, const Cost &cost, double seconds) {
  const double device = deviceSeconds(cost);
  forgo(site, std::max(seconds, device) - std::max(hostSeconds(site, cost), device));
  if (cost.work > 0 && (site.timedWork <= 0 || seconds / cost.work < site.leastSecondsPerWork))
    site.leastSecondsPerWork = seconds / cost.work;
  site.timedWork = cost.work;
  site.timedSeconds = seconds;
}

} // namespace looplift
