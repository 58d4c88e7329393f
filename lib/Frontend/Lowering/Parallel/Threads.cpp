// Code that can tell the host's threads apart. It becomes a loop over their numbers, in which each
// has its own variables and the iterations that a static schedule gives it. The pass `threads` then
// looks for more parallelism than that.
#include "Frontend/Lowering/Lowering.h"
#include "IR/Shares.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;
using ArgumentKind = LaunchArgument::Kind;

namespace {

bool isCopiedIn(const VarDecl &variable, const FunctionDecl &function) {
  const QualType type = variable.getType();
  return (type->isPointerType() || type->isIntegralOrEnumerationType() ||
          type->isSpecificBuiltinType(BuiltinType::Float) ||
          type->isSpecificBuiltinType(BuiltinType::Double)) &&
         !type->isVariablyModifiedType() && !mayBeAliased(variable, function);
}

} // namespace

void Lowering::needThreads(const std::string &message) const {
  throw ir::Refusal{"shared-by-threads",
                    message,
                    here(),
                    {},
                    request_.mayBeByThread ? ir::Refusal::Kind::NeedsThreads
                                           : ir::Refusal::Kind::Other};
}

std::optional<Lowering::Value> Lowering::threadQuery(const FunctionDecl &callee) {
  static const std::map<StringRef, Expr Surroundings::*> queries = {
      {"omp_get_thread_num", &Surroundings::thread},
      {"omp_get_num_threads", &Surroundings::threads},
      {"omp_get_team_num", &Surroundings::team},
      {"omp_get_num_teams", &Surroundings::teams}};
  if (callee.getIdentifier() && callee.getName() == "omp_get_thread_num" &&
      !source_.annotations.honoured.openmp)
    memory_.note("hides threads");
  const auto query = isOpenMpQuery(callee) ? queries.find(callee.getName()) : queries.end();
  if (query == queries.end()) return std::nullopt;
  if (!(surroundings_.*query->second) || memory_.isInFunction)
    needThreads("it calls '" + callee.getNameAsString() + "' for a team that is not known here");
  return Value{surroundings_.*query->second};
}

/// With a constant for the number, all iterations share what each thread would have to itself.
void Lowering::noteHiddenNumbers(SourceRange code) {
  const SourceRange text = context_.getSourceManager().getExpansionRange(code).getAsRange();
  for (const SourceRange hidden : source_.annotations.pragmas.hiddenNumbers)
    if (hidden.getBegin() <= text.getEnd() && text.getBegin() <= hidden.getEnd())
      memory_.note("hides threads");
}

bool Lowering::isThreadLocal(const VarDecl &declaration) const {
  return declaration.getTLSKind() != VarDecl::TLS_None ||
         (!declaration.hasLocalStorage() &&
          source_.annotations.constructs.threadPrivates.contains(sourceKey(declaration)));
}

Place Lowering::threadLocal(const VarDecl &declaration) {
  if (const auto constants = table(declaration)) return *constants;
  // To name one with a constructor would make it in threads that never use it.
  const bool startsAsBytes = !declaration.getType()->isReferenceType() &&
                             !declaration.getType().isDestructedType() &&
                             (!context_.getLangOpts().CPlusPlus || !declaration.hasInit() ||
                              declaration.hasConstantInitialization());
  if (!surroundings_.thread || surroundings_.team || memory_.isInFunction || !startsAsBytes ||
      (!declaration.isFileVarDecl() && (frames_.size() > 1 || !request_.shared)))
    needThreads("'" + declaration.getNameAsString() + "' is thread-local");
  return ofThisThread(declaration, ArgumentKind::Address);
}

ir::Expr Lowering::hostValue(const std::string &name, const std::optional<std::string> &text) {
  if (!text)
    memory_.refuse("shared-by-threads", "only OpenMP knows how its threads share the work");
  if (long value = 0; !StringRef(*text).trim("()").getAsInteger(10, value))
    return ir::integer(value, ir::intType);
  ir::Variable *input = region_->addScalar(name, ir::intType, ir::Variable::Kind::Input);
  region_->inputs.push_back({.variable = input});
  hostNames_[input] = {.kind = ArgumentKind::Text, .symbol = *text};
  return ir::use(input);
}

