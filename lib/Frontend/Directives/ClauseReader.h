// What reading the directives of OpenMP and of OpenACC has in common.
#pragma once

#include "Frontend/Directives/Constructs.h"

#include <clang/AST/StmtOpenACC.h>
#include <clang/AST/StmtOpenMP.h>

namespace looplift::frontend {

/// Fills in one construct.
class ClauseReader {
public:
  ClauseReader(const clang::ASTContext &context, Construct &construct, Constructs &file)
      : context(context), construct(construct), file(file) {}

  void object(const std::string &reason);
  /// The variable or member of an item of a list. Empty, with an objection, for a part of one,
  /// unless `mayBeSection`.
  SourceKey variableOf(const clang::Expr &item, bool mayBeSection = false);
  template <class Items> void addVariables(const Items &items, SourceKeys &keys) {
    for (const clang::Expr *item : items) keys.insert(variableOf(*item));
  }
  /// A launch evaluates a clause's expressions twice or never, so they must have no effects.
  void checkExpression(const clang::Stmt *expression, const std::string &clause);
  std::optional<long> valueOf(const clang::Expr *expression) const;
  /// The promise holds only if the expression is true, or with `negated` false.
  void requireCondition(const clang::Expr &expression, bool negated = false);
  /// Returns the count's text.
  std::optional<std::string> requireSeveral(const clang::Expr &count, Promise &promise);
  /// Nothing if a launch cannot evaluate it.
  std::optional<std::string> textOf(const clang::Expr &expression) const;

  const clang::ASTContext &context;
  Construct &construct;
  Constructs &file;
};

/// The expression as the user wrote it, where Clang has put a variable of its own in its place.
const clang::Expr *asWritten(const clang::Expr *expression);
/// The variable, or member of `this`, at the root of an item of a list. Null if there is none.
const clang::ValueDecl *rootOf(const clang::Expr &item);

/// `around` holds the directives around it in its function, the nearest last.
void readOpenMp(const clang::OMPExecutableDirective &directive,
                llvm::ArrayRef<const clang::Stmt *> around, ClauseReader &reader);
/// `declared` holds the variables of the `acc declare` directives so far.
void readOpenAcc(const clang::OpenACCConstructStmt &directive,
                 llvm::ArrayRef<const clang::Stmt *> around, const SourceKeys &declared,
                 ClauseReader &reader);

} // namespace looplift::frontend
