#include "Transforms/Utils/Passes.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

bool alwaysLeaves(const Block &block) {
  if (block.empty()) return false;
  const Stmt &last = block.back();
  return last.is(Kind::Leave) ||
         (last.is(Kind::If) && alwaysLeaves(last.body) && alwaysLeaves(last.otherwise));
}

/// The end of the block is the end of the label's scope.
void untangle(Block &block, const Variable *label) {
  for (auto at = block.begin(); at != block.end(); ++at) {
    if (at->is(Kind::Leave) && at->variable == label) {
      block.erase(at, block.end());
      return;
    }
    if (!at->is(Kind::If) || !mentions(*at, label)) continue;
    const bool bodyLeaves = alwaysLeaves(at->body);
    if (at + 1 != block.end() && !bodyLeaves && !alwaysLeaves(at->otherwise)) continue;
    std::move(at + 1, block.end(), std::back_inserter(bodyLeaves ? at->otherwise : at->body));
    block.erase(at + 1, block.end());
    untangle(at->body, label);
    untangle(at->otherwise, label);
    if (at->body.empty()) {
      std::swap(at->body, at->otherwise);
      at->operands = {unary(Op::Not, at->condition())};
    }
    return;
  }
}

} // namespace

void structure(Region &region) {
  editBlocks(region.body, [](Block &block) {
    Block result;
    for (Stmt &statement : block) {
      if (statement.is(Kind::Scope)) untangle(statement.body, statement.variable);
      if (statement.is(Kind::Scope) && !mentions(statement.body, statement.variable))
        append(result, std::move(statement.body));
      else
        result.push_back(std::move(statement));
    }
    block = std::move(result);
  });
}

} // namespace looplift::transforms
