#include "Frontend/Directives/Teams.h"

#include "Frontend/Directives/SystemHeaders.h"
#include "Frontend/Directives/ThreadBlocks.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

namespace looplift::frontend {

using namespace clang;

namespace {

using Declarations = std::set<const ValueDecl *>;

/// It calls a function of another file, which could give the thread's number.
bool mayAskWhichThread(const Stmt &statement) {
  const auto *call = dyn_cast<CallExpr>(&statement);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return call && call->getType()->isIntegerType() &&
         (!callee ||
          (!callee->hasBody() && !isInSystemHeader(*callee) && callee->getBuiltinID() == 0));
}

bool mayAllocate(const Stmt &statement) {
  const auto *call = dyn_cast<CallExpr>(&statement);
  return isa<CXXNewExpr>(statement) ||
         (call && call->getType()->isPointerType() &&
          (!call->getDirectCallee() || !call->getDirectCallee()->isInlined()));
}

bool isObject(const ValueDecl &variable) {
  return variable.getType()->isArrayType() || variable.getType()->isRecordType();
}

bool isAssigned(const Stmt &statement, const ValueDecl *variable) {
  bool found = false;
  walk(&statement, [&](const Stmt &part) {
    const auto *unary = dyn_cast<UnaryOperator>(&part);
    const Expr *target =
        unary && unary->getOpcode() == UO_AddrOf ? unary->getSubExpr() : assignedBy(part);
    found |= target && declarationOf(*target) == variable;
  });
  return found;
}

/// The statement assigns an element or a member of the variable, or hands it to a function.
bool mayFill(const Stmt &statement, const ValueDecl *variable) {
  const std::function<bool(const Expr *)> isPart = [&](const Expr *expr) {
    expr = expr->IgnoreParenCasts();
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(expr)) return isPart(element->getBase());
    if (const auto *member = dyn_cast<MemberExpr>(expr)) return isPart(member->getBase());
    if (const auto *unary = dyn_cast<UnaryOperator>(expr)) return isPart(unary->getSubExpr());
    if (const auto *sum = dyn_cast<BinaryOperator>(expr)) return isPart(sum->getLHS());
    return declarationOf(*expr) == variable;
  };
  const auto lends = [&](const Expr *expr) {
    const QualType type = expr->getType();
    return (expr->isGLValue()
                ? !type.isConstQualified()
                : type->isPointerType() && !type->getPointeeType().isConstQualified()) &&
           isPart(expr);
  };
  bool found = false;
  walk(&statement, [&](const Stmt &part) {
    if (const Expr *target = assignedBy(part)) found |= isPart(target);
    if (const auto *call = dyn_cast<CallExpr>(&part))
      found |= llvm::any_of(call->arguments(), lends) || isPart(call->getCallee());
    if (const auto *store = dyn_cast<BinaryOperator>(&part); store && store->isAssignmentOp())
      found |= lends(store->getRHS());
    if (const auto *declarations = dyn_cast<DeclStmt>(&part))
      for (const Decl *each : declarations->decls())
        found |= isa<VarDecl>(each) && cast<VarDecl>(each)->hasInit() &&
                 lends(cast<VarDecl>(each)->getInit());
  });
  return found;
}

/// The loop's counter stands in a subscript of the pointer, or in a sum with it.
bool isIndexedByCounter(const Stmt &statement, const ValueDecl *pointer) {
  const auto *loop = dyn_cast<ForStmt>(&statement);
  const Expr *counter = loop && loop->getInc() ? assignedBy(*loop->getInc()) : nullptr;
  if (!counter) return false;
  const auto names = [](const Stmt *code, const ValueDecl *variable) {
    bool found = false;
    walk(code, [&](const Stmt &part) {
      found |= isa<DeclRefExpr>(part) && declarationOf(cast<Expr>(part)) == variable;
    });
    return found;
  };
  bool found = false;
  walk(loop->getBody(), [&](const Stmt &part) {
    const auto *element = dyn_cast<ArraySubscriptExpr>(&part);
    const auto *sum = dyn_cast<BinaryOperator>(&part);
    if (element || (sum && sum->isAdditiveOp() && sum->getType()->isPointerType()))
      found |= names(element ? element->getBase() : sum->getLHS(), pointer) &&
               names(element ? element->getIdx() : sum->getRHS(), declarationOf(*counter));
  });
  return found;
}

const Expr *conditionOf(const Stmt &statement) {
  return llvm::TypeSwitch<const Stmt *, const Expr *>(&statement)
      .Case<IfStmt, ForStmt, WhileStmt, SwitchStmt>(
          [](const auto *each) { return each->getCond(); })
      .Default([](const Stmt *) { return nullptr; });
}

class Team {
public:
  explicit Team(const LoopInTeam &place) : place_(place) {
    const Stmt *team = place.team;
    const Annotation clauses = team ? place.annotations.of(*team, place.function) : Annotation{};
    for (const Listed &named : llvm::concat<const Listed>(clauses.privates, clauses.firstPrivates))
      copies_.insert(named.declaration);
    survey(team ? team : place.function.getBody());
    // Each thread made the call, and may have passed anything.
    if (!team) own_.insert(place.function.param_begin(), place.function.param_end());
    for (const Stmt *loop : loops_)
      for (const Listed &named : outerVariablesOf(*loop)) users_[named.declaration].push_back(loop);
    for (const Stmt *loop : loops_)
      for (const Listed &named : outerVariablesOf(*loop)) sort(named, clauses);
  }

