// Expressions. They have no side effects, never change, and mean what they would in C. Every
// conversion is explicit: the operands of arithmetic have the type of its result, but a factor or a
// divisor of a complex number may be of its parts' type.
#pragma once

#include "IR/Type.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>

namespace looplift::ir {

struct Node;
struct Variable;

enum class Op {
  Integer,
  Real,
  Variable,
  /// An element of an array, with one operand for each of the array's strides. An element of an
  /// array of structs names a field, and has a last operand for the subscript inside that field.
  Element,
  /// Of a private array or a table, as a subscript of the address space. In a launcher, of any
  /// array on the device.
  Address,
  /// Never between a complex number and another kind.
  /// To an integer of four bytes, the value is known to fit unless the node `wraps`.
  Cast,
  Negate,
  Not,
  /// Of a complex number, the conjugate.
  Complement,
  RealPart,
  ImaginaryPart,
  /// From its two parts.
  Complex,
  Add,
  Subtract,
  Multiply,
  /// These two truncate towards zero.
  Divide,
  Remainder,
  /// Rounds down. The divisor is positive.
  FloorDivide,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  /// These three evaluate later operands only where C would.
  And,
  Or,
  Select,
  /// Of integers.
  Min,
  Max,
  /// A function of the math library.
  Call,
};

class Expr {
public:
  Expr() = default;
  explicit Expr(Node node);

  const Node *operator->() const { return node_.get(); }
  const Node &operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }
  const Expr &operator[](std::size_t operand) const;
  bool is(Op op) const;
  bool is(const Variable *variable) const;
  /// It may leave operands after its first unevaluated.
  bool chooses() const { return is(Op::And) || is(Op::Or) || is(Op::Select); }
  std::optional<long> constant() const;

  /// By structure, in an order that is the same from run to run.
  friend std::strong_ordering operator<=>(const Expr &left, const Expr &right);
  friend bool operator==(const Expr &left, const Expr &right) { return (left <=> right) == 0; }

private:
  std::shared_ptr<const Node> node_;
};

struct Node {
  Op op;
  Type type;
  std::vector<Expr> operands;
  Variable *variable = nullptr;
  long integer = 0;
  double real = 0;
  const Field *field = nullptr;
  std::string function;
  bool wraps = false;
  /// Nodes in the tree, with shared ones counted each time.
  long size = 1;
};

struct Variable {
  enum class Kind {
    /// A scalar that a statement declares.
    Local,
    /// The counter of a loop, which nothing assigns.
    Counter,
    /// A scalar that has its value when the region starts. The region may assign it.
    Input,
    /// An array in the user's memory.
    Memory,
    /// All memory, which any other array may be part of. Its subscript is an address, and it has a
    /// field for each type.
    AddressSpace,
    /// An array that a statement declares, of `count` elements.
    Private,
    /// The same, but the threads of a block have one between them, in shared memory.
    Shared,
    /// An array on the device that lasts as long as the region, of `count` elements.
    Scratch,
    /// An array of the constants in `values`.
    Table,
    /// The name of a Scope.
    Label,
  };

  int id = 0;
  std::string name;
  Kind kind = Kind::Local;
  /// Of the scalar, or of an element.
  Type type;
  /// Made by the translator, so no reader misses it if it is replaced by its value.
  bool temporary = false;
  /// Of an input: the region may assign it. The front end sets it for locals too, for its own use.
  bool assigned = false;
  /// The elements in a row of a declared array. It is kept apart from other numbers, so that
  /// subscripts can be told apart again, but prints as `rowLength` if that is known.
  bool isRow = false;
  /// The rows are those of a table of pointers, so their length says nothing of their subscripts.
  bool isTableRow = false;
  std::optional<long> rowLength;

  /// Elements between neighbouring values of each subscript. The last is 1.
  std::vector<Expr> strides;
  Expr count;
  std::vector<Expr> values;

  bool isArray() const { return !strides.empty(); }
  bool isInDeviceMemory() const { return kind == Kind::Memory || kind == Kind::Scratch; }
};

struct ById {
  bool operator()(const Variable *left, const Variable *right) const {
    return left->id < right->id;
  }
};

// These fold constants and drop operations that do nothing.

Expr integer(long value, Type type = longType);
Expr real(double value, Type type);
Expr boolean(bool value);
Expr number(long value, Type type);
Expr use(Variable *variable);
Expr element(Variable *array, std::vector<Expr> subscripts, const Field *field = nullptr);
Expr addressOf(Variable *array);
Expr cast(const Expr &value, Type type);
/// A conversion of the program's, whose value need not fit.
Expr convert(const Expr &value, Type type);
Expr unary(Op op, const Expr &operand);
Expr binary(Op op, const Expr &left, const Expr &right);
Expr select(const Expr &condition, const Expr &ifTrue, const Expr &ifFalse);
Expr call(std::string function, Type type, std::vector<Expr> arguments);
Expr withOperands(const Expr &original, std::vector<Expr> operands);

inline Expr toLong(const Expr &value) { return cast(value, longType); }
inline Expr operator+(const Expr &a, const Expr &b) { return binary(Op::Add, a, b); }
inline Expr operator-(const Expr &a, const Expr &b) { return binary(Op::Subtract, a, b); }
inline Expr operator*(const Expr &a, const Expr &b) { return binary(Op::Multiply, a, b); }

/// An operator of C, and how tightly it binds.
struct Infix {
  Op op;
  std::string_view symbol;
  int level;
};
std::optional<Infix> infixOf(Op op);
std::optional<Infix> infixOf(std::string_view symbol);

/// The result of a binary operation.
Type typeOf(Op op, Type left, Type right);
bool isComparison(Op op);
/// The comparison that gives the same answer with its operands exchanged.
Op mirrored(Op comparison);
/// The distance of an element from the start of its array, in elements.
Expr flatIndex(const Expr &element);

/// Visits every node, parents first.
void visit(const Expr &expr, const std::function<void(const Expr &)> &visitor);
bool contains(const Expr &expr, const std::function<bool(const Expr &)> &test);
bool mentions(const Expr &expr, const Variable *variable);
bool readsMemory(const Expr &expr);
/// It depends only on counters, and on inputs that the region leaves alone.
bool isInvariant(const Expr &expr);
/// It is invariant and depends on no counter, so the launcher can work it out at the start.
bool isFixed(const Expr &expr);

using Rewriter = std::function<Expr(const Expr &)>;
/// Rebuilds a tree from its leaves up.
Expr rewrite(const Expr &expr, const Rewriter &rewriter);
Rewriter replacing(Expr old, Expr replacement);

} // namespace looplift::ir
