// Gives static arrays pages that hold nothing else, so that the runtime can protect them whole.
#include "Host/Declarations.h"
#include "Host/Passes.h"

#include <clang/AST/Attr.h>
#include <clang/Lex/Lexer.h>

using namespace clang;

namespace looplift::host {
namespace {

constexpr long pageBytes = 4096;
constexpr long fewestBytes = 256;
/// Each may waste nearly a page.
constexpr std::size_t mostVariables = 256;
/// Unlike .bss, .data takes room in the program's file.
constexpr long mostDataBytes = 16L << 20;

long bytesOf(const VarDecl *variable) {
  return variable->getASTContext().getTypeSizeInChars(variable->getType()).getQuantity();
}

/// The system's own types include locks and semaphores, which the kernel must be able to reach.
bool isSystemObject(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  return type.isVolatileQualified() || type->isAtomicType() ||
         (record && isInSystemHeader(*record) &&
          !llvm::is_contained({"array", "complex", "pair"}, libraryClass(type)));
}

/// No other definition can take its place, and nothing else says where it goes.
bool isOursToPlace(const VarDecl &variable, bool commonSymbols) {
  const ASTContext &context = variable.getASTContext();
  const GVALinkage linkage = context.GetGVALinkageForVariable(&variable);
  const bool isTentative = variable.isThisDeclarationADefinition() == VarDecl::TentativeDefinition;
  const bool isStrong = linkage == GVA_StrongExternal && !(commonSymbols && isTentative);
  if (!(isStrong || linkage == GVA_Internal) || isInTemplate(variable)) return false;
  return llvm::all_of(variable.redecls(), [&](const VarDecl *each) {
    return (each == &variable || !each->isThisDeclarationADefinition()) &&
           context.getDeclAlign(each).getQuantity() <= pageBytes &&
           llvm::all_of(each->attrs(),
                        llvm::IsaPred<AlignedAttr, UnusedAttr, UsedAttr, VisibilityAttr>);
  });
}

std::optional<Position> afterDeclarator(const VarDecl &variable, const Source &source) {
  const SourceLocation last = variable.DeclaratorDecl::getSourceRange().getEnd();
  if (variable.getLocation().isMacroID() || last.isMacroID()) return std::nullopt;
  const ASTContext &context = variable.getASTContext();
  const auto next = Lexer::findNextToken(last, context.getSourceManager(), context.getLangOpts());
  if (!next || next->isOneOf(tok::r_paren, tok::l_square, tok::hash)) return std::nullopt;
  return source.after(last);
}

/// A compiler may work out any other initialiser, and .bss cannot hold the result.
bool isZero(const Expr *value, const ASTContext &context) {
  if (!value || isa<ImplicitValueInitExpr>(value)) return true;
  if (const auto *list = dyn_cast<InitListExpr>(value))
    return isZero(list->getArrayFiller(), context) &&
           llvm::all_of(list->inits(), [&](const Expr *each) { return isZero(each, context); });
  if (const auto *construction = dyn_cast<CXXConstructExpr>(value))
    return construction->getNumArgs() == 0 && construction->getConstructor()->isTrivial();
  Expr::EvalResult result;
  if (!value->getType()->isScalarType() || !value->EvaluateAsRValue(result, context)) return false;
  const APValue &constant = result.Val;
  return (constant.isInt() && constant.getInt().isZero()) ||
         (constant.isFloat() && constant.getFloat().isPosZero()) ||
         (constant.isLValue() && constant.isNullPointer());
}

} // namespace

std::set<const VarDecl *> giveOwnPages(std::vector<const VarDecl *> variables, bool commonSymbols,
                                       const Source &source, Output &output) {
  std::ranges::stable_sort(variables, std::greater(), bytesOf);
  std::set<const VarDecl *> paged;
  std::set<std::string> sections;
  long dataBytes = 0;
  for (const VarDecl *variable : variables) {
    if (paged.size() == mostVariables || bytesOf(variable) < fewestBytes) break;
    const ASTContext &context = variable->getASTContext();
    const QualType type = context.getBaseElementType(variable->getType());
    const auto place = afterDeclarator(*variable, source);
    if (!place || type.isConstQualified() || anyPart(type, isSystemObject) ||
        !isOursToPlace(*variable, commonSymbols))
      continue;
    // A null pointer to a member is not all zeros.
    const bool isData = anyPart(type, [](QualType part) { return part->isMemberPointerType(); }) ||
                        !isZero(variable->getInit(), context);
    if (isData && dataBytes + bytesOf(variable) > mostDataBytes) continue;
    if (isData) dataBytes += bytesOf(variable);
    const std::string section = isData ? "DATA" : "BSS";
    output.insertions.push_back({*place, *place, Layer::Declaration, " LOOPLIFT_IN_" + section});
    sections.insert(section);
    paged.insert(variable);
  }
  for (const std::string &section : sections) output.epilogue.push_back("LOOPLIFT_PAD_" + section);
  return paged;
}

} // namespace looplift::host
