// OpenMP and OpenACC directives as Clang reads them, in a parse of their own. What is kept refers
// to no syntax tree, so it also serves the plain parse of the same file.
#pragma once

#include "Frontend/Directives/Treatments.h"
#include "IR/Nodes.h"

#include <clang/Basic/SourceLocation.h>

namespace clang {
class ASTContext;
class FunctionDecl;
class NamedDecl;
} // namespace clang

namespace looplift::frontend {

/// Names a token, a declaration or an instantiation alike in both parses.
using SourceKey = std::string;
using SourceKeys = std::set<SourceKey>;
SourceKey sourceKey(clang::SourceLocation location, const clang::SourceManager &sources);
SourceKey sourceKey(const clang::NamedDecl &declaration);
SourceKey instanceKey(const clang::FunctionDecl &function);

/// Whether a loop may run on several threads, which is its author's promise of independence.
struct Promise {
  void add(const Promise &other);
  bool isUnconditional() const { return !withheld && conditions.empty() && counts.empty(); }

  bool withheld = false;
  /// These must hold, as source text: `if` clauses, and then tests of the counts of threads.
  std::vector<std::string> conditions;
  std::vector<std::string> counts;
};

/// Who shares a loop's iterations, if the directive does not start them itself.
enum class Sharing { None, Threads, Teams };

struct Construct {
  struct Reduction {
    SourceKey variable;
    ir::Combine combine;
    /// On the host, the body sees a copy that starts as the identity.
    bool binding;
  };
  struct Linear {
    SourceKey variable;
    /// A number, or else a variable.
    long step = 1;
    SourceKey stepVariable;
  };

  /// Such as "omp parallel for".
  std::string name;
  Treatment::Kind treatment = Treatment::Kind::Refused;
  bool standsAlone = false;
  /// The host's compiler honours it. Otherwise the program has its sequential meaning.
  bool binding = false;
  /// Why nothing that it governs can be lifted, or empty.
  std::string objection;

  bool isTarget = false;
  bool startsTeams = false;
  bool startsThreads = false;
  /// Only the primary thread runs it.
  bool isMasked = false;
  /// One thread of the team around it runs it, with no copies of variables.
  bool runsOnce = false;
  /// It has a `copyprivate` clause.
  bool broadcasts = false;
  /// Its iterations are shared out.
  bool isParallelLoop = false;
  Sharing sharing = Sharing::None;
  /// Its tasks run in parallel only in a team.
  bool needsTeam = false;
  bool isTaskLoop = false;
  /// The nested loops that it covers, which no launch may part.
  int loops = 0;

  bool isAccCompute = false;
  bool isAccParallel = false;
  bool isAccSerial = false;
  /// An `acc loop` that is independent inside `acc parallel`.
  bool isAccLoop = false;

  bool isCritical = false;
  bool isAtomic = false;
  bool captures = false;
  /// It relies on an order among threads.
  bool ordersThreads = false;
  bool isBarrier = false;
  bool endsInBarrier = false;
  /// Its source fixes, or leaves to the usual default, which thread gets which iterations.
  bool isStatic = true;
  bool hasSchedule = false;
  bool hasChunk = false;
  /// What its clauses ask for, as source text. Nothing if a launch cannot tell.
  std::optional<std::string> chunk = "0";
  std::optional<std::string> threadCount = "0";
  std::optional<std::string> threadLimit = "0";
  std::optional<std::string> teamCount;
  bool keepsCounters = false;
  /// It has a `copyin` clause, which only the host's team can honour.
  bool copiesIn = false;
  Promise promise;
  /// The test of `num_teams`, which matters only if the teams have one thread each.
  Promise teamsPromise;

  /// These include the variables that the standards' defaults add.
  SourceKeys privates;
  SourceKeys firstPrivates;
  SourceKeys lastPrivates;
  /// Each thread would have a copy of a part of what these lead to.
  SourceKeys sections;
  std::vector<Linear> linears;
  std::vector<Reduction> reductions;
  /// For each variable, the location of the `declare reduction` that combines it.
  std::map<SourceKey, SourceKey> declaredReductions;
  /// Of this construct and those around it.
  SourceKeys devicePointers;
  SourceKeys usedOnDevice;
  /// Its `depend` clauses, as source text.
  std::string dependences;
  bool nowait = false;
};

/// An error of the parse with directives.
struct Complaint {
  std::string file;
  unsigned offset = 0;
  std::string message;
};

struct Constructs {
  /// By the instantiation, and then the pragma.
  std::map<std::pair<SourceKey, SourceKey>, Construct> byPragma;
  std::vector<Complaint> complaints;
  SourceKeys threadPrivates;
  SourceKeys functionsWithVariants;
  /// Variables that the expressions of clauses read.
  SourceKeys readByClauses;
  bool hasDetachedTasks = false;
};

/// The directives that the host's compiler honours.
struct Honoured {
  bool openmp = false;
  bool openmpSimd = false;
  bool openacc = false;
};

/// `context` comes from a parse with OpenMP and OpenACC on.
void readConstructs(clang::ASTContext &context, Honoured honoured, Constructs &constructs);

} // namespace looplift::frontend
