// The unit of translation: statements that one launcher stands in for.
#pragma once

#include "IR/Effects.h"

#include <array>
#include <deque>

namespace looplift::ir {

/// How the launcher comes by a scalar or an array before the region starts.
struct Input {
  enum class Kind {
    Parameter,
    /// The scalar or pointer stored `value` bytes into `base`. A scalar that the region assigns is
    /// stored back.
    Load,
    /// The array that starts `value` bytes into `base`.
    Offset,
    /// The bytes from `origin`, or from a null pointer, to `base`.
    Distance,
    Computed,
    /// The matrix of the rows that a table of pointers leads to. They start `value` bytes into
    /// `base`, `pitch` bytes apart. The launcher sets `origin` to its stride.
    Rows,
    /// The addresses at which the allocation of `base` starts and ends.
    AllocationStart,
    AllocationEnd,
    /// The address of `symbol`, which is not local to a file.
    Symbol,
  };

  Kind kind = Kind::Parameter;
  Variable *variable = nullptr;
  Variable *base = nullptr;
  Expr value;
  Variable *origin = nullptr;
  /// The size of the array in bytes, if its declaration tells.
  Expr extent;
  long pitch = 0;
  std::string symbol = {};
};

/// The subscripts `first` to `end - 1`. Both are null if they are not known.
struct Span {
  Expr first;
  Expr end;
  bool operator==(const Span &) const = default;
};

/// A subscript that is an element of an index array, plus something within known bounds.
struct Pick {
  std::size_t axis = 0;
  Variable *indices = nullptr;
  /// Of that array, in elements from its start.
  Span span;
  Expr leastAdded;
  Expr mostAdded;
  bool operator==(const Pick &) const = default;
};

/// A box that holds some of the accesses to an array.
struct Footprint {
  Variable *array = nullptr;
  std::vector<Span> spans;
  bool reads = false;
  bool writes = false;
  /// The whole box is written.
  bool fills = false;
  /// The whole box is written before any of the array is read.
  bool overwrites = false;
  /// The corners of the box may never be touched.
  bool perhaps = false;
  /// It may be the very same array as another with this flag.
  bool inPlace = false;
  std::vector<Pick> picks;
};

/// Why statements stay on the host. The front end and the passes throw it.
struct Refusal {
  /// What those who catch it tell apart.
  enum class Kind { Other, NoParallelism, TooComplex, RaggedRows, NeedsThreads, Fault };

  /// Of the remark.
  std::string name;
  std::string message;
  Location cause;
  std::string fix;
  Kind kind = Kind::Other;
  std::vector<CallSite> calls;
  /// What else would have to change.
  std::vector<Remark::Cause> otherCauses;

  static Refusal sequential(std::string message, Location cause = {}) {
    return {"dependence", std::move(message), std::move(cause), {}, Kind::NoParallelism};
  }
  static Refusal tooComplex(std::string message, std::string fix) {
    return {"too-complex", std::move(message), {}, std::move(fix), Kind::TooComplex};
  }
};

/// One that is not inlined. It reaches all memory through the address space.
struct Function {
  std::string name;
  std::vector<Variable *> parameters;
  /// A local that the body sets, or null.
  Variable *result = nullptr;
  Block body;
  /// Set if another file than the region's defines it.
  std::string symbol = {};
  /// The link has yet to find it. Meanwhile its body needs the host.
  bool isMissing = false;
  /// It is called under no condition.
  bool isCertain = false;
};

/// How far the passes have come. Each allows the statements of those before it.
enum class Stage {
  /// Sequential code, with one subscript for each array.
  Flat,
  /// Sequential code.
  Loops,
  /// Loops with their schedules, and library calls.
  Scheduled,
  /// Launches, and the host's code around them.
  Kernels,
};

constexpr auto namesOf(Stage /*tag*/) {
  return std::array{"flat", "loops", "scheduled", "kernels"};
}

class Region {
public:
  Region() = default;
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;

  Variable *addScalar(std::string name, Type type, Variable::Kind kind = Variable::Kind::Local);
  Variable *addArray(std::string name, Type element, Variable::Kind kind);
  /// An input that the launcher works out from earlier ones.
  Variable *addComputed(std::string name, const Expr &value);
  Record *addRecord() { return &records_.emplace_back(); }
  void note(std::string name, Location location, std::string message);
  void assume(const Expr &condition);
  bool hasRowTables() const;
  bool lacksFunctions() const { return std::ranges::any_of(functions, &Function::isMissing); }
  /// It is one parallel loop that rests on its author's word, and may hold pointers and calls.
  bool isGeneral() const { return addressSpace != nullptr; }
  /// The two bodies, and those of the functions.
  std::vector<const Block *> allCode() const;

  /// The function that it stands in.
  std::string function;
  Location location;
  Stage stage = Stage::Flat;
  /// It has no annotation, and runs on the device only to save a round trip.
  bool implicit = false;
  /// It is implicit, and stands in front of statements that have launches of their own.
  bool hasParts = false;
  bool hasAnnotatedParts = false;
  /// It stands for a call of the standard library.
  bool isAlgorithm = false;
  /// It has parts, and stands for the steps that a time loop has left. It serves only to tile them.
  bool isRestOfLoop = false;
  /// Its kernels read elements that the program itself might not reach.
  bool speculates = false;
  /// Floating-point sums and products must be taken in the program's order.
  bool keepsOrder = false;
  /// On the host, its calls could set errno.
  bool maySetErrno = false;
  /// It reads originals in place of copies, so written arrays must overlap no others.
  bool overlapMatters = false;

  /// A general launcher follows its own.
  bool hasAlternative = false;

  std::vector<Input> inputs;
  /// Parameters whose final values the host code may read, by the index of their result.
  std::vector<Variable *> results;
  int statedExtents = 0;

  /// An input that is set where the program would print, throw or end. Null if it never would.
  Variable *needsHost = nullptr;

  Variable *addressSpace = nullptr;
  std::vector<Function> functions;

  /// Right if written arrays overlap no others and distinct subscripts name distinct elements.
  Block body;
  /// Right whatever overlaps, since it rests on the author's word alone. It may be empty.
  Block trustedBody;
  /// `body` is as safe as that.
  bool overlapIsSafe = false;
  /// The loops that run in the kernel of one on an earlier line.
  int fusedLoops = 0;

  std::vector<Footprint> footprints;
  /// The region stays on the host unless these hold at its start.
  std::vector<Expr> assumptions;
  /// Estimates of the operations and the launches, as doubles.
  Expr work;
  Expr launches;
  Remarks remarks;

private:
  std::deque<Variable> variables_;
  std::deque<Record> records_;
};

} // namespace looplift::ir
