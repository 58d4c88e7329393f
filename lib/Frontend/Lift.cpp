// Finds the regions of a file, and takes each through the passes.
#include "Frontend/Lift.h"

#include "CodeGen/DeviceFile.h"
#include "Frontend/ErrorFlags.h"
#include "Frontend/Lowering.h"
#include "Transforms/Pipeline.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>

namespace looplift::frontend {

using namespace clang;

namespace {

bool isLoop(const Stmt *statement) {
  return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement);
}

bool holds(const Stmt *statement, bool (*test)(const Stmt *)) {
  bool found = false;
  walk(statement, [&](const Stmt &part) { found |= test(&part); });
  return found;
}

bool holdsLoop(const Stmt *statement) { return holds(statement, isLoop); }

bool mayLoop(const Stmt *statement) { return isLoop(statement) || isa<CallExpr>(statement); }

/// It may be code of the program's own that runs on a card.
bool mayCallCuda(const Stmt *statement) {
  const auto *call = dyn_cast<CallExpr>(statement);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee || !callee->getIdentifier()) return call != nullptr;
  const StringRef library = callee->getName().split('_').first;
  return callee->getBuiltinID() == 0 && !llvm::is_contained({"MPI", "omp", "acc"}, library);
}

std::vector<const Expr *> pointersAmong(const ListedVariables &variables) {
  std::vector<const Expr *> pointers;
  for (const Listed &variable : variables)
    if (variable.type()->isPointerType() || variable.type()->isArrayType())
      pointers.push_back(variable.use);
  return pointers;
}

bool mixesTypes(const ir::Region &region) {
  ir::Effects effects(region.body);
  effects.read.insert(effects.written.begin(), effects.written.end());
  std::erase_if(effects.read, [](auto *each) { return each->kind != ir::Variable::Kind::Memory; });
  return llvm::any_of(effects.read,
                      [&](auto *each) { return each->type != (*effects.read.begin())->type; });
}

ir::Refusal notUnderstood(const std::string &objection) {
  return {"unsupported-directive", objection, {}, "see the table of directives in the manual"};
}

/// What surrounds a statement.
struct Setting {
  const FunctionDecl *function = nullptr;
  /// It is part of annotated code that could not be lifted whole.
  bool analysed = false;
  /// The statement under the nearest `omp parallel` or `omp teams`.
  const Stmt *team = nullptr;
  /// The loops from here inwards that a directive outside covers.
  int coveredLoops = 0;
  /// It keeps everything here on the host.
  std::optional<ir::Refusal> obstacle;
};

class Lifter {
public:
  Lifter(const Source &source, const LiftOptions &options)
      : source_(source), annotations_(source.annotations), options_(options),
        sources_(source.context.getSourceManager()) {}

  LiftedFile run() {
    if (!options_.unsupportedFlag.empty())
      obstacle_ = {"unsupported-flag",
                   "kernels cannot follow " + options_.unsupportedFlag,
                   {},
                   "compile this file without it"};
    if (const std::string objection = annotations_.objectionToFile(); !objection.empty())
      obstacle_ = notUnderstood(objection);
    for (const auto &[token, pragmas] : annotations_.pragmas.byToken)
      for (const Pragma &pragma : pragmas)
        entersSystemHeaders_ |= isInSystemHeader(token) && !pragma.standsAlone();
    findFunctions(source_.context.getTranslationUnitDecl());
    errno_.emplace(ErrorFlag::Kind::Errno, functions_);
    exceptions_.emplace(ErrorFlag::Kind::FloatingPoint, functions_);
    for (const FunctionDecl *function : functions_)
      search(function->getBody(), settingOf(*function));
    // Other files are seldom part of a time loop, and are quick to build with no kernels.
    if (!file_.launches.empty() || annotations_.honoured.openmp)
      for (const FunctionDecl *function : functions_)
        if (const Setting setting = settingOf(*function); isUsed(*function) && !setting.obstacle)
          liftImplicit(function->getBody(), setting);
    file_.deviceCode =
        device_.text(source_.locate(sources_.getLocForStartOfFile(sources_.getMainFileID())).file,
                     !file_.deviceUses.empty());
    file_.callsLibrary = device_.callsLibrary();
    return std::move(file_);
  }

private:
  static bool isUsed(const FunctionDecl &function) {
    return function.isUsed() || !function.isInlined();
  }

  bool isInSystemHeader(SourceLocation place) const {
    return sources_.isInSystemHeader(sources_.getExpansionLoc(place));
  }

