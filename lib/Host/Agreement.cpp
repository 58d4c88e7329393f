// Kernels take layouts and constants from Clang's parse. The host's compiler asserts that it
// agrees.
#include "Frontend/Source/SourceUses.h"
#include "Host/Declarations.h"
#include "Host/Passes.h"

#include <clang/AST/RecordLayout.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

using namespace clang;

namespace looplift::host {
namespace {

class Checks {
public:
  Checks(const Program &program, const ASTContext &context, Output &output)
      : program_(program), context_(context), output_(output) {
    addAtEnd(fmt::format("LOOPLIFT_IS_DIALECT({}, {})", int{context.CharTy->isSignedIntegerType()},
                         context.getLangOpts().SinglePrecisionConstants ? "float" : "double"));
  }

  void visit(const Stmt *code) {
    if (!code || !seen_.insert(code).second) return;
    if (const auto *expr = dyn_cast<Expr>(code)) {
      visit(expr->getType());
      visitMacro(*expr);
    }
    if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(code))
      visit(size->getTypeOfArgument());
    if (const auto *offset = dyn_cast<OffsetOfExpr>(code))
      visit(offset->getTypeSourceInfo()->getType());
    if (const auto *reference = dyn_cast<DeclRefExpr>(code)) visitConstant(*reference);
    for (const Stmt *child : code->children()) visit(child);
  }

private:
  void addAtEnd(const std::string &condition) {
    if (conditions_.insert(condition).second)
      output_.epilogue.push_back(
          fmt::format("LOOPLIFT_AGREES({}, {});", conditions_.size(), condition));
  }

  void addValue(const std::string &name, const Expr &constant) {
    if (constant.isValueDependent() || !constant.getType()->isIntegralOrEnumerationType()) return;
    if (const auto value = constant.getIntegerConstantExpr(context_);
        value && value->getBitWidth() <= 64)
      addAtEnd(
          fmt::format("LOOPLIFT_HAS_VALUE({}, {}UL)", name, value->extOrTrunc(64).getZExtValue()));
  }

  void visitConstant(const DeclRefExpr &reference) {
    const auto *enumerator = dyn_cast<EnumConstantDecl>(reference.getDecl());
    const auto *variable = dyn_cast<VarDecl>(reference.getDecl());
    if (!enumerator && !(variable && variable->getType().isConstQualified())) return;
    if (const auto name = globalName(*reference.getDecl())) addValue(*name, reference);
    if (!isInSystemHeader(*reference.getDecl()))
      visit(enumerator ? enumerator->getInitExpr() : variable->getAnyInitializer());
  }

  /// The user's own macros are the host's already, but the system's headers know who reads them.
  void visitMacro(const Expr &expr) {
    const SourceManager &sources = context_.getSourceManager();
    SourceLocation first;
    SourceLocation last;
    if (!expr.getBeginLoc().isMacroID() || !expr.getEndLoc().isMacroID() ||
        !sources.isInSystemMacro(expr.getBeginLoc()) ||
        !Lexer::isAtStartOfMacroExpansion(expr.getBeginLoc(), sources, context_.getLangOpts(),
                                          &first) ||
        !Lexer::isAtEndOfMacroExpansion(expr.getEndLoc(), sources, context_.getLangOpts(), &last) ||
        first != last || isa<ImplicitCastExpr>(expr))
      return;
    bool namesLocals = false;
    frontend::walk(&expr, [&](const Stmt &part) {
      const auto *reference = dyn_cast<DeclRefExpr>(&part);
      namesLocals |= (reference && reference->getDecl()->getParentFunctionOrMethod()) ||
                     sources.isWrittenInScratchSpace(sources.getSpellingLoc(part.getBeginLoc()));
    });
    if (const auto name = program_.source().text(first); name && !namesLocals)
      addValue(*name, expr);
  }

  void visit(QualType type) {
    if (type.isNull() || !seen_.insert(type.getTypePtr()).second) return;
    if (const auto *alias = type->getAs<TypedefType>()) {
      const auto name = globalName(*alias->getDecl());
      if (name && type->isArithmeticType() && !type->isEnumeralType() && !type->isComplexType() &&
          !alias->getDecl()->isInStdNamespace() && !alias->getDecl()->getName().starts_with("_"))
        addAtEnd(fmt::format("LOOPLIFT_IS_NUMBER({}, {}, {})", *name, bytesOf(type),
                             type->isFloatingType()        ? "LOOPLIFT_REAL"
                             : type->isSignedIntegerType() ? "LOOPLIFT_SIGNED"
                                                           : "LOOPLIFT_UNSIGNED"));
      return visit(alias->desugar());
    }
    if (const ArrayType *array = context_.getAsArrayType(type)) {
      if (const auto *fixed = dyn_cast<ConstantArrayType>(array)) visit(fixed->getSizeExpr());
      return visit(array->getElementType());
    }
    const TagDecl *tag = type->getAsTagDecl();
    if (!tag) return visit(type->getPointeeType());
    if (tag = tag->getDefinition(); tag && !tag->isInStdNamespace() && seen_.insert(tag).second)
      visitTag(*tag);
  }

