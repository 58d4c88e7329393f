#include "Host/Anchors.h"

#include <clang/AST/Attr.h>

using namespace clang;

namespace looplift::host {
namespace {

using Form = Anchor::Form;

bool isLoopHint(const Stmt *statement) {
  const auto *attributed = dyn_cast_or_null<AttributedStmt>(statement);
  return attributed && llvm::all_of(attributed->getAttrs(), llvm::IsaPred<LoopHintAttr>);
}

/// No reference or pointer may be made to such a field.
bool isPacked(const Expr *place) {
  const auto *member = dyn_cast<MemberExpr>(place->IgnoreParens());
  const auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  return field && (field->hasAttr<PackedAttr>() || field->getParent()->hasAttr<PackedAttr>());
}

/// The loops of a nest that a pragma binds together.
unsigned boundLoops(llvm::ArrayRef<frontend::Directive> pragmas) {
  constexpr unsigned any = 16;
  for (const frontend::Directive &pragma : pragmas) {
    unsigned count = 0;
    if (const frontend::Clause *collapse = pragma.find("collapse"))
      return StringRef(collapse->argument).trim().getAsInteger(10, count) ? any : count;
    if (pragma.has("tile") || pragma.has("ordered")) return any;
  }
  return 1;
}

} // namespace

Anchors::Anchors(const Program &program, const Function &function, const Source &source)
    : body_(function.uses.body), source_(source), launchPoints_(function.uses.fences),
      sealed_(body_.size()) {
  for (const CallSite &call : function.uses.calls) {
    const Summary summary = program.summarise(call);
    if (summary.mayLaunch || summary.synchronises) launchPoints_.push_back(call.at);
  }
  for (const frontend::Launch *launch : function.launches)
    launchStarts_.insert(body_.find(launch->statements.front()));
  for (Node node = 0; node < body_.size(); ++node)
    if (launchStarts_.contains(node) ||
        (isStatementPosition(node) && source.followsBarrier(*body_[node])))
      launchPoints_.push_back(node);
  llvm::sort(launchPoints_);
  launchPoints_.erase(llvm::unique(launchPoints_), launchPoints_.end());
  for (Node node = 0; node < body_.size(); ++node)
    if (isStatementPosition(node)) seal(node);
}

void Anchors::seal(Node node) {
  auto pragmas = source_.pragmasOf(*body_[node]).vec();
  std::erase_if(pragmas,
                [](auto &pragma) { return pragma.family != "omp" && pragma.family != "acc"; });
  if (pragmas.empty()) return;
  const auto sealFrom = [&](Node first, Node end) {
    std::fill(sealed_.begin() + first, sealed_.begin() + end, true);
  };
  const auto has = [&](const char *word) {
    return llvm::any_of(pragmas, [&](auto &pragma) { return pragma.has(word); });
  };
  // The user's compiler may itself build `target` and OpenACC code for a device.
  const bool offloaded = !has("data") && (has("target") || pragmas.back().family == "acc");
  if (has("atomic") || (!mayLaunchIn(node) && (offloaded || has("simd"))))
    return sealFrom(node + 1, body_.end(node));
  for (unsigned left = boundLoops(pragmas); left > 0 && body_.isLoop(node); --left) {
    Node inner = body_.loopBody(node);
    sealFrom(node + 1, inner);
    const Node outermostBlock = inner;
    while (body_.as<CompoundStmt>(inner) && body_.as<CompoundStmt>(inner)->size() == 1) ++inner;
    if (left > 1 && body_.isLoop(inner)) sealFrom(outermostBlock, inner + 1);
    node = inner;
  }
}

llvm::ArrayRef<Node> Anchors::launchPoints(Node first, Node end) const {
  const auto from = llvm::lower_bound(launchPoints_, first);
  return llvm::ArrayRef(launchPoints_)
      .slice(from - launchPoints_.begin(), llvm::lower_bound(launchPoints_, end) - from);
}

bool Anchors::mayLaunchIn(Node tree) const {
  return !launchPoints(isa<Expr>(body_[tree]) ? tree : tree + 1, body_.end(tree)).empty();
}

bool Anchors::isStatementPosition(Node node) const {
  const Node above = body_.parent(node);
  const Stmt *statement = body_[node];
  if (above == noNode || body_.isBorrowed(node)) return false;
  if (const auto *choice = body_.as<IfStmt>(above))
    return statement == choice->getThen() || statement == choice->getElse();
  if (const auto *label = body_.as<SwitchCase>(above)) return statement == label->getSubStmt();
  if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(body_[above]))
    return node == body_.loopBody(above);
  if (body_.as<AttributedStmt>(above))
    return isLoopHint(body_[above]) && isStatementPosition(above);
  return isa<CompoundStmt, LabelStmt>(body_[above]);
}

