#include "IR/Shares.h"

#include <ranges>

namespace looplift::ir {

namespace {

constexpr const char *ownerOf = "looplift::ownerOf";

template <class Node> Node *lastIn(Block &block) {
  for (Stmt &statement : std::views::reverse(block))
    if (statement.is<Node>()) return &statement.to<Node>();
  return nullptr;
}

} // namespace

bool confineToShare(Block &block, int depth, const Expr &thread, const Expr &threads,
                    const Expr &chunk) {
  Expr turn = integer(0);
  Expr turns = integer(1);
  For *loop = nullptr;
  const For *outermost = lastIn<For>(block);
  for (int level = 0; level < depth; ++level) {
    loop = lastIn<For>(loop ? loop->body : block);
    if (!loop || (level > 0 && !Effects(*outermost).leavesAlone({loop->first, loop->end})))
      return false;
    turn = turn * loop->trips() + (toLong(use(loop->counter)) - loop->first);
    turns = turns * loop->trips();
  }
  if (!loop) return false;
  const Expr owner = call(ownerOf, intType, {turn, turns, threads, chunk});
  loop->body = {
      branch(binary(Op::Equal, thread, owner), std::move(loop->body), {}, loop->location)};
  return true;
}

std::optional<Share> shareIn(For &threads) {
  Share share;
  for (For *loop = lastIn<For>(threads.body); loop; loop = lastIn<For>(loop->body)) {
    share.loops.push_back(loop);
    share.test = lastIn<If>(loop->body);
    if (!share.test || !share.test->condition.is(Op::Equal)) continue;
    share.owner = share.test->condition[1];
    if (share.test->condition[0].is(threads.counter) && share.owner->function == ownerOf)
      return share;
  }
  return std::nullopt;
}

} // namespace looplift::ir
