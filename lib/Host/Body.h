// A function's syntax tree, flattened so that walks upward and over subtrees are cheap.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <vector>

namespace looplift::host {

/// A statement's place in its Body. A subtree's nodes follow its root without a gap.
using Node = int;
constexpr Node noNode = -1;

/// Holds only the code that the function runs: no unevaluated operands, no bodies of lambdas.
/// Its roots are the initialisers of a constructor, then the function's own body.
class Body {
public:
  explicit Body(const clang::FunctionDecl &function);

  const clang::FunctionDecl &function() const { return function_; }
  clang::ASTContext &context() const { return function_.getASTContext(); }
  Node size() const { return static_cast<Node>(entries_.size()); }
  /// The root of the function's own body.
  Node block() const { return block_; }

  const clang::Stmt *operator[](Node node) const {
    return node == noNode ? nullptr : entries_[node].statement;
  }
  template <class T> const T *as(Node node) const {
    return llvm::dyn_cast_or_null<T>((*this)[node]);
  }
  Node find(const clang::Stmt *statement) const { return nodes_.lookup_or(statement, noNode); }
  Node parent(Node node) const { return entries_[node].parent; }
  Node previousSibling(Node node) const { return entries_[node].previous; }
  /// The node after the subtree.
  Node end(Node node) const { return entries_[node].end; }
  bool contains(Node tree, Node node) const { return tree <= node && node < end(tree); }

  /// Has no text of its own: a default value, a capture, or one element of a pack expansion.
  bool isBorrowed(Node node) const { return entries_[node].borrowed; }
  /// A `goto` or a `switch` outside the subtree can enter it past its start.
  bool hasSideEntry(Node node) const { return entries_[node].sideEntry; }
  /// A jump can skip the declaration statement and land in its scope.
  bool canBeSkipped(Node declaration) const;
  bool isLoop(Node node) const;
  /// The statement that a loop repeats.
  Node loopBody(Node loop) const;
  /// Each pass through the loop evaluates this child of it.
  bool repeats(Node loop, Node child) const;
  /// Each time that `tree` starts, `node` is reached too.
  bool alwaysReaches(Node tree, Node node) const;
  /// `first` is over before `second` starts, each time that `tree` runs.
  bool precedes(Node first, Node second, Node tree) const;

  /// The statement that declares a local variable, if it is in this function.
  Node declaration(const clang::VarDecl *variable) const {
    return declarations_.lookup_or(variable, noNode);
  }
  /// Code may reach the variable other than by its name.
  bool escapes(const clang::VarDecl *variable) const;

private:
  struct Entry {
    const clang::Stmt *statement = nullptr;
    Node parent = noNode;
    Node previous = noNode;
    Node end = noNode;
    bool borrowed = false;
    bool sideEntry = false;
  };
  struct Jump {
    Node from;
    Node to;
  };

  void flatten(const clang::Stmt *root);
  void findExpansions(const clang::Stmt *pattern);
  bool hasOwnText(const clang::Stmt *statement, Node above) const;
  void findJumps();
  void findVariables();
  bool isPlainUse(Node reference) const;

  const clang::FunctionDecl &function_;
  std::vector<Entry> entries_;
  Node block_ = noNode;
  llvm::DenseMap<const clang::Stmt *, Node> nodes_;
  /// The ranges of the patterns of pack expansions.
  llvm::DenseSet<std::pair<clang::SourceLocation, clang::SourceLocation>> expansions_;
  std::vector<Jump> jumps_;
  llvm::DenseMap<const clang::VarDecl *, Node> declarations_;
  llvm::DenseSet<const clang::VarDecl *> escaped_;
};

/// The variable that an lvalue is part of, if no pointer or reference lies on the way to it.
const clang::VarDecl *enclosingVariable(const clang::Expr *place);

} // namespace looplift::host