std::optional<Anchor> Anchors::atStatement(Node node) const {
  if (sealed_[node] || body_.isBorrowed(node)) return std::nullopt;
  const Stmt &statement = *body_[node];
  if (isa<CompoundStmt>(statement) && !body_.as<SwitchStmt>(body_.parent(node)))
    if (const auto inside = source_.after(statement.getBeginLoc()))
      return Anchor{Form::Statement, *inside, *inside, node, body_.end(node)};
  if (!isStatementPosition(node) || isa<SwitchCase, LabelStmt>(statement) || isLoopHint(&statement))
    return std::nullopt;
  const auto begin = source_.beforeStatement(statement);
  if (!begin) return std::nullopt;
  Node outer = node;
  bool single = source_.isUnderPragma(statement, *begin);
  while (isa<SwitchCase, LabelStmt, AttributedStmt>(body_[body_.parent(outer)]))
    outer = body_.parent(outer);
  single = (single && !isa<DeclStmt>(statement)) || !body_.as<CompoundStmt>(body_.parent(outer));
  if (!single) return Anchor{Form::Statement, *begin, *begin, node, body_.end(node)};
  const auto end = source_.afterStatement(statement);
  const bool braced =
      end && source_.after(statement.getEndLoc()) && !source_.hasConditional(*begin, *end);
  return Anchor{braced ? Form::Block : Form::Substatement, *begin, braced ? *end : *begin, node,
                body_.end(node)};
}

std::optional<Anchor> Anchors::wrap(Node node, Form form) const {
  const auto *expression = body_.as<Expr>(node);
  if (!expression || sealed_[node] || body_.isBorrowed(node)) return std::nullopt;
  const Expr *written = expression->IgnoreUnlessSpelledInSource();
  const auto *construction = dyn_cast<CXXConstructExpr>(written);
  if (isa<InitListExpr, CXXStdInitializerListExpr, CXXParenListInitExpr, CXXThrowExpr,
          StringLiteral, DesignatedInitExpr, ImplicitValueInitExpr>(written) ||
      (construction && !isa<CXXTemporaryObjectExpr>(construction)))
    return std::nullopt;
  const auto begin = source_.before(written->getBeginLoc());
  const auto end = source_.after(written->getEndLoc());
  if (!begin || !end || begin->file != end->file) return std::nullopt;
  return Anchor{form, *begin, *end, node, body_.end(node)};
}

