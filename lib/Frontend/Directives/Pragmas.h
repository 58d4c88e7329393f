// Where a file's pragmas stand. Loops are lowered from a parse without OpenMP and OpenACC, which
// keeps their syntax trees plain; Constructs.h has what those two families mean.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <string>
#include <vector>

#include <map>
#include <span>

namespace clang {
class Preprocessor;
} // namespace clang

namespace looplift::frontend {

/// `#pragma looplift extent(p[first:count])`, as source text.
struct StatedExtent {
  std::string pointer;
  std::string first;
  std::string count;
};

/// Written with `#pragma` or `_Pragma`, or as an attribute `[[omp::...]]`.
struct Pragma {
  /// Of the `#`, the `_Pragma` or the first bracket.
  clang::SourceLocation location;
  /// The first word: "omp", "acc", "looplift", "scop", "GCC" and so on.
  std::string family;
  /// The later words outside parentheses, with no macro expanded.
  std::vector<std::string> words;
  std::vector<StatedExtent> extents;
  bool isAttribute = false;

  bool isDirective() const { return family == "omp" || family == "acc"; }
  /// It has nothing to do with the statement that follows.
  bool standsAlone() const;
};

struct Pragmas {
  std::span<const Pragma> before(clang::SourceLocation token) const;
  bool hasFamily(std::string_view family) const;

  /// By the location of the token that follows them.
  std::map<clang::SourceLocation, std::vector<Pragma>> byToken;
  /// The first use of an extension of GCC's that changes what code means, and that Clang ignores.
  std::string ignoredExtension;
  /// With OpenMP off, the text in which a constant may stand in for a thread's number.
  std::vector<clang::SourceRange> hiddenNumbers;
};

/// Fills `pragmas` as the preprocessor runs, and reports bad `looplift` pragmas as errors.
/// Takes the preprocessor's token watcher.
void recordPragmas(clang::Preprocessor &preprocessor, Pragmas &pragmas, bool honoursOpenMp);

/// Keeps each OpenMP directive that is not `isSafeToParse` from the parser.
void skipUnparsableDirectives(clang::Preprocessor &preprocessor);

} // namespace looplift::frontend
