#include "CostModel.h"

// Present if the program uses OpenMP, whose threads then share the host's work.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int omp_get_max_threads();

namespace looplift {
namespace {

// Seconds, rounded from measurements on an H100 and its host.
constexpr double deviceStartUp = 0.3;
constexpr double libraryStartUp = 0.1;
constexpr double launch = 5e-6;
constexpr double copyLatency = 1e-5;
constexpr double perCopiedByte = 5e-11;
constexpr double perHostOperation = 2.5e-10;
constexpr double perDeviceOperation = 2e-12;

double copySeconds(double bytes) { return bytes > 0 ? copyLatency + bytes * perCopiedByte : 0; }

double hostSeconds(const Cost &cost) {
  return cost.work * perHostOperation / (omp_get_max_threads ? omp_get_max_threads() : 1);
}

double deviceSeconds(const Cost &cost) {
  return cost.work * perDeviceOperation + cost.launches * launch;
}

} // namespace

bool fasterOnDevice(const Cost &cost) { return deviceSeconds(cost) < hostSeconds(cost); }

bool worthOffloading(Site &site, const Cost &cost, const Placement &placement) {
  // Start-up is paid once for all regions, so their losses count together. The lock is held.
  static double forgoneInProgram = 0;
  static bool libraryStarted = false;

  const double onHost = hostSeconds(cost) + copySeconds(placement.bytesToHost);
  const double onDevice = deviceSeconds(cost);
  if (onHost <= onDevice) return false;

  site.forgoneSeconds += onHost - onDevice;
  forgoneInProgram += onHost - onDevice;
  const double startUp = (placement.deviceStarted ? 0 : deviceStartUp) +
                         (cost.callsLibrary && !libraryStarted ? libraryStartUp : 0);
  const double move = copySeconds(placement.bytesToDevice);
  if (site.forgoneSeconds < move || forgoneInProgram < move + startUp) return false;
  site.forgoneSeconds = 0;
  libraryStarted |= cost.callsLibrary;
  return true;
}

} // namespace looplift
