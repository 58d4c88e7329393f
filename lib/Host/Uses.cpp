#include "Host/Uses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

using namespace clang;

namespace looplift::host {
namespace {

using Extent = Access::Extent;

/// A place whose address can be taken, and that holds the given one.
std::pair<const Expr *, bool> addressable(const Expr *place) {
  place = place->IgnoreParens();
  if (const auto *member = dyn_cast<MemberExpr>(place); member && place->refersToBitField()) {
    // An anonymous struct has no name to hook it by.
    while (const auto *outer = dyn_cast<MemberExpr>(member->getBase())) {
      if (outer->getMemberDecl()->getIdentifier()) break;
      member = outer;
    }
    return {member->getBase(), member->isArrow()};
  }
  if (const auto *lane = dyn_cast<ArraySubscriptExpr>(place))
    if (lane->getBase()->getType()->isVectorType()) return addressable(lane->getBase());
  if (const auto *part = dyn_cast<UnaryOperator>(place))
    if (part->getOpcode() == UO_Real || part->getOpcode() == UO_Imag)
      return addressable(part->getSubExpr());
  return {place, false};
}

const VarDecl *wholeVariable(const Expr *place) {
  return isa<DeclRefExpr>(place->IgnoreParenImpCasts()) ? enclosingVariable(place) : nullptr;
}

class Collector {
public:
  explicit Collector(Uses &uses) : uses_(uses), context_(uses.body.context()) {}

  void visit(Node node) {
    at_ = node;
    const Stmt *statement = uses_.body[node];
    if (const auto *cast = dyn_cast<CastExpr>(statement)) {
      // Kernels never store pointers, so the host's copy of one is always current.
      const bool loads = cast->getCastKind() == CK_LValueToRValue ||
                         cast->getCastKind() == CK_LValueToRValueBitCast;
      if (loads && !cast->getType()->isPointerType()) touchObject(cast->getSubExpr(), false);
    } else if (const auto *binary = dyn_cast<BinaryOperator>(statement)) {
      if (binary->isAssignmentOp())
        assign(binary->getLHS(), binary->getOpcode() == BO_Assign ? binary->getRHS() : nullptr);
    } else if (const auto *unary = dyn_cast<UnaryOperator>(statement)) {
      if (unary->isIncrementDecrementOp()) assign(unary->getSubExpr(), nullptr);
    } else if (const auto *atomic = dyn_cast<AtomicExpr>(statement)) {
      add({.extent = Extent::Object, .writes = true, .base = atomic->getPtr(), .isPointer = true});
      uses_.stores.push_back({at_});
      uses_.fences.push_back(at_);
    } else if (const auto *assembly = dyn_cast<AsmStmt>(statement)) {
      visitAssembly(*assembly);
    } else if (const auto *creation = dyn_cast<CXXNewExpr>(statement)) {
      visitNew(*creation);
    } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
      for (const Decl *declared : declarations->decls())
        if (const auto *variable = dyn_cast<VarDecl>(declared)) visitVariable(*variable);
    } else if (const auto call = asCall(statement)) {
      visitCall(*call);
    }
  }

private:
  void add(Access access) {
    access.at = at_;
    uses_.accesses.push_back(std::move(access));
  }

  void touchObject(const Expr *place, bool writes) {
    if (isHostOnly(place->getType())) return;
    if (const VarDecl *variable = enclosingVariable(place))
      if (!mayBeResident(*variable) || (!writes && variable->getType().isConstant(context_)))
        return;
    if (isa<MaterializeTemporaryExpr, StringLiteral>(place->IgnoreParenNoopCasts(context_))) return;
    const auto [base, isPointer] = addressable(place);
    add({.extent = Extent::Object, .writes = writes, .base = base, .isPointer = isPointer});
  }

  /// With no value, the target moves by some amount.
  void assign(const Expr *target, const Expr *value) {
    touchObject(target, true);
    const bool whole = wholeVariable(target) != nullptr;
    uses_.stores.push_back({at_, kindsIn(target->getType()), enclosingVariable(target),
                            whole ? value : nullptr, whole && !value});
  }

