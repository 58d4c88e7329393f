// What looplift does with each directive and clause that Clang knows.
#pragma once

#include <clang/Basic/OpenACCKinds.h>
#include <llvm/Frontend/OpenMP/OMP.h.inc>

#include <string>
#include <vector>

namespace looplift::frontend {

struct Treatment {
  enum class Kind {
    Implemented,
    /// No answer depends on it.
    Hint,
    /// A directive that the host's compiler implements. Launches stand inside it or beside it,
    /// and a loop that holds it stays on the host.
    OnHost,
    Refused,
  };

  Kind kind;
  /// How, or why, in the manual's words.
  const char *reason;
};

/// A combined directive is treated as the worst of its leaves.
Treatment treatmentOf(llvm::omp::Directive directive);
Treatment treatmentOf(llvm::omp::Clause clause);
Treatment treatmentOf(clang::OpenACCDirectiveKind directive);
Treatment treatmentOf(clang::OpenACCClauseKind clause);

std::string nameOf(llvm::omp::Directive directive);
std::string nameOf(llvm::omp::Clause clause);
std::string nameOf(clang::OpenACCDirectiveKind directive);
std::string nameOf(clang::OpenACCClauseKind clause);

/// What the first words of a pragma tell, where Clang's tree has no node for it.
struct SpelledDirective {
  std::string name;
  Treatment::Kind treatment = Treatment::Kind::Refused;
  bool standsAlone = false;
  bool declares = false;
};
SpelledDirective spelledDirective(const std::string &family, const std::vector<std::string> &words);

/// Clang knows more of OpenMP by name than it can parse, and crashes or loops on the rest. This is
/// false for a directive that is refused whatever its clauses, and for a refused clause that
/// OpenMP 5.2 does not allow on its directive.
bool isSafeToParse(const std::vector<std::string> &words);

/// All of the above, as the Markdown of docs/directives.md.
std::string describeTreatments();

} // namespace looplift::frontend
