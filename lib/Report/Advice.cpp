#include "Report/Advice.h"

#include "Report/Lines.h"
#include "Report/Units.h"

#include <algorithm>

namespace looplift::report {
namespace {

/// A copy or a wait that is rarer belongs to the program's set-up or to its end.
constexpr double leastRounds = 3;

/// The emulated device has none of a card's costs. These are near those in docs/performance.md.
void priceAsOnCard(Profile &profile) {
  constexpr double launch = 4e-6;
  constexpr double roundTrip = 1e-5;
  constexpr double copyRate = 1e10;
  constexpr double workRate = 1e11;
  for (Row &row : profile.rows) {
    Totals &totals = row.totals;
    const double measured = totals.seconds;
    if (measured <= 0 && !row.isOfMainThread) continue;
    if (ActivityKind::computes(row.kind))
      totals.seconds = totals.deviceSeconds = launch * totals.count + totals.work / workRate;
    else if (ActivityKind::copies(row.kind) || row.kind == Kind::Wait)
      totals.seconds = roundTrip * totals.count + totals.bytes / copyRate;
    else if (row.kind == Kind::Launch || row.kind == Kind::OnDevice)
      totals.seconds = 0;
    if (row.isOfMainThread) profile.seconds += totals.seconds - measured;
  }
}

/// The time of all its rounds but one.
double repeated(const Totals &totals) {
  return totals.rounds < leastRounds ? 0 : totals.seconds * (1 - 1 / totals.rounds);
}

const Place &busiest(const std::map<Place, Totals> &places) {
  return std::ranges::max_element(places, {}, [](auto &each) { return each.second.bytes; })->first;
}

class Adviser {
public:
  explicit Adviser(const Profile &profile) : profile_(profile), lines_(linesOf(profile)) {}

  std::vector<Advice> run() {
    for (const auto &[name, array] : arraysOf(profile_)) findBounces(name, array);
    for (auto &[place, bounce] : bounces_) {
      bounce.seconds += lines_.at(place)[Kind::Fault].seconds;
      all_.push_back(bounce);
    }
    findHostCode();
    for (const auto &[place, line] : lines_) {
      findFallbacks(place, line);
      findWaits(place, line);
      findSlowLaunches(place, line);
    }
    findStart();
    return all_;
  }

private:
  void findBounces(const std::string &name, const Array &array) {
    double uploads = 0;
    double downloads = 0;
    for (const auto &[place, totals] : array.toDevice) uploads += repeated(totals);
    for (const auto &[place, totals] : array.toHost) downloads += repeated(totals);
    for (const auto &[place, totals] : array.toHost) {
      if (repeated(totals) <= 0) continue;
      const std::string back =
          uploads > 0 ? ", and " + busiest(array.toDevice).text() + " takes it back" : "";
      addBounce({place, repeated(totals) * (1 + uploads / downloads),
                 fmt::format("This line takes '{}' home {}, {} in all{}.", name,
                             asTimes(totals.rounds), asBytes(totals.bytes), back),
                 "Annotate this code so that it runs on the device, or run it less often. If it is "
                 "annotated, its remark says what keeps it on the host."});
    }
    for (const auto &[place, totals] : array.toDevice)
      if (downloads <= 0 && repeated(totals) > 0)
        addBounce({place, repeated(totals),
                   fmt::format("This loop uploads '{}' {}, {} in all, since the host keeps writing "
                               "it or making it anew.",
                               name, asTimes(totals.rounds), asBytes(totals.bytes)),
                   "Annotate the code that fills it, or fill it once."});
  }

  /// One for each line, in the words of its costliest array.
  void addBounce(Advice advice) {
    Advice &known = bounces_[advice.place];
    const double both = known.seconds + advice.seconds;
    if (advice.seconds > known.seconds) known = std::move(advice);
    known.seconds = both;
  }

  /// Neighbouring lines count as one loop. If that causes a bounce, one change mends both.
  void findHostCode() {
    constexpr unsigned widestGap = 2;
    for (auto first = lines_.begin(), end = first; first != lines_.end(); first = end) {
      auto hottest = first;
      double seconds = 0;
      const auto continues = [&](const Place &last, const Place &next) {
        return next.file == last.file && last.line != 0 && next.line - last.line <= widestGap;
      };
      Advice *bounce = nullptr;
      do {
        seconds += end->second[Kind::HostCode].seconds;
        if (end->second[Kind::HostCode].seconds > hottest->second[Kind::HostCode].seconds)
          hottest = end;
        if (bounces_.contains(end->first))
          bounce = &*std::ranges::find(all_, end->first, &Advice::place);
        ++end;
      } while (end != lines_.end() && continues(std::prev(end)->first, end->first));
      if (bounce && bounce->seconds > seconds / 4)
        bounce->seconds += seconds;
      else if (hottest->first.file != "host code")
        all_.push_back({hottest->first, seconds,
                        fmt::format("The host spends {} on the code here.", asTime(seconds)),
                        "If it is a loop, annotate it. If it is annotated, build with "
                        "--looplift-explain and follow its remark."});
    }
  }