  Setting settingOf(const FunctionDecl &function) const {
    if (!isInSystemHeader(function.getLocation()))
      return {.function = &function, .obstacle = obstacle_};
    return {.function = &function,
            .obstacle = ir::Refusal{"system-header",
                                    "it stands in a system header",
                                    {},
                                    "include that header through -I, and do not precompile it"}};
  }

  void findFunctions(const Decl *declaration) {
    if (!declaration || !visited_.insert(declaration).second) return;
    const bool isSystem = isInSystemHeader(declaration->getLocation());
    if (isSystem && !entersSystemHeaders_) return;
    if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
      if (!function->doesThisDeclarationHaveABody() || function->isDependentContext() ||
          (isSystem && !isUsed(*function)))
        return;
      functions_.push_back(function);
      findLocalFunctions(function->getBody());
    } else if (const auto *functions = dyn_cast<FunctionTemplateDecl>(declaration)) {
      for (const FunctionDecl *instance : functions->specializations()) findFunctions(instance);
    } else if (const auto *classes = dyn_cast<ClassTemplateDecl>(declaration)) {
      for (const Decl *instance : classes->specializations()) findFunctions(instance);
    } else if (const auto *befriended = dyn_cast<FriendDecl>(declaration)) {
      findFunctions(befriended->getFriendDecl());
    } else if (const auto *context = dyn_cast<DeclContext>(declaration)) {
      for (const Decl *member : context->decls()) findFunctions(member);
    }
  }

  void findLocalFunctions(const Stmt *statement) {
    if (!statement) return;
    if (const auto *lambda = dyn_cast<LambdaExpr>(statement))
      return findFunctions(lambda->getLambdaClass());
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls()) findFunctions(declaration);
    for (const Stmt *child : statement->children()) findLocalFunctions(child);
  }

  Annotation annotation(const Stmt *statement, const Setting &setting) const {
    return annotations_.of(*statement, *setting.function);
  }

  /// For one statement, which stays inside those of its directives that a launch cannot replace.
  Request requestFor(const Stmt *const &statement, const Setting &setting) const {
    return {.function = setting.function,
            .statements = {&statement, 1},
            .outerPragmas = annotations_.outerPragmas(*statement, *setting.function)};
  }

  /// Goes inside the first `count` of a statement's pragmas.
  void enter(const Stmt &statement, std::size_t count, Setting &setting) const {
    const auto constructs =
        annotations_.constructsBefore(statement.getBeginLoc(), *setting.function);
    for (const Construct *construct : llvm::ArrayRef(constructs).take_front(count)) {
      if (!construct || construct->standsAlone) continue;
      if (construct->isTarget) setting.team = nullptr;
      if (!construct->startsThreads && !construct->startsTeams) continue;
      setting.team = &statement;
      setting.analysed &= !construct->binding;
    }
  }

  void noteDeviceUse(const Stmt &block, const Setting &setting) {
    const auto constructs = annotations_.constructsBefore(block.getBeginLoc(), *setting.function);
    for (const auto [index, construct] : llvm::enumerate(constructs)) {
      if (!construct || construct->usedOnDevice.empty() || !holds(&block, mayCallCuda)) continue;
      ListedVariables used = outerVariablesOf(block);
      std::erase_if(used, [&keys = construct->usedOnDevice](const Listed &variable) {
        return !keys.contains(sourceKey(*variable.declaration));
      });
      file_.deviceUses.push_back({&block, index + 1, pointersAmong(used)});
    }
  }

  void search(const Stmt *statement, Setting setting, bool isOperand = false) {
    if (!statement || isa<LambdaExpr>(statement)) return;
    // An expression begins at the same token as its first operand, and no pragma offloads one.
    if (!isOperand) noteDeviceUse(*statement, setting);
    if (isa<Expr>(statement)) {
      for (const Stmt *child : statement->children()) search(child, setting, true);
      return;
    }
    if (isLoop(statement) && setting.coveredLoops > 0) {
      --setting.coveredLoops;
      return searchChildren(*statement, setting);
    }
    const Request request = requestFor(statement, setting);
    const Annotation marks = annotations_.of(*statement, *setting.function, request.outerPragmas);
    if (marks.off) return;
    enter(*statement, request.outerPragmas, setting);
    if (!marks.objection.empty() && !setting.obstacle)
      setting.obstacle = notUnderstood(marks.objection);
    const auto searchInside = [&](Setting inner) {
      enter(*statement, SIZE_MAX, inner);
      inner.coveredLoops = std::max(inner.coveredLoops, marks.coveredLoops - 1);
      searchChildren(*statement, inner);
    };
    const bool wanted = marks.asks() || (setting.analysed && isLoop(statement));
    if (!wanted || isa<DeclStmt>(statement) ||
        !holds(statement, marks.objection.empty() ? mayLoop : isLoop))
      return searchInside(setting);
    ir::Refusal refusal;
    if (liftAnnotated(request, marks, setting, refusal)) return;
    // Inside a parallel loop that stays on the host, launches from each thread would only queue.
    if (marks.parallelLoops > 0 || setting.obstacle ||
        (marks.any(&Construct::isTarget) && !marks.any(&Construct::startsTeams)))
      return report(*statement, refusal);
    searchParts({&statement, 1}, setting, refusal, marks.asks(), searchInside);
  }

  void searchChildren(const Stmt &statement, Setting setting) {
    const auto *block = dyn_cast<CompoundStmt>(&statement);
    if (!block) {
      for (const Stmt *child : statement.children()) search(child, setting);
      return;
    }
    const Statements children(block->body_begin(), block->size());
    for (std::size_t first = 0; first < children.size();) {
      std::size_t end = first + 1;
      if (annotation(children[first], setting).startsScop) {
        while (end < children.size() && !annotation(children[end], setting).endsScop) ++end;
        searchScop(children.subspan(first, end - first), setting);
      } else if (const std::size_t count = liftTogether(children.subspan(first), setting);
                 count > 0) {
        end = first + count;
      } else {
        search(children[first], setting);
      }
      first = end;
    }
  }

  /// Lifts the annotated loops at the start as one region, if they become one kernel. Returns how
  /// many.
  std::size_t liftTogether(Statements statements, const Setting &setting) {
    constexpr std::size_t mostLoops = 6;
    const auto isPlain = [&](const Stmt *statement) {
      const auto *loop = dyn_cast<ForStmt>(statement);
      if (!loop || !isa_and_nonnull<DeclStmt>(loop->getInit()) ||
          annotations_.pragmas.before(statement->getBeginLoc()).size() != 1)
        return false;
      const Annotation marks = annotation(statement, setting);
      return marks.asks() && marks.sharing == Sharing::None && !marks.startsScop &&
             marks.privates.empty() && marks.extents.empty() && marks.devicePointers.empty() &&
             marks.promise.isUnconditional() && !marks.any(&Construct::needsTeam);
    };
    std::size_t count = std::min<std::size_t>(
        std::ranges::find_if_not(statements, isPlain) - statements.begin(), mostLoops);
    // Neighbours that cannot fuse mostly differ in their first line, which is quick to compare.
    const auto differs = [&](const Stmt *other) {
      return boundsOf(*cast<ForStmt>(other)) != boundsOf(*cast<ForStmt>(statements.front()));
    };
    count = std::ranges::find_if(statements.first(count), differs) - statements.begin();
    ir::Refusal refusal;
    while (count > 1 && !tryLift({.function = setting.function,
                                  .statements = statements.first(count),
                                  .mustFuse = true},
                                 setting, {}, refusal))
      --count;
    return count > 1 ? count : 0;
  }

  std::string boundsOf(const ForStmt &loop) const {
    const auto *test = dyn_cast_or_null<BinaryOperator>(loop.getCond());
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (test) test->getRHS()->printPretty(stream, nullptr, source_.context.getPrintingPolicy());
    return text;
  }

  void searchScop(Statements scop, Setting setting) {
    // Declarations stay outside the region, since later code may use their names.
    for (std::size_t first = 0; first < scop.size();) {
      std::size_t end = first;
      while (end < scop.size() && !isa<DeclStmt>(scop[end])) ++end;
      const Statements run = scop.subspan(first, end - first);
      ir::Refusal refusal;
      if (llvm::any_of(run, holdsLoop) &&
          !tryLift({setting.function, run,
                    annotations_.standalonePragmas(*run.front(), *setting.function)},
                   setting, {}, refusal))
        searchParts(run, setting, refusal, true, [&](Setting inner) {
          for (const Stmt *statement : run) search(statement, inner);
        });
      first = end + 1;
    }
  }

  /// Lifts what it can of annotated code that cannot be lifted whole.
  void searchParts(Statements whole, Setting setting, const ir::Refusal &refusal, bool asked,
                   const std::function<void(Setting)> &searchInside) {
    const std::size_t launches = file_.launches.size();
    const std::size_t remarks = file_.remarks.size();
    // A loop with no parallelism anywhere has none in its parts.
    if (refusal.name != "dependence") {
      setting.analysed = true;
      searchInside(setting);
    }
    if (file_.launches.size() > launches) {
      report(*whole.front(), refusal, Remark::Kind::Note);
    } else if (asked || isLoop(whole.front())) {
      file_.remarks.resize(remarks);
      report(*whole.front(), refusal);
    }
  }

  /// Adds what the constructs around a loop mean for it. Throws if they keep it on the host.
  void considerTeam(const Annotation &marks, const Setting &setting, Request &request,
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
    const Annotation team = setting.team ? annotation(setting.team, setting) : Annotation{};
    const bool isKnown = setting.team && team.promise.isUnconditional() &&
                         team.any(byTeams ? &Construct::startsTeams : &Construct::startsThreads);
    if (!isKnown && marks.binding && !byTeams)
      promise.counts.emplace_back("looplift_has_team()");
    else if (!isKnown)
      promise.withheld = true;
    if (marks.sharing == Sharing::None) return;

    if (!team.objection.empty()) throw notUnderstood(team.objection);
    const LoopInTeam place{*request.statements.front(), setting.team, *setting.function,
                           annotations_};
    request.shared = examineSharedLoop(place);
    launch.inTeam = marks.binding && !byTeams;
    if (!launch.inTeam) return;
    if (request.shared->reliesOnPartition)
      throw ir::Refusal{
          "shared-by-threads",
          "the program may rely on how threads share its iterations",
          {},
          "use a reduction clause, or write it as one sequential loop under '#pragma looplift'"};
    if (!mayMeetBefore(place))
      throw ir::Refusal{"shared-by-threads",
                        "the threads would have to meet before it, and one may be waiting for "
                        "another to pass it",
                        {},
                        "remove 'nowait', or put a barrier before the loop"};
  }

  /// Whether a loop has several threads may show only at run time. It then gets a second launch,
  /// which rests on analysis alone.
  bool liftAnnotated(Request request, const Annotation &marks, const Setting &setting,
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
    if (!tryLift(request, setting, launch, refusal)) return false;
    if (!request.promised || promise.counts.empty()) return true;

    const std::size_t trusting = file_.launches.size() - 1;
    const std::size_t remarks = file_.remarks.size();
    const std::string prefix = launch.condition.empty() ? "" : launch.condition + " && ";
    const std::string hasThreads = llvm::join(promise.counts, " && ");
    request.promised = false;
    launch.condition = prefix + "!(" + hasThreads + ")";
    ir::Refusal ignored;
    const bool isProven = tryLift(request, setting, launch, ignored);
    file_.remarks.resize(remarks);
    if (isProven && file_.launches.back().launcher == file_.launches[trusting].launcher)
      file_.launches.pop_back();
    else
      file_.launches[trusting].condition =
          prefix + (isProven ? hasThreads : "looplift_has_threads(" + hasThreads + ")");
    return true;
  }

  /// Lifts the unannotated loops that may find their data on the device.
  void liftImplicit(const Stmt *statement, Setting setting) {
    if (!statement || isa<Expr>(statement) || lifted_.contains(statement)) return;
    const Annotation marks = annotation(statement, setting);
    if (marks.off || marks.parallelLoops > 0 || !marks.objection.empty() ||
        marks.any(&Construct::startsThreads) || marks.any(&Construct::startsTeams))
      return;
    if (isa<ForStmt, CXXForRangeStmt>(statement) && setting.coveredLoops-- <= 0) {
      Request request = requestFor(statement, setting);
      request.implicit = true;
      ir::Refusal refusal;
      if (tryLift(request, setting, {.condition = "looplift_is_active()"}, refusal)) return;
      setting.coveredLoops = marks.coveredLoops - 1;
    }
    for (const Stmt *child : statement->children()) liftImplicit(child, setting);
  }

  bool tryLift(Request request, const Setting &setting, const Launch &outline,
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
    } catch (const std::logic_error &fault) {
      refusal = {"internal-error",
                 std::string("of a fault in looplift: ") + fault.what(),
                 {},
                 "report it"};
      if (request.implicit || request.mustFuse)
        report(*request.statements.front(), refusal, Remark::Kind::Note);
    }
    // A generated file may hold hundreds of such regions.
    constexpr double leastEffort = 1.0 / 64;
    if (refusal.name == "too-complex" && !request.implicit && !request.mustFuse)
      effort_ = std::max(effort_ / 2, leastEffort);
    return refusal.name == "ragged-rows" && !std::exchange(request.raggedRows, true) &&
           tryLift(request, setting, outline, refusal);
  }

  void checkErrorFlags(const ir::Region &region, Statements statements) const {
    const auto isWatched = [&](const ErrorFlag &flag) {
      return llvm::any_of(statements, [&](const Stmt *each) { return flag.isReadAfter(*each); });
    };
    const bool watchesErrno = source_.context.getLangOpts().MathErrno && isWatched(*errno_);
    const bool watchesExceptions = isWatched(*exceptions_);
    for (const ir::Stmt &statement : region.body)
      ir::visitExprs(statement, [&](const ir::Expr &part) {
        if ((watchesErrno && part.is(ir::Op::Call) && maySetErrno(part->function)) ||
            (watchesExceptions && part->type.isReal()))
          throw ir::Refusal{"error-flags",
                            "the program reads the errno or the floating-point exceptions that it "
                            "may set",
                            {},
                            "test the results instead, with isnan or isinf"};
      });
  }

  void addLaunch(const Request &request, Launch launch) {
    constexpr double implicitEffort = 1.0 / 16;
    const Lowered lowered = lower(source_, request);
    ir::Region &region = *lowered.region;
    checkErrorFlags(region, request.statements);
    region.statedExtents = static_cast<int>(launch.extents.size());
    region.overlapMatters |= !options_.strictAliasing && mixesTypes(region);
    region.keepsOrder = options_.keepsOrder;
    transforms::runPasses(region, options_.printAfter,
                          request.implicit || request.mustFuse ? implicitEffort : effort_);
    if (request.mustFuse &&
        (std::ranges::count(region.body, ir::Kind::Kernel, &ir::Stmt::kind) != 1 ||
         ir::contains(region.body, ir::Kind::Contract) ||
         std::ranges::count(region.remarks, "fused", &Remark::name) + 1 !=
             std::ssize(request.statements)))
      throw ir::Refusal{"dependence", "its loops do not fuse", {}, {}};
    launch.function = request.function;
    launch.statements = {request.statements.begin(), request.statements.end()};
    launch.outerPragmas = request.outerPragmas;
    launch.launcher = device_.add(region);
    launch.callees = lowered.callees;
    launch.implicit = request.implicit;
    for (const ir::Input &input : region.inputs)
      if (input.kind == ir::Input::Kind::Parameter)
        launch.arguments.push_back(lowered.hostNames.at(input.variable));
    for (const ir::Variable *result : region.results)
      launch.results.push_back(lowered.hostNames.at(result).variable);
    lifted_.insert(request.statements.begin(), request.statements.end());
    launch.notes = region.remarks;
    file_.launches.push_back(std::move(launch));
    file_.remarks.insert(file_.remarks.end(), region.remarks.begin(), region.remarks.end());
  }

  void report(const Stmt &statement, const ir::Refusal &refusal,
              Remark::Kind kind = Remark::Kind::Host) {
    const char *outcome = kind == Remark::Kind::Host ? "stays on the host because "
                                                     : "is lifted only in parts, because ";
    file_.remarks.push_back(
        {kind, refusal.name, source_.locate(statement.getBeginLoc()),
         (isLoop(&statement) ? "this loop " : "this code ") + (outcome + refusal.message),
         refusal.cause, refusal.fix});
  }

  const Source &source_;
  const Annotations &annotations_;
  const LiftOptions &options_;
  const SourceManager &sources_;
  std::optional<ir::Refusal> obstacle_;
  bool entersSystemHeaders_ = false;
  std::optional<ErrorFlag> errno_;
  std::optional<ErrorFlag> exceptions_;
  std::set<const Decl *> visited_;
  std::vector<const FunctionDecl *> functions_;
  std::set<const Stmt *> lifted_;
  codegen::DeviceFile device_;
  LiftedFile file_;
  double effort_ = 1;
};

} // namespace

LiftedFile lift(ASTContext &context, const Pragmas &pragmas, const Constructs &constructs,
                const LiftOptions &options) {
  const Annotations annotations(context, pragmas, constructs, options.honoured);
  return Lifter({context, annotations}, options).run();
}

std::vector<std::string> passNames() { return transforms::passNames(); }

} // namespace looplift::frontend