/// The node is evaluated on its own, later than the start of its statement or not at all.
bool Anchors::isWrappable(Node node) const {
  const Stmt *above = body_[body_.parent(node)];
  const Stmt *statement = body_[node];
  if (!above) return false;
  const bool isFirst = body_.previousSibling(node) == noNode;
  if (const auto *binary = dyn_cast<BinaryOperator>(above))
    return !isFirst && (binary->isLogicalOp() || binary->isCommaOp());
  if (isa<ConditionalOperator>(above)) return !isFirst;
  if (const auto *choice = dyn_cast<IfStmt>(above))
    return statement == choice->getCond() && !choice->getConditionVariable() &&
           !choice->isConstexpr();
  if (const auto *choice = dyn_cast<SwitchStmt>(above))
    return statement == choice->getCond() && !choice->getConditionVariable();
  if (const auto *loop = dyn_cast<ForStmt>(above))
    return statement == loop->getInc() ||
           (statement == loop->getCond() && !loop->getConditionVariable());
  if (const auto *loop = dyn_cast<WhileStmt>(above))
    return statement == loop->getCond() && !loop->getConditionVariable();
  if (const auto *loop = dyn_cast<DoStmt>(above)) return statement == loop->getCond();
  if (isa<ReturnStmt>(above)) return takesNoStatements();
  const auto *declarations = dyn_cast<DeclStmt>(above);
  return declarations && (!isFirst || !isStatementPosition(body_.parent(node))) &&
         llvm::any_of(declarations->decls(), [&](const Decl *declared) {
           const auto *variable = dyn_cast<VarDecl>(declared);
           return variable && variable->getInit() == statement && !variable->isImplicit() &&
                  variable->hasLocalStorage() && !variable->isCXXForRangeDecl();
         });
}

std::optional<Anchor> Anchors::atExpression(Node node) const {
  return isWrappable(node) ? wrap(node, Form::Expression) : std::nullopt;
}

/// A macro may hold several statements, and only the first has a place before it.
std::optional<Anchor> Anchors::atNeighbour(Node node) const {
  if (!body_.as<CompoundStmt>(body_.parent(node)) || body_.hasSideEntry(node)) return std::nullopt;
  for (Node earlier = body_.previousSibling(node); earlier != noNode;
       earlier = body_.previousSibling(earlier)) {
    Node start = earlier;
    while (isa<SwitchCase, LabelStmt>(body_[start])) {
      const auto *label = body_.as<SwitchCase>(start);
      start = label ? body_.find(label->getSubStmt()) : start + 1;
    }
    if (body_.hasSideEntry(start)) return std::nullopt;
    if (auto anchor = atStatement(start); anchor && !body_.as<CompoundStmt>(start)) {
      anchor->end = body_.end(node);
      return anchor;
    }
    if (start != earlier) break;
  }
  return std::nullopt;
}

bool Anchors::takesNoStatements() const {
  return body_.function().isConstexpr() && !body_.context().getLangOpts().CPlusPlus14;
}

bool Anchors::isWrittenInitialiser(Node root) const {
  return llvm::any_of(cast<CXXConstructorDecl>(body_.function()).inits(),
                      [&](const CXXCtorInitializer *initialiser) {
                        return initialiser->isWritten() && initialiser->getInit() == body_[root];
                      });
}

/// No argument of an initialiser is sure to be evaluated first, so each takes all its hooks.
std::vector<Anchor> Anchors::inInitialiser(Node root) const {
  std::vector<Anchor> anchors;
  for (Node node = root; node < body_.end(root);) {
    auto anchor = wrap(node, Form::Expression);
    if (anchor && !body_.as<Expr>(node)->isEvaluatable(body_.context()) &&
        !body_.as<Expr>(node)->getType()->isFunctionType()) {
      anchor->first = root;
      anchor->end = body_.end(root);
      anchors.push_back(*anchor);
    }
    node = anchor ? body_.end(node) : node + 1;
  }
  return anchors;
}

std::vector<Anchor> Anchors::nearest(Node node) const {
  // A jump may skip a place that is outside the label's statement, but not a condition's own.
  bool pastLabel = false;
  for (;; node = body_.parent(node)) {
    pastLabel = body_.hasSideEntry(node) && (pastLabel || isa<SwitchCase, LabelStmt>(body_[node]) ||
                                             isa<CompoundStmt>(body_[node]) || body_.isLoop(node));
    if (!pastLabel) {
      if (const auto anchor = atExpression(node)) return {*anchor};
      if (body_.as<ReturnStmt>(node) && takesNoStatements()) return inInitialiser(node + 1);
      if (const auto anchor = atStatement(node)) return {*anchor};
      if (const auto anchor = atNeighbour(node)) return {*anchor};
    }
    if (body_.parent(node) == noNode)
      return node < body_.block() && isWrittenInitialiser(node) ? inInitialiser(node)
                                                                : std::vector<Anchor>{};
  }
}

