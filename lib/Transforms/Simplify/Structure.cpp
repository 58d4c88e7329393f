#include "Transforms/Utils/Passes.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;

namespace {

bool alwaysLeaves(const Block &block) {
  if (block.empty()) return false;
  const auto *test = block.back().as<If>();
  return block.back().is<Break>() ||
         (test && alwaysLeaves(test->body) && alwaysLeaves(test->otherwise));
}

/// The end of the block is the end of the label's scope.
void untangle(Block &block, const Variable *label) {
  for (auto at = block.begin(); at != block.end(); ++at) {
    if (at->is<Break>() && names(*at, label)) {
      block.erase(at, block.end());
      return;
    }
    auto *test = at->as<If>();
    if (!test || !mentions(*test, label)) continue;
    const bool bodyLeaves = alwaysLeaves(test->body);
    if (at + 1 != block.end() && !bodyLeaves && !alwaysLeaves(test->otherwise)) continue;
    std::move(at + 1, block.end(), std::back_inserter(bodyLeaves ? test->otherwise : test->body));
    block.erase(at + 1, block.end());
    untangle(test->body, label);
    untangle(test->otherwise, label);
    if (test->body.empty()) {
      std::swap(test->body, test->otherwise);
      test->condition = unary(Op::Not, test->condition);
    }
    return;
  }
}

} // namespace

void structure(Region &region) {
  rebuild(region.body, [](AnyStmt &statement, Block &result) {
    auto *scope = statement.as<Scope>();
    if (scope) untangle(scope->body, scope->label);
    if (scope && !mentions(scope->body, scope->label))
      append(result, std::move(scope->body));
    else
      result.push_back(std::move(statement));
  });
}

} // namespace looplift::transforms