  SharedLoop examine() const {
    const auto isRepeated = [&](bool (Team::*test)(const Stmt &) const) {
      const auto passes = [&](const Stmt *loop) { return (this->*test)(*loop); };
      return passes(&place_.loop) && llvm::any_of(loops_, [&](const Stmt *other) {
               return other != &place_.loop && passes(other);
             });
    };
    SharedLoop shared{.isOrphaned = !place_.team,
                      .reliesOnPartition = showsPartition() || isRepeated(&Team::keepsState),
                      .mayRelyOnPartition = isRepeated(&Team::marksThread)};
    shared.reliesOnPartition |=
        shared.mayRelyOnPartition && keepsState(place_.loop) && asksWhichThread_;
    for (const Listed &named : outerVariablesOf(place_.loop)) {
      // A method may be called on another object by each thread.
      if (own_.contains(named.declaration) || (!place_.team && isa<FieldDecl>(named.declaration)))
        shared.own.push_back(named);
      if (!llvm::is_contained(scratch_, named)) continue;
      shared.privates.push_back(named);
      if (users_.at(named.declaration).size() > 1) shared.reused.push_back(named);
    }
    const Construct &own = *place_.annotations.of(place_.loop, place_.function).constructs.back();
    shared.isNumbered = asksWhichThread_ || (own.isStatic && own.hasChunk) ||
                        (!place_.team && llvm::any_of(shared.own, [](const Listed &each) {
                          return isa<ParmVarDecl, FieldDecl>(each.declaration);
                        }));
    findVarying(shared);
    llvm::copy_if(shared.own, std::back_inserter(shared.blocks), [&](const Listed &named) {
      const auto *pointer = dyn_cast<VarDecl>(named.declaration);
      return place_.team && !asksWhichThread_ && declared_.contains(pointer) && !mayCarry(named) &&
             isBlockOfLoop(*pointer, place_);
    });
    return shared;
  }

private:
  void findVarying(SharedLoop &shared) const {
    bool picksByNumber = false;
    walk(&place_.loop, [&](const Stmt &part) { picksByNumber |= asksWhichThread(part); });
    for (const Listed &named : shared.own) picksByNumber |= numbered_.contains(named.declaration);
    // A caller may have handed each thread its scratch. Beside that, the counter picks the outputs.
    const auto isHandedIn = [&](const Listed &named) {
      return !picksByNumber && isa<ParmVarDecl>(named.declaration) &&
             !named.type()->isArithmeticType() && mayFill(place_.loop, named.declaration);
    };
    const auto isScratch = [&](const Listed &named) {
      return isHandedIn(named) && !isIndexedByCounter(place_.loop, named.declaration);
    };
    const bool hasScratch = llvm::any_of(shared.own, isScratch);
    for (const Listed &named : shared.own) {
      const ValueDecl *variable = named.declaration;
      if (!isa<VarDecl>(variable)) continue;
      const bool fills = !variable->getType()->isArithmeticType() && mayFill(place_.loop, variable);
      const bool differs =
          numbered_.contains(variable) || unshared_.contains(variable) || isObject(*variable) ||
          llvm::any_of(users_.at(variable),
                       [&](const Stmt *loop) { return isAssigned(*loop, variable); });
      if (differs || (hasScratch ? isScratch(named) : isHandedIn(named)))
        shared.varying.push_back(named);
      shared.fillsOwn |= fills && !isObject(*variable);
      shared.fillsVarying |= fills && unshared_.contains(variable);
    }
    llvm::copy_if(shared.reused, std::back_inserter(shared.varying),
                  [](const Listed &named) { return isObject(*named.declaration); });
  }

