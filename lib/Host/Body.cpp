#include "Host/Body.h"

using namespace clang;

namespace looplift::host {
namespace {

using Ranges = llvm::DenseSet<std::pair<SourceLocation, SourceLocation>>;

llvm::SmallVector<const Stmt *, 4> evaluatedChildren(const Stmt *statement) {
  if (isa<ConstantExpr, CXXNoexceptExpr>(statement)) return {};
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(statement))
    if (!size->getTypeOfArgument()->isVariablyModifiedType()) return {};
  if (const auto *lambda = dyn_cast<LambdaExpr>(statement))
    return {lambda->capture_init_begin(), lambda->capture_init_end()};
  return {statement->child_begin(), statement->child_end()};
}

/// Finds the text that a template's pack expansions repeat.
void findExpansions(const Stmt *pattern, Ranges &ranges) {
  if (!pattern) return;
  const Expr *repeated = dyn_cast<CXXFoldExpr>(pattern);
  if (const auto *expansion = dyn_cast<PackExpansionExpr>(pattern))
    repeated = expansion->getPattern();
  if (repeated) ranges.insert({repeated->getBeginLoc(), repeated->getEndLoc()});
  for (const Stmt *child : pattern->children()) findExpansions(child, ranges);
}

/// Macros wrap their statements in `do ... while (0)`, which does not count.
bool isLoop(const Stmt *statement) {
  const auto *wrapper = dyn_cast<DoStmt>(statement);
  if (!wrapper) return isa<ForStmt, WhileStmt, CXXForRangeStmt>(statement);
  const auto *test = dyn_cast<IntegerLiteral>(wrapper->getCond()->IgnoreParenCasts());
  return !test || test->getValue() != 0;
}

} // namespace

Body::Body(const FunctionDecl &function) : function_(function) {
  flatten();
  for (Node node = 0; node < size(); ++node) {
    if (const auto *jump = as<GotoStmt>(node))
      jumps_.emplace_back(node, find(jump->getLabel()->getStmt()));
    if (const auto *label = as<AddrLabelExpr>(node))
      jumps_.emplace_back(noNode, find(label->getLabel()->getStmt()));
    if (const auto *choice = as<SwitchStmt>(node))
      for (auto *label = choice->getSwitchCaseList(); label; label = label->getNextSwitchCase())
        jumps_.emplace_back(node, find(label));
    if (const auto *statement = as<DeclStmt>(node))
      for (const Decl *declared : statement->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declared)) declarations_[variable] = node;
    if (const auto *reference = as<DeclRefExpr>(node); reference && !isPlainUse(node))
      if (const auto *variable = dyn_cast<VarDecl>(reference->getDecl())) taken_.insert(variable);
  }
}

// Without recursion, since generated code has expressions thousands of operators deep.
void Body::flatten() {
  Ranges expansions;
  if (const FunctionDecl *pattern = function_.getTemplateInstantiationPattern())
    findExpansions(pattern->getBody(), expansions);
  std::vector<std::pair<const Stmt *, Node>> waiting;
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function_))
    for (const CXXCtorInitializer *each : constructor->inits())
      waiting.emplace_back(each->getInit(), noNode);
  waiting.emplace_back(function_.getBody(), noNode);
  while (!waiting.empty()) {
    const auto [statement, above] = waiting.back();
    waiting.pop_back();
    if (!statement) continue;
    const Node node = size();
    const bool borrowed = (above != noNode && (isBorrowed(above) || as<LambdaExpr>(above))) ||
                          (!expansions.empty() &&
                           expansions.contains({statement->getBeginLoc(), statement->getEndLoc()}));
    entries_.push_back({statement, above, node + 1, borrowed});
    nodes_.try_emplace(statement, node);
    const auto children = evaluatedChildren(statement);
    for (const Stmt *child : llvm::reverse(children)) waiting.emplace_back(child, node);
  }
  for (Node node = size() - 1; node > 0; --node)
    if (parent(node) != noNode) entries_[parent(node)].end = std::max(end(parent(node)), end(node));
}

bool Body::canBeEntered(Node first, Node end) const {
  const auto isIn = [&](Node node) { return first <= node && node < end; };
  return llvm::any_of(jumps_, [&](auto jump) { return isIn(jump.second) && !isIn(jump.first); });
}

bool Body::isPlainUse(Node reference) const {
  for (Node node = parent(reference); node != noNode; node = parent(node)) {
    if (const auto *cast = as<CastExpr>(node)) {
      if (cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_ToVoid) return true;
      if (cast->getCastKind() != CK_ArrayToPointerDecay || !as<ArraySubscriptExpr>(parent(node)))
        return false;
    } else if (const auto *unary = as<UnaryOperator>(node)) {
      if (!unary->isIncrementDecrementOp()) return false;
      if (!unary->isGLValue()) return true;
    } else if (const auto *binary = as<BinaryOperator>(node)) {
      if (!binary->isGLValue()) return true;
    } else if (const auto *member = as<MemberExpr>(node)) {
      if (!isa<FieldDecl>(member->getMemberDecl())) return false;
    } else if (!as<ParenExpr>(node) && !as<ArraySubscriptExpr>(node)) {
      return !isa<Expr, DeclStmt, ReturnStmt, AsmStmt>((*this)[node]);
    }
  }
  return false;
}

bool Body::isPrivate(const VarDecl *variable) const {
  return variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType() &&
         variable->getDeclContext() == &function_ && !isAddressTaken(variable);
}

Node Body::enclosingLoop(Node node) const {
  do node = parent(node);
  while (node != noNode && !isLoop((*this)[node]));
  return node;
}

} // namespace looplift::host
