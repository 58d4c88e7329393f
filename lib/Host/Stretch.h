// The code that runs between a hook and the access that it serves.
#pragma once

#include "Host/Program.h"

namespace looplift::host {

/// Tells which values are the same at the hook, which stands before node `first`, as at the access.
class Stretch {
public:
  /// The nodes from `first` up to `end`, less those that run after `access` and those `ignored`.
  Stretch(const Program &program, const Function &function, Node first, Node end,
          Node access = noNode, llvm::ArrayRef<Node> ignored = {});

  const Program &program() const { return program_; }
  const Function &function() const { return function_; }
  const Body &body() const { return function_.uses.body; }
  Node first() const { return first_; }
  const Source &source() const { return program_.source(); }

  bool declares(const clang::VarDecl *variable) const;
  /// The stores that reach a variable by its name.
  llvm::ArrayRef<const Store *> storesTo(const clang::VarDecl *variable) const;
  /// No store through a pointer changes such a value in the variable.
  bool keepsUnaliased(const clang::VarDecl *variable, unsigned kinds) const;
  /// No store changes such a value in the variable.
  bool keeps(const clang::VarDecl *variable, unsigned kinds) const;
  /// No store changes such a value in memory that is reached through a pointer.
  bool keepsMemory(unsigned kinds) const { return ((anywhere_ | inEscaped_) & kinds) == 0; }
  bool mayLaunch() const { return mayLaunch_; }

private:
  const Program &program_;
  const Function &function_;
  Node first_;
  Node end_;
  llvm::DenseMap<const clang::VarDecl *, std::vector<const Store *>> named_;
  unsigned anywhere_ = NoKinds;
  unsigned inEscaped_ = NoKinds;
  bool mayLaunch_ = false;
};

/// The entries of one of the lists of Uses that lie from node `first` up to `end`.
template <class Entry>
llvm::ArrayRef<Entry> within(const std::vector<Entry> &list, Node first, Node end) {
  const auto from = std::ranges::lower_bound(list, first, {}, &Entry::at);
  const auto to = std::ranges::lower_bound(list, end, {}, &Entry::at);
  return llvm::ArrayRef(list).slice(from - list.begin(), to - from);
}

} // namespace looplift::host
