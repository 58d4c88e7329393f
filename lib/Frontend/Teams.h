// Loops that the threads of an `omp parallel` share. One thread launches all the iterations, which
// OpenMP allows, so the loop sees that thread's own variables from first to last.
#pragma once

#include "Frontend/Annotations.h"
#include "Frontend/SourceUses.h"

namespace looplift::frontend {

struct SharedLoop {
  /// It uses what differs between threads, so only analysis can show it to be parallel.
  bool usesOwnVariables = false;
  /// Another loop may count on getting the same iterations in each thread.
  bool reliesOnPartition = false;
  /// Variables that each thread has a copy of, and that only shared loops use.
  std::vector<std::string> privates;
};

/// `team` is the statement under `omp parallel`, or null if that is in a caller.
SharedLoop examineSharedLoop(const clang::Stmt &loop, const clang::Stmt *team,
                             const clang::FunctionDecl &function, const Directives &directives);

} // namespace looplift::frontend
