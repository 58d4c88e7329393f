#include "IR/Stmt.h"

#include <algorithm>

namespace looplift::ir {

Stmt declare(Variable *variable, const Expr &value, Location location) {
  Stmt statement{.kind = Kind::Declare, .location = std::move(location), .variable = variable};
  if (value) statement.operands = {value};
  return statement;
}

Stmt assign(Expr target, Expr value, Location location) {
  return {.kind = Kind::Assign,
          .location = std::move(location),
          .operands = {std::move(target), std::move(value)}};
}

Stmt branch(Expr condition, Block body, Block otherwise, Location location) {
  return {.kind = Kind::If,
          .location = std::move(location),
          .operands = {std::move(condition)},
          .body = std::move(body),
          .otherwise = std::move(otherwise)};
}

Stmt forLoop(Variable *counter, Expr first, Expr end, Block body, Location location) {
  return {.kind = Kind::For,
          .location = std::move(location),
          .variable = counter,
          .operands = {std::move(first), std::move(end)},
          .body = std::move(body)};
}

Stmt compound(Kind kind, Block body, Location location, Variable *label) {
  return {
      .kind = kind, .location = std::move(location), .variable = label, .body = std::move(body)};
}

Stmt withBody(const Stmt &statement, Block body) {
  Stmt copy = statement;
  copy.body = std::move(body);
  return copy;
}

void append(Block &block, Block more) { std::ranges::move(more, std::back_inserter(block)); }

void visit(const Stmt &statement, const std::function<void(const Stmt &)> &visitor) {
  visitor(statement);
  visit(statement.body, visitor);
  visit(statement.otherwise, visitor);
}

void visit(const Block &block, const std::function<void(const Stmt &)> &visitor) {
  for (const Stmt &statement : block) visit(statement, visitor);
}

void edit(Block &block, const std::function<void(Stmt &)> &editor) {
  for (Stmt &statement : block) {
    editor(statement);
    edit(statement.body, editor);
    edit(statement.otherwise, editor);
  }
}

void editBlocks(Block &block, const std::function<void(Block &)> &editor) {
  if (block.empty()) return;
  for (Stmt &statement : block) {
    editBlocks(statement.body, editor);
    editBlocks(statement.otherwise, editor);
  }
  editor(block);
}

void visitExprs(const Stmt &statement, const std::function<void(const Expr &)> &visitor) {
  visit(statement, [&](const Stmt &part) {
    for (const Expr &operand : part.operands) visit(operand, visitor);
    if (part.triangle) visit(part.triangle->offset, visitor);
  });
}

bool contains(const Stmt &statement, const std::function<bool(const Stmt &)> &test) {
  return test(statement) || contains(statement.body, test) || contains(statement.otherwise, test);
}

bool contains(const Block &block, const std::function<bool(const Stmt &)> &test) {
  return std::ranges::any_of(block, [&](const Stmt &part) { return contains(part, test); });
}

bool contains(const Stmt &statement, Kind kind) {
  return contains(statement, [&](const Stmt &part) { return part.is(kind); });
}

bool contains(const Block &block, Kind kind) {
  return contains(block, [&](const Stmt &part) { return part.is(kind); });
}

bool assigns(const Stmt &statement, const Variable *variable) {
  return statement.is(Kind::Assign) && statement.target()->variable == variable;
}

bool mentions(const Stmt &statement, const Variable *variable) {
  return contains(statement, [&](const Stmt &part) {
    return part.variable == variable ||
           std::ranges::any_of(part.operands, [&](const Expr &e) { return mentions(e, variable); });
  });
}

bool mentions(const Block &block, const Variable *variable) {
  return std::ranges::any_of(block, [&](const Stmt &part) { return mentions(part, variable); });
}

void rewrite(Stmt &statement, const Rewriter &rewriter) {
  for (Expr &operand : statement.operands) operand = rewrite(operand, rewriter);
  if (statement.triangle)
    statement.triangle->offset = rewrite(statement.triangle->offset, rewriter);
  // A scalar that is renamed must be renamed wherever it is written.
  const auto rename = [&](Variable *&variable) {
    if (const Expr renamed = rewriter(use(variable)); renamed.is(Op::Variable))
      variable = renamed->variable;
  };
  if (statement.is(Kind::Offer)) rename(statement.variable);
  for (Reduction &reduction : statement.reductions) rename(reduction.variable);
  rewrite(statement.body, rewriter);
  rewrite(statement.otherwise, rewriter);
}

void rewrite(Block &block, const Rewriter &rewriter) {
  for (Stmt &statement : block) rewrite(statement, rewriter);
}

bool areAlike(Block left, Block right) {
  const auto declaredIn = [](Block &block) {
    std::vector<Variable *> declared;
    edit(block, [&](Stmt &statement) {
      statement.location = {};
      if (statement.is(Kind::Declare) || statement.is(Kind::For) || statement.is(Kind::Scope))
        declared.push_back(statement.variable);
      declared.insert(declared.end(), statement.counters.begin(), statement.counters.end());
    });
    return declared;
  };
  const std::vector<Variable *> originals = declaredIn(left);
  const std::vector<Variable *> twins = declaredIn(right);
  if (originals.size() != twins.size()) return false;
  std::map<Variable *, Variable *> originalOf;
  std::map<Variable *, Variable *> twinOf;
  for (std::size_t at = 0; at < twins.size(); ++at) {
    Variable *original = originals[at];
    Variable *twin = twins[at];
    if (originalOf.emplace(twin, original).first->second != original ||
        twinOf.emplace(original, twin).first->second != twin || original->kind != twin->kind ||
        original->type != twin->type || original->strides != twin->strides ||
        original->count != twin->count)
      return false;
  }
  const auto renamed = [&](Variable *variable) {
    const auto found = originalOf.find(variable);
    return found == originalOf.end() ? variable : found->second;
  };
  edit(right, [&](Stmt &statement) {
    if (!statement.is(Kind::Offer)) statement.variable = renamed(statement.variable);
    std::ranges::transform(statement.counters, statement.counters.begin(), renamed);
  });
  rewrite(right, [&](const Expr &part) {
    if (renamed(part->variable) == part->variable) return part;
    Node node = *part;
    node.variable = renamed(node.variable);
    return Expr(std::move(node));
  });
  return left == right;
}

Effects::Effects(const Block &block) {
  for (const Stmt &statement : block) add(statement);
}

void Effects::add(const Stmt &statement) {
  const auto reads = [&](const Expr &expr) {
    visit(expr, [&](const Expr &part) {
      if (part->variable) read.insert(part->variable);
    });
  };
  visit(statement, [&](const Stmt &part) {
    declared.insert(part.counters.begin(), part.counters.end());
    if (part.triangle) reads(part.triangle->offset);
    if (part.is(Kind::Assign)) {
      written.insert(part.target()->variable);
      std::ranges::for_each(part.target()->operands, reads);
      reads(part.value());
      return;
    }
    std::ranges::for_each(part.operands, reads);
    if (part.variable)
      (part.is(Kind::Leave)   ? left
       : part.is(Kind::Offer) ? written
                              : declared)
          .insert(part.variable);
  });
}

bool Effects::leavesAlone(const Expr &expr) const {
  return !contains(expr, [&](const Expr &part) {
    return part->variable &&
           (written.contains(part->variable) || declared.contains(part->variable));
  });
}

bool Effects::escapes() const {
  return std::ranges::any_of(left, [&](Variable *label) { return !declared.contains(label); });
}

} // namespace looplift::ir