ir::Expr Lowering::threadCount(const Stmt &statement, const Annotation &annotation) {
  if (!annotation.any(&Construct::startsThreads))
    return hostValue("threads", "looplift_team_size()");
  std::optional<std::string> count = "0";
  std::optional<std::string> limit = "0";
  for (const Stmt *each : {statements_.front(), &statement})
    for (const Construct *construct :
         source_.annotations
             .of(*each, function_, each == statements_.front() ? request_.outerPragmas : 0)
             .constructs) {
      if (construct->threadLimit != "0") limit = construct->threadLimit;
      if (construct->startsThreads) count = construct->threadCount;
      // The launch cannot evaluate what stands further in.
      if (each != statements_.front() && (!construct->promise.isUnconditional() ||
                                          count.value_or("").find('(') != std::string::npos))
        count.reset();
    }
  return hostValue("threads",
                   count && limit
                       ? std::optional(fmt::format("looplift_threads_for({}, {})", *count, *limit))
                       : std::nullopt);
}

/// For an Address, the variable. Otherwise the place of its value in an array of those of all
/// threads.
Place Lowering::ofThisThread(const VarDecl &declaration, ArgumentKind kind) {
  const QualType named = declaration.getType().getNonReferenceType();
  const QualType type = kind == ArgumentKind::Address
                            ? context_.getPointerType(context_.getBaseElementType(named))
                            : named;
  const std::string name = declaration.getNameAsString();
  if (named->isVariablyModifiedType()) noteOuterRows(declaration);
  const Layout &layout = layoutOf(type);
  const Place all =
      memory_.addMemory(name + "_of", "all of " + keyOf(declaration.getCanonicalDecl()), layout,
                        {.extent = ir::toLong(surroundings_.threads) * ir::integer(layout.bytes)});
  hostNames_.try_emplace(
      all.object->array,
      LaunchArgument{.kind = kind,
                     .variable = &declaration,
                     .type = kind != ArgumentKind::Value ? "looplift_address"
                             : type->isBooleanType() && !context_.getLangOpts().CPlusPlus ? "_Bool"
                                                                                          : "",
                     .ofThreads = true});
  const Place own = advance(all, surroundings_.thread, type);
  return kind == ArgumentKind::Address ? load(own, type, name).place : own;
}

void Lowering::forEachNumber(const char *name, const Expr &count, Expr &number,
                             const Action &action) {
  ir::Variable *counter = region_->addScalar(name, ir::intType, ir::Variable::Kind::Counter);
  threadNumbers_.insert(counter);
  const llvm::SaveAndRestore current(number, ir::use(counter));
  const llvm::SaveAndRestore names(frame().variables);
  const int orderings = orderings_;
  ir::For loop = ir::forLoop({counter, ir::integer(0), ir::toLong(count)}, {}, here());
  loop.body = nested(action);
  if (orderings != orderings_) memory_.refuse("dependence", "it relies on an order among threads");
  loop.trusted = true;
  memory_.emit(std::move(loop));
}

/// False if the statement is none whose threads are told apart.
bool Lowering::lowerByThread(const Stmt &statement, const Annotation &annotation) {
  const bool isWhole = &statement == statements_.front() && frames_.size() == 1;
  const bool startsThreads = annotation.any(&Construct::startsThreads);
  const bool inTeam = surroundings_.team && !surroundings_.thread && annotation.coveredLoops == 0;
  if (!request_.byThread || (!isWhole && !(startsThreads && inTeam && frames_.size() == 1))) {
    if (!annotation.declaredReductions.empty())
      needThreads("its reduction is user-defined, and its team is not known here");
    if (startsThreads) surroundings_.thread = surroundings_.threads = {};
    if (startsThreads && request_.byThread && annotation.coveredLoops == 0)
      needThreads("it starts threads of its own");
    return false;
  }
  if (annotation.coveredLoops == 0) return lowerThreadsBlock(statement, annotation), true;
  const auto isLastAggregate = [](const Listed &each) { return !each.type()->isScalarType(); };
  if (annotation.any(&Construct::startsTeams) || annotation.sharing == Sharing::Teams ||
      annotation.any(&Construct::isTaskLoop) || annotation.any(&Construct::ordersThreads) ||
      !annotation.linears.empty() || llvm::any_of(annotation.lastPrivates, isLastAggregate) ||
      (!annotation.lastPrivates.empty() && annotation.constructs.back()->chunk != "0"))
    memory_.refuse("shared-by-threads",
                   "it tells threads apart under a directive that hides their shares");
  surroundings_.threads = threadCount(statement, annotation);
  const std::vector<Place> originals = originalsOf(annotation);
  forEachNumber("thread", surroundings_.threads, surroundings_.thread,
                [&] { lowerShare(statement, annotation, originals); });
  return true;
}

