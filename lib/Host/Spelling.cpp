#include "Host/Spelling.h"

#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/Sequence.h>

using namespace clang;

namespace looplift::host {
namespace {

using Text = std::optional<std::string>;
constexpr int deepest = 32;

/// The function just returns an expression with no effects.
bool isPureFunction(const Program &program, const FunctionDecl *callee, int depth = 0) {
  const Function *function = program.find(callee);
  if (!function || depth > 4) return false;
  const Uses &uses = function->uses;
  const auto *block = uses.body.as<CompoundStmt>(uses.body.block());
  return block && block->size() == 1 && isa<ReturnStmt>(block->body_front()) &&
         uses.stores.empty() && function->launches.empty() &&
         llvm::none_of(llvm::seq(uses.body.size()),
                       [&](Node node) {
                         return isa<CXXNewExpr, CXXThrowExpr, VAArgExpr>(uses.body[node]);
                       }) &&
         llvm::all_of(uses.calls, [&](const CallSite &call) {
           return call.modelled
                      ? isPureAccessor(call)
                      : !call.isVirtual && isPureFunction(program, call.callee, depth + 1);
         });
}

class Speller {
public:
  Speller(const Stretch &stretch, Evaluation evaluation)
      : stretch_(stretch), source_(stretch.source()), certain_(evaluation == Evaluation::Certain) {}

  bool isRepeatable(const Expr *expression, int depth = 0) {
    const Node node = stretch_.body().find(expression);
    if (depth > deepest || (node != noNode && stretch_.body().isBorrowed(node))) return false;
    const auto operands = [&] {
      return llvm::all_of(expression->children(), [&](const Stmt *child) {
        return isRepeatable(cast<Expr>(child), depth + 1);
      });
    };
    if (isa<IntegerLiteral, CharacterLiteral, FloatingLiteral, CXXBoolLiteralExpr, CXXThisExpr,
            ConstantExpr, CXXNullPtrLiteralExpr>(expression))
      return true;
    if (const auto *parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(expression))
      return !parameter->getPackIndex();
    if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression))
      return size->isIntegerConstantExpr(stretch_.body().context()) &&
             (size->isArgumentType() || operands());
    if (const auto *reference = dyn_cast<DeclRefExpr>(expression))
      return isInScope(*reference->getDecl());
    if (const auto *cast = dyn_cast<CastExpr>(expression))
      return (cast->getCastKind() != CK_LValueToRValue || isSteady(cast->getSubExpr())) &&
             (certain_ || !isa<CXXDynamicCastExpr>(cast)) && operands();
    if (const auto *unary = dyn_cast<UnaryOperator>(expression))
      return unary->isIncrementDecrementOp() ? isOnlyStep(*unary) && operands() : operands();
    if (hasLaterHooks(expression, node)) return false;
    if (const auto *binary = dyn_cast<BinaryOperator>(expression))
      return !binary->isAssignmentOp() && (certain_ || !mayTrap(*binary)) && operands();
    if (isa<CallExpr>(expression)) return isSteady(asCall(expression).value_or(Call{}), depth);
    if (const auto *copy = dyn_cast<CXXConstructExpr>(expression))
      return copy->getConstructor()->isTrivial() && copy->getNumArgs() == 1 &&
             isSteady(copy->getArg(0)) && operands();
    return isa<ParenExpr, MemberExpr, ArraySubscriptExpr, ConditionalOperator,
               MaterializeTemporaryExpr>(expression) &&
           operands();
  }

