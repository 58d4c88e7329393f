// What directives mean for the statements that they govern: promises, private copies, reductions.
#include "Frontend/Lowering/Lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;

namespace {

bool isAggregate(const Listed &variable) {
  return variable.type()->isArrayType() || variable.type()->isRecordType();
}

/// Its copies may differ from it, or making one may have effects.
bool hasOwnCopyConstructor(QualType type) {
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || record->isInStdNamespace() || record->hasTrivialCopyConstructor()) return false;
  const auto isOwn = [](const CXXConstructorDecl *each) {
    return each->isCopyConstructor() && each->isUserProvided();
  };
  return llvm::any_of(record->ctors(), isOwn) ||
         llvm::any_of(record->bases(),
                      [](auto &base) { return hasOwnCopyConstructor(base.getType()); }) ||
         llvm::any_of(record->fields(),
                      [](auto *each) { return hasOwnCopyConstructor(each->getType()); });
}

} // namespace

void Lowering::checkDirectives(const Stmt &statement, const Annotation &annotation) {
  if (annotation.off) memory_.refuse("turned-off", "part of it is marked 'looplift off'");
  if (!annotation.objection.empty()) memory_.refuse("unsupported-directive", annotation.objection);
  const bool isWhole = &statement == statements_.front() && statements_.size() == 1;
  const bool hasOwnThreads =
      surroundings_.hasThreads || request_.shared || annotation.any(&Construct::startsThreads);
  if (request_.implicit && (annotation.asks() || annotation.startsScop))
    memory_.refuse("unsupported-code", "it holds annotated code");
  region_->hasAnnotatedParts |= request_.hasParts && annotation.asks();
  for (const Construct *construct : annotation.constructs) {
    const auto refuse = [&](const char *what) {
      memory_.refuse("shared-by-threads", "it holds '" + construct->name + "', " + what);
    };
    if (construct->ordersThreads && !construct->isCritical) ++orderings_;
    if (!construct->binding || construct->treatment == Treatment::Kind::Hint) continue;
    if (construct->isBarrier && surroundings_.isThreadsBlock && surroundings_.thread &&
        !memory_.isInFunction) {
      memory_.emit(ir::Barrier{here(), surroundings_.thread->variable});
      continue;
    }
    if (construct->copiesIn) refuse("whose 'copyin' needs a block of its own around the loop");
    if (!construct->dependences.empty() &&
        (!isWhole || source_.annotations.constructs.hasDetachedTasks))
      refuse("whose dependences a launch cannot wait for");
    if (isPartOfWholeTeam(*construct)) continue;
    if (construct->treatment == Treatment::Kind::OnHost ||
        (construct->isMasked && !construct->startsThreads && !isWhole))
      refuse("which only the host can run");
    if ((construct->startsThreads || construct->startsTeams) && annotation.parallelLoops == 0 &&
        !(request_.byThread && (isWhole || surroundings_.team)) &&
        !source_.annotations.onlySharesLoops(statement, *frame().function))
      refuse("whose threads each run its block");
    if (!hasOwnThreads && construct->loops == 0 &&
        (construct->ordersThreads || (construct->isAtomic && request_.implicit)))
      refuse("which concerns threads outside it");
  }
  if (annotation.sharing != Sharing::None && annotation.binding &&
      (!surroundings_.hasThreads || request_.byThread) && !(isWhole && request_.shared))
    memory_.refuse("shared-by-threads", "it holds a loop that threads outside it share");
}

