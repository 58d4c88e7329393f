// Statements. They are plain values: a pass edits them in place, or copies them to try something.
#pragma once

#include "IR/Expr.h"
#include "IR/Remark.h"

#include <set>

namespace looplift::ir {

struct Stmt;
using Block = std::vector<Stmt>;
using Variables = std::set<Variable *, ById>;

/// How iterations combine into a scalar. They have the names of the runtime's operations.
enum class Combine {
  Sum,
  Product,
  Min,
  Max,
  FMin,
  FMax,
  BitAnd,
  BitOr,
  BitXor,
  And,
  Or,
  /// The value of the Offer with the greatest or least key; of equal keys, the lowest rank's.
  ArgMax,
  ArgMin,
  /// NaN if any term is.
  MinOrNan,
  MaxOrNan,
};

/// Inside the loop, the variable stands for a partial result that starts as the identity.
struct Reduction {
  Variable *variable = nullptr;
  Combine combine = Combine::Sum;
  /// Of the keys that are offered.
  Type key = longType;
  /// The program's compiler gives each thread a copy.
  bool binding = false;

  bool takesOffers() const { return combine == Combine::ArgMax || combine == Combine::ArgMin; }
  bool operator==(const Reduction &) const = default;
};

/// Points where `counters[lesser] - first <= counters[greater] - first + offset`.
struct Triangle {
  int lesser = 0;
  int greater = 0;
  Expr offset;

  bool operator==(const Triangle &) const = default;
};

/// What a Contract stands for. They have the names and meanings of the runtime's variants.
enum class Variant { Product, Mirrored, Symmetric, Complex, Conjugate, Solve, UnitSolve };

struct Stmt {
  enum class Kind {
    /// `variable`, with an optional value. It is in scope for the rest of its block.
    Declare,
    /// A target, which is a variable or an element, and a value.
    Assign,
    /// A condition, with `body` and `otherwise`.
    If,
    /// `variable` runs from a first value up to one below an end, in steps of one. Both are `long`,
    /// and nothing in `body` changes them.
    For,
    /// Runs `body` until it leaves a scope.
    Repeat,
    /// Runs `body`, which may Leave the label `variable` to go on after the scope.
    Scope,
    Leave,
    /// A key, a rank and a value for the reduction into `variable`.
    Offer,
    /// One thread of a team runs `body`.
    Once,
    /// A launch. `body` runs for each point of `counters`, whose first values and ends alternate
    /// in `operands`.
    Kernel,
    /// A library call, over `counters` as for a Kernel. `body` is one statement
    /// `c = c + alpha * (a * b)` whose subscripts are linear in the counters. With `beta * c` for
    /// its first term, each output is scaled once, before its sum is added. A complex one may
    /// have the imaginary part of alpha as one more operand.
    Contract,
    /// The Contracts that `body` reaches may be put off until its end.
    ContractionList,
  };

  enum class Form {
    /// One thread for each point.
    Map,
    /// A team for each point, with neighbouring threads in one team or in neighbouring teams.
    /// The last operand is a typical trip count of the shared loops.
    RowTeams,
    ColumnTeams,
    /// `otherwise` adds an iteration's term to the one reduction; `body` then sees the running
    /// value.
    Scan,
    /// One thread in all.
    Serial,
    /// A map whose one loop starts by declaring an operand for each of the last two counters, and
    /// then only folds those into `variable`.
    Tiles,
    /// A large team for each point, if the bool that `otherwise` declares is true of the first
    /// counter.
    LongRows,
    /// A team for each point of a sparse row, whose length `otherwise` declares. The last operand
    /// counts the entries of all rows. `body` sets locals, shares the entries, and ends in a Once.
    SparseRows,
    /// The same, where the shared loop only reduces terms that depend on nothing but the entry.
    SparseTerms,
    /// The same, but the Once ends the shared loop's body, after shared reductions. The last
    /// operand but one is their typical trip count.
    SparseNests,
    /// A map that ends by declaring a place and a term, and adds the term there atomically.
    ScatteredRows,
  };

  Kind kind = Kind::Assign;
  Location location;
  Variable *variable = nullptr;
  std::vector<Expr> operands;
  Block body;
  Block otherwise;

