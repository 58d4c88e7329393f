// The places in a function's text where hooks can be written.
#pragma once

#include "Host/Program.h"

#include <map>

namespace looplift::host {

/// A place for hooks, which run before the nodes from `first` up to `end`.
struct Anchor {
  enum class Form {
    /// `hooks; statement`
    Statement,
    /// `{ hooks; statement }`, where the grammar allows just one statement.
    Block,
    /// `LOOPLIFT_BEFORE(hooks) statement`, if its end is in a macro or beyond an `#if`.
    Substatement,
    /// `(hooks, expression)`
    Expression,
    /// `LOOPLIFT_THEN((call), hooks)`
    AfterCall,
    /// `HOOK((operand))`, which gives the place or the pointer that it has hooked.
    Operand,
    /// `{ body hooks; }`
    AfterIteration,
  };

  Form form = Form::Statement;
  Position begin;
  Position finish;
  Node first = noNode;
  Node end = noNode;
};

class Anchors {
public:
  Anchors(const Program &program, const Function &function, const Source &source);

  /// The nearest places before a node, all of which need its hooks. None if nothing can hold them.
  std::vector<Anchor> nearest(Node node) const;
  /// The places before the loops around an anchor that cannot launch, the outermost first.
  std::vector<Anchor> outsideLoops(const Anchor &anchor) const;
  /// The place before the whole statement that a node is part of, if it has one of its own.
  std::optional<Anchor> ownStatement(Node node) const;
  std::optional<Anchor> afterCall(Node call) const;
  std::optional<Anchor> aroundOperand(const clang::Expr *operand) const;
  /// The places through which control returns to the head of a loop. Nothing if any is missing.
  std::optional<std::vector<Anchor>> beforeRepeat(Node loop) const;

  /// The calls and launches from `first` up to `end` after which hooks must run again.
  llvm::ArrayRef<Node> launchPoints(Node first, Node end) const;
  /// The subtree holds such a point. A launch comes before its own statements, not in them.
  bool mayLaunchIn(Node tree) const;

private:
  std::optional<Anchor> atStatement(Node node) const;
  std::optional<Anchor> atExpression(Node node) const;
  std::optional<Anchor> wrap(Node node, Anchor::Form form) const;
  std::optional<Anchor> atNeighbour(Node node) const;
  std::vector<Anchor> inInitialiser(Node root) const;
  bool isStatementPosition(Node node) const;
  bool isWrappable(Node node) const;
  bool isWrittenInitialiser(Node root) const;
  /// In C++11 a constexpr function holds nothing but its return statement.
  bool takesNoStatements() const;
  void seal(Node node);

  const Body &body_;
  const Source &source_;
  std::vector<Node> launchPoints_;
  std::set<Node> launchStarts_;
  /// Pragmas prescribe the shape of these nodes, so hooks must stay out of them.
  std::vector<bool> sealed_;
};

} // namespace looplift::host