  void visitTag(const TagDecl &tag) {
    const QualType type = context_.getCanonicalTagType(&tag);
    for (const QualType part : partsOf(type)) visit(part);
    const auto name = spellingOf(tag);
    if (!name) return;
    const bool isLocal = tag.getParentFunctionOrMethod() != nullptr;
    std::vector conditions{fmt::format("sizeof({}) == {}", *name, bytesOf(type))};
    const auto *record = dyn_cast<RecordDecl>(&tag);
    const auto *derived = dyn_cast<CXXRecordDecl>(&tag);
    if (record && !(derived && derived->getNumVBases() != 0))
      for (const FieldDecl *field : record->fields())
        if (field->getIdentifier() && !field->getIdentifier()->hadMacroDefinition() &&
            !field->isBitField() && !field->getType()->isReferenceType() &&
            !(isLocal && (field->getAccess() == AS_private || field->getAccess() == AS_protected)))
          conditions.push_back(fmt::format("LOOPLIFT_HAS_OFFSET({}, {}, {})",
                                           field->getName().str(),
                                           context_.getFieldOffset(field) / 8, *name));
    if (isLocal) return addAfter(tag, llvm::join(conditions, " && "));
    for (const std::string &condition : conditions) addAtEnd(condition);
  }

  /// Where it is declared in a function, and else at the end of the file.
  std::optional<std::string> spellingOf(const TagDecl &tag) const {
    const auto nameOf = [&](const NamedDecl &named) {
      return tag.getDeclContext()->isFunctionOrMethod() ? named.getNameAsString()
                                                        : globalName(named);
    };
    const QualType type = context_.getCanonicalTagType(&tag);
    if (isa<ClassTemplateSpecializationDecl>(tag))
      return isNameable(type) && !isInSystemHeader(tag)
                 ? std::optional(qualifiedName(type, context_))
                 : std::nullopt;
    if (const TypedefNameDecl *alias = tag.getTypedefNameForAnonDecl()) return nameOf(*alias);
    // A variable of the same name may hide the bare one.
    if (tag.getIdentifier()) {
      const auto name = tag.isImplicit() ? std::nullopt : nameOf(tag);
      return name ? std::optional(tag.getKindName().str() + " " + *name) : name;
    }
    const auto *variable = dyn_cast_or_null<VarDecl>(tag.getNextDeclInContext());
    auto element = variable ? nameOf(*variable) : std::nullopt;
    if (!element) return element;
    QualType part = variable->getType();
    for (; part->isArrayType() || part->isPointerType(); *element += "[0]")
      part = part->isPointerType() ? part->getPointeeType()
                                   : context_.getAsArrayType(part)->getElementType();
    return part->getAsTagDecl() == &tag ? std::optional("__typeof__(" + *element + ")")
                                        : std::nullopt;
  }

  void addAfter(const TagDecl &tag, const std::string &condition) {
    const Function *function = program_.find(dyn_cast<FunctionDecl>(tag.getDeclContext()));
    if (!function || isInTemplate(function->definition())) return;
    const Body &body = function->body;
    for (Node node = 1; node < body.size(); ++node) {
      const auto *declarations = body.as<DeclStmt>(node);
      if (!declarations || !llvm::is_contained(declarations->decls(), &tag) ||
          !body.as<CompoundStmt>(body.parent(node)))
        continue;
      if (const auto end = program_.source().after(declarations->getEndLoc()))
        output_.insertions.push_back(
            {*end, *end, Layer::Declaration, " LOOPLIFT_AGREES_HERE(" + condition + ")"});
    }
  }

  long bytesOf(QualType type) const { return context_.getTypeSizeInChars(type).getQuantity(); }

  const Program &program_;
  const ASTContext &context_;
  Output &output_;
  std::set<const void *> seen_;
  std::set<std::string> conditions_;
};

} // namespace

void checkAgreement(const Program &program, Output &output) {
  std::optional<Checks> checks;
  for (const auto &[text, instances] : program.texts())
    for (const Function *function : instances)
      for (const regions::Launch *launch : function->launches) {
        if (!checks) checks.emplace(program, function->body.context(), output);
        for (const Stmt *statement : launch->statements) checks->visit(statement);
        for (const FunctionDecl *callee : launch->callees)
          if (!isInSystemHeader(*callee)) checks->visit(callee->getBody());
      }
}

} // namespace looplift::host
