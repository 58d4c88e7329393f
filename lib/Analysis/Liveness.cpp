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
  for (const Expr &operand : statement.operands)
    if (!statement.is(Kind::Assign) || &operand != &statement.target() || operand.is(Op::Element))
      add(operand);
  if (statement.is(Kind::Offer)) add(use(statement.variable));
}

/// Returns whether the end of the block can be reached.
bool follow(const Block &block, Variables &assigned, Variables &exposed) {
  for (const Stmt &statement : block) {
    addReads(statement, assigned, exposed);
    if (statement.is(Kind::Leave)) return false;
    if (statement.is(Kind::Declare)) assigned.insert(statement.variable);
    if (statement.is(Kind::Assign)) assigned.insert(statement.target()->variable);
    if (statement.body.empty() && statement.otherwise.empty()) continue;
    Variables inBody = assigned;
    Variables inOtherwise = assigned;
    if (statement.is(Kind::For)) inBody.insert(statement.variable);
    const bool bodyEnds = follow(statement.body, inBody, exposed);
    const bool otherwiseEnds = follow(statement.otherwise, inOtherwise, exposed);
    if (!statement.is(Kind::If)) continue;
    if (!bodyEnds && !otherwiseEnds) return false;
    for (Variable *variable : bodyEnds ? inBody : inOtherwise)
      if (!otherwiseEnds || inOtherwise.contains(variable)) assigned.insert(variable);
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
    switch (statement.kind) {
    case Kind::Declare: live.erase(statement.variable); return live;
    case Kind::Assign: live.erase(statement.target()->variable); return live;
    case Kind::Leave: return afterScope_.at(statement.variable);
    case Kind::Scope: afterScope_[statement.variable] = live; return walk(statement.body, live);
    case Kind::If: {
      Variables before = walk(statement.body, live);
      before.merge(walk(statement.otherwise, live));
      return before;
    }
    default:
      live.merge(exposedReads(statement.body));
      for (Variable *label : Effects(statement.body).left)
        if (afterScope_.contains(label)) live.merge(Variables(afterScope_.at(label)));
      walk(statement.body, live);
      return live;
    }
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
  if (region.alarm) live.insert(region.alarm);
  for (const Input &input : region.inputs)
    if (input.kind == Input::Kind::Load && !input.variable->isArray()) live.insert(input.variable);
  return live;
}

void editBackwards(Region &region, const std::function<bool(Stmt &, const Variables &)> &editor) {
  BackwardWalk(editor).walk(region.body, liveAtEnd(region));
}

} // namespace looplift::analysis
