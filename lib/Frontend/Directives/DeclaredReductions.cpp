#include "Frontend/Directives/DeclaredReductions.h"

#include <clang/AST/Decl.h>
#include <clang/Lex/Preprocessor.h>

namespace looplift::frontend {

using namespace clang;

namespace {

constexpr llvm::StringLiteral prefix = "__looplift_reduce_";
using Tokens = ArrayRef<Token>;

/// Takes the tokens before the first `end` that stands outside all brackets, and drops that.
Tokens takeUntil(Tokens &rest, tok::TokenKind end) {
  const bool inTypes = end == tok::comma;
  std::size_t count = 0;
  for (int depth = 0; count < rest.size() && (depth > 0 || rest[count].isNot(end)); ++count) {
    const Token &token = rest[count];
    if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace) ||
        (inTypes && token.is(tok::less)))
      ++depth;
    if (token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace) ||
        (inTypes && token.is(tok::greater)))
      --depth;
    if (inTypes && token.is(tok::greatergreater)) depth -= 2;
  }
  const Tokens taken = rest.take_front(count);
  rest = rest.drop_front(std::min(count + 1, rest.size()));
  return taken;
}

void dropUntil(Tokens &rest, tok::TokenKind end) { std::ignore = takeUntil(rest, end); }

class Writer {
public:
  explicit Writer(Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void addFunction(const std::string &name, Tokens type, Tokens combiner, Tokens initialiser) {
    const bool isCxx = preprocessor_.getLangOpts().CPlusPlus;
    location_ = type.front().getLocation();
    // A class may stand in any scope.
    if (isCxx) add("struct", name + "_scope", tok::l_brace);
    add("static", "void", name, tok::l_paren, type, "omp_out", tok::comma, type, "omp_in",
        tok::comma, type, "omp_orig", tok::r_paren, tok::l_brace, type);
    if (initialiser.empty())
      add("omp_priv", tok::equal, tok::l_brace, tok::r_brace, tok::semi);
    else if (initialiser.front().getIdentifierInfo() == preprocessor_.getIdentifierInfo("omp_priv"))
      add(initialiser, tok::semi);
    else
      add("omp_priv", tok::semi, initialiser);
    add(tok::semi, combiner, tok::semi, tok::r_brace);
    if (isCxx) add(tok::r_brace, tok::semi);
  }

  std::vector<Token> tokens;

private:
  template <class... Parts> void add(const Parts &...parts) { (addOne(parts), ...); }
  void addOne(Tokens more) { llvm::append_range(tokens, more); }
  void addOne(tok::TokenKind kind) {
    Token &token = tokens.emplace_back();
    token.startToken();
    token.setKind(kind);
    token.setLocation(location_);
  }
  void addOne(const std::string &word) {
    IdentifierInfo *name = preprocessor_.getIdentifierInfo(word);
    addOne(name->getTokenID());
    tokens.back().setIdentifierInfo(name);
  }

  Preprocessor &preprocessor_;
  SourceLocation location_;
};

} // namespace

void replaceDeclaredReduction(Preprocessor &preprocessor, int &count) {
  std::vector<Token> line;
  do preprocessor.Lex(line.emplace_back());
  while (line.back().isNot(tok::eod));
  Tokens rest = Tokens(line).drop_back();
  dropUntil(rest, tok::l_paren);
  Tokens combiner = takeUntil(rest, tok::r_paren);
  dropUntil(combiner, tok::colon);
  Tokens types = takeUntil(combiner, tok::colon);
  dropUntil(rest, tok::l_paren);
  const Tokens initialiser = takeUntil(rest, tok::r_paren);

  // The preprocessor's own handler finds an empty line.
  Writer writer(preprocessor);
  writer.tokens = {line.back()};
  while (!types.empty() && !combiner.empty())
    if (const Tokens type = takeUntil(types, tok::comma); !type.empty())
      writer.addFunction(prefix.str() + std::to_string(++count), type, combiner, initialiser);
  preprocessor.EnterTokenStream(Tokens(writer.tokens).copy(preprocessor.getPreprocessorAllocator()),
                                true, false);
}

bool isDeclaredReduction(const FunctionDecl &function) {
  return function.getIdentifier() && function.getName().starts_with(prefix);
}

} // namespace looplift::frontend
