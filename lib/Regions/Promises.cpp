// Which launches an annotated statement gets, and when each may run, given its team.
#include "Regions/LaunchBuilder.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace looplift::regions {

using namespace frontend;

/// Adds what the constructs around a loop mean for it. Throws if they keep it on the host.
void LaunchBuilder::considerTeam(const Annotation &marks, const Setting &setting, Request &request,
                                 Promise &promise, Launch &launch) const {
  const bool byTeams = marks.sharing == Sharing::Teams;
  const bool ownsThreads = marks.any(&Construct::startsThreads);
  if (marks.binding && byTeams) promise.conditions.emplace_back("looplift_is_only_team()");
  if (marks.binding && marks.any(&Construct::isMasked) && !ownsThreads)
    promise.conditions.emplace_back("looplift_is_primary_thread()");
  if (ownsThreads || (marks.sharing == Sharing::None && !marks.any(&Construct::needsTeam))) {
    if (byTeams) request.shared.emplace();
    return;
  }
  const Annotation team =
      setting.team ? source_.annotations.of(*setting.team, *setting.function) : Annotation{};
  const bool isKnown = setting.team && team.promise.isUnconditional() &&
                       team.any(byTeams ? &Construct::startsTeams : &Construct::startsThreads);
  if (!isKnown && marks.binding && !byTeams)
    promise.counts.emplace_back("looplift_has_team()");
  else if (!isKnown)
    promise.withheld = true;
  if (marks.sharing == Sharing::None) return;

  if (!team.objection.empty()) throw notUnderstood(team.objection);
  const LoopInTeam place{*request.statements.front(), setting.team, *setting.function,
                         source_.annotations};
  request.shared = examineSharedLoop(place);
  launch.inTeam = marks.binding && !byTeams;
  if (!launch.inTeam) return;
  request.shared->isCompared = !request.shared->own.empty();
  if (request.shared->isCompared) promise.counts.emplace_back("looplift_agrees");
  launch.mayNotMeet = !mayMeetBefore(place);
}

bool LaunchBuilder::liftAnnotated(Request request, const Annotation &marks, const Setting &setting,
                                  ir::Refusal &refusal) {
  Launch launch{.extents = marks.extents, .devicePointers = pointersAmong(marks.devicePointers)};
  Promise promise = marks.promise;
  try {
    if (!setting.obstacle) considerTeam(marks, setting, request, promise, launch);
  } catch (const ir::Refusal &reason) {
    refusal = reason;
    return false;
  }
  for (const Construct *construct : marks.constructs)
    if (construct->binding) launch.dependences += construct->dependences;
  request.promised = !promise.withheld;
  launch.condition = llvm::join(promise.conditions, " && ");
  if (request.byThread) {
    refusal = {"shared-by-threads", "it may have one thread"};
    return request.promised && liftByThread(request, setting, launch, refusal);
  }
  const bool isTrusted = request.promised && marks.parallelLoops > 0;
  request.mayBeByThread = isTrusted && marks.binding && !setting.obstacle &&
                          (launch.inTeam || marks.any(&Construct::startsThreads));
  const SharedLoop shared = launch.inTeam ? *request.shared : SharedLoop{};
  const bool mayDiffer = isTrusted && shared.isCompared;
  const auto byThread = [&](ir::Refusal &reason) {
    return request.mayBeByThread && liftByThread(request, setting, launch, reason);
  };
  refusal = {"shared-by-threads",
             "the program may rely on how threads share its iterations",
             {},
             "use a reduction clause, or write it as one sequential loop under '#pragma looplift'"};
  if (shared.reliesOnPartition) return byThread(refusal);
  if (mayDiffer && !shared.blocks.empty()) {
    Request own = request;
    own.shared = shared.withPrivateBlocks();
    if (ir::Refusal ignored;
        liftOnTrust(own, setting, launch, true, llvm::join(promise.counts, " && "), ignored))
      return true;
  }
  if (!(mayDiffer && shared.fillsVarying) &&
      liftOnTrust(request, setting, launch, isTrusted, llvm::join(promise.counts, " && "), refusal))
    return true;
  if (refusal.kind == ir::Refusal::Kind::NeedsThreads) return byThread(refusal);
  ir::Refusal ignored;
  if (!mayDiffer) return !marks.firstPrivates.empty() && byThread(ignored);

  // The threads may have scratch of their own, which the author's word does not cover.
  if (refusal.name == "false-independence")
    refusal = {"shared-by-threads",
               "its iterations use memory that each thread may have its own of", refusal.cause,
               "declare that inside the loop"};
  const auto byAnalysis = [&] {
    const llvm::SaveAndRestore few(wantsFewLaunches_, request.mayBeByThread);
    Request analysed = request;
    analysed.promised = false;
    return tryLift(analysed, setting, launch, ignored);
  };
  return (!shared.isNumbered && !shared.mayRelyOnPartition && byAnalysis()) || byThread(ignored);
}

