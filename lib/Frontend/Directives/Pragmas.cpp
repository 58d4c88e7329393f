#include "Frontend/Directives/Pragmas.h"

#include "Frontend/Directives/DeclaredReductions.h"
#include "Frontend/Directives/Treatments.h"

#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>

namespace looplift::frontend {
namespace {

struct Word {
  std::string name;
  /// The text between its parentheses.
  std::string argument;
};

struct Line {
  std::vector<Word> words;
  /// The offset past its last token.
  unsigned end = 0;
};

/// Splits the rest of the pragma that the preprocessor has just met.
Line readLine(const clang::Preprocessor &preprocessor, clang::PragmaIntroducerKind kind) {
  // `_Pragma` gets a lexer of its own; Microsoft's `__pragma` has none.
  const auto *at = static_cast<const clang::Lexer *>(preprocessor.getCurrentLexer());
  if (!at || kind == clang::PIK___pragma) return {};
  const llvm::StringRef buffer = at->getBuffer();
  clang::Lexer lexer({}, preprocessor.getLangOpts(), buffer.begin(), at->getBufferLocation(),
                     buffer.end());
  lexer.setParsingPreprocessorDirective(true);
  Line line;
  std::vector<Word> &words = line.words;
  int depth = 0;
  for (clang::Token token;;) {
    lexer.LexFromRawLexer(token);
    if (token.isOneOf(clang::tok::eod, clang::tok::eof)) return line;
    line.end = lexer.getCurrentBufferOffset();
    std::string text(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (token.needsCleaning()) std::erase_if(text, [](char c) { return c == '\\' || c <= ' '; });
    if (token.is(clang::tok::r_paren) && depth > 0) --depth;
    if (depth > 0 && !words.empty()) {
      std::string &argument = words.back().argument;
      argument += (token.hasLeadingSpace() && !argument.empty() ? " " : "") + text;
    } else if (!token.isOneOf(clang::tok::l_paren, clang::tok::r_paren, clang::tok::comma)) {
      words.push_back({text, {}});
    }
    if (token.is(clang::tok::l_paren)) ++depth;
  }
}

/// The first `wanted` that stands outside all brackets.
std::size_t findOutsideBrackets(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (wanted == ':' && text.substr(at, 2) == "::") {
      ++at;
      continue;
    }
    if (depth == 0 && text[at] == wanted) return at;
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
  }
  return std::string_view::npos;
}

std::vector<std::string> splitOutsideBrackets(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t at = findOutsideBrackets(text, separator);
    parts.push_back(llvm::StringRef(text.substr(0, at)).trim().str());
    if (at == std::string_view::npos) return parts;
    text.remove_prefix(at + 1);
  }
}

/// False if the argument of the `extent` clause is not well formed.
bool addExtents(std::string_view text, std::vector<StatedExtent> &extents) {
  for (const std::string &item : splitOutsideBrackets(text, ',')) {
    const std::size_t open = findOutsideBrackets(item, '[');
    if (open == std::string::npos || open == 0 || item.back() != ']') return false;
    const auto range = splitOutsideBrackets(item.substr(open + 1, item.size() - open - 2), ':');
    if (range.size() != 2 || range[1].empty()) return false;
    extents.push_back({item.substr(0, open), range[0].empty() ? "0" : range[0], range[1]});
  }
  return true;
}

void readOwnClause(const Word &clause, Pragma &pragma, clang::DiagnosticsEngine &diagnostics) {
  const unsigned error = diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0");
  if (clause.name == "extent") {
    if (!addExtents(clause.argument, pragma.extents))
      diagnostics.Report(pragma.location, error) << "expected 'extent(pointer[first:count], ...)'";
  } else if (clause.name != "off") {
    const llvm::StringRef name = clause.name;
    const char *nearest =
        name.edit_distance("off") < name.edit_distance("extent") ? "off" : "extent";
    diagnostics.Report(pragma.location, error)
        << "unknown looplift clause '" + clause.name + "'; did you mean '" + nearest + "'?";
  }
}

class Recorder : public clang::PPCallbacks {
public:
  Recorder(clang::Preprocessor &preprocessor, Pragmas &pragmas, bool honoursOpenMp)
      : preprocessor_(preprocessor), pragmas_(pragmas), honoursOpenMp_(honoursOpenMp) {}

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind kind) override {
    const std::vector<Word> words = readLine(preprocessor_, kind).words;
    if (words.empty()) return;
    Pragma &pragma = pending_.emplace_back(Pragma{location, words.front().name});
    noteName(pragma.family);
    for (const Word &word : llvm::drop_begin(words)) {
      pragma.words.push_back(word.name);
      if (pragma.family == "looplift") readOwnClause(word, pragma, preprocessor_.getDiagnostics());
      if (pragma.family == "GCC" && pragma.words.front() == "optimize")
        noteOptimisation(word.name + word.argument);
    }
    // C has no functions inside functions.
    if (honoursOpenMp_ && pragma.family == "omp" && words.size() > 2 &&
        words[1].name == "declare" && words[2].name == "reduction" &&
        (braces_ == 0 || preprocessor_.getLangOpts().CPlusPlus))
      replaceDeclaredReduction(preprocessor_, reductions_);
  }