/// Leaves `parallelLoops` set only if any split of the iterations among threads is legal.
void Lowering::settlePromise(const Stmt &statement, Annotation &annotation) {
  const bool isWhole = &statement == statements_.front() && statements_.size() == 1;
  bool promised = isWhole ? request_.promised : annotation.promise.isUnconditional();
  const bool startsThreads = annotation.any(&Construct::startsThreads) ||
                             annotation.any(&Construct::startsTeams) ||
                             annotation.any(&Construct::isAccCompute);
  if (startsThreads)
    surroundings_.hasThreads = promised;
  else if (!isWhole)
    promised &= surroundings_.hasThreads.value_or(annotation.accLoops > 0);
  surroundings_.usesSections |= annotation.usesSections;
  surroundings_.hasChunks |= annotation.any(&Construct::hasChunk);
  surroundings_.inAccSerial |= annotation.any(&Construct::isAccSerial);
  surroundings_.inAccParallel |= annotation.any(&Construct::isAccParallel);
  if (surroundings_.inAccParallel)
    annotation.parallelLoops = std::max(annotation.parallelLoops, annotation.accLoops);
  if (!promised || surroundings_.inAccSerial || memory_.learnt("hides threads"))
    annotation.parallelLoops = 0;
  if (isWhole && request_.shared)
    llvm::copy_if(request_.shared->privates, std::back_inserter(annotation.privates),
                  [&](const Listed &each) {
                    return !request_.byThread ||
                           !llvm::is_contained(request_.shared->varying, each);
                  });
}

Place Lowering::privateCopy(const Listed &variable, bool binding) {
  const QualType type = variable.type();
  if (type.isDestructedType() != QualType::DK_none)
    memory_.refuse("unsupported-type", "the private '" + variable.name() + "' has a destructor",
                   "declare it inside the loop");
  const Place copy = addLocal(variable.name(), variable.use, type, false);
  if (request_.shared && llvm::is_contained(request_.shared->blocks, variable) &&
      llvm::is_contained(request_.shared->privates, variable)) {
    // An iteration that runs as written would have to free it.
    if (memory_.isGeneral()) memory_.refuse("unsupported-code", "it allocates memory");
    store(copy, type, rvalue(*cast<VarDecl>(variable.declaration)->getInit()));
  }
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!binding || !record || record->hasTrivialDefaultConstructor()) return copy;
  // Only a declaration that calls the default constructor shows what that does.
  const auto *declared = dyn_cast<VarDecl>(variable.declaration);
  const auto *start = dyn_cast_or_null<CXXConstructExpr>(
      declared && declared->getInit() ? declared->getInit()->IgnoreImplicit() : nullptr);
  if (layoutOf(type).type.isComplex())
    zero(copy, type);
  else if (start && start->getConstructor()->isDefaultConstructor() &&
           (start->getNumArgs() == 0 || isa<CXXDefaultArgExpr>(start->getArg(0))))
    construct(copy, *start);
  else
    memory_.refuse("unsupported-clause", "the private '" + variable.name() + "' has a constructor",
                   "declare it inside the loop");
  return copy;
}

/// Counts what the variable owns, as a vector does its elements.
bool Lowering::writes(const Listed &variable, const ir::Effects &effects) {
  const Object *object = lvalue(*variable.use).object;
  const bool ownsPointees = !variable.type().isTriviallyCopyableType(context_);
  ir::Variables parts;
  if (object->array) parts.insert(object->array);
  for (const auto &[offset, number] : object->numbers) parts.insert(number);
  for (const ir::Input &input : region_->inputs) {
    const bool isPointee = input.variable->isArray() && input.kind != ir::Input::Kind::Offset;
    if (input.base && parts.contains(input.base) && (ownsPointees || !isPointee))
      parts.insert(input.variable);
  }
  const auto isAddressed = [&](const ir::Input &input) {
    return input.kind == ir::Input::Kind::Distance && !input.origin && parts.contains(input.base);
  };
  if (effects.touchesUnknownMemory &&
      (object->array == region_->addressSpace || llvm::any_of(region_->inputs, isAddressed)))
    return true;
  return llvm::any_of(parts, [&](ir::Variable *part) { return effects.written.contains(part); });
}

