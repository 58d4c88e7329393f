#include "Frontend/Directives.h"

#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>

namespace looplift::frontend {
namespace {

/// Splits the rest of a pragma's line into words, each with its parenthesised argument.
std::vector<Clause> readClauses(const clang::Lexer &at, const clang::LangOptions &language) {
  const llvm::StringRef buffer = at.getBuffer();
  clang::Lexer lexer({}, language, buffer.begin(), at.getBufferLocation(), buffer.end());
  lexer.setParsingPreprocessorDirective(true);
  std::vector<Clause> clauses;
  int depth = 0;
  for (clang::Token token;;) {
    lexer.LexFromRawLexer(token);
    if (token.isOneOf(clang::tok::eod, clang::tok::eof)) return clauses;
    std::string text(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (token.needsCleaning()) std::erase_if(text, [](char c) { return c == '\\' || c <= ' '; });
    if (token.is(clang::tok::r_paren) && depth > 0) --depth;
    if (depth > 0 && !clauses.empty()) {
      std::string &argument = clauses.back().argument;
      argument += (token.hasLeadingSpace() && !argument.empty() ? " " : "") + text;
    } else if (!token.isOneOf(clang::tok::l_paren, clang::tok::r_paren, clang::tok::comma)) {
      clauses.push_back({text, {}});
    }
    if (token.is(clang::tok::l_paren)) ++depth;
  }
}

void checkOwnClauses(const Directive &directive, clang::DiagnosticsEngine &diagnostics) {
  const unsigned error = diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0");
  for (const Clause &clause : directive.clauses) {
    if (clause.name == "extent") {
      if (!parseExtents(clause.argument))
        diagnostics.Report(directive.location, error)
            << "expected 'extent(pointer[first:count], ...)'";
    } else if (clause.name != "off") {
      const llvm::StringRef name = clause.name;
      const char *nearest =
          name.edit_distance("off") < name.edit_distance("extent") ? "off" : "extent";
      diagnostics.Report(directive.location, error)
          << "unknown looplift clause '" + clause.name + "'; did you mean '" + nearest + "'?";
    }
  }
}

class Recorder : public clang::PPCallbacks {
public:
  Recorder(clang::Preprocessor &preprocessor, Directives &directives)
      : preprocessor_(preprocessor), directives_(directives) {}

  void PragmaDirective(clang::SourceLocation location, clang::PragmaIntroducerKind kind) override {
    const clang::SourceManager &sources = preprocessor_.getSourceManager();
    // `_Pragma` gets a lexer of its own; Microsoft's `__pragma` has none.
    const auto *lexer = static_cast<const clang::Lexer *>(preprocessor_.getCurrentLexer());
    if (!lexer || kind == clang::PIK___pragma ||
        sources.isInSystemHeader(sources.getExpansionLoc(location)))
      return;
    std::vector<Clause> words = readClauses(*lexer, preprocessor_.getLangOpts());
    if (words.empty()) return;
    pending_.push_back({location, words.front().name, {words.begin() + 1, words.end()}});
    if (pending_.back().family == "looplift")
      checkOwnClauses(pending_.back(), preprocessor_.getDiagnostics());
  }

  void see(const clang::Token &token) {
    if (pending_.empty() || token.isAnnotation()) return;
    directives_[token.getLocation()] = std::exchange(pending_, {});
  }

private:
  clang::Preprocessor &preprocessor_;
  Directives &directives_;
  std::vector<Directive> pending_;
};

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

} // namespace

const Clause *Directive::find(std::string_view name) const {
  const auto found = std::ranges::find(clauses, name, &Clause::name);
  return found == clauses.end() ? nullptr : &*found;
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

std::optional<std::vector<StatedExtent>> parseExtents(std::string_view text) {
  std::vector<StatedExtent> extents;
  for (const std::string &item : splitOutsideBrackets(text, ',')) {
    const std::size_t open = findOutsideBrackets(item, '[');
    if (open == std::string::npos || open == 0 || item.back() != ']') return std::nullopt;
    const auto range = splitOutsideBrackets(item.substr(open + 1, item.size() - open - 2), ':');
    if (range.size() != 2 || range[1].empty()) return std::nullopt;
    extents.push_back({item.substr(0, open), range[0].empty() ? "0" : range[0], range[1]});
  }
  return extents;
}

void recordDirectives(clang::Preprocessor &preprocessor, Directives &directives) {
  auto recorder = std::make_unique<Recorder>(preprocessor, directives);
  preprocessor.setTokenWatcher(
      [watcher = recorder.get()](const clang::Token &token) { watcher->see(token); });
  preprocessor.addPPCallbacks(std::move(recorder));
}

} // namespace looplift::frontend
