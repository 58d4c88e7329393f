// Whether the threads of a team can tell that they have met before a shared loop.
#include "Frontend/Directives/Teams.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace looplift::frontend {

using namespace clang;

namespace {

/// Whether code waits for another thread, or releases one, by other means than barriers.
enum class Synchronises { No, Perhaps, Yes };
using enum Synchronises;

class Scan {
public:
  explicit Scan(const LoopInTeam &place) : place_(place) {}

  Synchronises within(const Stmt *statement, const FunctionDecl &function) {
    Synchronises most = No;
    walk(statement, [&](const Stmt &part) { most = std::max(most, ofNode(part, function)); });
    return most;
  }

  /// Of the code between the loop and the barrier before it, or after it.
  Synchronises beside(bool after) {
    std::vector<const Stmt *> path;
    findPath(place_.team ? place_.team : place_.function.getBody(), path);
    Synchronises most = No;
    for (std::size_t at = 1; at < path.size(); ++at) {
      const auto *block = dyn_cast<CompoundStmt>(path[at]);
      if (!block) {
        const auto *branch = dyn_cast<IfStmt>(path[at]);
        most = std::max(most, within(branch ? branch->getCond() : path[at], place_.function));
      } else if (reachesBarrier(*block, path[at - 1], after, most)) {
        return most;
      }
    }
    return place_.team ? most : std::max(most, Perhaps);
  }

private:
  /// From the loop outwards.
  bool findPath(const Stmt *statement, std::vector<const Stmt *> &path) const {
    if (!statement ||
        (statement != &place_.loop && llvm::none_of(statement->children(), [&](const Stmt *child) {
           return findPath(child, path);
         })))
      return false;
    path.push_back(statement);
    return true;
  }

  bool reachesBarrier(const CompoundStmt &block, const Stmt *from, bool after, Synchronises &most) {
    const auto marksOf = [&](const Stmt *statement) {
      return place_.annotations.of(*statement, place_.function);
    };
    const auto *own = llvm::find(block.body(), from);
    const auto add = [&](const Stmt *other) {
      most = std::max(most, within(other, place_.function));
    };
    if (after) {
      for (const Stmt *next : llvm::make_range(own + 1, block.body_end())) {
        if (marksOf(next).any(&Construct::isBarrier)) return true;
        add(next);
        if (marksOf(next).any(&Construct::endsInBarrier)) return true;
      }
      return place_.annotations.atEndOf(block, place_.function).any(&Construct::isBarrier);
    }
    for (const auto *next = own; !marksOf(*next).any(&Construct::isBarrier);) {
      if (next == block.body_begin()) return false;
      if (marksOf(*--next).any(&Construct::endsInBarrier)) return true;
      add(*next);
    }
    return true;
  }

  Synchronises ofNode(const Stmt &node, const FunctionDecl &function) {
    for (const Construct *construct :
         place_.annotations.constructsBefore(node.getBeginLoc(), function))
      if (construct && (construct->isAtomic || construct->ordersThreads)) return Yes;
    // A jump may pass the next barrier.
    if (&function == &place_.function && isa<ReturnStmt, GotoStmt>(node)) return Perhaps;
    const auto *expr = dyn_cast<Expr>(&node);
    if (isa<AtomicExpr, AsmStmt>(node) ||
        (expr && !expr->getType().isNull() &&
         (expr->getType().isVolatileQualified() || expr->getType()->isAtomicType())))
      return Yes;
    if (const auto *call = dyn_cast<CallExpr>(&node)) return ofCall(call->getDirectCallee());
    const auto *construction = dyn_cast<CXXConstructExpr>(&node);
    return construction ? ofCall(construction->getConstructor()) : No;
  }

  Synchronises ofCall(const FunctionDecl *callee) {
    if (!callee) return Perhaps;
    if (callee->isTrivial() || callee->isNoReturn() || callee->hasAttr<ConstAttr>() ||
        isOpenMpQuery(*callee))
      return No;
    if (const unsigned builtin = callee->getBuiltinID())
      return callee->getASTContext().BuiltinInfo.getName(builtin).starts_with("__sync") ? Yes : No;
    const FunctionDecl *definition = nullptr;
    const auto *method = dyn_cast<CXXMethodDecl>(callee);
    if (!callee->hasBody(definition) || (method && method->isVirtual())) return Perhaps;
    if (callees_.try_emplace(definition, No).second)
      callees_[definition] = within(definition->getBody(), *definition);
    return callees_[definition];
  }

  const LoopInTeam &place_;
  std::map<const FunctionDecl *, Synchronises> callees_;
};

} // namespace

bool mayMeetBefore(const LoopInTeam &place) {
  Scan scan(place);
  const Synchronises before = scan.beside(false);
  if (before == No) return true;
  const bool loopReleases = scan.within(&place.loop, place.function) == Yes;
  if (place.annotations.of(place.loop, place.function).any(&Construct::nowait))
    return !loopReleases && scan.beside(true) == No;
  return !loopReleases || before != Yes;
}

} // namespace looplift::frontend
