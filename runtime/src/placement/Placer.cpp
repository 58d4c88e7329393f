#include "placement/Placer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace looplift {
namespace {

/// A loop that has run twice is taken to run this many times more.
constexpr double runsToCome = 32;
/// A start that comes to nothing costs about half its time, and so 5% of a program this much
/// longer.
constexpr double shareToRisk = 0.1;
/// The host's loops go on meanwhile.
constexpr double secondsToStart = 0.3;
/// Loops share arrays, so one need only have saved this share of its upload by itself.
constexpr double ownShareOfUpload = 1.0 / 8;

double secondsToLoad(Missing missing) {
  // Measured on an H100. The device's time includes its shut-down at exit.
  constexpr double device = 0.45;
  constexpr double library = 0.1;
  return (missing >= Missing::Device ? device : 0) +
         (missing == Missing::Library || missing == Missing::Both ? library : 0);
}

double gainOf(const History &history, Times times, const Residence &data) {
  const double copies =
      history.recentRuns > 0 ? history.copies.seconds / history.recentRuns : data.eachRun;
  return times.host - times.device - copies;
}

/// How much a loop may lose on the device before its data had better come home.
double pullOf(const Residence &data) {
  double pull = 0;
  for (const auto &[loss, roundTrip] : data.onDevice) pull += std::max(roundTrip - *loss, 0.0);
  return pull;
}

void updateLosses(const Residence &data, double gain) {
  double roundTrips = 0;
  const Residence::Array *freshest = nullptr;
  for (const Residence::Array &array : data.onDevice) {
    roundTrips += array.roundTrip;
    if (array.roundTrip > 0 && (!freshest || *array.loss < *freshest->loss)) freshest = &array;
  }
  // A small loop that saves one array a round trip thereby earns the keep of its others.
  const double least = freshest ? *freshest->loss : 0;
  const double saved = freshest ? std::max(freshest->roundTrip - least, 0.0) : 0;
  for (const auto &[loss, roundTrip] : data.onDevice) {
    *loss = std::max(*loss - saved, std::min(*loss, least));
    if (gain > 0)
      *loss = std::max(*loss - gain, 0.0);
    else if (roundTrip > 0)
      *loss -= gain * roundTrip / roundTrips;
  }
}

/// A team with a thread for every core stalls at each barrier while other threads start CUDA, and
/// holds those up too. A long time loop that is mostly such loops is done sooner if it waits.
bool hadBetterWait(Times times, const std::optional<Outlook> &outlook) {
  constexpr double leastShareSaved = 0.4;
  return times.fillsHost && times.device < times.host / 2 && outlook &&
         outlook->savedInSecond > leastShareSaved && outlook->seconds > 2 * secondsToStart;
}

/// The rest of the program may have changed, so a loop that has lost tries again, ever less often.
void forgetLossInTime(History &history, Times times, const Residence &data, double hostSeconds) {
  constexpr double firstPatience = 8;
  constexpr int mostRetries = 3;
  if (history.recentRuns == 0) return;
  const double trial = times.host - gainOf(history, times, data) + data.upload;
  history.sinceLoss += hostSeconds;
  if (history.sinceLoss < std::ldexp(firstPatience * trial, 2 * history.retries)) return;
  history.retries = std::min(history.retries + 1, mostRetries);
  history.copies.seconds = history.recentRuns = history.sinceLoss = 0;
  history.deviceSecondsPerWork = 0;
  history.deviceRuns = 1;
}

} // namespace

/// Each loop may be right to follow its data, while the program as a whole loses.
bool Placer::isPaused(Times times, const Residence &data, double hostSeconds) {
  constexpr double toleratedLoss = 0.15;
  if (pauseLeft_ <= 0 && balance_ - chargedInAll < -toleratedLoss)
    pauseLeft_ = std::exchange(pause_, 2 * pause_);
  if (pauseLeft_ <= 0) return false;
  balance_ = chargedInAll;
  double moves = 3 * data.upload + data.eachRun;
  for (const Residence::Array &array : data.onDevice) moves += array.roundTrip;
  if (times.host - times.device > moves) return false;
  pauseLeft_ -= hostSeconds;
  return true;
}

