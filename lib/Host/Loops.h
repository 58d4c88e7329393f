// What a host loop counts, and what it leaves unchanged.
#pragma once

#include "Host/Body.h"

namespace looplift::host {

/// `for (counter = first; counter < bound; counter++)`, or `<=`. Nothing else changes the counter,
/// and every iteration runs to its end.
struct CountedLoop {
  const clang::VarDecl *counter = nullptr;
  const clang::Expr *first = nullptr;
  const clang::Expr *bound = nullptr;
  bool isInclusive = false;
};

/// `array[index]`, through a pointer, an array or a `std::vector`.
struct Subscript {
  const clang::Expr *array = nullptr;
  const clang::Expr *index = nullptr;
};

std::optional<CountedLoop> asCountedLoop(const Body &body, Node node);
std::optional<Subscript> asSubscript(const clang::Stmt *statement);
/// The variable that an expression names, if that is all it does.
const clang::VarDecl *namedVariable(const clang::Expr *expression);
/// The place that a statement assigns, increments or decrements, or null.
const clang::Expr *storedPlace(const clang::Stmt *statement);

class LoopEffects {
public:
  LoopEffects(const Body &body, Node loop);

  /// The expression has no effects, and has before the loop the value that it has inside.
  bool isInvariant(const clang::Expr *expression) const;
  /// Nothing in the loop can read a long run of this array's elements, or stop the loop early.
  bool neverReads(const clang::Expr *array, clang::QualType element) const;

private:
  bool isUnchanged(const clang::Expr *place) const;

  const Body &body_;
  Node loop_;
  std::vector<const clang::Expr *> loads_;
  std::vector<const clang::Expr *> stores_;
  /// It holds code that may touch any memory, or never return.
  bool isOpaque_ = false;
};

} // namespace looplift::host