  Text print(const Expr *expression) const {
    expression = expression->IgnoreImplicit();
    if (!hasStep_ && !isImplicitThis(expression))
      if (Text written = source_.text(expression->getSourceRange());
          written && !sharesRangeWithParent(expression))
        return written;

    if (const auto *parenthesised = dyn_cast<ParenExpr>(expression))
      return join("({})", parenthesised->getSubExpr());
    if (const auto *reference = dyn_cast<DeclRefExpr>(expression))
      return reference->hasQualifier() || reference->hasExplicitTemplateArgs()
                 ? source_.text(reference->getSourceRange())
                 : nameOf(*reference->getDecl());
    if (isa<CXXThisExpr>(expression)) return "this";
    if (const auto *member = dyn_cast<MemberExpr>(expression)) return printMember(*member);
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(expression))
      return join("{}[{}]", element->getLHS(), element->getRHS());
    if (const auto *unary = dyn_cast<UnaryOperator>(expression))
      return unary->isPostfix()
                 ? print(unary->getSubExpr())
                 : join(UnaryOperator::getOpcodeStr(unary->getOpcode()).str() + " {}",
                        unary->getSubExpr());
    if (const auto *binary = dyn_cast<BinaryOperator>(expression))
      return join("{} " + binary->getOpcodeStr().str() + " {}", binary->getLHS(), binary->getRHS());
    if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
      return join("{} ? {} : {}", choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
    if (const auto *call = dyn_cast<CXXOperatorCallExpr>(expression))
      if (call->getOperator() == OO_Subscript && call->getNumArgs() == 2)
        return join("{}[{}]", call->getArg(0), call->getArg(1));
    if (const auto *cast = dyn_cast<ExplicitCastExpr>(expression))
      if (cast->getType()->isBuiltinType())
        return join("((" + canonicalName(cast->getType()) + ")({}))", cast->getSubExpr());
    return printConstant(*expression);
  }

private:
  bool isInScope(const ValueDecl &declaration) const {
    if (const auto *binding = dyn_cast<BindingDecl>(&declaration))
      return !stretch_.declares(cast<VarDecl>(binding->getDecomposedDecl()));
    const auto *variable = dyn_cast<VarDecl>(&declaration);
    if (!variable) return !declaration.getDeclContext()->getRedeclContext()->isFunctionOrMethod();
    return !stretch_.declares(variable) && !variable->isImplicit() && !isPackElement(*variable);
  }

  /// Operands that run later than the first, or not at all, have their hooks beside them.
  bool hasLaterHooks(const Expr *expression, Node node) const {
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    if (!isa<ConditionalOperator>(expression) &&
        !(binary && (binary->isLogicalOp() || binary->isCommaOp())))
      return false;
    const Body &body = stretch_.body();
    return node == noNode ||
           !within(stretch_.function().uses.accesses, body.end(node + 1), body.end(node)).empty();
  }

  /// Loading from the place gives the same value at the hook as at the access.
  bool isSteady(const Expr *place, unsigned kinds = NoKinds) const {
    if (kinds == NoKinds) kinds = kindsIn(place->getType());
    if (place->getType().isVolatileQualified() || place->getType()->isAtomicType()) return false;
    const VarDecl *variable = enclosingVariable(place);
    const bool named = isa<DeclRefExpr>(place->IgnoreParenImpCasts());
    if (!certain_ && !named) return false;
    return variable ? stretch_.keeps(variable, kinds) : stretch_.keepsMemory(kinds);
  }

  bool isSteady(const Call &call, int depth) {
    if (!certain_ || !call.callee || call.isVirtual) return false;
    const bool modelled = isModelled(*call.callee);
    if (modelled ? !isPureAccessor(call) : !isPureFunction(stretch_.program(), call.callee))
      return false;
    const unsigned reads = modelled ? Pointers | Sizes : AllKinds;
    const auto isSteadyOperand = [&](const Expr *operand) {
      if (!isRepeatable(operand, depth + 1)) return false;
      if (operand->isGLValue()) return isSteady(operand, reads);
      return !operand->getType()->isPointerType() || stretch_.keepsMemory(reads);
    };
    return (modelled || stretch_.keepsMemory(reads)) &&
           (!call.object || isSteadyOperand(call.object)) &&
           llvm::all_of(call.arguments, isSteadyOperand);
  }

  /// `p++` has the value of `p`, if nothing else changes `p`.
  bool isOnlyStep(const UnaryOperator &step) {
    const VarDecl *variable = enclosingVariable(step.getSubExpr());
    if (!step.isPostfix() || !variable || !isa<DeclRefExpr>(step.getSubExpr()->IgnoreParens()))
      return false;
    const Body &body = stretch_.body();
    const auto stores = stretch_.storesTo(variable);
    hasStep_ = true;
    return stores.size() == 1 && body[stores.front()->at] == &step &&
           body.alwaysReaches(stretch_.first(), stores.front()->at) &&
           stretch_.keepsUnaliased(variable, kindsIn(variable->getType()));
  }

  bool mayTrap(const BinaryOperator &binary) const {
    if (binary.getOpcode() != BO_Div && binary.getOpcode() != BO_Rem) return false;
    const auto divisor = binary.getRHS()->getIntegerConstantExpr(stretch_.body().context());
    return !divisor || !divisor->isStrictlyPositive();
  }

  static bool isImplicitThis(const Expr *expression) {
    const auto *self = dyn_cast<CXXThisExpr>(expression->IgnoreImplicit());
    return self && self->isImplicit();
  }

