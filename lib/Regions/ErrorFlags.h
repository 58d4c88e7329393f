// Where a program looks at `errno` or at the floating-point exceptions that its loops raise.
// Kernels set neither.
#pragma once

#include <clang/AST/Decl.h>

#include <set>

namespace looplift::regions {

class ErrorFlag {
public:
  enum class Kind { Errno, FloatingPoint };

  ErrorFlag(Kind kind, const std::vector<const clang::FunctionDecl *> &functions);
  /// One of the functions may read what the statement leaves in the flag.
  bool isReadAfter(const clang::Stmt &statement) const { return watched_.contains(&statement); }
  /// Where the file may read what a loop of another file has left in it. Null if nowhere.
  const clang::Stmt *readAcrossFiles() const { return acrossFiles_; }

private:
  enum class Event { None, Clears, Reads, ReadsMathError, MaySet };

  /// True if the function reads what its caller has left in the flag.
  bool scan(const clang::FunctionDecl &function);
  Event eventOf(const clang::Stmt &node) const;
  /// `isAsked` if the read is surely about all that went before it.
  void watch(const clang::Stmt &node, bool isAsked);

  Kind kind_;
  std::set<const clang::FunctionDecl *> readers_;
  std::set<const clang::Stmt *> watched_;
  const clang::Stmt *acrossFiles_ = nullptr;
};

} // namespace looplift::regions
