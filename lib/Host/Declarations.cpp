#include "Host/Declarations.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace looplift::host {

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

bool isPackElement(const VarDecl &variable) {
  const auto *owner = dyn_cast<FunctionDecl>(variable.getDeclContext());
  const FunctionDecl *pattern = owner ? owner->getTemplateInstantiationPattern() : nullptr;
  return pattern && llvm::any_of(pattern->parameters(), [&](const ParmVarDecl *parameter) {
           return parameter->isParameterPack() &&
                  parameter->getLocation() == variable.getLocation();
         });
}

bool isInTemplate(const Decl &declaration) {
  const auto *function = dyn_cast<FunctionDecl>(&declaration);
  const DeclContext *outer = declaration.getParentFunctionOrMethod();
  return (function && function->isTemplateInstantiation()) ||
         (outer && isInTemplate(*cast<Decl>(outer)));
}

bool isInSystemHeader(const Decl &declaration) {
  const SourceManager &sources = declaration.getASTContext().getSourceManager();
  return sources.isInSystemHeader(sources.getExpansionLoc(declaration.getLocation()));
}

StringRef libraryClass(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (!record || !record->getIdentifier()) return "";
  const auto *space = dyn_cast<NamespaceDecl>(record->getDeclContext());
  const bool isLibrary = record->isInStdNamespace() || (space && space->getName() == "__gnu_cxx");
  return isLibrary ? record->getName() : "";
}

QualType templateArgument(QualType type, unsigned index) {
  const auto *instance = cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return instance->getTemplateArgs()[index].getAsType();
}

bool isVector(QualType type) {
  return libraryClass(type) == "vector" && !templateArgument(type, 0)->isBooleanType() &&
         libraryClass(templateArgument(type, 1)) == "allocator";
}

std::vector<QualType> partsOf(QualType type) {
  if (const ArrayType *array = type->getAsArrayTypeUnsafe()) return {array->getElementType()};
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !(record = record->getDefinition())) return {};
  std::vector<QualType> parts;
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier &base : derived->bases()) parts.push_back(base.getType());
  for (const FieldDecl *field : record->fields()) parts.push_back(field->getType());
  return parts;
}

} // namespace looplift::host
