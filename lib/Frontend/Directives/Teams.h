// Loops that the threads of an `omp parallel` share. One thread launches all the iterations, which
// OpenMP allows, so the loop sees that thread's own variables from first to last.
#pragma once

#include "Frontend/Directives/Annotations.h"
#include "Frontend/Source/SourceUses.h"

namespace looplift::frontend {

/// A shared loop where it stands.
struct LoopInTeam {
  const clang::Stmt &loop;
  /// The statement under `omp parallel`, or null if that is in a caller.
  const clang::Stmt *team;
  const clang::FunctionDecl &function;
  const Annotations &annotations;
};

struct SharedLoop {
  /// It uses what differs between threads, so only analysis can show it to be parallel.
  bool usesOwnVariables = false;
  /// The program may count on which thread gets which iterations.
  bool reliesOnPartition = false;
  /// Variables that each thread has a copy of, and that only shared loops use.
  ListedVariables privates;
};

SharedLoop examineSharedLoop(const LoopInTeam &place);

/// The threads meet before one of them launches. False if the program could tell: a thread that has
/// not arrived may be waiting for what another does in the loop, or after one that has no barrier.
bool mayMeetBefore(const LoopInTeam &place);

} // namespace looplift::frontend