  /// On a Declare: it holds the old value of the atomic Assign that follows it.
  bool atomic = false;
  /// The author says that the iterations of this loop are independent, but for `reductions`.
  bool trusted = false;
  /// The `body` of this If serves unusual sizes or values, so estimates and remarks leave it out.
  bool seldom = false;
  /// This Declare starts a kernel with a read that may run ahead of other points' stores.
  bool early = false;
  /// This early read is the first to reach its element, so it pays to prefetch it.
  bool leads = false;
  /// This Declare of an array starts it as zeros.
  bool cleared = false;
  /// The early reads of this kernel are contiguous along its last axis but one.
  bool crossed = false;
  /// All teams of this kernel reach the same shared loops and Onces.
  bool uniform = false;
  /// The teams of this kernel need few registers.
  bool light = false;
  /// The threads of a team share this loop. With the form Scan, it is as such a kernel. If it has a
  /// second counter, in `counters`, that numbers each thread's first `slotsPerThread` iterations,
  /// and is `slotsPerThread` for the rest.
  bool shared = false;
  /// The Contract does not read the old values of its output.
  bool replaces = false;
  /// This Contract or Assign stands for complex products that recover infinities, as C's do.
  bool recovers = false;
  std::vector<Reduction> reductions;
  Form form = Form::Map;
  std::vector<Variable *> counters;
  /// Arrays that this map only adds to, atomically, so that a block may add to a copy of its own.
  std::vector<Variable *> bins;
  std::optional<Triangle> triangle;
  Variant variant = Variant::Product;

  bool operator==(const Stmt &) const = default;
  bool is(Kind other) const { return kind == other; }
  bool isSparse() const { return form >= Form::SparseRows && form <= Form::SparseNests; }
  /// Of a Contract: the element `a` or `b`, without any widening.
  const Expr &factor(std::size_t which) const {
    const Expr &widened = body.front().value()[1][1][which];
    return widened.is(Op::Cast) ? widened[0] : widened;
  }
  bool isLoop() const { return is(Kind::For) || is(Kind::Repeat); }
  const Expr &target() const { return operands.front(); }
  /// The operand, which must be one of its own, is written and not read.
  bool isTarget(const Expr &operand) const { return is(Kind::Assign) && &operand == &target(); }
  const Expr &value() const { return operands.back(); }
  const Expr &condition() const { return operands.front(); }
  const Expr &first(std::size_t axis = 0) const { return operands[2 * axis]; }
  const Expr &end(std::size_t axis = 0) const { return operands[2 * axis + 1]; }
};

using Kind = Stmt::Kind;

inline constexpr long slotsPerThread = 16;

Stmt declare(Variable *variable, const Expr &value, Location location);
Stmt assign(Expr target, Expr value, Location location);
Stmt branch(Expr condition, Block body, Block otherwise, Location location);
Stmt forLoop(Variable *counter, Expr first, Expr end, Block body, Location location);
Stmt compound(Kind kind, Block body, Location location, Variable *label = nullptr);
/// A copy of a statement around another body.
Stmt withBody(const Stmt &statement, Block body);
void append(Block &block, Block more);

/// Visits every statement, parents first.
void visit(const Stmt &statement, const std::function<void(const Stmt &)> &visitor);
void visit(const Block &block, const std::function<void(const Stmt &)> &visitor);
void edit(Block &block, const std::function<void(Stmt &)> &editor);
/// Edits every block, inner ones first.
void editBlocks(Block &block, const std::function<void(Block &)> &editor);
/// Visits every node of every expression.
void visitExprs(const Stmt &statement, const std::function<void(const Expr &)> &visitor);
bool contains(const Stmt &statement, const std::function<bool(const Stmt &)> &test);
bool contains(const Block &block, const std::function<bool(const Stmt &)> &test);
bool contains(const Stmt &statement, Kind kind);
bool contains(const Block &block, Kind kind);
/// It is an Assign to the scalar, or to an element of the array.
bool assigns(const Stmt &statement, const Variable *variable);
bool mentions(const Stmt &statement, const Variable *variable);
bool mentions(const Block &block, const Variable *variable);
void rewrite(Stmt &statement, const Rewriter &rewriter);
void rewrite(Block &block, const Rewriter &rewriter);
/// They differ at most in their locations, and in which variables they declare for the same use.
bool areAlike(Block left, Block right);

/// What a piece of code does to variables, arrays included.
struct Effects {
  Effects() = default;
  explicit Effects(const Stmt &statement) { add(statement); }
  explicit Effects(const Block &block);
  void add(const Stmt &statement);

  /// The expression has the same value everywhere in the code, and before it.
  bool leavesAlone(const Expr &expr) const;
  /// The code may leave a scope that is outside it.
  bool escapes() const;

  Variables read;
  Variables written;
  /// Locals, counters and labels.
  Variables declared;
  Variables left;
};

} // namespace looplift::ir
