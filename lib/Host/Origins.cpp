#include "Host/Origins.h"

#include "Host/Spelling.h"

#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>

using namespace clang;

namespace looplift::host {
namespace {

struct Trail {
  enum class Kind {
    /// `text` gives the address.
    Known,
    /// An object that was made during the stretch, along with any blocks that it owns.
    Fresh,
    /// An object that was made during the stretch, but may point to older memory.
    Temporary,
    /// A value that is derived from the variable being traced.
    Itself,
  };

  Kind kind = Kind::Known;
  std::string text;
  long offset = 0;
  bool exact = true;
  /// The address lies in this variable.
  const VarDecl *variable = nullptr;
  /// Further terms of the offset, such as " + (long)(row) * 8".
  std::string terms;
  bool portable = true;
};

using Trails = std::optional<std::vector<Trail>>;

Trails only(Trail trail) { return std::vector{std::move(trail)}; }

Trails either(Trails some, const Trails &others) {
  constexpr std::size_t most = 16;
  if (!some || !others || some->size() + others->size() > most) return std::nullopt;
  some->insert(some->end(), others->begin(), others->end());
  return some;
}

/// With no distance, the address moves somewhere within its allocation.
Trails moved(Trails trails, std::optional<long> distance = std::nullopt) {
  if (trails)
    for (Trail &trail : *trails) {
      trail.offset += distance.value_or(0);
      trail.exact &= distance.has_value();
    }
  return trails;
}

class Tracer {
public:
  explicit Tracer(const Stretch &stretch) : stretch_(stretch), outermost_(*this) {}
  Tracer(const Stretch &callee, Tracer &caller, const Call &call)
      : stretch_(callee), outermost_(caller.outermost_), caller_(&caller), call_(&call),
        depth_(caller.depth_ + 1) {}

  /// The address of an lvalue or of a temporary.
  Trails place(const Expr *expression) {
    if (outermost_.stepsLeft_-- <= 0) return std::nullopt;
    expression = strip(expression);
    if (const auto *reference = dyn_cast<DeclRefExpr>(expression))
      return placeOf(*reference->getDecl());
    if (const auto *member = dyn_cast<MemberExpr>(expression)) return placeOf(*member);
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(expression))
      return indexed(pointee(element->getBase()), element->getIdx(), element->getType());
    if (const auto *unary = dyn_cast<UnaryOperator>(expression))
      return unary->getOpcode() == UO_Deref ? pointee(unary->getSubExpr())
                                            : place(unary->getSubExpr());
    if (const auto *binary = dyn_cast<BinaryOperator>(expression)) {
      if (binary->isPtrMemOp()) return moved(objectOf(binary->getLHS()));
      return place(binary->isCommaOp() ? binary->getRHS() : binary->getLHS());
    }
    if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
      return either(place(choice->getTrueExpr()), place(choice->getFalseExpr()));
    if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression))
      return place(temporary->getSubExpr());
    if (isa<StringLiteral, PredefinedExpr>(expression)) return only({Trail::Kind::Fresh});
    if (expression->isPRValue() || isa<CompoundLiteralExpr>(expression))
      return only({isFreshValue(expression) ? Trail::Kind::Fresh : Trail::Kind::Temporary});
    if (const auto *cast = dyn_cast<CastExpr>(expression))
      return moved(place(cast->getSubExpr()), shiftOf(*cast));
    if (const auto call = asCall(expression)) return resultOf(*call, false);
    return std::nullopt;
  }

  /// Where a pointer-like value, or the one that is stored in a place, points.
  Trails pointee(const Expr *expression) {
    if (outermost_.stepsLeft_-- <= 0) return std::nullopt;
    expression = strip(expression);
    if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(expression))
      return pointee(temporary->getSubExpr());
    if (const auto *cast = dyn_cast<CastExpr>(expression)) return pointeeOf(*cast);
    if (const auto *unary = dyn_cast<UnaryOperator>(expression)) {
      if (unary->getOpcode() == UO_AddrOf) return place(unary->getSubExpr());
      if (unary->getOpcode() != UO_Deref) return moved(pointee(unary->getSubExpr()));
    }
    if (const auto *binary = dyn_cast<BinaryOperator>(expression);
        binary && !binary->isPtrMemOp()) {
      if (binary->isCommaOp() || binary->getOpcode() == BO_Assign) return pointee(binary->getRHS());
      const bool left = binary->getLHS()->getType()->isPointerType();
      return moved(pointee(left ? binary->getLHS() : binary->getRHS()));
    }
    if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
      return either(pointee(choice->getTrueExpr()), pointee(choice->getFalseExpr()));
    if (isa<CXXThisExpr>(expression)) return self();
    if (const auto *creation = dyn_cast<CXXNewExpr>(expression))
      return creation->getNumPlacementArgs() == 0 ? allocation() : std::nullopt;
    if (isa<CXXThrowExpr, ImplicitValueInitExpr>(expression)) return std::vector<Trail>{};
    if (const auto *list = dyn_cast<InitListExpr>(expression); list && list->getNumInits() == 1)
      return pointee(list->getInit(0));
    if (const auto *reference = dyn_cast<DeclRefExpr>(expression))
      if (const auto *variable = dyn_cast<VarDecl>(reference->getDecl()))
        if (!variable->getType()->isReferenceType() && isPointerLike(variable->getType()))
          return valueOf(*variable);
    if (expression->isPRValue() && !ownsBlock(expression->getType())) {
      const auto call = asCall(expression);
      return call ? resultOf(*call, true) : std::nullopt;
    }
    const auto offset = pointerOffset(expression->getType(), context());
    return offset ? load(place(expression), *offset) : std::nullopt;
  }

  Trails load(Trails trails, long offset) const {
    if (!trails) return trails;
    for (Trail &trail : *trails) {
      if (trail.kind == Trail::Kind::Fresh && keepsPointers(trail)) continue;
      if (trail.kind != Trail::Kind::Known || !trail.exact || !keepsPointers(trail))
        return std::nullopt;
      trail = {.text = fmt::format("looplift_peek({}, {}{})", trail.text, trail.offset + offset,
                                   trail.terms),
               .portable = trail.portable && trail.terms.empty()};
    }
    return trails;
  }

