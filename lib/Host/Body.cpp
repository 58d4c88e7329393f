#include "Host/Body.h"

using namespace clang;

namespace looplift::host {
namespace {

llvm::SmallVector<const Stmt *, 4> evaluatedChildren(const Stmt *statement) {
  if (isa<ConstantExpr, CXXNoexceptExpr, OpaqueValueExpr>(statement)) return {};
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(statement))
    if (!size->getTypeOfArgument()->isVariablyModifiedType()) return {};
  if (const auto *typeId = dyn_cast<CXXTypeidExpr>(statement))
    if (!typeId->isPotentiallyEvaluated()) return {};
  if (const auto *generic = dyn_cast<GenericSelectionExpr>(statement))
    return {generic->getResultExpr()};
  if (const auto *choice = dyn_cast<ChooseExpr>(statement)) return {choice->getChosenSubExpr()};
  if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(statement)) return {argument->getExpr()};
  if (const auto *member = dyn_cast<CXXDefaultInitExpr>(statement)) return {member->getExpr()};
  if (const auto *lambda = dyn_cast<LambdaExpr>(statement))
    return {lambda->capture_init_begin(), lambda->capture_init_end()};
  if (const auto *copy = dyn_cast<ArrayInitLoopExpr>(statement))
    return {copy->getCommonExpr()->getSourceExpr(), copy->getSubExpr()};
  if (const auto *declarations = dyn_cast<DeclStmt>(statement))
    if (const auto *variable = dyn_cast<VarDecl>(*declarations->decl_begin()))
      if (variable->isConstexpr()) return {};
  return {statement->child_begin(), statement->child_end()};
}

bool isOrdered(const Stmt *statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(statement))
    return binary->isLogicalOp() || binary->isCommaOp();
  return !isa<Expr>(statement) || isa<AbstractConditionalOperator>(statement);
}

} // namespace

Body::Body(const FunctionDecl &function) : function_(function) {
  const FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  if (const FunctionDecl *written = pattern ? pattern->getDefinition() : nullptr) {
    findExpansions(written->getBody());
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(written))
      for (const CXXCtorInitializer *initialiser : constructor->inits())
        findExpansions(initialiser->getInit());
  }
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer *initialiser : constructor->inits())
      flatten(initialiser->getInit());
  block_ = size();
  flatten(function.getBody());
  for (Node node = size() - 1; node >= 0; --node)
    if (parent(node) != noNode) entries_[parent(node)].end = std::max(end(parent(node)), end(node));
  findJumps();
  findVariables();
}

// Without recursion, since generated code has expressions thousands of operators deep.
void Body::flatten(const Stmt *root) {
  std::vector<std::pair<const Stmt *, Node>> waiting{{root, noNode}};
  llvm::DenseMap<Node, Node> lastChild;
  while (!waiting.empty()) {
    const auto [statement, above] = waiting.back();
    waiting.pop_back();
    if (!statement) continue;
    const Node node = size();
    const bool borrowed = !hasOwnText(statement, above);
    entries_.push_back({statement, above, lastChild.lookup_or(above, noNode), node + 1, borrowed});
    lastChild[above] = node;
    nodes_.try_emplace(statement, node);
    const auto children = evaluatedChildren(statement);
    for (const Stmt *child : llvm::reverse(children)) waiting.emplace_back(child, node);
  }
}

void Body::findExpansions(const Stmt *pattern) {
  if (!pattern) return;
  const Expr *repeated = nullptr;
  if (const auto *expansion = dyn_cast<PackExpansionExpr>(pattern))
    repeated = expansion->getPattern();
  if (const auto *fold = dyn_cast<CXXFoldExpr>(pattern)) repeated = fold;
  if (repeated) expansions_.insert({repeated->getBeginLoc(), repeated->getEndLoc()});
  for (const Stmt *child : pattern->children()) findExpansions(child);
}

bool Body::hasOwnText(const Stmt *statement, Node above) const {
  if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(statement)) return false;
  if (above != noNode && (isBorrowed(above) || as<LambdaExpr>(above))) return false;
  if (expansions_.empty() || !isa<Expr>(statement)) return true;
  // A fold that is a whole statement keeps its place, and only its operands lose theirs.
  const auto isExpansion = [&](const Stmt *each) {
    return expansions_.contains({each->getBeginLoc(), each->getEndLoc()});
  };
  if (above != noNode && !as<Expr>(above)) return true;
  return !isExpansion(statement) && (above == noNode || !isExpansion((*this)[above]));
}