/// The region reads the original of a firstprivate array or object, so it must not write it.
void Lowering::checkFirstPrivate(const Listed &variable, const ir::Effects &effects) {
  if (writes(variable, effects) && request_.byThread &&
      variable.type().isTriviallyCopyableType(context_))
    memory_.learn("copied " + keyOf(variable.declaration));
  if (writes(variable, effects))
    throw ir::Refusal{"unsupported-clause", "it writes the firstprivate '" + variable.name() + "'",
                      here(), "make it private, or declare it inside the loop",
                      ir::Refusal::Kind::NeedsThreads};
  if (hasOwnCopyConstructor(variable.type()))
    memory_.refuse("unsupported-clause",
                   "the firstprivate '" + variable.name() + "' has a copy constructor",
                   "share it instead");
  region_->overlapMatters = true;
}

void Lowering::lowerAnnotated(const Stmt &statement, Annotation annotation) {
  checkDirectives(statement, annotation);
  if (annotation.constructs.empty()) return lowerPlainly(statement, annotation);
  const llvm::SaveAndRestore surroundings(surroundings_);
  settlePromise(statement, annotation);
  if (!lowerByThread(statement, annotation) && !lowerInWholeTeam(statement, annotation))
    lowerWithCopies(statement, annotation);
}

/// One copy serves the whole statement, as it would one thread.
void Lowering::lowerWithCopies(const Stmt &statement, const Annotation &annotation) {
  const Stmt *const governed = &statement;
  std::map<const ValueDecl *, Place> copies;
  for (const Listed &variable : annotation.discarded) {
    const bool isCopied = llvm::is_contained(annotation.firstPrivates, variable);
    if (isOnlyRead(*variable.declaration, {&governed, 1}) ||
        (isAggregate(variable) && !memory_.learnt("copied " + keyOf(variable.declaration)) &&
         (isCopied || annotation.parallelLoops > 0)))
      continue;
    const Place own = copies[variable.declaration] = privateCopy(variable, !isCopied);
    if (isCopied && isAggregate(variable))
      copy(own, lvalue(*variable.use), variable.type());
    else if (isCopied)
      store(own, variable.type(), rvalue(*variable.use));
  }
  const auto originals = frame().variables;
  for (const auto &[declaration, copy] : copies) frame().variables[declaration] = copy;
  if (annotation.coveredLoops == 0) {
    llvm::append_range(surroundings_.reductions, annotation.reductions);
    llvm::append_range(surroundings_.scratch, annotation.privates);
    llvm::append_range(surroundings_.scratch, annotation.firstPrivates);
  }

  const std::size_t first = memory_.block->size();
  if (annotation.any(&Construct::isAtomic))
    lowerAtomic(statement, annotation);
  else if (annotation.any(&Construct::isCritical))
    lowerCritical(statement, annotation);
  else
    lowerPlainly(statement, annotation);
  for (const Listed &variable : annotation.firstPrivates) {
    if (!isAggregate(variable) || !annotation.binding || copies.contains(variable.declaration))
      continue;
    ir::Effects effects;
    for (const ir::Stmt &lowered : llvm::drop_begin(*memory_.block, first)) effects.add(lowered);
    checkFirstPrivate(variable, effects);
  }
  for (const auto &[declaration, copy] : copies)
    if (const auto original = originals.find(declaration); original != originals.end())
      frame().variables[declaration] = original->second;
    else
      frame().variables.erase(declaration);
}

/// Without OpenMP, `private` is only a hint, and later code sees the last iteration's value.
bool Lowering::mayBeReadOutside(const Listed &variable) const {
  const auto *local = dyn_cast<VarDecl>(variable.declaration);
  if (!local) return true;
  if (!isAggregate(variable)) return frames_.size() == 1 && isLive(*local);
  const FunctionDecl &function = *frames_.back().function;
  const std::function<bool(const Stmt *)> names = [&](const Stmt *statement) {
    if (!statement) return false;
    if (const auto *expr = dyn_cast<clang::Expr>(statement)) {
      if (declarationOf(*expr) == local) return true;
    } else if (const Annotation marks = source_.annotations.of(*statement, function);
               holds(marks.privates, local) || (marks.sharing != Sharing::None && request_.shared &&
                                                holds(request_.shared->privates, local))) {
      return false;
    }
    return llvm::any_of(statement->children(), names);
  };
  return !local->isLocalVarDecl() || local->getType()->isReferenceType() ||
         names(function.getBody());
}