private:
  ASTContext &context() const { return stretch_.body().context(); }

  static const Expr *strip(const Expr *expression) {
    while (true) {
      expression = expression->IgnoreParens();
      if (const auto *full = dyn_cast<FullExpr>(expression))
        expression = full->getSubExpr();
      else if (const auto *bound = dyn_cast<CXXBindTemporaryExpr>(expression))
        expression = bound->getSubExpr();
      else if (const auto *omitted = dyn_cast<CXXDefaultArgExpr>(expression))
        expression = omitted->getExpr();
      else
        return expression;
    }
  }

  /// New memory reaches the device only if the stretch launches.
  Trails allocation() const {
    return outermost_.stretch_.mayLaunch() ? std::nullopt : only({Trail::Kind::Temporary});
  }

  bool keepsPointers(const Trail &trail) const {
    const Stretch &whole = outermost_.stretch_;
    return trail.variable ? whole.keeps(trail.variable, Pointers) : whole.keepsMemory(Pointers);
  }

  /// A new container, or an adaptor whose making has already touched all that it leads to.
  bool isFreshValue(const Expr *value) const {
    value = strip(value->IgnoreImplicit());
    if (libraryClass(value->getType()) == "basic_string" || isa<CXXStdInitializerListExpr>(value))
      return true;
    if (const auto *cast = dyn_cast<CXXFunctionalCastExpr>(value))
      return isFreshValue(cast->getSubExpr());
    const auto call = asCall(value);
    if (!call || !call->callee || !isModelled(*call->callee)) return false;
    const auto *constructor = dyn_cast<CXXConstructorDecl>(call->callee);
    if (!constructor) return !isShallow(*call);
    if (constructor->isMoveConstructor() || constructor->isTrivial())
      return !call->arguments.empty() && call->arguments[0]->IgnoreImplicit()->isPRValue() &&
             isFreshValue(call->arguments[0]);
    return ownsBlock(value->getType());
  }

  Trails indexed(Trails trails, const Expr *index, QualType element) const {
    const auto unit = sizeOf(element, context());
    if (!unit || !trails) return moved(trails);
    if (const auto count = index->getIntegerConstantExpr(context()))
      return count->isRepresentableByInt64() ? moved(trails, count->getExtValue() * *unit)
                                             : moved(trails);
    // A row of a table stays the same through the loop over its elements.
    const auto text =
        caller_ || !holdsPointers(element) ? std::nullopt : spellFreely(index, stretch_);
    if (!text) return moved(trails);
    for (Trail &trail : *trails) trail.terms += fmt::format(" + (long)({}) * {}", *text, *unit);
    return trails;
  }

  std::optional<long> shiftOf(const CastExpr &cast) const {
    if (cast.getCastKind() == CK_BaseToDerived || cast.getCastKind() == CK_Dynamic)
      return std::nullopt;
    const QualType from = cast.getSubExpr()->getType();
    const CXXRecordDecl *derived =
        (from->isPointerType() ? from->getPointeeType() : from)->getAsCXXRecordDecl();
    long shift = 0;
    for (const CXXBaseSpecifier *step : cast.path()) {
      if (step->isVirtual() || !derived) return std::nullopt;
      const CXXRecordDecl *base = step->getType()->getAsCXXRecordDecl();
      shift += context().getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
      derived = base;
    }
    return shift;
  }

  Trails pointeeOf(const CastExpr &cast) {
    const Expr *operand = cast.getSubExpr();
    switch (cast.getCastKind()) {
    case CK_ArrayToPointerDecay: return place(operand);
    case CK_NullToPointer:
    case CK_FunctionToPointerDecay: return std::vector<Trail>{};
    case CK_IntegralToPointer:
    case CK_LValueBitCast:
    case CK_LValueToRValueBitCast: return std::nullopt;
    default:
      return cast.getType()->isPointerType() ? moved(pointee(operand), shiftOf(cast))
                                             : pointee(operand);
    }
  }

  Trails objectOf(const Expr *object) {
    return object->getType()->isPointerType() ? pointee(object) : place(object);
  }

  Trails self() {
    if (!caller_) return only({.text = "this"});
    const bool isLambda = cast<CXXMethodDecl>(call_->callee)->getParent()->isLambda();
    return call_->object && !isLambda ? caller_->objectOf(call_->object) : std::nullopt;
  }

  const Expr *argumentFor(const VarDecl &variable) const {
    const auto *parameter = dyn_cast<ParmVarDecl>(&variable);
    if (!caller_ || !parameter || parameter->getDeclContext() != &stretch_.function().definition())
      return nullptr;
    const unsigned index = parameter->getFunctionScopeIndex();
    return index < call_->arguments.size() ? call_->arguments[index] : nullptr;
  }

  /// How the hook can name a variable that exists before the stretch.
  std::optional<std::string> nameOf(const VarDecl &variable) const {
    const IdentifierInfo *name = variable.getIdentifier();
    if (!name || name->hadMacroDefinition() || variable.isImplicit() || isPackElement(variable))
      return std::nullopt;
    if (!variable.isFileVarDecl())
      return caller_ ? std::nullopt : std::optional(name->getName().str());
    const Body &body = outermost_.stretch_.body();
    const bool isCxx = context().getLangOpts().CPlusPlus;
    if (caller_ &&
        (!isCxx || !context().getSourceManager().isBeforeInTranslationUnit(
                       variable.getFirstDecl()->getLocation(), body.function().getEndLoc())))
      return std::nullopt;
    if (auto global = globalName(variable)) return global;
    const auto *method = dyn_cast<CXXMethodDecl>(&body.function());
    const bool isOwnMember = method && method->getParent() == variable.getDeclContext();
    return isOwnMember ? std::optional(name->getName().str()) : std::nullopt;
  }

  Trails placeOf(const ValueDecl &declaration) {
    if (const auto *binding = dyn_cast<BindingDecl>(&declaration)) {
      const auto *whole = cast<VarDecl>(binding->getDecomposedDecl());
      if (stretch_.declares(whole) || !holdsPointers(whole->getType()))
        return place(binding->getBinding());
      if (caller_ || binding->getBinding()->refersToBitField()) return std::nullopt;
      return only({.text = fmt::format("LOOPLIFT_ADDRESS({})", binding->getName().str())});
    }
    const auto *variable = dyn_cast<VarDecl>(&declaration);
    if (!variable) return std::nullopt;
    const bool isReference = variable->getType()->isReferenceType();
    if (const Expr *argument = argumentFor(*variable))
      return isReference ? caller_->place(argument) : only({Trail::Kind::Temporary});
    if (stretch_.declares(variable)) {
      const Expr *initial = variable->getInit();
      if (isReference)
        return initial && variable->hasLocalStorage() ? place(initial) : std::nullopt;
      const bool older = variable->isStaticLocal() || variable->hasExternalStorage();
      if (mayBeResident(*variable) && (older || stretch_.mayLaunch())) return std::nullopt;
      const bool fresh = initial && !older && !stretch_.mayLaunch() && isFreshValue(initial) &&
                         stretch_.keeps(variable, Pointers);
      return only(
          {.kind = fresh ? Trail::Kind::Fresh : Trail::Kind::Temporary, .variable = variable});
    }
    // Taking the address of a constant that has no definition would fail to link.
    if (!isReference && !holdsPointers(variable->getType()) && !mayBeResident(*variable))
      return only({Trail::Kind::Temporary});
    const auto name = nameOf(*variable);
    if (!name || variable->getStorageClass() == SC_Register) return std::nullopt;
    return only({.text = fmt::format("LOOPLIFT_ADDRESS({})", *name),
                 .variable = isReference ? nullptr : variable});
  }

  Trails placeOf(const MemberExpr &member) {
    const auto *field = dyn_cast<FieldDecl>(member.getMemberDecl());
    if (!field) return placeOf(*member.getMemberDecl());
    const Trails object = member.isArrow() ? pointee(member.getBase()) : place(member.getBase());
    const auto offset = static_cast<long>(context().getFieldOffset(field) / 8);
    return field->getType()->isReferenceType() ? load(object, offset) : moved(object, offset);
  }

  /// Every value that a pointer-like variable takes during the stretch.
  Trails valueOf(const VarDecl &variable) {
    if (llvm::is_contained(tracing_, &variable)) return only({Trail::Kind::Itself});
    if (!stretch_.keepsUnaliased(&variable, Pointers)) return std::nullopt;
    tracing_.push_back(&variable);
    Trails trails = firstValueOf(variable);
    for (const Store *store : stretch_.storesTo(&variable)) {
      if (!store->steps)
        trails = either(trails, store->value ? pointee(store->value) : std::nullopt);
      trails = moved(trails);
    }
    tracing_.pop_back();
    if (trails && tracing_.empty())
      std::erase_if(*trails, [](const Trail &trail) { return trail.kind == Trail::Kind::Itself; });
    // An iterator may step through a reference.
    const bool maySlip =
        !variable.getType()->isPointerType() && !stretch_.keepsUnaliased(&variable, Sizes);
    return maySlip ? moved(trails) : trails;
  }

  Trails firstValueOf(const VarDecl &variable) {
    if (const Expr *argument = argumentFor(variable)) return caller_->pointee(argument);
    if (stretch_.declares(&variable)) {
      if (!variable.hasLocalStorage()) return std::nullopt;
      return variable.hasInit() ? pointee(variable.getInit()) : std::vector<Trail>{};
    }
    if (isUnsetBefore(variable)) return std::vector<Trail>{};
    const auto name = nameOf(variable);
    const auto offset = pointerOffset(variable.getType(), context());
    if (!name || !offset) return std::nullopt;
    return only(
        {.text = variable.getType()->isPointerType()
                     ? fmt::format("LOOPLIFT_POINTER({})", *name)
                     : fmt::format("looplift_peek(LOOPLIFT_ADDRESS({}), {})", *name, *offset)});
  }

  /// Only the stretch gives the variable a value, and no loop carries one over from a past run.
  bool isUnsetBefore(const VarDecl &variable) const {
    const Body &body = stretch_.body();
    const Node declaration = body.declaration(&variable);
    if (declaration == noNode || variable.hasInit() || body.escapes(&variable)) return false;
    for (Node node = stretch_.first(); node != noNode; node = body.parent(node))
      if (node != stretch_.first() && body.isLoop(node) && !body.contains(node, declaration))
        return false;
    for (Node node = declaration; node < stretch_.first(); ++node)
      if (body.as<LabelStmt>(node) || body.as<GotoStmt>(node)) return false;
    return llvm::none_of(within(stretch_.function().uses.stores, declaration, stretch_.first()),
                         [&](const Store &store) { return store.variable == &variable; });
  }

  /// What the result of a call points to or, for a reference, names.
  Trails resultOf(const Call &call, bool isPointer) {
    if (!call.callee) return std::nullopt;
    if (isModelled(*call.callee)) return libraryResultOf(call, isPointer);
    if (call.isVirtual) return std::nullopt;
    constexpr int deepest = 4;
    const Function *callee = stretch_.program().find(call.callee);
    if (!callee || depth_ == deepest || callee->summary.mayLaunch) return std::nullopt;
    const Body &body = callee->uses.body;
    const Stretch whole(stretch_.program(), *callee, 0, body.size());
    Tracer inner(whole, *this, call);
    Trails trails = std::vector<Trail>{};
    for (Node node = 0; node < body.size() && trails; ++node)
      if (const auto *exit = body.as<ReturnStmt>(node); exit && exit->getRetValue())
        trails = either(trails, isPointer ? inner.pointee(exit->getRetValue())
                                          : inner.place(exit->getRetValue()));
    return trails;
  }

  Trails libraryResultOf(const Call &call, bool isPointer) {
    if (allocates(call)) return allocation();
    if (returnsLibraryMemory(call)) return only({Trail::Kind::Temporary});
    const Expr *subject = call.subject();
    if (!subject)
      return isa<CXXConstructorDecl>(call.callee) ? Trails(std::in_place) : std::nullopt;
    const StringRef name = call.name();
    const bool viaPointer = call.object && subject->getType()->isPointerType();
    const QualType type = viaPointer ? subject->getType()->getPointeeType() : subject->getType();
    if (isHostOnly(type) || hasSmallNodes(type, context())) return only({Trail::Kind::Temporary});
    // The call has fetched both of its operands.
    if (!isPointer && !stretch_.mayLaunch() && (name == "min" || name == "max" || name == "clamp"))
      return only({Trail::Kind::Temporary});
    const OverloadedOperatorKind symbol = call.callee->getOverloadedOperator();
    const bool givesItself = name == "move" || name == "forward" || name == "as_const" ||
                             name == "addressof" || symbol == OO_PlusPlus ||
                             symbol == OO_MinusMinus || CXXOperatorCallExpr::isAssignmentOp(symbol);
    if (givesItself && (!isPointer || name == "addressof"))
      return viaPointer ? pointee(subject) : place(subject);
    if (type->isArrayType() || libraryClass(type) == "array")
      return moved(viaPointer ? pointee(subject) : place(subject));
    if (name == "get" && !call.object && !call.callee->getReturnType()->isPointerType() &&
        !holdsPointers(type))
      return moved(place(subject));

    const auto offset = pointerOffset(type, context());
    const bool derives = isShallow(call) || (call.object && ownsBlock(type)) || searches(call);
    if (!offset || !derives) return std::nullopt;
    const Trails block = viaPointer ? load(pointee(subject), *offset) : pointee(subject);
    if (symbol == OO_Subscript &&
        llvm::is_contained({"vector", "span", "unique_ptr"}, libraryClass(type)))
      return indexed(block, call.arguments.front(),
                     call.callee->getReturnType().getNonReferenceType());
    const bool same = symbol == OO_Arrow || name == "get" || name == "data" ||
                      (symbol == OO_Star && libraryClass(type).ends_with("_ptr"));
    return same ? block : moved(block);
  }

  const Stretch &stretch_;
  Tracer &outermost_;
  Tracer *caller_ = nullptr;
  const Call *call_ = nullptr;
  int depth_ = 0;
  /// Bounds the work on variables that are assigned to each other many times.
  int stepsLeft_ = 500;
  std::vector<const VarDecl *> tracing_;
};

} // namespace

std::optional<std::vector<Origin>> originsOf(const Expr *base, bool isPointer,
                                             llvm::ArrayRef<long> loads, const Stretch &stretch) {
  Tracer tracer(stretch);
  // A variable that is an iterator may be stepped or set, which `pointee` follows.
  if (!isPointer && !loads.empty() && isPointerLike(base->getType())) {
    isPointer = true;
    loads = loads.drop_front();
  }
  Trails trails = isPointer ? tracer.pointee(base) : tracer.place(base);
  for (const long offset : loads) trails = tracer.load(trails, offset);
  if (!trails) return std::nullopt;
  std::vector<Origin> origins;
  for (const Trail &trail : *trails) {
    if (trail.kind != Trail::Kind::Known || (trail.variable && !mayBeResident(*trail.variable)))
      continue;
    const bool exact = trail.exact && trail.terms.empty();
    const bool shifts = exact && trail.offset != 0;
    origins.push_back(
        {shifts ? fmt::format("looplift_offset({}, {})", trail.text, trail.offset) : trail.text,
         exact, trail.portable});
  }
  return origins;
}

} // namespace looplift::host