std::vector<Anchor> Anchors::outsideLoops(const Anchor &anchor) const {
  std::vector<Anchor> anchors;
  for (Node node = body_.parent(anchor.first); node != noNode && !mayLaunchIn(node);
       node = body_.parent(node)) {
    if (body_.isLoop(node) && !body_.hasSideEntry(node))
      if (const auto outside = atStatement(node)) anchors.push_back(*outside);
  }
  std::ranges::reverse(anchors);
  return anchors;
}

std::optional<Anchor> Anchors::ownStatement(Node node) const {
  while (body_.parent(node) != noNode && !isStatementPosition(node)) node = body_.parent(node);
  if (node == body_.block() || body_.parent(node) == noNode) return std::nullopt;
  Node root = node;
  for (; body_.parent(root) != noNode; root = body_.parent(root))
    if (body_.as<StmtExpr>(root) && root != node) return std::nullopt;
  return atStatement(node);
}

std::optional<Anchor> Anchors::afterCall(Node call) const {
  const auto *expression = body_.as<CallExpr>(call);
  if (!expression || expression->getType()->isVoidType()) return std::nullopt;
  const QualType type = expression->getType();
  const bool canBeHeld = expression->isLValue() ||
                         (expression->isPRValue() &&
                          (ownsBlock(type) || type.isTriviallyCopyableType(body_.context())));
  const auto *symbol = dyn_cast<CXXOperatorCallExpr>(expression);
  if (!canBeHeld || (symbol && symbol->getOperator() == OO_Arrow) ||
      expression->IgnoreUnlessSpelledInSource() != expression ||
      isa_and_nonnull<CXXConversionDecl>(expression->getDirectCallee()))
    return std::nullopt;
  return wrap(call, Form::AfterCall);
}

std::optional<Anchor> Anchors::aroundOperand(const Expr *operand) const {
  const Expr *written = operand->IgnoreImpCasts();
  const auto *symbol = dyn_cast<CXXOperatorCallExpr>(written);
  const auto *member = dyn_cast<MemberExpr>(written);
  const Node node = body_.find(written);
  if (node == noNode || written->IgnoreUnlessSpelledInSource() != written->IgnoreParens() ||
      (symbol && symbol->getOperator() == OO_Arrow) || written->isXValue() ||
      (member && member->getMemberDecl()->isImplicit()) || isPacked(written))
    return std::nullopt;
  // The hidden variables of a range-based loop are written nowhere.
  for (Node above = node; above != noNode && !isStatementPosition(above);
       above = body_.parent(above))
    if (body_.as<CXXForRangeStmt>(body_.parent(above))) return std::nullopt;
  return wrap(node, Form::Operand);
}

std::optional<std::vector<Anchor>> Anchors::beforeRepeat(Node loop) const {
  const Node repeated = body_.loopBody(loop);
  const auto begin = source_.beforeStatement(*body_[repeated], true);
  const auto end = source_.afterStatement(*body_[repeated]);
  if (sealed_[repeated] || !begin || !end || !source_.after(body_[repeated]->getEndLoc()))
    return std::nullopt;
  std::vector anchors{Anchor{Form::AfterIteration, *begin, *end, loop, body_.end(loop)}};
  for (Node node = repeated; node < body_.end(repeated);
       node = isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(body_[node]) ? body_.end(node)
                                                                            : node + 1) {
    if (!body_.as<ContinueStmt>(node)) continue;
    const auto anchor = atStatement(node);
    if (!anchor) return std::nullopt;
    anchors.push_back(*anchor);
  }
  return anchors;
}

} // namespace looplift::host