void Body::findJumps() {
  for (Node node = 0; node < size(); ++node) {
    if (const auto *jump = as<GotoStmt>(node))
      jumps_.push_back({node, find(jump->getLabel()->getStmt())});
    if (const auto *choice = as<SwitchStmt>(node))
      for (const SwitchCase *label = choice->getSwitchCaseList(); label;
           label = label->getNextSwitchCase())
        jumps_.push_back({node, find(label)});
    if (const auto *label = as<LabelStmt>(node); label && label->getDecl()->isReferenced())
      jumps_.push_back({block_, node});
  }
  // A computed goto may come from anywhere and reach any label.
  const bool computed = llvm::any_of(entries_, [](const Entry &entry) {
    return isa<IndirectGotoStmt, GCCAsmStmt>(entry.statement);
  });
  std::erase_if(jumps_,
                [&](Jump jump) { return jump.to == noNode || (jump.from == block_ && !computed); });
  for (const Jump jump : jumps_)
    for (Node node = jump.to; !contains(node, jump.from); node = parent(node))
      entries_[node].sideEntry = true;
}

bool Body::canBeSkipped(Node declaration) const {
  const auto inScope = [&](Node node) {
    return declaration < node && node < end(parent(declaration));
  };
  return llvm::any_of(entries_,
                      [](const Entry &entry) { return isa<IndirectGotoStmt>(entry.statement); }) ||
         llvm::any_of(jumps_, [&](Jump jump) { return inScope(jump.to) && !inScope(jump.from); });
}

void Body::findVariables() {
  for (Node node = 0; node < size(); ++node) {
    if (const auto *statement = as<DeclStmt>(node))
      for (const Decl *declared : statement->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declared)) declarations_[variable] = node;
    if (const auto *handler = as<CXXCatchStmt>(node); handler && handler->getExceptionDecl())
      declarations_[handler->getExceptionDecl()] = node;
    if (const auto *reference = as<DeclRefExpr>(node))
      if (const auto *variable = dyn_cast<VarDecl>(reference->getDecl()))
        if (!isPlainUse(node)) escaped_.insert(variable);
  }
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

bool Body::escapes(const VarDecl *variable) const {
  return !variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
         variable->getDeclContext() != &function_ || escaped_.contains(variable);
}

bool Body::isLoop(Node node) const {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>((*this)[node]) &&
         // Macros wrap their statements in `do ... while (0)`.
         !(as<DoStmt>(node) &&
           isa<IntegerLiteral>(as<DoStmt>(node)->getCond()->IgnoreParenCasts()) &&
           cast<IntegerLiteral>(as<DoStmt>(node)->getCond()->IgnoreParenCasts())->getValue() == 0);
}

Node Body::loopBody(Node loop) const {
  if (const auto *counted = as<ForStmt>(loop)) return find(counted->getBody());
  if (const auto *range = as<CXXForRangeStmt>(loop)) return find(range->getBody());
  if (const auto *tested = as<WhileStmt>(loop)) return find(tested->getBody());
  return find(as<DoStmt>(loop)->getBody());
}

bool Body::repeats(Node loop, Node child) const {
  const Stmt *part = (*this)[child];
  if (const auto *counted = as<ForStmt>(loop)) return part != counted->getInit();
  if (const auto *range = as<CXXForRangeStmt>(loop))
    return part != range->getInit() && part != range->getRangeStmt() &&
           part != range->getBeginStmt() && part != range->getEndStmt();
  return isLoop(loop);
}

bool Body::alwaysReaches(Node tree, Node node) const {
  if (!contains(tree, node)) return false;
  for (; node != tree; node = parent(node)) {
    const Node above = parent(node);
    if (repeats(above, node) || (isOrdered((*this)[above]) && previousSibling(node) != noNode))
      return false;
  }
  return true;
}

bool Body::precedes(Node first, Node second, Node tree) const {
  Node meeting = first;
  Node below = first;
  for (; meeting != noNode && !contains(meeting, second); meeting = parent(meeting))
    below = meeting;
  // Roots and neighbours in a block run in the order written.
  if (meeting == noNode || meeting < tree) return first < second;
  if (meeting != second && !(first < second && meeting != first && isOrdered((*this)[meeting])))
    return false;
  for (Node node = below; node > tree && parent(node) >= tree; node = parent(node))
    if (repeats(parent(node), node)) return false;
  return true;
}

const VarDecl *enclosingVariable(const Expr *place) {
  while (true) {
    place = place->IgnoreParens();
    if (const auto *reference = dyn_cast<DeclRefExpr>(place)) {
      const auto *variable = dyn_cast<VarDecl>(reference->getDecl());
      return variable && !variable->getType()->isReferenceType() ? variable : nullptr;
    }
    if (const auto *member = dyn_cast<MemberExpr>(place)) {
      if (member->getMemberDecl()->getType()->isReferenceType()) return nullptr;
      if (const auto *shared = dyn_cast<VarDecl>(member->getMemberDecl())) return shared;
      if (member->isArrow()) return nullptr;
      place = member->getBase();
    } else if (const auto *element = dyn_cast<ArraySubscriptExpr>(place)) {
      place = element->getBase()->IgnoreParenImpCasts();
      if (place->getType()->isPointerType()) return nullptr;
    } else if (const auto *cast = dyn_cast<ImplicitCastExpr>(place); cast && cast->isGLValue()) {
      place = cast->getSubExpr();
    } else {
      return nullptr;
    }
  }
}

} // namespace looplift::host
