// What one function does to memory, statement by statement.
#pragma once

#include "Host/Body.h"
#include "Host/Library.h"

namespace looplift::host {

/// A touch of memory that may be on the device.
struct Access {
  enum class Extent {
    /// The object that `base` names or points to.
    Object,
    /// `size` bytes from `base`.
    Bytes,
    /// Any part of the allocation that `base` and `loads` lead to.
    Allocation,
    Everything,
  };

  Node at = noNode;
  Extent extent = Extent::Everything;
  bool writes = false;
  const clang::Expr *base = nullptr;
  /// `base` points to the memory. Otherwise it is a place.
  bool isPointer = false;
  /// The offsets at which further pointers are loaded.
  std::vector<long> loads;
  BufferSize size;
};

/// The kinds of value that a store may change.
enum Kinds : unsigned {
  NoKinds = 0,
  Pointers = 1,
  Integers = 2,
  Floats = 4,
  /// The sizes of containers, and their pointers as far as these move to fresh storage.
  Sizes = 8,
  AllKinds = 15,
};
unsigned kindsIn(clang::QualType type);

struct Store {
  Node at = noNode;
  unsigned kinds = AllKinds;
  /// The variable that the target is part of, if it is reached by name.
  const clang::VarDecl *variable = nullptr;
  /// What a whole pointer-like variable is set to.
  const clang::Expr *value = nullptr;
  /// A whole variable moves by some amount.
  bool steps = false;
};

struct CallSite : Call {
  Node at = noNode;
  bool modelled = false;
  /// The callee is a getter, and the caller's accesses include those of the callee.
  bool servesGetter = false;
  /// The local variable that this call destroys at the end of its scope.
  const clang::VarDecl *destroys = nullptr;
};

/// Each list is in the order of its nodes.
struct Uses {
  explicit Uses(const clang::FunctionDecl &function);

  Body body;
  std::vector<Access> accesses;
  std::vector<Store> stores;
  std::vector<CallSite> calls;
  /// Atomic operations, after which other threads' launches may have moved data.
  std::vector<Node> fences;
};

/// An inline method that returns a value made of its object's own fields, such as a size or the
/// place of an element. Hooks in it would slow the loops that call it, so its callers take them.
bool isGetter(const clang::FunctionDecl &function);

/// The variable is large enough to stay on the device between launches.
bool mayBeResident(const clang::VarDecl &variable);

} // namespace looplift::host