Placer::Side Placer::weigh(History &history, Times times, const Residence &data, Missing missing,
                           double elapsed, TimeLoops &loops) {
  const bool repeats = history.runs++ > 0;
  const auto runs = static_cast<double>(1 + history.unweighedRuns.exchange(0));
  const double hostSeconds = runs * times.host;
  if (isPaused(times, data, hostSeconds)) return Side::Host;
  const double pull = pullOf(data);
  const double gain = gainOf(history, times, data);
  if (gain + pull <= 0) return forgetLossInTime(history, times, data, hostSeconds), Side::Host;
  history.forgone += gain + pull + (runs - 1) * std::max(gain, 0.0);
  savings_ += runs * std::max(gain, 0.0);

  const double load = secondsToLoad(missing);
  const bool mustStart = missing >= Missing::Device && !hasAsked_;
  std::optional<Outlook> outlook = std::nullopt;
  if (load > 0) outlook = loops.look(elapsed, savings_);
  if (gain + pull >= data.upload + load) return Side::Device;
  if (hasAsked_ && repeats && hadBetterWait(times, outlook)) return Side::Device;
  // The library is there sooner than many of these round trips would be over.
  if (missing == Missing::Library && repeats && runsToCome * pull >= load) return Side::Device;
  if (!repeats && pull == 0 && gain < data.upload) return Side::Host;
  const double budget = savings_ + pull;
  if (load == 0)
    return history.forgone >= ownShareOfUpload * data.upload && budget >= data.upload ? Side::Device
                                                                                      : Side::Host;
  const bool isWorthwhile = repeats && gain > times.host / 2;
  // Estimates may run high, but no more can have been saved than has passed.
  const double saved = std::min(std::max(budget, history.forgone), elapsed + gain + pull);
  const double expected =
      saved + (repeats ? runsToCome * gain : 0) + (isWorthwhile ? shareToRisk * elapsed : 0);
  bool loads = expected >= data.upload + load ||
               (isWorthwhile && (data.isVast || (hasAsked_ && missing == Missing::Device)));
  if (outlook && mustStart) {
    const bool pays =
        outlook->savedInSecond * (outlook->seconds - secondsToStart) >= data.upload + load;
    // Much that was saved before the loop means that the loop is not the whole program.
    loads = pays ? loads || outlook->isSure : loads && outlook->savedBefore >= load;
  }
  hasAsked_ |= loads;
  return loads ? Side::DeviceOnceLoaded : Side::Host;
}

bool Placer::mayFollow(History &history, Times times, const Residence &data) {
  constexpr double shortRun = 1e-3;
  if (gainOf(history, times, data) + pullOf(data) > 0) return true;
  forgetLossInTime(history, times, data, times.host);
  return times.device < shortRun &&
         std::ranges::all_of(data.onDevice, [](const auto &array) { return *array.loss == 0; });
}

void Placer::runsOnDevice(History &history, Times times, const Residence &data) {
  constexpr double fading = 31.0 / 32;
  updateLosses(data, gainOf(history, times, data));
  balance_ += times.host - times.device;
  savings_ = std::max(savings_ - data.upload, 0.0);
  history.forgone = 0;
  history.copies.seconds *= fading;
  history.recentRuns = history.recentRuns * fading + 1;
  ++history.deviceRuns;
}

void Placer::correct(History &history, Times before, Times after) {
  const double change = std::max(after.host, after.device) - std::max(before.host, before.device);
  history.forgone = std::max(history.forgone + change, 0.0);
  savings_ = std::max(savings_ + change, 0.0);
}

} // namespace looplift