  void sort(const Listed &named, const Annotation &clauses) {
    const ValueDecl *variable = named.declaration;
    const bool isCopied = holds(clauses.firstPrivates, variable) &&
                          (!named.type()->isScalarType() || isAssigned(*place_.team, variable));
    const bool isReduced =
        std::ranges::count(clauses.reductions, named, &Annotation::Reduction::variable) != 0 ||
        std::ranges::count(clauses.declaredReductions, named,
                           &Annotation::DeclaredReduction::variable) != 0;
    const bool isPrivate = holds(clauses.privates, variable) || declared_.contains(variable);
    if (isReduced) reduced_.insert(variable);
    if (isCopied || isReduced ||
        (isPrivate &&
         (namedOutside_.contains(variable) || initialised_.contains(variable) || mayCarry(named))))
      own_.insert(variable);
    else if (isPrivate && !holds(scratch_, variable))
      scratch_.push_back(named);
  }

  /// One iteration may leave something in it for a later one of the same thread.
  bool mayCarry(const Listed &named) const {
    const std::vector<const Stmt *> &users = users_.at(named.declaration);
    return llvm::any_of(users, [&](const Stmt *loop) {
      return place_.annotations.of(*loop, place_.function).any(&Construct::hasChunk) ||
             !mayFill(*loop, named.declaration);
    });
  }

