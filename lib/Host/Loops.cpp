#include "Host/Loops.h"

#include "Host/Declarations.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

using namespace clang;

namespace looplift::host {
namespace {

bool stepsByOne(const Expr *step) {
  if (const auto *unary = dyn_cast<UnaryOperator>(step)) return unary->isIncrementOp();
  const auto *sum = dyn_cast<CompoundAssignOperator>(step);
  const auto *one = sum ? dyn_cast<IntegerLiteral>(sum->getRHS()->IgnoreParenImpCasts()) : nullptr;
  return one && sum->getOpcode() == BO_AddAssign && one->getValue() == 1;
}

const Expr *initialValue(const Stmt *start, const VarDecl *counter) {
  if (const auto *declaration = dyn_cast<DeclStmt>(start))
    return declaration->isSingleDecl() && declaration->getSingleDecl() == counter
               ? counter->getInit()
               : nullptr;
  const auto *store = dyn_cast<BinaryOperator>(start);
  const bool assigns = store && store->getOpcode() == BO_Assign;
  return assigns && namedVariable(store->getLHS()) == counter ? store->getRHS() : nullptr;
}

bool cutsIterationShort(const Body &body, Node node, Node loop) {
  if (const auto *call = body.as<CallExpr>(node))
    return call->getDirectCallee() && call->getDirectCallee()->isNoReturn();
  if (isa<BreakStmt, ContinueStmt>(body[node])) return body.enclosingLoop(node) == loop;
  return isa<ReturnStmt, GotoStmt, IndirectGotoStmt, CXXThrowExpr, CoreturnStmt>(body[node]);
}

/// The vector whose `size()` the statement asks for, or null.
const Expr *measuredVector(const Stmt *statement) {
  const auto *call = dyn_cast<CXXMemberCallExpr>(statement);
  const bool measures = call && call->getMethodDecl() && isVector(call->getObjectType()) &&
                        call->getMethodDecl()->getNameAsString() == "size";
  return measures ? call->getImplicitObjectArgument() : nullptr;
}

/// It returns, and touches no memory but `errno`. The last case is the overloads of <cmath>.
bool isArithmetic(const FunctionDecl &callee) {
  const unsigned id = callee.getBuiltinID();
  const auto isNumber = [](const ParmVarDecl *each) { return each->getType()->isArithmeticType(); };
  return callee.hasAttr<ConstAttr>() ||
         (id && callee.getASTContext().BuiltinInfo.isConstWithoutErrnoAndExceptions(id)) ||
         (callee.isInStdNamespace() && callee.isConstexpr() &&
          llvm::all_of(callee.parameters(), isNumber));
}

bool isOpaque(const Stmt *statement, const ASTContext &context) {
  if (const auto *call = dyn_cast<CallExpr>(statement))
    return !asSubscript(call) && !measuredVector(call) &&
           !(call->getDirectCallee() && isArithmetic(*call->getDirectCallee()));
  if (const auto *declarations = dyn_cast<DeclStmt>(statement))
    return llvm::any_of(declarations->decls(), [&](const Decl *declared) {
      const auto *variable = dyn_cast<VarDecl>(declared);
      return !variable || variable->needsDestruction(context) || variable->hasAttr<CleanupAttr>();
    });
  if (const auto *member = dyn_cast<MemberExpr>(statement))
    if (cast<TagDecl>(member->getMemberDecl()->getDeclContext())->isUnion()) return true;
  // In C++, an assignment or a conditional may be the place of a store.
  if (const Expr *place = storedPlace(statement))
    return isa<AbstractConditionalOperator, BinaryOperator>(place->IgnoreParens());
  if (const auto *value = dyn_cast<Expr>(statement))
    if (value->getType().isVolatileQualified() || value->getType()->isAtomicType()) return true;
  return isa<AsmStmt, AtomicExpr, VAArgExpr, CXXConstructExpr, CXXNewExpr, CXXDeleteExpr,
             CXXBindTemporaryExpr, CXXDynamicCastExpr, CXXTypeidExpr, CXXDefaultArgExpr,
             CXXDefaultInitExpr, BuiltinBitCastExpr, CoroutineSuspendExpr>(statement);
}

/// The two variables cannot lead to the same elements.
bool areApart(const VarDecl *one, const VarDecl *other) {
  if (!one || !other || one->getCanonicalDecl() == other->getCanonicalDecl()) return false;
  const auto ownsElements = [](const VarDecl *variable) {
    return (variable->getType()->isArrayType() || isVector(variable->getType())) &&
           !variable->hasAttr<AliasAttr>() && !variable->hasAttr<AsmLabelAttr>();
  };
  const auto isRestricted = [](const VarDecl *variable) {
    return isa<ParmVarDecl>(variable) && variable->getType().isRestrictQualified();
  };
  return (ownsElements(one) && ownsElements(other)) || (isRestricted(one) && isRestricted(other));
}

/// By the language's rules, under which bytes may be those of any object.
bool mayAlias(QualType stored, QualType loaded, const ASTContext &context) {
  if (!stored->isScalarType() || isByte(stored) || isByte(loaded)) return true;
  return loaded->isScalarType() && stored->getScalarTypeKind() == loaded->getScalarTypeKind() &&
         context.getTypeSize(stored) == context.getTypeSize(loaded);
}

} // namespace

const VarDecl *namedVariable(const Expr *expression) {
  const auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

const Expr *storedPlace(const Stmt *statement) {
  if (const auto *unary = dyn_cast<UnaryOperator>(statement))
    return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
  const auto *binary = dyn_cast<BinaryOperator>(statement);
  return binary && binary->isAssignmentOp() ? binary->getLHS() : nullptr;
}

std::optional<Subscript> asSubscript(const Stmt *statement) {
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(statement);
      element && element->getBase()->getType()->isPointerType())
    return Subscript{element->getBase()->IgnoreParenImpCasts(), element->getIdx()};
  if (const auto *call = dyn_cast<CXXOperatorCallExpr>(statement);
      call && call->getOperator() == OO_Subscript &&
      isVector(call->getArg(0)->IgnoreParenImpCasts()->getType()))
    return Subscript{call->getArg(0)->IgnoreParenImpCasts(), call->getArg(1)};
  return std::nullopt;
}

std::optional<CountedLoop> asCountedLoop(const Body &body, Node node) {
  const auto *loop = body.as<ForStmt>(node);
  if (!loop || !loop->getInit() || !loop->getInc() || !stepsByOne(loop->getInc()))
    return std::nullopt;
  const auto *test = dyn_cast_or_null<BinaryOperator>(loop->getCond());
  if (!test || (test->getOpcode() != BO_LT && test->getOpcode() != BO_LE)) return std::nullopt;
  const VarDecl *counter = namedVariable(test->getLHS());
  if (!body.isPrivate(counter) || namedVariable(storedPlace(loop->getInc())) != counter)
    return std::nullopt;
  const Expr *first = initialValue(loop->getInit(), counter);
  const auto fitsLong = [&](const Expr *part) {
    const QualType type = part->IgnoreParenImpCasts()->getType();
    return type->isIntegerType() && body.context().getTypeSize(type) <= 64;
  };
  if (!first || !fitsLong(first) || !fitsLong(test->getLHS()) || !fitsLong(test->getRHS()) ||
      body.canBeEntered(node, body.end(node)))
    return std::nullopt;
  for (Node inner = body.find(loop->getBody()); inner < body.end(node); ++inner)
    if (const Expr *place = storedPlace(body[inner]);
        (place && namedVariable(place) == counter) || cutsIterationShort(body, inner, node))
      return std::nullopt;
  return CountedLoop{counter, first, test->getRHS(), test->getOpcode() == BO_LE};
}

LoopEffects::LoopEffects(const Body &body, Node loop) : body_(body), loop_(loop) {
  for (Node node = loop; node < body.end(loop); ++node) {
    isOpaque_ |= isOpaque(body[node], body.context());
    if (auto *load = body.as<CastExpr>(node); load && load->getCastKind() == CK_LValueToRValue)
      loads_.push_back(load->getSubExpr()->IgnoreParens());
    if (const Expr *place = storedPlace(body[node])) {
      stores_.push_back(place);
      if (isa<UnaryOperator, CompoundAssignOperator>(body[node])) loads_.push_back(place);
    }
  }
}

bool LoopEffects::isUnchanged(const Expr *place) const {
  const QualType type = place->getType();
  const VarDecl *variable = namedVariable(place);
  if (type.isVolatileQualified() || type->isAtomicType()) return false;
  if (variable && variable->getType().isConstQualified()) return true;
  const bool isPrivate = body_.isPrivate(variable);
  return (isPrivate || !isOpaque_) && llvm::none_of(stores_, [&](const Expr *store) {
           const VarDecl *stored = namedVariable(store);
           if (isPrivate || (body_.isPrivate(stored) && stored->getType()->isScalarType()))
             return stored == variable;
           return mayAlias(store->getType(), type, body_.context());
         });
}

bool LoopEffects::isInvariant(const Expr *expression) const {
  expression = expression->IgnoreParenImpCasts();
  // An array stands for its address, and a struct only leads to its members.
  const QualType type = expression->getType();
  const bool isLoaded = isVector(type) || !(type->isArrayType() || type->isRecordType());
  if (expression->isGLValue() && isLoaded && !isUnchanged(expression)) return false;

  if (const VarDecl *variable = namedVariable(expression))
    return !body_.contains(loop_, body_.declaration(variable));
  if (const EnumConstantDecl *enumerator = expression->getEnumConstantDecl())
    return !isOpaque_ || !enumerator->getParentFunctionOrMethod();
  if (const auto subscript = asSubscript(expression))
    return isInvariant(subscript->array) && isInvariant(subscript->index);
  if (const Expr *vector = measuredVector(expression)) return isInvariant(vector);
  const auto *binary = dyn_cast<BinaryOperator>(expression);
  const bool mayTrap = binary && (binary->getOpcode() == BO_Div || binary->getOpcode() == BO_Rem) &&
                       !binary->getRHS()->isIntegerConstantExpr(body_.context());
  const auto holds = [&](const Stmt *operand) { return isInvariant(cast<Expr>(operand)); };
  // The name of any other type might be declared in the loop.
  const bool isCast = isa<CStyleCastExpr, CXXStaticCastExpr>(expression) && isa<BuiltinType>(type);
  return (isCast || isa<IntegerLiteral, CXXThisExpr, MemberExpr, UnaryOperator, BinaryOperator,
                        ConditionalOperator>(expression)) &&
         !mayTrap && !storedPlace(expression) && llvm::all_of(expression->children(), holds);
}

bool LoopEffects::neverReads(const Expr *array, QualType element) const {
  return !isOpaque_ && llvm::all_of(loads_, [&](const Expr *place) {
    // A scalar variable is no element of a long array, and neither is a field of another type.
    if (const VarDecl *variable = namedVariable(place)) return variable->getType()->isScalarType();
    if (const auto *member = dyn_cast<MemberExpr>(place))
      return member->getMemberDecl()->getType()->isScalarType() &&
             !mayAlias(element, place->getType(), body_.context());
    auto subscript = asSubscript(place);
    while (subscript && subscript->array->getType()->isArrayType() && asSubscript(subscript->array))
      subscript = asSubscript(subscript->array);
    return subscript && areApart(namedVariable(array), namedVariable(subscript->array));
  });
}

} // namespace looplift::host
