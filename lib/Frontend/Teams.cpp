#include "Frontend/Teams.h"

#include <clang/AST/Expr.h>

#include <set>

namespace looplift::frontend {

using namespace clang;

namespace {

using Declarations = std::set<const VarDecl *>;

class Team {
public:
  Team(const Stmt *team, const FunctionDecl &function, const Directives &directives)
      : directives_(directives) {
    survey(team ? team : function.getBody());
    if (!team) {
      // Each thread made the call, and may have passed anything.
      for (const ParmVarDecl *parameter : function.parameters()) own_.insert(parameter);
      own_.insert(declared_.begin(), declared_.end());
      return;
    }
    const Annotation clauses = annotationOf(directives, *team);
    for (const VarDecl *variable : namedIn(*team)) {
      const std::string name = variable->getNameAsString();
      const bool isCopied = llvm::is_contained(clauses.firstPrivates, name) &&
                            (variable->getType()->isArrayType() ||
                             variable->getType()->isRecordType() || isAssigned(*team, variable));
      const bool isReduced = llvm::is_contained(
          llvm::map_range(clauses.reductions, [](auto &r) { return r.variable; }), name);
      const bool isPrivate =
          llvm::is_contained(clauses.privates, name) || declared_.contains(variable);
      if (isCopied || isReduced ||
          (isPrivate && (namedOutside_.contains(variable) || initialised_.contains(variable))))
        own_.insert(variable);
      else if (isPrivate)
        scratch_.push_back(name);
    }
  }

  SharedLoop examine(const Stmt &loop) const {
    const auto isMarked = [&](const Stmt *other) { return marksThread(*other); };
    return {llvm::any_of(namedIn(loop), [&](const VarDecl *named) { return own_.contains(named); }),
            marksThread(loop) && llvm::count_if(loops_, isMarked) > 1, scratch_};
  }

private:
  void survey(const Stmt *statement) {
    if (!statement) return;
    if (!isa<Expr>(statement) && annotationOf(directives_, *statement).sharesWork) {
      loops_.push_back(statement);
      return;
    }
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration);
            variable && variable->hasLocalStorage()) {
          declared_.insert(variable);
          if (variable->hasInit()) initialised_.insert(variable);
        }
    if (const auto *reference = dyn_cast<DeclRefExpr>(statement)) {
      namedOutside_.insert(variableOf(reference));
      asksWhichThread_ |= reference->getDecl()->getNameAsString() == "omp_get_thread_num";
    }
    for (const Stmt *child : statement->children()) survey(child);
  }

  static Declarations namedIn(const Stmt &statement) {
    Declarations named;
    walk(&statement, [&](const Stmt &part) {
      if (const auto *reference = dyn_cast<DeclRefExpr>(&part); reference && variableOf(reference))
        named.insert(variableOf(reference));
    });
    return named;
  }

  static bool isAssigned(const Stmt &statement, const VarDecl *variable) {
    bool found = false;
    walk(&statement, [&](const Stmt &part) {
      const auto *binary = dyn_cast<BinaryOperator>(&part);
      const auto *unary = dyn_cast<UnaryOperator>(&part);
      found |= (binary && binary->isAssignmentOp() && variableOf(binary->getLHS()) == variable) ||
               (unary && (unary->isIncrementDecrementOp() || unary->getOpcode() == UO_AddrOf) &&
                variableOf(unary->getSubExpr()) == variable);
    });
    return found;
  }

  /// The outcome may tell which thread ran which iteration.
  bool marksThread(const Stmt &loop) const {
    return llvm::any_of(namedIn(loop), [&](const VarDecl *named) {
      return own_.contains(named) && (asksWhichThread_ || named->getType()->isArrayType() ||
                                      (namedOutside_.contains(named) && isAssigned(loop, named)));
    });
  }

  const Directives &directives_;
  std::vector<const Stmt *> loops_;
  /// Outside the shared loops.
  Declarations declared_;
  Declarations initialised_;
  Declarations namedOutside_;
  /// Variables whose values may differ between threads when a shared loop starts.
  Declarations own_;
  std::vector<std::string> scratch_;
  bool asksWhichThread_ = false;
};

} // namespace

SharedLoop examineSharedLoop(const Stmt &loop, const Stmt *team, const FunctionDecl &function,
                             const Directives &directives) {
  return Team(team, function, directives).examine(loop);
}

} // namespace looplift::frontend
