#include "IR/Text/Lexer.h"

#include <charconv>

namespace looplift::ir {

std::string Token::decoded() const {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char letter = text[at];
    if (letter == '\\') {
      const std::string_view digits = text.substr(at + 1, 2);
      const char *end =
          std::from_chars(digits.data(), digits.data() + digits.size(), letter, 16).ptr;
      if (end - digits.data() != 2) fail("a backslash needs two hexadecimal digits");
      at += 2;
    } else if (letter == '"') {
      continue;
    }
    result += static_cast<char>(letter);
  }
  return result;
}

Lexer::Lexer(std::string_view text) : rest_(text) {
  if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  take();
}

void Lexer::skip(std::size_t count) {
  for (const char letter : rest_.substr(0, count)) {
    line_ += letter == '\n' ? 1 : 0;
    column_ = letter == '\n' ? 1 : column_ + 1;
  }
  rest_.remove_prefix(std::min(count, rest_.size()));
}

Token Lexer::take() {
  constexpr std::string_view spaces = " \t\r\n";
  constexpr std::string_view punctuation = "()[]{},:@";
  for (skip(rest_.find_first_not_of(spaces)); rest_.starts_with("//");
       skip(rest_.find_first_not_of(spaces)))
    skip(rest_.find('\n'));
  Token token{{}, line_, column_};
  std::size_t end = 0;
  for (; end < rest_.size() && spaces.find(rest_[end]) == std::string_view::npos; ++end) {
    if (punctuation.find(rest_[end]) != std::string_view::npos) break;
    if (rest_[end] != '"') continue;
    end = rest_.find_first_of("\"\n", end + 1);
    if (end == std::string_view::npos || rest_[end] != '"') token.fail("a string does not end");
  }
  token.text = rest_.substr(0, std::max<std::size_t>(end, 1));
  skip(token.text.size());
  std::swap(token, next_);
  return token;
}

void Lexer::expect(std::string_view word) {
  if (!accept(word)) expected("'" + std::string(word) + "'");
}

void Lexer::expected(const std::string &what) const {
  constexpr std::size_t longestShown = 40;
  next_.fail("expected " + what + ", but found " +
             (next_.text.empty() ? "the end"
                                 : "'" + std::string(next_.text.substr(0, longestShown)) + "'"));
}

} // namespace looplift::ir