  void findFallbacks(const Place &place, const Line &line) {
    for (const auto &[reason, totals] : line.onHost)
      all_.push_back(
          {place, totals.seconds,
           fmt::format("This loop ran on the host {}, because {}.", asTimes(totals.count), reason),
           reason == doesNotPay
               ? "Give it more work each time, or annotate the loops that share its "
                 "arrays, so that they stay on the device."
           : reason == rowsLieApart
               ? "Allocate the matrix as one block. Its table of rows may point into that."
               : "Remove that cause. LOOPLIFT_DEBUG=1 tells more of each such run."});
  }

  void findWaits(const Place &place, const Line &line) {
    const Totals &waits = line[Kind::Wait];
    const bool isForScalar = waits.bytes > 0;
    all_.push_back({place, repeated(waits),
                    fmt::format("The host waits here {} for {}, and the device then stands idle.",
                                asTimes(waits.count), isForScalar ? "a scalar" : "the device"),
                    isForScalar ? "Use the result less often, as by testing for convergence every "
                                  "tenth step, or only in the loops that follow at once."
                                : "Read the clock, or wait, outside the time loop."});
  }

  void findSlowLaunches(const Place &place, const Line &line) {
    constexpr double leastLaunches = 1000;
    constexpr double shortLaunch = 1e-5;
    constexpr double lowShare = 0.25;
    const Totals kernels = line.computing();
    const double share = line.bytesPerSecond() / std::max(profile_.bytesPerSecond, 1.0);
    if (kernels.count >= leastLaunches && kernels.deviceSeconds < shortLaunch * kernels.count)
      all_.push_back(
          {place, kernels.seconds + line[Kind::Launch].seconds,
           fmt::format("This loop is launched {}, for only {} each.", asTimes(kernels.count),
                       asTime(kernels.deviceSeconds / kernels.count)),
           "Annotate the loop around it instead, so that one launch does the work of many."});
    else if (profile_.bytesPerSecond > 0 && share < lowShare)
      // It may rightly be bound by its arithmetic, so this counts for half.
      all_.push_back(
          {place, line[Kind::Kernel].seconds / 2,
           fmt::format("This loop takes {} on the device, at {} of the card's bandwidth.",
                       asTime(kernels.deviceSeconds), asPercent(share)),
           "Unless it is all arithmetic, give it more parallel iterations, and let "
           "neighbouring ones touch neighbouring elements."});
  }

  void findStart() {
    Advice start{.fix = "It is paid once, so give each run of the program more work."};
    double longest = 0;
    for (const auto &[place, line] : lines_) {
      start.seconds += line[Kind::Start].seconds;
      if (line[Kind::Start].seconds > longest)
        longest = line[Kind::Start].seconds, start.place = place;
    }
    start.finding = fmt::format("The program waits {} for CUDA and its libraries to start.",
                                asTime(start.seconds));
    all_.push_back(start);
  }

  const Profile &profile_;
  std::map<Place, Line> lines_;
  std::map<Place, Advice> bounces_;
  std::vector<Advice> all_;
};

} // namespace

std::vector<Advice> adviceFor(Profile profile) {
  constexpr std::size_t most = 3;
  constexpr double leastShare = 0.02;
  if (profile.isEmulated()) priceAsOnCard(profile);
  std::vector<Advice> all = Adviser(profile).run();
  std::erase_if(all, [&](const Advice &each) {
    return each.seconds <= leastShare * std::max(profile.seconds, 0.0);
  });
  std::ranges::stable_sort(all, std::greater(), &Advice::seconds);
  all.resize(std::min(all.size(), most));
  return all;
}

std::string caveatOf(const Profile &profile) {
  return profile.isEmulated()
             ? "The device was emulated. The advice prices its launches, waits and "
               "copies as a card's; all other times are as measured."
             : "";
}

} // namespace looplift::report
