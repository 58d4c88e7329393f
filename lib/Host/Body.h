// A function's syntax tree, flattened so that walks upward and over subtrees are cheap.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace looplift::host {

/// A statement's place in its Body. A subtree's nodes follow its root without a gap.
using Node = int;
constexpr Node noNode = -1;

/// Node 0 is the function's block, and a constructor's initialisers are further roots.
/// The bodies of lambdas and the operands of `sizeof` are left out.
class Body {
public:
  explicit Body(const clang::FunctionDecl &function);

  const clang::FunctionDecl &function() const { return function_; }
  clang::ASTContext &context() const { return function_.getASTContext(); }
  Node size() const { return static_cast<Node>(entries_.size()); }

  const clang::Stmt *operator[](Node node) const {
    return node == noNode ? nullptr : entries_[node].statement;
  }
  template <class T> const T *as(Node node) const {
    return llvm::dyn_cast_or_null<T>((*this)[node]);
  }
  Node find(const clang::Stmt *statement) const { return nodes_.lookup_or(statement, noNode); }
  Node parent(Node node) const { return entries_[node].parent; }
  /// The node after the subtree.
  Node end(Node node) const { return entries_[node].end; }
  bool contains(Node tree, Node node) const { return tree <= node && node < end(tree); }
  /// The nearest loop around a node, or `noNode`.
  Node enclosingLoop(Node node) const;

  /// Has no text of its own: a capture, or one element of a pack expansion.
  bool isBorrowed(Node node) const { return entries_[node].borrowed; }
  /// A `goto` or a `switch` elsewhere can land on a node from `first` up to `end`.
  bool canBeEntered(Node first, Node end) const;

  /// The statement that declares a local variable, if it is in this function.
  Node declaration(const clang::VarDecl *variable) const {
    return declarations_.lookup_or(variable, noNode);
  }
  /// This function takes its address, binds a reference to it, or captures it.
  bool isAddressTaken(const clang::VarDecl *variable) const { return taken_.contains(variable); }
  /// Only its name, in this function, can reach the variable.
  bool isPrivate(const clang::VarDecl *variable) const;

private:
  struct Entry {
    const clang::Stmt *statement = nullptr;
    Node parent = noNode;
    Node end = noNode;
    bool borrowed = false;
  };

  void flatten();
  bool isPlainUse(Node reference) const;

  const clang::FunctionDecl &function_;
  std::vector<Entry> entries_;
  llvm::DenseMap<const clang::Stmt *, Node> nodes_;
  /// Where each jump starts and lands. A computed `goto` starts at `noNode`.
  std::vector<std::pair<Node, Node>> jumps_;
  llvm::DenseMap<const clang::VarDecl *, Node> declarations_;
  llvm::DenseSet<const clang::VarDecl *> taken_;
};

} // namespace looplift::host
