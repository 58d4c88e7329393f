// The tokens of the IR's text. Operators are words, so they stand between spaces.
#pragma once

#include "IR/Text/Parse.h"

namespace looplift::ir {

struct Token {
  /// Empty at the end of the text. A string keeps its quotes.
  std::string_view text;
  unsigned line = 1;
  unsigned column = 1;

  [[noreturn]] void fail(std::string message) const {
    throw ParseError{line, column, std::move(message)};
  }
  /// The token with its string, if it has one, decoded.
  std::string decoded() const;
};

class Lexer {
public:
  explicit Lexer(std::string_view text);

  const Token &peek() const { return next_; }
  Token take();
  bool accept(std::string_view word) { return next_.text == word && (take(), true); }
  void expect(std::string_view word);
  [[noreturn]] void expected(const std::string &what) const;

private:
  void skip(std::size_t count);

  std::string_view rest_;
  unsigned line_ = 1;
  unsigned column_ = 1;
  Token next_;
};

} // namespace looplift::ir