  /// The range of `p->` is that of `p`, and so is that of a conversion that is not written.
  static bool sharesRangeWithParent(const Expr *expression) {
    if (const auto *call = dyn_cast<CXXOperatorCallExpr>(expression))
      return call->getOperator() == OO_Arrow;
    if (const auto *member = dyn_cast<MemberExpr>(expression))
      return member->getMemberDecl()->isImplicit();
    const auto *call = dyn_cast<CXXMemberCallExpr>(expression);
    return call && isa_and_nonnull<CXXConversionDecl>(call->getDirectCallee());
  }

  static Text nameOf(const NamedDecl &declaration) {
    const IdentifierInfo *name = declaration.getIdentifier();
    return name && !name->hadMacroDefinition() ? Text(name->getName()) : std::nullopt;
  }

  std::string canonicalName(QualType type) const {
    return type.getCanonicalType().getAsString(stretch_.body().context().getPrintingPolicy());
  }

  Text printMember(const MemberExpr &member) const {
    const Text name = nameOf(*member.getMemberDecl());
    if (!name || member.hasQualifier()) return std::nullopt;
    const MemberExpr *named = &member;
    while (const auto *outer = dyn_cast<MemberExpr>(named->getBase())) {
      if (!outer->getMemberDecl()->isImplicit()) break;
      named = outer;
    }
    const Expr *base = named->getBase()->IgnoreImplicit();
    if (const auto *arrow = dyn_cast<CXXOperatorCallExpr>(base))
      if (arrow->getOperator() == OO_Arrow) base = arrow->getArg(0);
    return join(std::string("{}") + (named->isArrow() ? "->" : ".") + *name, base);
  }

  Text printConstant(const Expr &expression) const {
    const ASTContext &context = stretch_.body().context();
    const auto value = expression.getIntegerConstantExpr(context);
    if (!value || !expression.getType()->isBuiltinType() || !value->isRepresentableByInt64())
      return std::nullopt;
    if (context.hasSameType(expression.getType(), context.IntTy) && value->isNonNegative())
      return std::to_string(value->getExtValue());
    return fmt::format("(({}){})", canonicalName(expression.getType()), value->getExtValue());
  }

  template <class... Operands>
  Text join(const std::string &form, const Operands *...operands) const {
    return [&](const auto &...parts) {
      return (parts && ...) ? Text(fmt::format(fmt::runtime(form), *parts...)) : std::nullopt;
    }(print(operands)...);
  }

  const Stretch &stretch_;
  const Source &source_;
  bool certain_;
  bool hasStep_ = false;
};

} // namespace

bool isPackElement(const VarDecl &variable) {
  const auto *owner = dyn_cast<FunctionDecl>(variable.getDeclContext());
  const FunctionDecl *pattern = owner ? owner->getTemplateInstantiationPattern() : nullptr;
  return pattern && llvm::any_of(pattern->parameters(), [&](const ParmVarDecl *parameter) {
           return parameter->isParameterPack() &&
                  parameter->getLocation() == variable.getLocation();
         });
}

std::optional<std::string> spell(const Expr *expression, const Stretch &stretch,
                                 Evaluation evaluation) {

  Speller speller(stretch, evaluation);
  return speller.isRepeatable(expression) ? speller.print(expression) : std::nullopt;
}

std::optional<std::string> spellFreely(const Expr *expression, const Stretch &stretch) {
  const Body &body = stretch.body();
  const Node node = body.find(expression);
  if (node == noNode || !within(stretch.function().uses.accesses, node, body.end(node)).empty())
    return std::nullopt;
  return spell(expression, stretch, Evaluation::Speculative);
}

std::optional<std::string> globalName(const VarDecl &variable) {
  if (!variable.isFileVarDecl() || !variable.getIdentifier() ||
      variable.getIdentifier()->hadMacroDefinition() ||
      isa<VarTemplateSpecializationDecl>(variable))
    return std::nullopt;
  if (!variable.getASTContext().getLangOpts().CPlusPlus) return variable.getNameAsString();
  std::string name;
  for (const Decl *part = variable.getCanonicalDecl(); !isa<TranslationUnitDecl>(part);
       part = cast<Decl>(part->getDeclContext())) {
    const auto *named = dyn_cast<NamedDecl>(part);
    if (part->getAccess() == AS_private || part->getAccess() == AS_protected ||
        isa<ClassTemplateSpecializationDecl>(part))
      return std::nullopt;
    if (named && named->getIdentifier()) name.insert(0, "::" + named->getNameAsString());
  }
  return name;
}

} // namespace looplift::host
