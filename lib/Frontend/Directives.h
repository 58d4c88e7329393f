// The pragmas of a file. Clang parses without OpenMP and OpenACC, so that every compiler's
// dialect is accepted and loops keep their plain syntax trees.
#pragma once

#include "Frontend/Launch.h"

#include <map>
#include <optional>

namespace clang {
class Preprocessor;
} // namespace clang

namespace looplift::frontend {

struct Clause {
  std::string name;
  /// The text between its parentheses.
  std::string argument;
};

/// One pragma, whether written with `#pragma` or `_Pragma`.
struct Directive {
  /// Of the `#` or the `_Pragma`.
  clang::SourceLocation location;
  /// The first word: "omp", "acc", "looplift", "scop", "GCC" and so on.
  std::string family;
  /// The later words in order, the directive's name included.
  std::vector<Clause> clauses;

  const Clause *find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
};

/// The pragmas outside system headers, by the location of the token that follows them.
using Directives = std::map<clang::SourceLocation, std::vector<Directive>>;

/// Fills `directives` as the preprocessor runs, and reports bad `looplift` pragmas as errors.
/// Takes the preprocessor's token watcher.
void recordDirectives(clang::Preprocessor &preprocessor, Directives &directives);

/// The trimmed parts of a clause's argument.
std::vector<std::string> splitOutsideBrackets(std::string_view text, char separator);
/// The argument of an `extent` clause, if it is well formed.
std::optional<std::vector<StatedExtent>> parseExtents(std::string_view text);

} // namespace looplift::frontend
