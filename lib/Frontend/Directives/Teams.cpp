#include "Frontend/Directives/Teams.h"

#include <clang/AST/Expr.h>

#include <set>

namespace looplift::frontend {

using namespace clang;

namespace {

using Declarations = std::set<const ValueDecl *>;

bool asksWhichThread(const Stmt &statement) {
  const auto *reference = dyn_cast<DeclRefExpr>(&statement);
  return reference && llvm::is_contained({"omp_get_thread_num", "omp_get_team_num"},
                                         StringRef(reference->getDecl()->getNameAsString()));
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

class Team {
public:
  explicit Team(const LoopInTeam &place) : place_(place) {
    const Stmt *team = place.team;
    survey(team ? team : place.function.getBody());
    if (!team) {
      // Each thread made the call, and may have passed anything.
      own_.insert(place.function.param_begin(), place.function.param_end());
      own_.insert(declared_.begin(), declared_.end());
      return;
    }
    const Annotation clauses = place.annotations.of(*team, place.function);
    for (const Stmt *loop : loops_)
      for (const Listed &named : outerVariablesOf(*loop)) sort(named, clauses);
  }

  SharedLoop examine() const {
    const auto isMarked = [&](const Stmt *other) { return marksThread(*other); };
    const auto isOwn = [&](const Listed &named) { return own_.contains(named.declaration); };
    ListedVariables scratch = outerVariablesOf(place_.loop);
    std::erase_if(scratch,
                  [&](const Listed &named) { return !llvm::is_contained(scratch_, named); });
    return {llvm::any_of(outerVariablesOf(place_.loop), isOwn),
            showsPartition() || (marksThread(place_.loop) && llvm::count_if(loops_, isMarked) > 1),
            std::move(scratch)};
  }

private:
  void sort(const Listed &named, const Annotation &clauses) {
    const ValueDecl *variable = named.declaration;
    const bool isCopied = holds(clauses.firstPrivates, variable) &&
                          (!named.type()->isScalarType() || isAssigned(*place_.team, variable));
    const bool isReduced =
        std::ranges::count(clauses.reductions, named, &Annotation::Reduction::variable) != 0;
    const bool isPrivate = holds(clauses.privates, variable) || declared_.contains(variable);
    if (isReduced) reduced_.insert(variable);
    if (isCopied || isReduced ||
        (isPrivate && (namedOutside_.contains(variable) || initialised_.contains(variable))))
      own_.insert(variable);
    else if (isPrivate && !holds(scratch_, variable))
      scratch_.push_back(named);
  }

  void survey(const Stmt *statement) {
    if (!statement) return;
    if (!isa<Expr>(statement) &&
        place_.annotations.of(*statement, place_.function).sharing != Sharing::None) {
      loops_.push_back(statement);
      return;
    }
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
    asksWhichThread_ |= asksWhichThread(*statement);
    for (const Stmt *child : statement->children()) survey(child);
  }

  void noteValue(const ValueDecl *variable, const Stmt *value) {
    walk(value, [&](const Stmt &part) {
      const auto *expr = dyn_cast<Expr>(&part);
      if (variable && (asksWhichThread(part) || (expr && numbered_.contains(declarationOf(*expr)))))
        numbered_.insert(variable);
    });
  }

  /// The outcome may tell which thread ran which iteration.
  bool marksThread(const Stmt &loop) const {
    return llvm::any_of(outerVariablesOf(loop), [&](const Listed &named) {
      return own_.contains(named.declaration) &&
             (asksWhichThread_ || named.type()->isArrayType() ||
              (namedOutside_.contains(named.declaration) && isAssigned(loop, named.declaration)));
    });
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
                                   : isAssigned(place_.loop, variable));
      return numbered_.contains(variable) || (looks && keepsShare);
    });
  }

  const LoopInTeam &place_;
  std::vector<const Stmt *> loops_;
  /// Outside the shared loops.
  Declarations declared_;
  Declarations initialised_;
  Declarations namedOutside_;
  /// Variables whose values may differ between threads when a shared loop starts.
  Declarations own_;
  Declarations reduced_;
  /// Those whose values come from the thread's number.
  Declarations numbered_;
  ListedVariables scratch_;
  bool asksWhichThread_ = false;
};

} // namespace

SharedLoop examineSharedLoop(const LoopInTeam &place) { return Team(place).examine(); }

} // namespace looplift::frontend
