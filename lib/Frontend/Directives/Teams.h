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
  /// What it uses that may differ between threads. If it does, only analysis can show the loop to
  /// be parallel.
  ListedVariables own;
  /// The threads compare those before the launch.
  bool isCompared = false;
  /// Its team is a caller's, so even `this` may differ.
  bool isOrphaned = false;
  /// The program may count on which thread gets which iterations; always, or if those differ.
  bool reliesOnPartition = false;
  bool mayRelyOnPartition = false;
  /// Variables that each thread has a copy of, and that only shared loops use.
  ListedVariables privates;
  /// Those of them that other shared loops use too.
  ListedVariables reused;
  /// Those of `own` that lead to a block of the heap which serves this loop alone, and is then
  /// freed. Such a block is as good as an array on the thread's stack.
  ListedVariables blocks;
  /// Those of `own` and `privates` that are likely to differ, or that the loop changes.
  ListedVariables varying;
  /// It may write through a pointer of `own`; through one that leads elsewhere in each thread.
  bool fillsOwn = false;
  bool fillsVarying = false;
  /// The program may know which thread is which, so that no thread can stand in for the others.
  bool isNumbered = false;

  /// The same loop, with `blocks` among `privates`.
  SharedLoop withPrivateBlocks() const;
};

/// It names `omp_get_thread_num`, `omp_get_team_num`, or a function that wraps one.
bool asksWhichThread(const clang::Stmt &statement, int depth = 0);

SharedLoop examineSharedLoop(const LoopInTeam &place);

/// The threads meet before one of them launches. False if the program could tell: a thread that has
/// not arrived may be waiting for what another does in the loop, or after one that has no barrier.
bool mayMeetBefore(const LoopInTeam &place);

} // namespace looplift::frontend