void Lowering::stepLinears(const Annotation &annotation, const std::vector<Place> &values) {
  for (const auto &[linear, next] : llvm::zip(annotation.linears, values)) {
    const QualType type = linear.variable.type();
    const Expr value = load(next, type, "").number;
    const Expr step =
        linear.stepVariable ? number(*linear.stepVariable->use) : ir::integer(linear.step);
    store(lvalue(*linear.variable.use), type, {value});
    store(next, type, {value + ir::convert(step, value->type)});
  }
}

/// A loop with its body and clauses, but no counter or bounds yet. The body reads `seen` for it.
ir::For Lowering::iterate(const Stmt &loop, const Annotation &annotation, const VarDecl *counter,
                          ir::Variable *seen, const Action &body) {
  ir::For lowered{here()};
  const int independent = std::max(annotation.parallelLoops, collapsed_);
  const int collapsed = collapsed_;
  lowered.reductions = collapsed_ > 0 ? collapsedReductions_ : reductionsOf(loop, annotation);
  const llvm::SaveAndRestore reductions(collapsedReductions_, lowered.reductions);
  ListedVariables privates = collapsed_ > 0 ? collapsedPrivates_ : ListedVariables();
  if (independent > 0) llvm::append_range(privates, annotation.privates);
  const llvm::SaveAndRestore inherited(collapsedPrivates_, privates);
  const llvm::SaveAndRestore counters(sharedCounters_,
                                      collapsed_ > 0 ? sharedCounters_ : ir::Variables());
  sharedCounters_.insert(seen);
  const llvm::SaveAndRestore names(frame().variables);
  const llvm::SaveAndRestore conditional(conditional_, false);
  const llvm::SaveAndRestore binding(privatesBind_,
                                     collapsed_ > 0 ? privatesBind_ : annotation.binding);
  const llvm::SaveAndRestore blockReductions(surroundings_.reductions);
  if (!annotation.constructs.empty()) surroundings_.reductions.clear();

  std::vector<Place> linears;
  for (const Annotation::Linear &linear : annotation.linears) {
    const Listed &variable = linear.variable;
    const Stmt *const whole = &loop;
    if (!variable.type()->isIntegerType() ||
        (linear.stepVariable && !isOnlyRead(*linear.stepVariable->declaration, {&whole, 1})))
      memory_.refuse("unsupported-clause",
                     "the linear '" + variable.name() + "' is no plain integer");
    linears.push_back(
        addLocal(variable.name() + "_next", variable.declaration, variable.type(), false));
    store(linears.back(), variable.type(), rvalue(*variable.use));
  }

  const int orderings = orderings_ + memory_.partStores;
  collapsed_ = std::max(independent - 1, 0);
  // The iterations take turns with these, which each thread would have to itself.
  ListedVariables scratch = surroundings_.scratch;
  llvm::append_range(scratch, annotation.lastPrivates);
  if (!annotation.binding) llvm::append_range(scratch, annotation.firstPrivates);
  const llvm::SaveAndRestore inheritedScratch(surroundings_.scratch,
                                              collapsed_ > 0 ? scratch : surroundings_.scratch);
  std::vector<std::pair<std::string, Place>> copies;
  std::vector<Place> reused;
  ir::Variables copied;
  lowered.body = nested([&] {
    for (const Listed &named : privates.empty() ? privates : outerVariablesOf(loop)) {
      const std::string lesson = "shared " + keyOf(named.declaration) + keyOf(&loop);
      if (!llvm::is_contained(privates, named) || memory_.learnt(lesson) ||
          (counter && named.declaration == counter->getCanonicalDecl()) ||
          llvm::is_contained(annotation.lastPrivates, named))
        continue;
      if (!privatesBind_ && mayBeReadOutside(named)) {
        scratch.push_back(named);
        continue;
      }
      std::erase(scratch, named);
      const Place copy = privateCopy(named, privatesBind_);
      frame().variables[named.declaration] = copy;
      copies.emplace_back(lesson, copy);
      if (request_.shared && &loop == statements_.front() && isAggregate(named) &&
          llvm::is_contained(request_.shared->reused, named))
        reused.push_back(copy);
    }
    copied = ir::Effects(*memory_.block).declared;
    stepLinears(annotation, linears);
    body();
  });
  collapsed_ = 0;

  const ir::Effects effects(lowered.body);
  for (const auto &[lesson, copy] : copies) {
    const auto isWritten = [&](const auto &field) {
      return effects.written.contains(field.second);
    };
    if (!memory_.isByAddress(copy) && copy.object->pointers.empty() &&
        llvm::none_of(copy.object->numbers, isWritten))
      memory_.learn(lesson);
  }
  if (llvm::any_of(reused,
                   [&](const Place &copy) { return isIndexedByIteration(copy, lowered.body); }))
    memory_.refuse("shared-by-threads",
                   "a later loop may read what each thread leaves in its own array");
  guardPrivates(copied, lowered.body, surroundings_.hasChunks);
  const Stmt *const whole = &loop;
  const bool fillsScratch =
      independent > 0 &&
      (surroundings_.usesSections || llvm::any_of(scratch, [&](const Listed &named) {
         return isAggregate(named) && !isOnlyRead(*named.declaration, {&whole, 1}) &&
                writes(named, effects);
       }));
  // Each gang has its own copy of the arrays that its block declares.
  const bool fillsLocal =
      llvm::any_of(effects.written,
                   [&](ir::Variable *array) {
                     return array->kind == ir::Variable::Kind::Private &&
                            !effects.declared.contains(array);
                   }) ||
      (memory_.isGeneral() && &loop != statements_.front() && effects.touchesUnknownMemory &&
       collapsed == 0 && !annotation.constructs.empty());
  const bool usesOwnVariables = request_.shared && !request_.hasParts &&
                                &loop == statements_.front() && independent > 0 &&
                                !restsOnAgreement(lowered, effects);
  if (usesOwnVariables && request_.byThread)
    memory_.refuse("shared-by-threads", "it changes a variable that each thread has its own of");
  lowered.trusted = independent > 0 && !fillsScratch && !fillsLocal && !usesOwnVariables &&
                    orderings == orderings_ + memory_.partStores &&
                    !annotation.any(&Construct::ordersThreads);
  if (!lowered.trusted)
    std::erase_if(lowered.reductions, [](const ir::Reduction &each) { return !each.binding; });
  return lowered;
}

