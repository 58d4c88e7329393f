// What the rewrite knows of the C library, the C++ library and MPI, by name and by type.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <optional>
#include <vector>

namespace looplift::host {

/// One shape for calls of functions, methods, operators, constructors and destructors.
struct Call {
  /// Null for a call through a pointer.
  const clang::FunctionDecl *callee = nullptr;
  /// The object of a method: a place, or a pointer to it. Else the pointer that is called.
  const clang::Expr *object = nullptr;
  llvm::ArrayRef<const clang::Expr *> arguments;
  bool isVirtual = false;
  /// The runtime does it in place of the library, with no need of hooks, and may launch.
  bool redirected = false;

  /// The callee's unqualified name, without `__builtin_`. Empty for an operator or a constructor.
  llvm::StringRef name() const;
  /// The object if there is one, else the first argument, else null.
  const clang::Expr *subject() const;
};

std::optional<Call> asCall(const clang::Stmt *statement);

/// Belongs to a library that touches only what its arguments lead to, and keeps no pointers.
bool isModelled(const clang::FunctionDecl &function);

/// A modelled call that only computes an address or a size, and changes nothing.
bool isPureAccessor(const Call &call);
/// A modelled call that leaves the elements of its containers and iterators alone.
bool isShallow(const Call &call);
/// A container's method that can only give the container fresh storage.
bool onlyResizes(const Call &call);
/// The call reads what this argument leads to, and does not write it, whatever its type allows.
bool onlyReads(const Call &call, unsigned argument);
bool allocates(const Call &call);
/// The result points to memory that is never on the device.
bool returnsLibraryMemory(const Call &call);
/// The result points into the same array as the first argument.
bool searches(const Call &call);
/// It runs whatever a std::function holds.
bool callsStored(const Call &call);
bool readsClock(const Call &call);
bool jumps(const Call &call);
/// After the call, other threads' launches may have moved data.
bool synchronises(const Call &call);
/// Library code that touches no array after the user's code that it calls has returned.
bool onlyForwards(const Call &call);

/// How many bytes of a buffer a call touches: the product of `unit` and the factors.
struct BufferSize {
  std::vector<const clang::Expr *> factors;
  long unit = 1;
};
std::optional<BufferSize> bufferSize(const Call &call, unsigned argument,
                                     const clang::ASTContext &context);

/// The name of a class of the C++ library, without template arguments. Else empty.
llvm::StringRef libraryClass(clang::QualType type);
/// A pointer, an iterator over contiguous memory, a view, or a smart pointer.
bool isPointerLike(clang::QualType type);
/// A library container that owns one block of elements outside itself.
bool ownsBlock(clang::QualType type);
/// Where a pointer-like type or an owner of a block keeps its pointer.
std::optional<long> pointerOffset(clang::QualType type, const clang::ASTContext &context);
bool holdsPointers(clang::QualType type);
/// The elements are in nodes of their own that are too small to stay on the device.
bool hasSmallNodes(clang::QualType containerOrIterator, const clang::ASTContext &context);

/// A block that library code can reach from an object, by loading a pointer at each offset.
struct Block {
  std::vector<long> loads;
  bool isConstant = false;
};
/// Nothing if there is no bound on their number. `copying` stops at pointers that own nothing.
std::optional<std::vector<Block>> reachableBlocks(clang::QualType type, bool copying,
                                                  const clang::ASTContext &context);

/// Objects below this size never stay on the device. The runtime relies on the same figure.
constexpr long smallestResident = 256;
/// Nothing for incomplete types and variable-length arrays.
std::optional<long> sizeOf(clang::QualType type, const clang::ASTContext &context);
/// No kernel can use an object of this type: a stream, a lock, a closure.
bool isHostOnly(clang::QualType type);

} // namespace looplift::host
