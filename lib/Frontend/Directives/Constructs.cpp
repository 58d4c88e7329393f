// Finds the directives in every function and instantiation.
#include "Frontend/Directives/ClauseReader.h"
#include "Frontend/Source/SourceUses.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclOpenACC.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace clang;

namespace {

class Finder : public ConstDynamicRecursiveASTVisitor {
public:
  Finder(ASTContext &context, Honoured honoured, Constructs &constructs)
      : context_(context), honoured_(honoured), constructs_(constructs) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(const Decl *declaration) override {
    const auto *function = dyn_cast_or_null<FunctionDecl>(declaration);
    if (!function) return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
    if (function->hasAttr<OMPDeclareVariantAttr>() && honoured_.openmp)
      constructs_.functionsWithVariants.insert(sourceKey(*function));
    if (function->isDependentContext()) return true;
    const llvm::SaveAndRestore current(function_, function);
    const llvm::SaveAndRestore around(around_, {});
    const llvm::SaveAndRestore pointers(devicePointers_, {});
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitVarDecl(const VarDecl *variable) override {
    if (variable->hasAttr<OMPThreadPrivateDeclAttr>())
      constructs_.threadPrivates.insert(sourceKey(*variable));
    return true;
  }

  bool VisitOpenACCDeclareDecl(const OpenACCDeclareDecl *declaration) override {
    for (const OpenACCClause *clause : declaration->clauses())
      for (const Expr *item : cast<OpenACCClauseWithVarList>(clause)->getVarList())
        if (const ValueDecl *root = rootOf(*item)) {
          declared_.insert(sourceKey(*root));
          if (isa<OpenACCDevicePtrClause>(clause)) declaredPointers_.insert(sourceKey(*root));
        }
    return true;
  }

  bool dataTraverseStmtPre(const Stmt *statement) override {
    if (!isDirective(*statement)) return true;
    Construct construct;
    ClauseReader reader(context_, construct, constructs_);
    if (const auto *openMp = dyn_cast<OMPExecutableDirective>(statement)) {
      construct.binding = honoured_.openmp || (honoured_.openmpSimd &&
                                               isOpenMPSimdDirective(openMp->getDirectiveKind()));
      readOpenMp(*openMp, around_, reader);
      for (const OMPClause *clause : openMp->clauses()) noteReads(clause->children());
    } else {
      const auto &openAcc = *cast<OpenACCConstructStmt>(statement);
      construct.binding = honoured_.openacc;
      readOpenAcc(openAcc, around_, declared_, reader);
      for (const OpenACCClause *clause : openAcc.clauses()) noteReads(clause->children());
    }
    const SourceKeys &outer = devicePointers_.empty() ? declaredPointers_ : devicePointers_.back();
    construct.devicePointers.insert(outer.begin(), outer.end());
    devicePointers_.push_back(construct.devicePointers);
    around_.push_back(statement);
    constructs_.byPragma.try_emplace(
        {instanceKey(*function_), sourceKey(statement->getBeginLoc(), context_.getSourceManager())},
        std::move(construct));
    return true;
  }

  bool dataTraverseStmtPost(const Stmt *statement) override {
    if (!isDirective(*statement)) return true;
    around_.pop_back();
    devicePointers_.pop_back();
    return true;
  }

private:
  bool isDirective(const Stmt &statement) const {
    return function_ && isa<OMPExecutableDirective, OpenACCConstructStmt>(statement);
  }

  /// The items of a list are named, not read.
  void noteReads(Stmt::const_child_range operands) {
    for (const Stmt *operand : operands)
      if (const auto *expression = dyn_cast_or_null<Expr>(operand))
        walk(asWritten(expression), [&](const Stmt &part) {
          const auto *cast = dyn_cast<ImplicitCastExpr>(&part);
          if (const VarDecl *read = cast ? variableOf(cast) : nullptr)
            constructs_.readByClauses.insert(sourceKey(*read));
        });
  }

  ASTContext &context_;
  Honoured honoured_;
  Constructs &constructs_;
  const FunctionDecl *function_ = nullptr;
  std::vector<const Stmt *> around_;
  std::vector<SourceKeys> devicePointers_;
  SourceKeys declared_;
  SourceKeys declaredPointers_;
};

} // namespace

void Promise::add(const Promise &other) {
  withheld |= other.withheld;
  llvm::append_range(conditions, other.conditions);
  llvm::append_range(counts, other.counts);
}

void readConstructs(ASTContext &context, Honoured honoured, Constructs &constructs) {
  Finder(context, honoured, constructs).TraverseDecl(context.getTranslationUnitDecl());
}

} // namespace looplift::frontend