  void visitAssembly(const AsmStmt &assembly) {
    const auto isAddress = [](const Expr *operand) {
      return operand->getType()->isPointerType() ||
             (operand->isGLValue() && !enclosingVariable(operand));
    };
    for (const Expr *output : assembly.outputs())
      uses_.stores.push_back({at_, AllKinds, enclosingVariable(output)});
    if (llvm::none_of(assembly.inputs(), isAddress) && llvm::none_of(assembly.outputs(), isAddress))
      return;
    add({.writes = true});
    uses_.stores.push_back({at_});
  }

  void visitNew(const CXXNewExpr &creation) {
    for (const Expr *argument : creation.placement_arguments())
      if (argument->getType()->isPointerType()) {
        add({.extent = Extent::Allocation, .writes = true, .base = argument, .isPointer = true});
        uses_.stores.push_back({at_});
      }
    if (creation.getOperatorNew()) addCall({creation.getOperatorNew()});
  }

  void visitVariable(const VarDecl &variable) {
    if (const auto *cleanup = variable.getAttr<CleanupAttr>())
      addCall({cleanup->getFunctionDecl()}, &variable);
    const CXXRecordDecl *record =
        variable.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record && record->hasDefinition() && !record->hasTrivialDestructor() &&
        record->getDestructor())
      addCall({record->getDestructor()}, &variable);
  }

  bool addCall(const Call &call, const VarDecl *destroys = nullptr) {
    // The user may override a library's virtual function, but that code has hooks of its own.
    const bool modelled =
        call.callee && isModelled(*call.callee) && !(call.isVirtual && call.callee->isDefaulted());
    uses_.calls.push_back({call, at_, modelled, false, destroys});
    return modelled;
  }

  void visitCall(const Call &call) {
    if (callsStored(call) && !isModelled(uses_.body.function())) {
      addCall({nullptr, call.object, call.arguments});
      return;
    }
    if (!addCall(call)) return visitGetter(call);
    if (isPureAccessor(call)) return;
    const bool shallow = isShallow(call);
    const auto *method = dyn_cast<CXXMethodDecl>(call.callee);
    if (call.object && !isa<CXXDestructorDecl>(method)) visitObject(call, *method);
    // A copy follows no pointer that its source does not own.
    const bool copies = call.callee->isDefaulted() || call.name() == "push_back";
    for (const auto [index, argument] : llvm::enumerate(call.arguments)) {
      const bool mayWrite = !onlyReads(call, index);
      const QualType type = argument->getType();
      if (argument->isGLValue()) {
        const bool moved = argument->isXValue() && holdsPointers(type);
        const bool writes =
            !type.isConstQualified() && (moved || (mayWrite && argument->isLValue()));
        if (writes || !type->isPointerType()) touchObject(argument, writes);
        if (writes) store(argument, shallow && call.name() != "swap" ? Sizes : kindsIn(type));
        if (!shallow) touchBlocks(argument, false, writes, copies);
      } else if (shallow || copies) {
        continue;
      } else if (isPointerLike(type)) {
        touchPointee(call, index, mayWrite);
      } else if (!isa<CXXBindTemporaryExpr, CallExpr>(argument)) {
        touchBlocks(argument, false, mayWrite, false);
      }
    }
  }

  void visitGetter(const Call &call) {
    if (!call.callee || !call.object || isModelled(uses_.body.function()) ||
        !isGetter(*call.callee))
      return;
    uses_.calls.back().servesGetter = true;
    if (call.object->getType()->isPointerType())
      add({.extent = Extent::Object, .base = call.object, .isPointer = true});
    else
      touchObject(call.object, false);
  }

