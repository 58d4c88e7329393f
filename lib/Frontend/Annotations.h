// What the pragmas before a statement say of it.
#pragma once

#include "Frontend/Directives.h"

namespace looplift::frontend {

struct Annotation {
  struct Reduction {
    std::string operation;
    std::string variable;
  };

  /// Offload what analysis shows to be safe.
  bool analyse = false;
  /// The iterations of this many nested loops are independent.
  int independentLoops = 0;
  /// An `omp for` with no `parallel` of its own: the threads that reach it share its iterations.
  bool sharesWork = false;
  bool startsThreads = false;
  bool accParallel = false;
  /// Its loops run in order, whatever their clauses say.
  bool accSerial = false;
  bool hasPrivateSection = false;
  /// An `acc loop`, which is independent inside `acc parallel` only.
  int accLoops = 0;
  bool startsScop = false;
  /// The scop ends before this statement.
  bool endsScop = false;
  bool off = false;
  bool atomic = false;
  bool captures = false;
  /// The statement relies on an order among threads, so its loops are not independent.
  bool ordersThreads = false;
  bool isOpenMp = false;

  std::vector<std::string> privates;
  std::vector<std::string> firstPrivates;
  std::vector<std::string> lastPrivates;
  std::vector<Reduction> reductions;
  std::vector<StatedExtent> extents;
  std::string condition;
};

Annotation annotationOf(const Directives &directives, const clang::Stmt &statement);
std::vector<std::string> threadPrivatesIn(const Directives &directives);

} // namespace looplift::frontend
