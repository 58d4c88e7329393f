// Finds the regions of a file, and takes each through the passes.
#include "Frontend/Lift.h"

#include "CodeGen/DeviceFile.h"
#include "Frontend/Lowering.h"
#include "Transforms/Pipeline.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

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

/// What surrounds a statement.
struct Setting {
  const FunctionDecl *function = nullptr;
  /// It is part of annotated code that could not be lifted whole.
  bool analysed = false;
  /// The statement under the nearest `omp parallel`.
  const Stmt *team = nullptr;
};

class Lifter {
public:
  Lifter(const Source &source, const LiftOptions &options) : source_(source), options_(options) {}

  LiftedFile run() {
    visit(source_.context.getTranslationUnitDecl());
    // Other files are seldom part of a time loop, and are quick to build with no kernels.
    if (!file_.launches.empty() || source_.openmp)
      for (const FunctionDecl *function : functions_) liftImplicit(function->getBody(), *function);
    const SourceManager &sources = source_.context.getSourceManager();
    file_.deviceCode =
        device_.text(source_.locate(sources.getLocForStartOfFile(sources.getMainFileID())).file);
    file_.callsLibrary = device_.callsLibrary();
    return std::move(file_);
  }

private:
  void visit(const Decl *declaration) {
    if (!declaration || !visited_.insert(declaration).second ||
        source_.context.getSourceManager().isInSystemHeader(declaration->getLocation()))
      return;
    if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
      if (!function->doesThisDeclarationHaveABody() || function->isDependentContext()) return;
      if (function->isUsed() || !function->isInlined()) functions_.push_back(function);
      search(function->getBody(), {function});
    } else if (const auto *functions = dyn_cast<FunctionTemplateDecl>(declaration)) {
      for (const FunctionDecl *instance : functions->specializations()) visit(instance);
    } else if (const auto *classes = dyn_cast<ClassTemplateDecl>(declaration)) {
      for (const Decl *instance : classes->specializations()) visit(instance);
    } else if (const auto *befriended = dyn_cast<FriendDecl>(declaration)) {
      visit(befriended->getFriendDecl());
    } else if (const auto *context = dyn_cast<DeclContext>(declaration)) {
      for (const Decl *member : context->decls()) visit(member);
    }
  }

  Annotation annotation(const Stmt *statement) const {
    return annotationOf(source_.directives, *statement);
  }

  void search(const Stmt *statement, Setting setting) {
    if (!statement) return;
    if (const auto *lambda = dyn_cast<LambdaExpr>(statement)) {
      visit(lambda->getLambdaClass());
      return;
    }
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls()) visit(declaration);
    // An expression begins at the same token as its first operand, and no pragma offloads one.
    const Annotation marks = isa<Expr>(statement) ? Annotation{} : annotation(statement);
    if (marks.off) return;
    const bool asked = marks.analyse || marks.independentLoops > 0;
    const bool inherited = setting.analysed && isLoop(statement);
    ir::Refusal refusal;
    if (marks.sharesWork) {
      liftShared(statement, setting, marks);
      return;
    }
    if (marks.startsThreads) setting.team = statement;
    if ((asked || inherited) && !isa<DeclStmt>(statement) && holds(statement, mayLoop)) {
      if (tryLift({setting.function, {&statement, 1}}, marks, refusal)) return;
      // Inside a parallel loop that stays on the host, launches from each thread would only queue.
      if (marks.independentLoops > 0) {
        report(*statement, refusal);
        return;
      }
      searchParts({&statement, 1}, setting, refusal, asked,
                  [&](Setting inner) { searchChildren(*statement, inner); });
      return;
    }
    if (marks.startsThreads && source_.openmp) setting.analysed = false;
    searchChildren(*statement, setting);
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
      if (annotation(children[first]).startsScop) {
        while (end < children.size() && !annotation(children[end]).endsScop) ++end;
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
      const Annotation marks = annotation(statement);
      return loop && isa_and_nonnull<DeclStmt>(loop->getInit()) &&
             (marks.analyse || marks.independentLoops > 0) && !marks.sharesWork &&
             !marks.startsScop && marks.privates.empty() && marks.firstPrivates.empty() &&
             marks.extents.empty() && marks.condition.empty() &&
             source_.directives.find(statement->getBeginLoc())->second.size() == 1;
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
                                 {}, refusal))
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
      if (llvm::any_of(run, holdsLoop) && !tryLift({setting.function, run}, {}, refusal))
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

  void liftShared(const Stmt *loop, Setting setting, const Annotation &marks) {
    const SharedLoop shared =
        examineSharedLoop(*loop, setting.team, *setting.function, source_.directives);
    ir::Refusal refusal{
        "shared-by-threads",
        "it and another loop may rely on how threads share their iterations",
        {},
        "use a reduction clause, or write it as one sequential loop under '#pragma looplift'"};
    if ((shared.reliesOnPartition && source_.openmp) ||
        !tryLift({setting.function, {&loop, 1}, false, shared}, marks, refusal))
      report(*loop, refusal);
  }

  /// Lifts the unannotated loops that may find their data on the device.
  void liftImplicit(const Stmt *statement, const FunctionDecl &function) {
    if (!statement || isa<Expr>(statement) || lifted_.contains(statement)) return;
    const Annotation marks = annotation(statement);
    if (marks.off || marks.independentLoops > 0 || marks.startsThreads) return;
    ir::Refusal refusal;
    if (isa<ForStmt, CXXForRangeStmt>(statement) &&
        tryLift({&function, {&statement, 1}, true}, {.condition = "looplift_is_active()"}, refusal))
      return;
    for (const Stmt *child : statement->children()) liftImplicit(child, function);
  }

  bool tryLift(Request request, const Annotation &marks, ir::Refusal &refusal) {
    try {
      launch(request, marks);
      return true;
    } catch (const ir::Refusal &reason) {
      refusal = reason;
    } catch (const std::logic_error &fault) {
      refusal = {"internal-error",
                 std::string("of a fault in looplift: ") + fault.what(),
                 {},
                 "report it"};
    }
    // A generated file may hold hundreds of such regions.
    constexpr double leastEffort = 1.0 / 64;
    if (refusal.name == "too-complex" && !request.implicit && !request.mustFuse)
      effort_ = std::max(effort_ / 2, leastEffort);
    return refusal.name == "ragged-rows" && !std::exchange(request.raggedRows, true) &&
           tryLift(request, marks, refusal);
  }

  void launch(const Request &request, const Annotation &marks) {
    constexpr double implicitEffort = 1.0 / 16;
    const Lowered lowered = lower(source_, request);
    ir::Region &region = *lowered.region;
    region.statedExtents = static_cast<int>(marks.extents.size());
    region.keepsOrder = options_.keepsOrder;
    transforms::runPasses(region, options_.printAfter,
                          request.implicit || request.mustFuse ? implicitEffort : effort_);
    if (request.mustFuse &&
        (std::ranges::count(region.body, ir::Kind::Kernel, &ir::Stmt::kind) != 1 ||
         ir::contains(region.body, ir::Kind::Contract) ||
         std::ranges::count(region.remarks, "fused", &Remark::name) + 1 !=
             std::ssize(request.statements)))
      throw ir::Refusal{"dependence", "its loops do not fuse", {}, {}};
    Launch launch{.function = request.function,
                  .statements = {request.statements.begin(), request.statements.end()},
                  .launcher = device_.add(region),
                  .extents = marks.extents,
                  .condition = marks.condition,
                  .inTeam = request.shared && source_.openmp,
                  .implicit = request.implicit};
    for (const ir::Input &input : region.inputs)
      if (input.kind == ir::Input::Kind::Parameter)
        launch.arguments.push_back(lowered.hostNames.at(input.variable));
    for (const ir::Variable *result : region.results)
      launch.results.push_back(lowered.hostNames.at(result).variable);
    lifted_.insert(request.statements.begin(), request.statements.end());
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
  const LiftOptions &options_;
  std::set<const Decl *> visited_;
  std::vector<const FunctionDecl *> functions_;
  std::set<const Stmt *> lifted_;
  codegen::DeviceFile device_;
  LiftedFile file_;
  double effort_ = 1;
};

} // namespace

LiftedFile lift(ASTContext &context, const Directives &directives, const LiftOptions &options) {
  const Source source{context, directives, options.openmp, threadPrivatesIn(directives)};
  return Lifter(source, options).run();
}

std::vector<std::string> passNames() { return transforms::passNames(); }

} // namespace looplift::frontend
