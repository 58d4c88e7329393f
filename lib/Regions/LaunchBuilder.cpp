#include "Regions/LaunchBuilder.h"

#include "Analysis/Work.h"
#include "CodeGen/Cxx.h"
#include "IR/Text/Print.h"
#include "Transforms/Pipeline.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

namespace looplift::regions {

using namespace clang;
using namespace frontend;

namespace {

/// For loops that nobody has asked for, and for trials.
constexpr double implicitEffort = 1.0 / 16;

bool mixesTypes(const ir::Region &region) {
  ir::Effects effects(region.body);
  effects.read.insert(effects.written.begin(), effects.written.end());
  std::erase_if(effects.read, [](auto *each) { return each->kind != ir::Variable::Kind::Memory; });
  return llvm::any_of(effects.read,
                      [&](auto *each) { return each->type != (*effects.read.begin())->type; });
}

/// It never turns back once it has started.
bool mayJoin(const ir::Region &region) {
  return !region.isGeneral() && !region.hasRowTables() && !region.speculates &&
         !ir::contains<ir::Bailout>(region.body);
}

/// One remark replaces those that the loops have of their own.
void explainSequence(ir::Region &region, const Location &end) {
  int launches = 0;
  ir::visit(region.body, [&](const ir::Stmt &statement) {
    launches += statement.is<ir::Kernel>() || statement.is<ir::LibraryCall>() ? 1 : 0;
  });
  region.remarks.clear();
  region.note("sequence", region.location,
              fmt::format("the statements from here to line {} run together, as {} {}, while their "
                          "data is on the device",
                          end.line, launches, launches == 1 ? "launch" : "launches"));
}

/// One thread runs a sequence for its team, so all must bring the same values, and take none away.
void compareOwnVariables(const ListedVariables &own, Lowered &lowered) {
  for (auto &[input, argument] : lowered.hostNames) {
    const VarDecl *variable = argument.variable;
    argument.mustAgree = !variable || holds(own, variable->getCanonicalDecl());
    if (variable && argument.mustAgree &&
        (llvm::is_contained(lowered.region->results, input) ||
         (argument.kind == LaunchArgument::Kind::Address && argument.captures.empty() &&
          !variable->getType()->isReferenceType())))
      throw ir::Refusal{"shared-by-threads", "each thread has its own '" + input->name + "'"};
  }
}

void explainTimeLoop(ir::Region &region) {
  region.remarks.clear();
  ir::visit<ir::Blocks>(region.body, [&](const ir::Blocks &kernel) {
    region.note("sequence", kernel.location,
                "once its data is on the device, the rest of this loop runs as a kernel with " +
                    kernel.schedule);
  });
}

/// A general region serves these better: its cost counts its threads, and it is one launch.
void checkLaunches(const Lowered &lowered, bool wantsFew) {
  const ir::Region &region = *lowered.region;
  const auto loopsAlone = [](const ir::Stmt &statement) {
    return !ir::isSharedLoop(statement) && !ir::isUnlikely(statement) &&
           ir::contains<ir::Repetition>(statement);
  };
  const auto isOfHostThreads = [&](const ir::Kernel &kernel) {
    return !kernel.grid.empty() && llvm::any_of(kernel.body, loopsAlone) &&
           llvm::all_of(kernel.grid, [&](const ir::Axis &axis) {
             return lowered.threadNumbers.contains(axis.counter);
           });
  };
  const auto launches = [](const ir::Repetition &loop) { return ir::contains<ir::Kernel>(loop); };
  if (!region.isGeneral() && (ir::contains<ir::Kernel>(region.body, isOfHostThreads) ||
                              (wantsFew && ir::contains<ir::Repetition>(region.body, launches))))
    throw ir::Refusal{"shared-by-threads", "the iterations of each thread must run in order"};
}

/// For a refusal that knows no better one.
std::string fixFor(const ir::Refusal &refusal) {
  if (!refusal.fix.empty()) return refusal.fix;
  return llvm::StringSwitch<const char *>(refusal.name)
      .Case("dependence", "if the iterations are independent, say so with 'omp parallel for'")
      .Case("false-independence", "mend the race, or mark the loop with '#pragma looplift'")
      .Case("sequential-part", "move that loop out of the annotated code")
      .Case("uncounted-loop", "leave the counter and the bound alone in the body")
      .Case("early-exit", "set a flag, and leave after the loop")
      .Case("recursion", "write it as a loop")
      .Case("large-private-array", "give each iteration a part of one shared array")
      .Case("unsupported-algorithm", "use elements with no copy or swap of their own")
      .Case("unsupported-type", "use a plain type, such as double or long")
      .Case("unsupported-clause", "use a variable of a plain type, such as double or long")
      .Cases({"unsupported-code", "unknown-call"}, "move that out of the loop")
      .Case("shared-by-threads", "share the work with 'omp for' and a reduction")
      .Case("turned-off", "move that part out of the annotated code")
      .Case("too-complex", "annotate its inner loops one by one")
      .Default("");
}

} // namespace

ir::Refusal notUnderstood(const std::string &objection) {
  return {"unsupported-directive", objection, {}, "see the table of directives in the manual"};
}

std::vector<const Expr *> pointersAmong(const ListedVariables &variables) {
  std::vector<const Expr *> pointers;
  for (const Listed &variable : variables)
    if (variable.type()->isPointerType() || variable.type()->isArrayType())
      pointers.push_back(variable.use);
  return pointers;
}

/// A loop that its author vouches for runs as a general region if it cannot be resolved. It also
/// gets one behind a launcher that is likely to turn back.
bool LaunchBuilder::liftInTiers(Request request, const Setting &setting, Launch launch,
                                bool isTrusted, ir::Refusal &refusal) {
  const llvm::SaveAndRestore wanted(alternative_, std::function<bool()>());

  const auto buildGeneral = [&](ir::Refusal &reason) {
    const llvm::SaveAndRestore none(alternative_, std::function<bool()>());
    Request whole = request;
    whole.general = true;
    whole.linksLater = options_.linksLater;
    return tryLift(whole, setting, launch, reason);
  };
  const std::size_t first = file_.launches.size();
  if (ir::Refusal ignored; isTrusted && options_.prefersGeneral && buildGeneral(ignored))
    return true;
  if (isTrusted)
    alternative_ = [&] {
      const std::size_t remarks = file_.remarks.size();
      ir::Refusal ignored;
      if (!buildGeneral(ignored)) return false;
      file_.remarks.resize(remarks);
      file_.launches.back().notes.clear();
      file_.launches.back().isAlternative = true;
      file_.launches.back().condition = "looplift_wants_alternative()";
      return true;
    };
  const auto buildAnalysed = [&] {
    const llvm::SaveAndRestore trial(isTrial_, isTrusted);
    return tryLift(request, setting, launch, refusal);
  };
  if (buildAnalysed()) {
    std::reverse(file_.launches.begin() + static_cast<long>(first), file_.launches.end());
    return true;
  }
  if (!isTrusted || setting.obstacle || refusal.kind == ir::Refusal::Kind::Fault ||
      refusal.name == "false-independence" ||
      (refusal.kind == ir::Refusal::Kind::NeedsThreads && request.mayBeByThread))
    return false;
  ir::Refusal reason;
  if (buildGeneral(reason)) return true;
  if (reason.kind != ir::Refusal::Kind::NoParallelism) refusal = reason;
  return false;
}

bool LaunchBuilder::tryLift(Request request, const Setting &setting, const Launch &outline,
                            ir::Refusal &refusal) {
  if (setting.obstacle) {
    refusal = *setting.obstacle;
    return false;
  }
  try {
    addLaunch(request, outline);
    return true;
  } catch (const ir::Refusal &reason) {
    refusal = reason;
    if (!request.implicit && !request.hasParts && !isTrial_) addOtherCauses(request, refusal);
  } catch (const std::logic_error &fault) {
    refusal = {"internal-error",
               std::string("of a fault in looplift: ") + fault.what(),
               {},
               "report it",
               ir::Refusal::Kind::Fault};
    if (request.implicit || request.hasParts)
      report(request.algorithm ? *request.algorithm->call : *request.statements.front(), refusal,
             Remark::Kind::Note);
  }
  // A generated file may hold hundreds of such regions.
  constexpr double leastEffort = 1.0 / 64;
  if (refusal.kind == ir::Refusal::Kind::TooComplex && !request.implicit && !request.hasParts)
    effort_ = std::max(effort_ / 2, leastEffort);
  // What each thread has for itself is seldom part of one allocation.
  return refusal.kind == ir::Refusal::Kind::RaggedRows && !request.byThread &&
         !std::exchange(request.raggedRows, true) && tryLift(request, setting, outline, refusal);
}

void LaunchBuilder::addOtherCauses(const Request &request, ir::Refusal &refusal) const {
  constexpr std::size_t mostCauses = 12;
  std::set<std::string> told = {refusal.message};
  if (refusal.kind != ir::Refusal::Kind::Other) return;
  for (const ir::Refusal &other : causesAgainst(source_, request))
    if (told.size() < mostCauses && told.insert(other.message).second)
      refusal.otherCauses.push_back(
          {other.name, other.message, other.cause, fixFor(other), other.calls});
}

void LaunchBuilder::checkErrorFlags(ir::Region &region, const Request &request) const {
  const auto isWatched = [&](const ErrorFlag &flag) {
    return request.algorithm ? flag.isReadAfter(*request.algorithm->call)
                             : llvm::any_of(request.statements, [&](const Stmt *each) {
                                 return flag.isReadAfter(*each);
                               });
  };
  region.maySetErrno = region.lacksFunctions() && source_.context.getLangOpts().MathErrno;
  const bool watchesErrno = isWatched(errno_);
  const bool watchesExceptions = isWatched(exceptions_);
  for (const ir::Block *block : region.allCode())
    for (const ir::Stmt &statement : *block)
      ir::visitExprs(statement, [&](const ir::Expr &part) {
        region.maySetErrno |= source_.context.getLangOpts().MathErrno && part.is(ir::Op::Call) &&
                              maySetErrno(part->function);
        if ((watchesErrno && region.maySetErrno) ||
            (watchesExceptions && (part->type.isFloating() || region.lacksFunctions())))
          throw ir::Refusal{"error-flags",
                            "the program reads the errno or the floating-point exceptions that it "
                            "may set",
                            {},
                            "test the results instead, with isnan or isinf"};
      });
}

/// Null if the region is refused.
std::unique_ptr<ir::Region> LaunchBuilder::tryPasses(const Request &request,
                                                     const char *last) const {
  try {
    std::unique_ptr region = lower(source_, request).region;
    region->keepsOrder = options_.keepsOrder;
    transforms::PassState state{*region, analysis::Solver(implicitEffort), codegen::describe};
    transforms::runPasses(state, "", last);
    return region;
  } catch (const ir::Refusal &) {
    return nullptr;
  } catch (const std::logic_error &) {
    // If it is a fault of one of the loops, lifting that alone will report it.
    return nullptr;
  }
}

bool LaunchBuilder::fuses(const Request &request) const {
  const std::unique_ptr region = tryPasses(request, "fuse");
  return region && region->fusedLoops + 1 == std::ssize(request.statements) &&
         std::ranges::count_if(region->body, &ir::AnyStmt::is<ir::Kernel>) == 1 &&
         !ir::contains<ir::LibraryCall>(region->body);
}

bool LaunchBuilder::tilesWhole(const Request &request) const {
  const std::unique_ptr region = tryPasses(request, "tile-wavefronts");
  return region && ir::contains<ir::Blocks>(region->body);
}

std::optional<int> LaunchBuilder::overheadOf(const Request &request,
                                             const analysis::Mapping &ofParts) const {
  const std::unique_ptr region = tryPasses(request, "place");
  return region && mayJoin(*region) && analysis::mappingOf(region->body).isAsGoodAs(ofParts)
             ? std::optional(analysis::overheadOf(*region))
             : std::nullopt;
}

bool LaunchBuilder::liftSequence(const Request &request, bool mayNotMeet) {
  Launch outline{.condition = "looplift_is_active()",
                 .inTeam = request.shared.has_value(),
                 .mayNotMeet = mayNotMeet};
  if (outline.inTeam) outline.condition += " && looplift_has_team() && looplift_agrees";
  ir::Refusal refusal;
  return tryLift(request, {.function = request.function}, outline, refusal);
}

/// Of several launches for one statement, the first counts.
void LaunchBuilder::noteParts(const Request &request, const Launch &launch,
                              const ir::Region &region) {
  const bool isPlain = mayJoin(region) && !request.byThread && launch.extents.empty() &&
                       launch.devicePointers.empty() && launch.dependences.empty();
  for (const Stmt *statement : request.statements) {
    const bool isFirst = statement == request.statements.front();
    parts_.try_emplace(statement,
                       Part{isFirst ? request.statements.size() : 0, analysis::overheadOf(region),
                            launch.inTeam, isPlain, launch.mayNotMeet,
                            isFirst ? analysis::mappingOf(region.body) : analysis::Mapping()});
  }
}

void LaunchBuilder::addLaunch(const Request &request, Launch launch) {
  Lowered lowered = lower(source_, request);
  ir::Region &region = *lowered.region;
  if (request.hasParts && request.shared) compareOwnVariables(request.shared->own, lowered);
  checkErrorFlags(region, request);
  region.statedExtents = static_cast<int>(launch.extents.size());
  region.overlapMatters |= !options_.strictAliasing && mixesTypes(region);
  region.keepsOrder = options_.keepsOrder;
  transforms::PassState state{region, analysis::Solver(region.implicit ? implicitEffort : effort_),
                              codegen::describe};
  const bool needsScratch = analysis::largePrivateArrayIn(region.body) != nullptr ||
                            ir::contains<ir::Declare>(region.body, [](const ir::Declare &local) {
                              return local.variable->isArray() && !local.variable->count.constant();
                            });
  transforms::runPasses(state, options_.printAfter);
  if (options_.injectsFault) throw std::logic_error("one that was injected");
  checkLaunches(lowered, wantsFewLaunches_);
  const bool mayTurnBack =
      lowered.mayPrint || needsScratch || request.raggedRows || region.hasRowTables();
  region.hasAlternative = mayTurnBack && alternative_ && alternative_();
  launch.function = request.function;
  launch.statements = {request.statements.begin(), request.statements.end()};
  launch.outerPragmas = request.outerPragmas;
  launch.launcher = device_.add(region);
  if (region.lacksFunctions()) file_.unfinished[launch.launcher] = ir::print(region);
  launch.callees = lowered.callees;
  launch.implicit = region.implicit;
  launch.hasParts = region.hasParts;
  for (const ir::Input &input : region.inputs)
    if (input.kind == ir::Input::Kind::Parameter) {
      LaunchArgument &argument =
          launch.arguments.emplace_back(lowered.hostNames.at(input.variable));
      if (argument.type.empty()) argument.type = codegen::print(input.variable->type);
    }
  for (const ir::Variable *result : region.results)
    launch.results.push_back(lowered.hostNames.at(result).variable);
  if (request.timeLoop)
    explainTimeLoop(region);
  else if (region.hasParts)
    explainSequence(region, source_.locate(request.statements.back()->getEndLoc()));
  else if (!request.algorithm)
    noteParts(request, launch, region);
  for (Remark &remark : region.remarks)
    remark.construct = region.location, remark.isOfAnnotated = !region.implicit;
  launch.notes = region.remarks;
  file_.launches.push_back(std::move(launch));
  file_.remarks.insert(file_.remarks.end(), region.remarks.begin(), region.remarks.end());
}

void LaunchBuilder::report(const Stmt &statement, const ir::Refusal &refusal, Remark::Kind kind,
                           const char *outcome) {
  file_.remarks.push_back({kind, refusal.name, source_.locate(statement.getBeginLoc()),
                           (isLoop(&statement)         ? "this loop "
                            : isa<CallExpr>(statement) ? "this call "
                                                       : "this code ") +
                               (outcome + refusal.message),
                           refusal.cause, fixFor(refusal), refusal.kind == ir::Refusal::Kind::Fault,
                           refusal.calls, refusal.otherCauses});
}

void LaunchBuilder::writeDeviceCode() {
  const SourceManager &sources = source_.context.getSourceManager();
  file_.deviceCode =
      device_.text(source_.locate(sources.getLocForStartOfFile(sources.getMainFileID())).file,
                   !file_.deviceUses.empty());
  file_.callsLibrary = device_.callsLibrary();
  if (const Stmt *read = errno_.readAcrossFiles())
    file_.errnoReader = source_.locate(read->getBeginLoc());
  if (const Stmt *read = exceptions_.readAcrossFiles())
    file_.exceptionsReader = source_.locate(read->getBeginLoc());
}

} // namespace looplift::regions