  void visitObject(const Call &call, const CXXMethodDecl &method) {
    const Expr *object = call.object;
    const bool isPointer = object->getType()->isPointerType();
    const QualType type = isPointer ? object->getType()->getPointeeType() : object->getType();
    if (isHostOnly(type)) return;
    const bool writes = !method.isConst();
    if (isPointer)
      add({.extent = Extent::Object, .writes = writes, .base = object, .isPointer = true});
    else
      touchObject(object, writes);

    const bool resizes = onlyResizes(call);
    if (writes && !isPointer && isPointerLike(type) && wholeVariable(object) &&
        method.isOverloadedOperator()) {
      const bool sets = method.getOverloadedOperator() == OO_Equal;
      uses_.stores.push_back({at_, sets ? Pointers : Sizes, wholeVariable(object),
                              sets ? call.arguments[0] : nullptr, !sets});
    } else if (writes) {
      store(isPointer ? nullptr : object, resizes ? Sizes : kindsIn(type));
    }
    if (isShallow(call)) return;
    // Looking up, adding and removing do not read the blocks that other elements own.
    if (const auto offset = pointerOffset(type, context_);
        offset && resizes && movesElements(type)) {
      add({.extent = Extent::Allocation,
           .writes = true,
           .base = object,
           .isPointer = isPointer,
           .loads = {*offset}});
      uses_.stores.push_back({at_, elementKinds(type)});
    } else if (hasSmallNodes(type, context_) && method.getOverloadedOperator() != OO_Equal) {
      if (writes) uses_.stores.push_back({at_});
    } else {
      touchBlocks(object, isPointer, writes, false);
    }
  }

  static QualType elementOf(QualType container) {
    return cast<ClassTemplateSpecializationDecl>(container->getAsCXXRecordDecl())
        ->getTemplateArgs()[0]
        .getAsType();
  }

  static unsigned elementKinds(QualType container) {
    return elementOf(container)->isCharType() ? Integers : kindsIn(elementOf(container));
  }

  static bool movesElements(QualType container) {
    const CXXRecordDecl *element = elementOf(container)->getAsCXXRecordDecl();
    return !element || !libraryClass(elementOf(container)).empty() ||
           (element->hasDefinition() && !element->hasUserDeclaredDestructor() &&
            !element->hasUserDeclaredCopyConstructor() &&
            !element->hasUserDeclaredCopyAssignment());
  }

  void store(const Expr *place, unsigned kinds) {
    if (place && (isHostOnly(place->getType()) || isa<MaterializeTemporaryExpr>(place))) return;
    uses_.stores.push_back({at_, kinds, place ? enclosingVariable(place) : nullptr});
  }

  /// Touches the blocks that an object leads to.
  void touchBlocks(const Expr *object, bool isPointer, bool writes, bool copies) {
    const QualType type = isPointer ? object->getType()->getPointeeType() : object->getType();
    const auto blocks = reachableBlocks(type, copies, context_);
    // A constant iterator object may still lead to elements that are not.
    const bool mayWrite = writes || (!copies && !ownsBlock(type) && isPointerLike(type));
    if (!blocks) {
      add({.writes = mayWrite});
      if (mayWrite) uses_.stores.push_back({at_});
      return;
    }
    for (const Block &block : *blocks) {
      const bool written = mayWrite && !block.isConstant;
      add({.extent = Extent::Allocation,
           .writes = written,
           .base = object,
           .isPointer = isPointer,
           .loads = block.loads});
      if (written) uses_.stores.push_back({at_, ownsBlock(type) ? elementKinds(type) : AllKinds});
    }
  }