  void survey(const Stmt *statement) {
    if (!statement) return;
    if (!isa<Expr>(statement) &&
        place_.annotations.of(*statement, place_.function).sharing != Sharing::None) {
      loops_.push_back(statement);
      return;
    }
    const llvm::SaveAndRestore outer(isUnderNumber_, isUnderNumber_ || singlesOut(*statement));
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration);
            variable && variable->hasLocalStorage()) {
          declared_.insert(variable);
          if (variable->hasInit()) initialised_.insert(variable);
          noteValue(variable, variable->getInit());
        }
    if (const Expr *target = assignedBy(*statement)) noteValue(declarationOf(*target), statement);
    if (const auto *expr = dyn_cast<Expr>(statement)) namedOutside_.insert(declarationOf(*expr));
    asksWhichThread_ |= asksWhichThread(*statement) || mayAskWhichThread(*statement);
    for (const Stmt *child : statement->children()) {
      survey(child);
      if (child && child == conditionOf(*statement)) isUnderNumber_ |= usesNumber(child);
    }
  }

  /// One thread runs it, or each in its turn, so they may come out with different values.
  bool singlesOut(const Stmt &statement) const {
    return llvm::any_of(
        place_.annotations.constructsBefore(statement.getBeginLoc(), place_.function),
        [](const Construct *each) {
          return each && each->binding && !each->standsAlone && !each->broadcasts &&
                 (each->treatment == Treatment::Kind::OnHost || each->isCritical || each->captures);
        });
  }

  bool usesNumber(const Stmt *value) const {
    bool uses = false;
    walk(value, [&](const Stmt &part) {
      const auto *expr = dyn_cast<Expr>(&part);
      uses |= asksWhichThread(part) || (expr && numbered_.contains(declarationOf(*expr)));
    });
    return uses;
  }

  void noteValue(const ValueDecl *variable, const Stmt *value) {
    if (variable && (usesNumber(value) || (isUnderNumber_ && (declared_.contains(variable) ||
                                                              copies_.contains(variable)))))
      numbered_.insert(variable);
    walk(value, [&](const Stmt &part) {
      const auto *expr = dyn_cast<Expr>(&part);
      const ValueDecl *source = expr ? declarationOf(*expr) : nullptr;
      if (variable && !variable->getType()->isArithmeticType() &&
          (mayAllocate(part) || unshared_.contains(source) ||
           (declared_.contains(source) && isObject(*source))))
        unshared_.insert(variable);
    });
  }

  /// The outcome may tell which thread ran which iteration.
  bool marksThread(const Stmt &loop) const {
    return keepsState(loop) ||
           (asksWhichThread_ && llvm::any_of(outerVariablesOf(loop), [&](const Listed &named) {
              return own_.contains(named.declaration);
            }));
  }

  bool keepsState(const Stmt &loop) const {
    return llvm::any_of(outerVariablesOf(loop), [&](const Listed &named) {
      const ValueDecl *variable = named.declaration;
      const auto fills = [&](const Stmt *user) { return mayFill(*user, variable); };
      return own_.contains(variable) &&
             (named.type()->isArrayType() ? llvm::any_of(users_.at(variable), fills)
                                          : outlives(variable, loop));
    });
  }

  bool outlives(const ValueDecl *scalar, const Stmt &loop) const {
    const Stmt *const whole = &loop;
    return namedOutside_.contains(scalar) && isAssigned(loop, scalar) &&
           (!isa<VarDecl>(scalar) ||
            isLiveAfter(*cast<VarDecl>(scalar), place_.function, {&whole, 1}));
  }

  /// A static schedule fixes each thread's iterations, and the program looks at the shares.
  bool showsPartition() const {
    const Annotation marks = place_.annotations.of(place_.loop, place_.function);
    if (!marks.constructs.back()->isStatic) return false;
    // Partial results under the default schedule promise nothing, and are usually merged.
    const bool looks =
        marks.any(&Construct::hasChunk) || (asksWhichThread_ && marks.any(&Construct::hasSchedule));
    return llvm::any_of(outerVariablesOf(place_.loop), [&](const Listed &named) {
      const ValueDecl *variable = named.declaration;
      if (holds(marks.discarded, variable) && !holds(marks.firstPrivates, variable)) return false;
      const bool keepsShare = own_.contains(variable) && !reduced_.contains(variable) &&
                              namedOutside_.contains(variable) &&
                              (named.type()->isArrayType() || named.type()->isRecordType()
                                   ? !isa<ParmVarDecl>(variable) && !named.type().isConstQualified()
                                   : outlives(variable, place_.loop));
      return numbered_.contains(variable) || (looks && keepsShare);
    });
  }

  const LoopInTeam &place_;
  std::vector<const Stmt *> loops_;
  std::map<const ValueDecl *, std::vector<const Stmt *>> users_;
  /// Those that the team's clauses make private.
  Declarations copies_;
  /// Outside the shared loops.
  Declarations declared_;
  Declarations initialised_;
  Declarations namedOutside_;
  /// Variables whose values may differ between threads when a shared loop starts.
  Declarations own_;
  Declarations reduced_;
  /// Those whose values come from the thread's number.
  Declarations numbered_;
  /// Pointers and references to what each thread has made for itself.
  Declarations unshared_;
  ListedVariables scratch_;
  bool asksWhichThread_ = false;
  /// The survey is in a branch or a loop whose condition comes from the thread's number, or in
  /// a block that singles a thread out.
  bool isUnderNumber_ = false;
};

} // namespace

bool asksWhichThread(const Stmt &statement, int depth) {
  constexpr int deepestWrapper = 3;
  const auto *reference = dyn_cast<DeclRefExpr>(&statement);
  const auto *function = reference ? dyn_cast<FunctionDecl>(reference->getDecl()) : nullptr;
  if (!function) return false;
  bool asks = llvm::is_contained({"omp_get_thread_num", "omp_get_team_num"},
                                 StringRef(function->getNameAsString()));
  if (depth < deepestWrapper && !function->getReturnType()->isVoidType() &&
      !isInSystemHeader(*function))
    walk(function->getBody(), [&](const Stmt &part) { asks |= asksWhichThread(part, depth + 1); });
  return asks;
}

SharedLoop SharedLoop::withPrivateBlocks() const {
  SharedLoop result = *this;
  for (ListedVariables *list : {&result.own, &result.varying})
    std::erase_if(*list, [&](const Listed &named) { return llvm::is_contained(blocks, named); });
  llvm::append_range(result.privates, blocks);
  return result;
}

SharedLoop examineSharedLoop(const LoopInTeam &place) { return Team(place).examine(); }

} // namespace looplift::frontend
