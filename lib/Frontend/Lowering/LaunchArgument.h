// How the host names a parameter of a launcher.
#pragma once

#include <string>
#include <vector>

namespace clang {
class VarDecl;
} // namespace clang

namespace looplift::frontend {

struct LaunchArgument {
  enum class Kind {
    /// The variable's value, converted to `type`.
    Value,
    /// The pointer that the variable holds, or `this` if there is no variable.
    Pointer,
    /// The address of the variable or, for a reference, of what it names.
    Address,
    /// The size in bytes of what `depth` dereferences of the variable give: a row of a VLA.
    RowBytes,
    /// The address of `symbol`, as a `long`.
    Symbol,
    /// The value of the source text in `symbol`, as an `int`.
    Text,
  };

  /// A step from a closure to what it has captured.
  struct Capture {
    const void *field;
    /// GCC's name for it, and its place in Clang's layout.
    std::string member;
    long offset;
    bool isReference;
  };

  Kind kind = Kind::Value;
  /// It may be a global that only a callee names, out of scope where the region stands.
  const clang::VarDecl *variable = nullptr;
  /// The launcher's parameter type, in words that are valid in C and C++ with no header.
  /// Both kinds of address are `looplift_address`, and RowBytes is `long`. If it is empty, that of
  /// the input serves.
  std::string type;
  int depth = 0;
  /// The threads of a team must all have the same value, or as many bytes at that address.
  bool mustAgree = false;
  long ownBytes = 0;
  /// Or, if the pointer leads to each thread's stack, the same in this many bytes there.
  long pointeeBytes = 0;
  /// For an Address with no variable, the name of a structured binding.
  std::string symbol = {};
  /// An Address is that of where these lead.
  std::vector<Capture> captures = {};
  /// The launcher gets an array of what each thread of the team has for it. With `isResult`, each
  /// then takes its value back.
  bool ofThreads = false;
  bool isResult = false;
};

} // namespace looplift::frontend