  void see(const clang::Token &token) {
    if (token.isAnnotation()) return;
    const llvm::StringRef name =
        token.is(clang::tok::identifier) ? token.getIdentifierInfo()->getName().trim('_') : "";
    noteName(name);
    if (inOptimise_ && token.is(clang::tok::string_literal))
      noteOptimisation(preprocessor_.getSpelling(token));
    inOptimise_ = name == "optimize" || (inOptimise_ && token.isNot(clang::tok::r_paren));
    if (!pending_.empty()) pragmas_.byToken[token.getLocation()] = std::exchange(pending_, {});
    followAttribute(token, name);
    braces_ += int{token.is(clang::tok::l_brace)} - int{token.is(clang::tok::r_brace)};
  }

private:
  void noteName(llvm::StringRef name) {
    if (name == "scalar_storage_order") pragmas_.ignoredExtension = name;
  }

  void noteOptimisation(llvm::StringRef options) {
    for (const char *option : {"wrapv", "trapv", "no-strict-overflow", "single-precision-constant"})
      if (options.contains(option))
        pragmas_.ignoredExtension = std::string("optimize(\"") + option + "\")";
  }

  void followAttribute(const clang::Token &token, llvm::StringRef name) {
    if (token.is(clang::tok::l_square) && ++brackets_ == 1) opening_ = token.getLocation();
    if (brackets_ == 1 && !token.isOneOf(clang::tok::l_square, clang::tok::r_square)) brackets_ = 0;
    isDirective_ |= brackets_ >= 2 && name == "omp";
    if (token.isNot(clang::tok::r_square) || brackets_ == 0) return;
    --brackets_;
    if (brackets_ == 0 && std::exchange(isDirective_, false))
      pending_.push_back({.location = opening_, .family = "omp", .isAttribute = true});
  }

  clang::Preprocessor &preprocessor_;
  Pragmas &pragmas_;
  bool honoursOpenMp_;
  std::vector<Pragma> pending_;
  int braces_ = 0;
  int reductions_ = 0;
  bool inOptimise_ = false;
  /// Those of an attribute that are open.
  int brackets_ = 0;
  clang::SourceLocation opening_;
  bool isDirective_ = false;
};

/// Finds the innermost conditionals that ask for a thread's number, and the uses of their macros.
class HiddenNumberFinder : public clang::PPCallbacks {
public:
  HiddenNumberFinder(const clang::SourceManager &sources, std::vector<clang::SourceRange> &found)
      : sources_(sources), found_(found) {}

  void Endif(clang::SourceLocation end, clang::SourceLocation start) override {
    const char *first = sources_.getCharacterData(start);
    const clang::SourceRange group(start, end);
    const auto isInside = [&](clang::SourceRange other) { return group.fullyContains(other); };
    if (llvm::StringRef(first, sources_.getCharacterData(end) - first).contains(query) &&
        !sources_.getFilename(start).ends_with("/omp.h") && llvm::none_of(found_, isInside))
      found_.push_back(groups_.emplace_back(group));
  }

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &macro,
                    clang::SourceRange range, const clang::MacroArgs * /*arguments*/) override {
    const auto defines = [&](clang::SourceRange group) {
      return group.fullyContains(macro.getMacroInfo()->getDefinitionLoc());
    };
    if (name.getIdentifierInfo()->getName() == query || llvm::any_of(groups_, defines))
      found_.emplace_back(sources_.getExpansionLoc(range.getBegin()));
  }

private:
  static constexpr llvm::StringLiteral query = "omp_get_thread_num";

  const clang::SourceManager &sources_;
  std::vector<clang::SourceRange> &found_;
  std::vector<clang::SourceRange> groups_;
};

class UnparsableSkipper : public clang::PPCallbacks {
public:
  explicit UnparsableSkipper(clang::Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void PragmaDirective(clang::SourceLocation /*location*/,
                       clang::PragmaIntroducerKind kind) override {
    const Line line = readLine(preprocessor_, kind);
    if (line.words.empty() || line.words.front().name != "omp") return;
    std::vector<std::string> words;
    for (const Word &word : llvm::drop_begin(line.words)) words.push_back(word.name);
    if (!isSafeToParse(words))
      static_cast<clang::Lexer *>(preprocessor_.getCurrentLexer())->seek(line.end, false);
  }

private:
  clang::Preprocessor &preprocessor_;
};

} // namespace

bool Pragma::standsAlone() const {
  if (isDirective()) return spelledDirective(family, words).standsAlone;
  if (family == "GCC" || family == "clang")
    return words.empty() || !llvm::is_contained({"ivdep", "unroll", "novector", "loop"},
                                                llvm::StringRef(words.front()));
  return !llvm::is_contained({"looplift", "scop", "unroll", "nounroll", "ivdep"},
                             llvm::StringRef(family));
}

std::span<const Pragma> Pragmas::before(clang::SourceLocation token) const {
  const auto found = byToken.find(token);
  return found == byToken.end() ? std::span<const Pragma>() : found->second;
}

bool Pragmas::hasFamily(std::string_view family) const {
  return std::ranges::any_of(byToken, [family](const auto &entry) {
    return std::ranges::count(entry.second, family, &Pragma::family) != 0;
  });
}

void recordPragmas(clang::Preprocessor &preprocessor, Pragmas &pragmas, bool honoursOpenMp) {
  auto recorder = std::make_unique<Recorder>(preprocessor, pragmas, honoursOpenMp);
  preprocessor.setTokenWatcher(
      [watcher = recorder.get()](const clang::Token &token) { watcher->see(token); });
  preprocessor.addPPCallbacks(std::move(recorder));
  if (!honoursOpenMp)
    preprocessor.addPPCallbacks(std::make_unique<HiddenNumberFinder>(
        preprocessor.getSourceManager(), pragmas.hiddenNumbers));
}

void skipUnparsableDirectives(clang::Preprocessor &preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<UnparsableSkipper>(preprocessor));
}

} // namespace looplift::frontend