void Lowering::lowerShare(const Stmt &loop, const Annotation &annotation,
                          const std::vector<Place> &originals) {
  std::vector<std::tuple<const VarDecl *, Place, Place>> copies;
  for (const Listed &named : request_.shared ? request_.shared->varying : ListedVariables()) {
    const auto &variable = *cast<VarDecl>(named.declaration);
    const QualType type = variable.getType();
    if (!isCopiedIn(variable, function_)) {
      frame().variables[&variable] = ofThisThread(variable, ArgumentKind::Address);
      continue;
    }
    const Place home =
        ofThisThread(variable, type->isPointerType() ? ArgumentKind::Pointer : ArgumentKind::Value);
    const Place own = frame().variables[&variable] = addLocal(named.name(), &variable, type, false);
    store(own, type, load(home, type, named.name()));
    if (!isOnlyRead(variable, statements_) && isLive(variable) &&
        !(holds(annotation.discarded, &variable)))
      copies.emplace_back(&variable, home, own);
  }
  std::vector<Action> merges;
  for (const auto [reduction, start] : llvm::zip(annotation.declaredReductions, originals))
    merges.push_back(copyToReduce(reduction, start));
  lowerWithCopies(loop, annotation);
  if (!ir::confineToShare(*memory_.block, annotation.parallelLoops, surroundings_.thread,
                          surroundings_.threads,
                          hostValue("chunk", annotation.constructs.back()->chunk)))
    memory_.refuse("uncounted-loop", "its threads' shares are not known when the loop starts");
  for (const Action &merge : merges) merge();
  for (const auto &[variable, home, own] : copies) {
    store(home, variable->getType(), load(own, variable->getType(), ""));
    hostNames_.at(home.object->array).isResult = true;
  }
}

/// Each team, or each thread of each, runs all of the block.
void Lowering::lowerThreadsBlock(const Stmt &block, const Annotation &annotation) {
  const std::vector<Place> originals = originalsOf(annotation);
  if (annotation.any(&Construct::startsTeams) && !originals.empty())
    memory_.refuse("unsupported-clause", "teams share a user-defined reduction");
  const auto lowerOne = [&] {
    Annotation plain = annotation;
    std::vector<Action> merges;
    for (const auto &reduction : std::exchange(plain.reductions, {}))
      merges.push_back(copyToReduce(reduction));
    for (const auto [reduction, start] : llvm::zip(annotation.declaredReductions, originals))
      merges.push_back(copyToReduce(reduction, start));
    lowerWithCopies(block, plain);
    for (const auto &merge : merges) merge();
  };
  const auto lowerTeam = [&] {
    if (!annotation.any(&Construct::startsThreads)) return lowerOne();
    surroundings_.threads = threadCount(block, annotation);
    surroundings_.isThreadsBlock = true;
    forEachNumber("thread", surroundings_.threads, surroundings_.thread, lowerOne);
  };
  const auto teams = llvm::find_if(annotation.constructs, std::mem_fn(&Construct::startsTeams));
  if (teams == annotation.constructs.end()) return lowerTeam();
  surroundings_.teams = hostValue("teams", (*teams)->teamCount);
  forEachNumber("team", surroundings_.teams, surroundings_.team, lowerTeam);
}

} // namespace looplift::frontend
