#include "Frontend/Directives/Annotations.h"

#include "Frontend/Source/SourceUses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

namespace looplift::frontend {

using namespace clang;
using enum Treatment::Kind;

namespace {

void addOnce(ListedVariables &list, const Listed &variable) {
  if (!llvm::is_contained(list, variable)) list.push_back(variable);
}

/// Those that the first `count` loops of a nest set, and do not declare.
std::vector<const ValueDecl *> countersOf(const Stmt *statement, int count) {
  std::vector<const ValueDecl *> counters;
  for (; count > 0; --count) {
    const auto *loop = dyn_cast<ForStmt>(statement->IgnoreContainers());
    if (!loop) break;
    if (const auto *start = dyn_cast_or_null<Expr>(loop->getInit()))
      if (const Expr *target = assignedBy(*start->IgnoreImplicit()))
        counters.push_back(declarationOf(*target));
    statement = loop->getBody();
  }
  return counters;
}

void addVariables(const Construct &construct, const Stmt &statement, Annotation &annotation) {
  const auto counters = countersOf(&statement, construct.keepsCounters ? 0 : construct.loops);
  std::map<SourceKey, Listed> named;
  for (const Listed &variable : outerVariablesOf(statement)) {
    const SourceKey key = sourceKey(*variable.declaration);
    named.emplace(key, variable);
    bool isKept = construct.lastPrivates.contains(key);
    if (isKept) addOnce(annotation.lastPrivates, variable);
    for (const auto &[reduced, combine, binding] : construct.reductions)
      if (reduced == key) {
        isKept = true;
        annotation.reductions.push_back({variable, combine, binding});
      }
    if (construct.declaredReductions.contains(key))
      annotation.declaredReductions.push_back({variable, construct.declaredReductions.at(key)});
    isKept |= std::ranges::count(construct.linears, key, &Construct::Linear::variable) != 0;
    const bool isPrivate = construct.privates.contains(key);
    const bool isCopied = construct.firstPrivates.contains(key);
    const bool counts =
        construct.treatment == Implemented && llvm::is_contained(counters, variable.declaration);
    annotation.usesSections |= construct.sections.contains(key);
    if (isPrivate) addOnce(annotation.privates, variable);
    if (isCopied) addOnce(annotation.firstPrivates, variable);
    if (construct.binding && !isKept && (isPrivate || isCopied || counts))
      addOnce(annotation.discarded, variable);
    if (construct.devicePointers.contains(key)) addOnce(annotation.devicePointers, variable);
  }
  for (const auto &[variable, step, stepVariable] : construct.linears) {
    const auto found = named.find(variable);
    const auto foundStep = named.find(stepVariable);
    if (!construct.binding ||
        (found != named.end() &&
         llvm::is_contained(countersOf(&statement, 1), found->second.declaration)))
      continue;
    if (found == named.end() || construct.loops > 1 ||
        (!stepVariable.empty() && foundStep == named.end()))
      annotation.objection = "its 'linear' clause is not supported in this form";
    else
      annotation.linears.push_back(
          {found->second, step,
           stepVariable.empty() ? std::nullopt : std::optional(foundStep->second)});
  }
}

void add(const Construct &construct, Annotation &annotation) {
  annotation.constructs.push_back(&construct);
  if (construct.treatment == Hint) return;
  annotation.binding |= construct.binding;
  if (annotation.objection.empty() && construct.treatment != OnHost)
    annotation.objection = construct.objection;
  if (construct.treatment == Refused && annotation.objection.empty())
    annotation.objection = "'" + construct.name + "' is not supported";
  annotation.analyse |= construct.isAccCompute;
  annotation.promise.add(construct.promise);
  if (construct.isAccLoop) annotation.accLoops = construct.loops;
  if (construct.isParallelLoop ||
      (construct.isAccLoop && annotation.any(&Construct::isAccParallel)))
    annotation.parallelLoops = construct.loops;
  const bool hasOwnSharers = annotation.any(
      construct.sharing == Sharing::Teams ? &Construct::startsTeams : &Construct::startsThreads);
  if (construct.sharing != Sharing::None && !hasOwnSharers) annotation.sharing = construct.sharing;
}

void addOwnPragma(const Pragma &pragma, Annotation &annotation) {
  if (pragma.family == "looplift") {
    (llvm::is_contained(pragma.words, "off") ? annotation.off : annotation.analyse) = true;
    llvm::append_range(annotation.extents, pragma.extents);
  }
  if (pragma.family == "scop" || pragma.family == "endscop")
    annotation.startsScop = pragma.family == "scop";
  annotation.endsScop |= pragma.family == "endscop";
}

} // namespace

ListedVariables outerVariablesOf(const Stmt &statement) {
  ListedVariables found;
  std::set<const Decl *> seen;
  walk(&statement, [&](const Stmt &part) {
    if (const auto *declarations = dyn_cast<DeclStmt>(&part))
      seen.insert(declarations->decl_begin(), declarations->decl_end());
    if (const auto *lambda = dyn_cast<LambdaExpr>(&part))
      seen.insert(lambda->getCallOperator()->param_begin(), lambda->getCallOperator()->param_end());
    const ValueDecl *named =
        isa<DeclRefExpr, MemberExpr>(part) ? declarationOf(cast<Expr>(part)) : nullptr;
    if (named && seen.insert(named).second) found.push_back({named, cast<Expr>(&part)});
  });
  return found;
}

bool holds(const ListedVariables &list, const ValueDecl *declaration) {
  return llvm::is_contained(list, Listed{cast<ValueDecl>(declaration->getCanonicalDecl())});
}

const Complaint *Annotations::complaintAbout(const Pragma &pragma, SourceLocation next) const {
  const SourceManager &sources = context_.getSourceManager();
  const SourceLocation start = sources.getExpansionLoc(pragma.location);
  const unsigned first = sources.getFileOffset(start);
  const unsigned end =
      next.isValid() ? std::max(sources.getFileOffset(sources.getExpansionLoc(next)), first + 1)
                     : UINT_MAX;
  const auto found = llvm::find_if(constructs.complaints, [&](const Complaint &complaint) {
    return complaint.file == sources.getFilename(start) && first <= complaint.offset &&
           complaint.offset < end;
  });
  return found == constructs.complaints.end() ? nullptr : &*found;
}

const Construct *Annotations::constructOf(const Pragma &pragma, SourceLocation next,
                                          const FunctionDecl &function) const {
  if (!pragma.isDirective()) return nullptr;
  const auto [entry, isNew] = known_.try_emplace({&pragma, &function});
  std::optional<Construct> &construct = entry->second;
  if (!isNew) return construct ? &*construct : nullptr;
  const SpelledDirective spelled = spelledDirective(pragma.family, pragma.words);
  if (spelled.declares) return nullptr;
  const auto found = constructs.byPragma.find(
      {instanceKey(function), sourceKey(pragma.location, context_.getSourceManager())});
  // Clang's tree shows the variant that Clang would choose.
  const bool isRead = found != constructs.byPragma.end() && spelled.name != "omp metadirective";
  construct =
      isRead ? found->second
             : Construct{.name = spelled.name,
                         .treatment = spelled.treatment,
                         .standsAlone = spelled.standsAlone,
                         .binding = pragma.family == "omp" ? honoured.openmp : honoured.openacc};
  const Complaint *complaint = complaintAbout(pragma, isRead ? next : SourceLocation());
  if (pragma.isAttribute)
    construct->objection = "its directive is written as an attribute";
  else if (complaint)
    construct->objection =
        "Clang does not accept '" + construct->name + "' (" + complaint->message + ")";
  else if (!isRead && spelled.treatment != Refused)
    construct->objection = "Clang does not accept '" + construct->name + "' here";
  return &*construct;
}

std::vector<const Construct *> Annotations::constructsBefore(SourceLocation token,
                                                             const FunctionDecl &function) const {
  const std::span<const Pragma> all = pragmas.before(token);
  std::vector<const Construct *> found;
  found.reserve(all.size());
  for (std::size_t at = 0; at < all.size(); ++at)
    found.push_back(
        constructOf(all[at], at + 1 < all.size() ? all[at + 1].location : token, function));
  return found;
}

Annotation Annotations::of(const Stmt &statement, const FunctionDecl &function,
                           std::size_t outer) const {
  Annotation annotation;
  for (const Pragma &pragma : pragmas.before(statement.getBeginLoc()))
    addOwnPragma(pragma, annotation);
  const auto found = constructsBefore(statement.getBeginLoc(), function);
  for (const Construct *construct : llvm::drop_begin(found, outer)) {
    if (!construct) continue;
    add(*construct, annotation);
    if (construct->standsAlone) continue;
    annotation.coveredLoops = std::max(annotation.coveredLoops, construct->loops);
    addVariables(*construct, statement, annotation);
  }
  if (!annotation.any(&Construct::startsThreads))
    for (const Construct *construct : annotation.constructs)
      annotation.promise.add(construct->teamsPromise);
  // Nothing may stand between `target` and `teams`, and teams have no barrier to meet at.
  annotation.analyse |=
      annotation.any(&Construct::startsTeams)
          ? onlySharesLoops(statement, function)
          : annotation.any(&Construct::isTarget) && startsWithTeams(statement, function);
  return annotation;
}

Annotation Annotations::atEndOf(const CompoundStmt &block, const FunctionDecl &function) const {
  Annotation annotation;
  for (const Construct *construct : constructsBefore(block.getRBracLoc(), function))
    if (construct) add(*construct, annotation);
  return annotation;
}

bool Annotations::startsWithTeams(const Stmt &block, const FunctionDecl &function) const {
  const auto *compound = dyn_cast<CompoundStmt>(&block);
  return compound && compound->size() == 1 &&
         (of(*compound->body_front(), function).any(&Construct::startsTeams) ||
          startsWithTeams(*compound->body_front(), function));
}

bool Annotations::onlySharesLoops(const Stmt &block, const FunctionDecl &function) const {
  const auto *compound = dyn_cast<CompoundStmt>(&block);
  return compound && llvm::all_of(compound->body(), [&](const Stmt *child) {
           const auto *declarations = dyn_cast<DeclStmt>(child);
           if (!declarations)
             return of(*child, function).sharing != Sharing::None ||
                    onlySharesLoops(*child, function);
           return llvm::none_of(declarations->children(), [&](const Stmt *start) {
             return isa_and_nonnull<Expr>(start) && cast<Expr>(start)->HasSideEffects(context_);
           });
         });
}

std::size_t Annotations::standalonePragmas(const Stmt &statement,
                                           const FunctionDecl &function) const {
  const std::span<const Pragma> all = pragmas.before(statement.getBeginLoc());
  const auto found = constructsBefore(statement.getBeginLoc(), function);
  std::size_t count = 0;
  bool isLeading = true;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (found[at] ? found[at]->standsAlone : isLeading && all[at].standsAlone()) count = at + 1;
    isLeading = count == at + 1 || (isLeading && !found[at]);
  }
  return count;
}