/// Its launch runs whenever the threads agree on what it takes for the same in all.
bool LaunchBuilder::liftByThread(Request request, const Setting &setting, Launch launch,
                                 ir::Refusal &refusal) {
  request.promised = request.byThread = launch.byThread = true;
  request.mayBeByThread = false;
  const bool compares = request.shared && request.shared->isCompared;
  if (!launch.inTeam || compares)
    launch.condition += std::string(launch.condition.empty() ? "" : " && ") +
                        (launch.inTeam ? "looplift_has_threads(looplift_agrees_by_thread)"
                                       : "looplift_has_fixed_team()");
  return liftInTiers(request, setting, launch, true, refusal);
}

/// Whether a loop has several threads may show only at run time. It then gets a second launch,
/// which rests on analysis alone.
bool LaunchBuilder::liftOnTrust(Request request, const Setting &setting, Launch launch,
                                bool isTrusted, const std::string &hasThreads,
                                ir::Refusal &refusal) {
  const std::size_t first = file_.launches.size();
  if (!liftInTiers(request, setting, launch, isTrusted, refusal)) return false;
  if (!request.promised || hasThreads.empty()) return true;

  const std::size_t end = file_.launches.size();
  const std::size_t remarks = file_.remarks.size();
  const std::string prefix = launch.condition.empty() ? "" : launch.condition + " && ";
  request.promised = false;
  const bool needsAgreement =
      launch.inTeam && (request.shared->mayRelyOnPartition || request.shared->isNumbered);
  const bool mayHaveScratch = request.mayBeByThread && launch.inTeam && request.shared->fillsOwn;
  const std::string otherwise = prefix + "!(" + hasThreads + ")";
  ir::Refusal ignored;
  launch.condition = needsAgreement ? prefix + "!looplift_has_team()" : otherwise;
  const bool isProven = tryLift(request, setting, launch, ignored);
  const bool servesAll = isProven && !needsAgreement;
  const bool isSame = isProven && file_.launches.back().launcher == file_.launches[first].launcher;
  launch.condition = otherwise;
  const bool isByThread =
      !servesAll && mayHaveScratch && liftByThread(request, setting, launch, ignored);
  file_.remarks.resize(remarks);
  for (Launch &second : llvm::drop_begin(file_.launches, end))
    second.isAlternative = true, second.notes.clear();
  if (isSame) file_.launches.erase(file_.launches.begin() + static_cast<long>(end));
  if (isSame && servesAll) return true;
  const std::string runs = isSame ? "(" + hasThreads + " || !looplift_has_team())" : hasThreads;
  // The last test counts the loops that it leaves to the host.
  file_.launches[first].condition =
      prefix + (servesAll || isByThread ? runs
                : isProven && !isSame
                    ? "(looplift_has_team() && looplift_has_threads(" + runs + "))"
                    : "looplift_has_threads(" + runs + ")");
  if (end > first + 1) file_.launches[first + 1].condition += " && " + hasThreads;
  return true;
}

} // namespace looplift::regions
