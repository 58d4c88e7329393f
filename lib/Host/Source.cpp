#include "Host/Source.h"

#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

using namespace clang;

namespace looplift::host {
namespace {

const Stmt *lastSubstatement(const Stmt *statement) {
  if (isa<Expr, CompoundStmt, DoStmt, ReturnStmt, DeclStmt, AsmStmt, IndirectGotoStmt>(statement))
    return statement;
  const Stmt *last = nullptr;
  for (const Stmt *child : statement->children())
    if (child) last = child;
  return last ? lastSubstatement(last) : statement;
}

} // namespace

Source::Source(const ASTContext &context, const Includes &includes,
               const frontend::Pragmas &pragmas)
    : sources_(context.getSourceManager()), language_(context.getLangOpts()), includes_(includes),
      pragmas_(pragmas), editable_{sources_.getMainFileID()} {
  for (const Include &include : includes)
    if (include.entered.isValid() && editable(include.directive.getBegin()) &&
        !sources_.isInSystemHeader(sources_.getLocForEndOfFile(include.entered)))
      editable_.insert(include.entered);
}

std::optional<Position> Source::editable(SourceLocation place) const {
  if (place.isInvalid()) return std::nullopt;
  const auto [file, offset] = sources_.getDecomposedLoc(place);
  return editable_.contains(file) ? std::optional(Position{file, offset}) : std::nullopt;
}

std::optional<Position> Source::before(SourceLocation token) const {
  if (token.isMacroID() && !Lexer::isAtStartOfMacroExpansion(token, sources_, language_, &token))
    return std::nullopt;
  return editable(token);
}

std::optional<Position> Source::after(SourceLocation token) const {
  if (token.isMacroID() && !Lexer::isAtEndOfMacroExpansion(token, sources_, language_, &token))
    return std::nullopt;
  return editable(Lexer::getLocForEndOfToken(token, 0, sources_, language_));
}

Position Source::endOfExpansion(SourceLocation token) const {
  const SourceLocation last = sources_.getExpansionRange(token).getEnd();
  const auto [file, offset] = sources_.getDecomposedLoc(last);
  return {file, offset + Lexer::MeasureTokenLength(last, sources_, language_)};
}

std::optional<Insertion> Source::around(SourceRange range, std::string opening) const {
  const auto begin = before(range.getBegin());
  const auto end = after(range.getEnd());
  if (!begin || !end) return std::nullopt;
  return Insertion{*begin, *end, Layer::Expression, std::move(opening), ")"};
}

bool Source::hasConditional(Position begin, Position end) const {
  if (begin.file != end.file) return true;
  const StringRef text = sources_.getBufferData(begin.file).slice(begin.offset, end.offset);
  return llvm::any_of(llvm::split(text, '\n'), [](StringRef line) {
    line = line.ltrim();
    return line.consume_front("#") && !line.ltrim().starts_with("pragma");
  });
}

llvm::ArrayRef<frontend::Pragma> Source::pragmasOf(const Stmt &statement) const {
  const std::span all = pragmas_.before(statement.getBeginLoc());
  return {all.data(), all.size()};
}

std::size_t Source::standalonePragmas(const Stmt &statement) const {
  const auto all = pragmasOf(statement);
  return all.rend() -
         std::ranges::find_if(all.rbegin(), all.rend(), &frontend::Pragma::standsAlone);
}

std::optional<Position> Source::beforeStatement(const Stmt &statement, std::size_t outer) const {
  const auto pragmas = pragmasOf(statement);
  const auto start =
      before(outer < pragmas.size() ? pragmas[outer].location : statement.getBeginLoc());
  const auto [file, offset] = sources_.getDecomposedExpansionLoc(statement.getBeginLoc());
  if (!start || file != start->file) return start;
  const Position earliest = beforePragmaLines(*start, {file, offset});
  const bool passesOuter =
      outer > 0 &&
      earliest.offset <= sources_.getDecomposedExpansionLoc(pragmas[outer - 1].location).second;
  return passesOuter ? start : earliest;
}

// An insertion reads best outside the conditionals around a loop's pragmas. It must also precede
// the hints that Clang consumed.
Position Source::beforePragmaLines(Position start, Position statement) const {
  static const llvm::Regex hint(
      "^pragma[ \t]+(GCC[ \t]+(ivdep|unroll)|clang[ \t]+loop|(no)?unroll)");
  const StringRef buffer = sources_.getBufferData(start.file);
  const auto lineStart = [&](std::size_t offset) { return buffer.rfind('\n', offset) + 1; };
  std::size_t offset = lineStart(statement.offset);
  if (!buffer.slice(offset, statement.offset).trim().empty()) return start;
  int depth = 0;
  bool wanted = false;
  while (offset > 0) {
    const std::size_t end = offset - 1;
    offset = lineStart(end);
    while (offset > 0 && buffer.take_front(offset).rtrim("\r\n").ends_with("\\"))
      offset = lineStart(offset - 1);
    StringRef line = buffer.slice(offset, end).trim();
    if (line.empty() || line.starts_with("//") || (line.starts_with("/*") && line.ends_with("*/")))
      continue;
    if (!line.consume_front("#")) break;
    line = line.ltrim();
    if (line.starts_with("pragma"))
      wanted |= depth > 0 || hint.match(line);
    else if (line.starts_with("endif"))
      ++depth;
    else if (depth > 0 && line.starts_with("if"))
      --depth;
    else if (depth == 0 || !line.starts_with("el"))
      break;
    if (depth > 0 || !wanted) continue;
    start.offset = std::min<std::size_t>(start.offset, buffer.find('#', offset));
    wanted = false;
  }
  return start;
}

std::optional<Position> Source::afterStatement(const Stmt &statement) const {
  const Stmt &last = *lastSubstatement(&statement);
  const SourceLocation end = sources_.getExpansionRange(last.getEndLoc()).getEnd();
  if (!editable(end)) return std::nullopt;
  if (isa<CompoundStmt, NullStmt, DeclStmt>(last) || !after(last.getEndLoc()))
    return endOfExpansion(end);
  const auto next = Lexer::findNextToken(end, sources_, language_);
  return next && next->is(tok::semi) ? editable(next->getEndLoc()) : std::nullopt;
}

std::optional<std::string> Source::text(SourceRange range) const {
  const CharSourceRange written =
      Lexer::makeFileCharRange(CharSourceRange::getTokenRange(range), sources_, language_);
  if (written.isInvalid()) return std::nullopt;
  const StringRef text = Lexer::getSourceText(written, sources_, language_);
  if (text.empty() || text.find_first_of("\r\n") != StringRef::npos) return std::nullopt;
  return text.str();
}

Location Source::locate(SourceLocation place) const {
  const PresumedLoc presumed = sources_.getPresumedLoc(sources_.getExpansionLoc(place));
  if (presumed.isInvalid()) return {};
  return {presumed.getFilename(), presumed.getLine(), presumed.getColumn()};
}

} // namespace looplift::host