  void touchPointee(const Call &call, unsigned index, bool mayWrite) {
    const Expr *pointer = call.arguments[index];
    const Expr *typed = pointer->IgnoreParenCasts();
    if (isa<StringLiteral, PredefinedExpr>(typed) ||
        pointer->isNullPointerConstant(context_, Expr::NPC_NeverValueDependent) !=
            Expr::NPCK_NotNull)
      return;
    const auto blocks = reachableBlocks(pointer->getType(), false, context_);
    if (blocks && blocks->empty()) return;
    const bool writes = mayWrite && !(blocks && blocks->front().isConstant);

    const Expr *place = typed->getType()->isArrayType() ? typed : nullptr;
    if (const auto *address = dyn_cast<UnaryOperator>(typed))
      if (address->getOpcode() == UO_AddrOf) place = address->getSubExpr();
    const VarDecl *variable = place ? enclosingVariable(place) : nullptr;
    const Type *element = typed->getType()->getPointeeOrArrayElementType();
    if (writes)
      uses_.stores.push_back({at_, element->isRealFloatingType() ? Floats : AllKinds, variable});
    if (!blocks) return add({.writes = writes});
    if (variable && !mayBeResident(*variable)) return;
    const auto size = bufferSize(call, index, context_);
    add({.extent = size ? Extent::Bytes : Extent::Allocation,
         .writes = writes,
         .base = pointer,
         .isPointer = true,
         .size = size.value_or(BufferSize{})});
  }

  Uses &uses_;
  ASTContext &context_;
  Node at_ = noNode;
};

} // namespace

Uses::Uses(const FunctionDecl &function) : body(function) {
  Collector collector(*this);
  for (Node node = 0; node < body.size(); ++node) collector.visit(node);
}

bool isGetter(const FunctionDecl &function) {
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(function.getDefinition());
  const auto *block = method ? dyn_cast_or_null<CompoundStmt>(method->getBody()) : nullptr;
  if (!block || block->size() != 1 || !isa<ReturnStmt>(block->body_front()) ||
      !method->isInlined() || method->isVirtual() || !method->isImplicitObjectMemberFunction() ||
      method->getParent()->isLambda())
    return false;
  // Library code calls operators, and cannot take hooks for them.
  const ASTContext &context = method->getASTContext();
  if ((method->isOverloadedOperator() && !method->getReturnType()->isReferenceType()) ||
      sizeOf(context.getCanonicalTagType(method->getParent()), context) >= smallestResident)
    return false;
  const Body body(*method);
  bool reads = false;
  for (Node node = 0; node < body.size(); ++node) {
    const auto call = asCall(body[node]);
    const auto *binary = body.as<BinaryOperator>(node);
    const auto *unary = body.as<UnaryOperator>(node);
    if ((call && !(call->callee && isModelled(*call->callee) && isPureAccessor(*call))) ||
        (binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp()) ||
        isa<AtomicExpr, CXXNewExpr, StmtExpr, LambdaExpr>(body[node]))
      return false;
    const auto *load = body.as<CastExpr>(node);
    if (!load || load->getCastKind() != CK_LValueToRValue || load->getType()->isPointerType())
      continue;
    const auto *member = dyn_cast<MemberExpr>(load->getSubExpr()->IgnoreParens());
    const VarDecl *variable = enclosingVariable(load->getSubExpr());
    const bool own = member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()) &&
                     isa<FieldDecl>(member->getMemberDecl()) &&
                     !member->getMemberDecl()->getType()->isReferenceType();
    if (!own && (!variable || mayBeResident(*variable))) return false;
    reads |= own;
  }
  return reads;
}

unsigned kindsIn(QualType type) {
  if (type->isPointerType()) return Pointers;
  if (type->isFloatingType() || libraryClass(type) == "complex") return Floats;
  // Strictly a char may alias a pointer, but no program moves its arrays a byte at a time.
  if (type->isIntegralOrEnumerationType()) return Integers;
  return holdsPointers(type) ? AllKinds : Integers | Floats;
}

bool mayBeResident(const VarDecl &variable) {
  // Parameters are never registered, and neither are thread-local variables.
  if (isa<ParmVarDecl>(variable) || variable.getTLSKind() != VarDecl::TLS_None ||
      variable.getStorageClass() == SC_Register)
    return false;
  return sizeOf(variable.getType(), variable.getASTContext()).value_or(smallestResident) >=
         smallestResident;
}

} // namespace looplift::host
