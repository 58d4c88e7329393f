// Walks over statements, parents first. Given a node type or a family, they see only those.
#pragma once

#include "IR/Nodes.h"

#include <algorithm>
#include <span>

namespace looplift::ir {

void append(Block &block, Block more);

using Test = std::function<bool(const Stmt &)>;
bool anyStatement(const Stmt &statement, const Test &test);
bool anyStatement(const Block &block, const Test &test);

template <class Code>
concept Statements =
    std::is_same_v<Code, Block> || std::is_convertible_v<const Code &, const Stmt &>;

template <class T = Stmt> bool contains(const Statements auto &code, auto test) {
  return anyStatement(code, [&](const Stmt &part) {
    return part.is<T>() && static_cast<bool>(std::invoke(test, part.to<T>()));
  });
}
template <class T> bool contains(const Statements auto &code) {
  return anyStatement(code, &Stmt::is<T>);
}
template <class T = Stmt> void visit(const Statements auto &code, auto visitor) {
  contains<T>(code, [&](const T &node) { return visitor(node), false; });
}
template <class T = Stmt> void edit(Block &block, auto editor) {
  ir::visit<T>(block, [&](const T &node) { editor(const_cast<T &>(node)); });
}
/// The first in the block itself.
template <class T> auto findFirst(auto &block) {
  return std::ranges::find_if(block, [](const Stmt &statement) { return statement.is<T>(); });
}
/// The block's one statement, if it is of this type.
template <class T> auto *only(auto &block) {
  return block.size() == 1 ? block.front().template as<T>() : nullptr;
}

/// It has no block that holds a statement.
inline bool isHollow(const Stmt &statement) {
  return std::ranges::all_of(statement.blocks(), [](const Block &block) { return block.empty(); });
}
inline bool isUnlikely(const Stmt &statement) {
  return statement.is<If>() && statement.to<If>().unlikely;
}
/// The declarations that start a block, and may run ahead.
std::span<const AnyStmt> earlyReadsOf(const Block &block);
inline bool isSharedLoop(const Stmt &statement) {
  return statement.is<TeamFor>() || statement.is<TeamScan>();
}
/// Its blocks, but for the body of an unlikely If.
Refs<const Block> likelyBlocksOf(const Stmt &statement);
/// Edits every block that is not empty, inner ones first.
void editBlocks(Block &block, const std::function<void(Block &)> &editor);
/// Replaces each statement, inner ones first, by what the editor adds to the block of those before.
void rebuild(Block &block, const std::function<void(AnyStmt &, Block &)> &editor);
/// Visits every node of every expression.
void visitExprs(const Stmt &statement, const std::function<void(const Expr &)> &visitor);

/// It is a Store or an Update of the scalar, or of an element of the array.
bool assigns(const Stmt &statement, const Variable *variable);
/// An Update, an atomic Store, or a Declare that captures their old value.
bool isAtomic(const Stmt &statement);
/// The statement itself declares or uses the variable. Its blocks do not count.
bool names(const Stmt &statement, const Variable *variable);
bool mentions(const Stmt &statement, const Variable *variable);
bool mentions(const Block &block, const Variable *variable);
bool mentionsAny(const Expr &expr, const Variables &variables);
void rewrite(Stmt &statement, const Rewriter &rewriter);
void rewrite(Block &block, const Rewriter &rewriter);
/// Wherever they stand, declarations too.
void rename(Block &block, const std::map<Variable *, Variable *> &names);
/// They differ at most in their locations, and in which variables they declare for the same use.
bool areAlike(const Block &left, Block right);

} // namespace looplift::ir