std::vector<ir::Reduction> Lowering::reductionsOf(const Stmt &loop, const Annotation &annotation) {
  std::vector<ir::Reduction> reductions;
  if (annotation.constructs.empty()) return reductions;
  const ListedVariables named = outerVariablesOf(loop);
  for (const auto &[variable, combine, binding] :
       llvm::concat<const Annotation::Reduction>(annotation.reductions, surroundings_.reductions)) {
    if (!llvm::is_contained(named, variable)) continue;
    const QualType type = variable.type();
    Place place = type->isPointerType() ? pointer(*variable.use) : lvalue(*variable.use);
    const Layout &layout = layoutOf(type->isPointerType() ? type->getPointeeType() : type);
    if (!layout.isNumber() || layout.type.isHalf())
      memory_.refuse("unsupported-clause",
                     "the type of '" + variable.name() + "' cannot be reduced");
    if (type->isArrayType()) place = memory_.decay(place, layout, 0, variable.name());
    place.alone &= !type->isPointerType();
    ir::Variable *reduced = memory_.number(place, layout)->variable;
    if (reduced == region_->addressSpace || (memory_.isGeneral() && reduced->isArray() &&
                                             (!region_->functions.empty() || memory_.isInFunction)))
      memory_.refuse("unsupported-clause",
                     "it reduces '" + variable.name() + "' through a pointer");
    if (std::ranges::count(reductions, reduced, &ir::Reduction::variable) == 0)
      reductions.push_back({.variable = reduced, .combine = combine, .binding = binding});
  }
  return reductions;
}

} // namespace looplift::frontend
