#include "Analysis/Liveness.h"

namespace looplift::analysis {

using namespace ir;

namespace {

void addReads(const Stmt &statement, const Variables &assigned, Variables &reads) {
  const auto add = [&](const Expr &expr) {
    visit(expr, [&](const Expr &part) {
      if (part.is(Op::Variable) && !assigned.contains(part->variable)) reads.insert(part->variable);
    });
  };
  for (const Expr &operand : statement.operands())
    if (&operand != statement.place() || operand.is(Op::Element)) add(operand);
  if (const auto *candidate = statement.as<ArgUpdate>()) add(use(candidate->variable));
}

/// Returns whether the end of the block can be reached.
bool follow(const Block &block, Variables &assigned, Variables &exposed) {
  for (const Stmt &statement : block) {
    addReads(statement, assigned, exposed);
    if (statement.is<Break>() || statement.is<Bailout>()) return false;
    if (const auto *declaration = statement.as<Declare>()) assigned.insert(declaration->variable);
    if (const Expr *place = statement.place()) assigned.insert((*place)->variable);
    std::vector<Variables> atEnds;
    for (const Block &inner : statement.blocks()) {
      Variables own = assigned;
      for (Variable *counter : statement.bound()) own.insert(counter);
      if (follow(inner, own, exposed)) atEnds.push_back(std::move(own));
    }
    if (!statement.is<If>()) continue;
    if (atEnds.empty()) return false;
    for (Variable *variable : atEnds.front())
      if (atEnds.back().contains(variable)) assigned.insert(variable);
  }
  return true;
}

class BackwardWalk {
public:
  explicit BackwardWalk(const std::function<bool(Stmt &, const Variables &)> &editor)
      : editor_(editor) {}

  /// Returns what is live before the block.
  Variables walk(Block &block, Variables live) {
    for (std::size_t at = block.size(); at-- > 0;) {
      Variables before = walkInside(block[at], live);
      if (!editor_(block[at], live)) {
        block.erase(block.begin() + static_cast<long>(at));
        continue;
      }
      addReads(block[at], {}, before);
      live = std::move(before);
    }
    return live;
  }

private:
  Variables walkInside(Stmt &statement, Variables live) {
    if (const auto *declaration = statement.as<Declare>()) live.erase(declaration->variable);
    if (const Expr *place = statement.place()) live.erase((*place)->variable);
    if (const auto *jump = statement.as<Break>()) return afterScope_.at(jump->label);
    if (auto *scope = statement.as<Scope>())
      return walk(scope->body, afterScope_[scope->label] = live);
    if (auto *test = statement.as<If>()) {
      Variables before = walk(test->body, live);
      before.merge(walk(test->otherwise, live));
      return before;
    }
    for (Block &block : statement.blocks()) {
      live.merge(exposedReads(block));
      for (Variable *label : Effects(block).left)
        if (afterScope_.contains(label)) live.merge(Variables(afterScope_.at(label)));
      walk(block, live);
    }
    return live;
  }

  const std::function<bool(Stmt &, const Variables &)> &editor_;
  std::map<Variable *, Variables> afterScope_;
};

} // namespace

Variables exposedReads(const Block &block) {
  Variables assigned;
  Variables exposed;
  follow(block, assigned, exposed);
  return exposed;
}

Variables certainWrites(const Block &block) {
  Variables assigned;
  Variables exposed;
  follow(block, assigned, exposed);
  return Effects(block).escapes() ? Variables() : assigned;
}

Variables liveAtEnd(const Region &region) {
  Variables live(region.results.begin(), region.results.end());
  if (region.needsHost) live.insert(region.needsHost);
  for (const Input &input : region.inputs)
    if (input.kind == Input::Kind::Load && !input.variable->isArray()) live.insert(input.variable);
  return live;
}

void editBackwards(Region &region, const std::function<bool(Stmt &, const Variables &)> &editor) {
  BackwardWalk(editor).walk(region.body, liveAtEnd(region));
}

} // namespace looplift::analysis