std::size_t Annotations::outerPragmas(const Stmt &statement, const FunctionDecl &function) const {
  const auto found = constructsBefore(statement.getBeginLoc(), function);
  const std::size_t standalone = standalonePragmas(statement, function);
  for (std::size_t end = found.size(); end > standalone; --end) {
    const Construct *construct = found[end - 1];
    if (!construct) continue;
    const Annotation inner = of(statement, function, end);
    bool joins = construct->loops > 0 || construct->isAccCompute || construct->treatment == Refused;
    if (construct->treatment == Implemented && !joins) {
      if (construct->startsThreads)
        joins = inner.sharing == Sharing::Threads;
      else if (construct->startsTeams)
        joins = inner.sharing == Sharing::Teams || onlySharesLoops(statement, function);
      else if (construct->isTarget)
        joins = inner.asks() || inner.any(&Construct::startsTeams) ||
                startsWithTeams(statement, function);
      joins |= !construct->objection.empty();
    }
    if (!joins) return end;
  }
  return standalone;
}

std::string Annotations::objectionToFile() const {
  if (!pragmas.ignoredExtension.empty())
    return "the file uses '" + pragmas.ignoredExtension + "', which Clang ignores";
  for (const auto &[token, all] : pragmas.byToken)
    for (std::size_t at = 0; at < all.size() && honoured.openmp; ++at) {
      const SpelledDirective spelled = spelledDirective(all[at].family, all[at].words);
      if (!all[at].isDirective() || !spelled.declares ||
          (spelled.treatment != Refused && spelled.name != "omp threadprivate"))
        continue;
      if (const Complaint *complaint =
              complaintAbout(all[at], at + 1 < all.size() ? all[at + 1].location : token))
        return "Clang does not accept this file's '" + spelled.name + "' (" + complaint->message +
               ")";
    }
  return {};
}

} // namespace looplift::frontend
