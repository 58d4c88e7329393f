#include "Transforms/Memory/Accumulators.h"

#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Updates.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Promotion.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

/// When a loop reaches one of its accesses at least once. Null if that is not known beforehand.
Expr reached(const Access &access, const Effects &effects) {
  Expr condition = boolean(true);
  for (const Level &level : access.nest) {
    if (!level.counter || !effects.leavesAlone(level.first) || !effects.leavesAlone(level.end))
      return {};
    condition = binary(Op::And, condition, isBelow(level.first, level.end));
  }
  return access.uncertain ? Expr() : condition;
}

/// The statements around a loop whose elements are being replaced.
struct Frame {
  Block before;
  For loop;
  Block after;

  std::optional<Block> finish() {
    if (before.empty()) return std::nullopt;
    before.push_back(std::move(loop));
    append(before, std::move(after));
    return std::move(before);
  }
};

/// An element that may never be reached may not exist, so its terms are summed apart.
void sumApart(Frame &frame, const Expr &element, Region &region) {
  const Location &location = frame.loop.location;
  Variable *sum = region.addScalar(element->variable->name + "_sum", element->type);
  Block body = frame.loop.body;
  rewrite(body, replacing(element, use(sum)));
  if (element->type == boolType || commonUpdate(body, sum) != Combine::Sum) return;
  if (mustKeepOrder(region, sum, Combine::Sum)) return;
  Variable *added = region.addScalar(element->variable->name + "_added", intType);
  editBlocks(body, [&](Block &block) {
    if (std::ranges::any_of(block, [&](const Stmt &s) { return assigns(s, sum); }))
      block.insert(
          block.begin(),
          assign(use(added), binary(Op::BitOr, use(added), integer(1, intType)), location));
  });
  frame.loop.body = std::move(body);
  // Adding -0 changes no zero's sign.
  frame.before.push_back(declare(sum, unary(Op::Negate, number(0, sum->type)), location));
  frame.before.push_back(declare(added, integer(0, intType), location));
  const Type wide = sum->type.bytes < 4 ? intType : sum->type;
  const Expr total = cast(cast(element, wide) + cast(use(sum), wide), sum->type);
  append(frame.after, onlyIf(cast(use(added), boolType), {assign(element, total, location)}));
}

/// Rewrites each loop of a block, outer ones first.
void rewriteLoops(Block &block, const Nest &context,
                  const std::function<std::optional<Block>(const For &, const Nest &)> &rewriter) {
  replaceEach(block, [&](Stmt &each) {
    return each.is<For>() ? rewriter(each.to<For>(), context) : std::nullopt;
  });
  for (Stmt &statement : block)
    for (Block &inner : statement.blocks())
      rewriteLoops(inner, inside(context, statement, &inner), rewriter);
}

void rewriteLoopsOfMaps(
    PassState &state,
    const std::function<std::optional<Block>(const For &, const Nest &)> &rewriter) {
  replaceMaps(state, [&](Map map, const Nest &context, Parallelism &parallelism) {
    if (parallelism.basis == Basis::Analysis) rewriteLoops(map.body, context, rewriter);
    return Block{std::move(map)};
  });
}

} // namespace

void promoteAccumulators(PassState &state) {
  rewriteLoopsOfMaps(state, [&](const For &loop, const Nest &context) {
    return withAccumulators(loop, context, state);
  });
}

void promoteCarries(PassState &state) {
  rewriteLoopsOfMaps(
      state, [&](const For &loop, const Nest &) { return withCarries(loop, state.region); });
}

std::optional<Block> withAccumulators(const For &loop, const Nest &context, PassState &state) {
  Region &region = state.region;
  const Effects effects(loop);
  if (effects.escapes()) return std::nullopt;
  std::map<Expr, Expr> candidates;
  Variables atomic;
  for (const Access &access : accessesOf(loop)) {
    if (!access.writes || access.array()->kind == Variable::Kind::Private) continue;
    if (isAtomic(*access.statement)) atomic.insert(access.array());
    if (!effects.leavesAlone(access.element->operands)) continue;
    if (Expr &condition = candidates[access.element]; !condition)
      condition = reached(access, effects);
  }
  Frame frame{.loop = loop};
  for (auto [element, condition] : candidates) {
    if (atomic.contains(element->variable) || element->type.isHalf() ||
        mayTouchOtherwise({loop}, element, context, state.solver))
      continue;
    // Other accesses may be reached where the write in hand is not.
    const bool covers =
        condition && (condition == runs(loop) ||
                      std::ranges::all_of(accessesOf(loop), [&](const Access &access) {
                        return access.element != element || reached(access, effects) == condition;
                      }));
    if (!covers) {
      sumApart(frame, element, region);
      continue;
    }
    const auto held = Promotion::toRegister(element, "_value", region);
    frame.before.push_back(held.load(loop.location, condition));
    held.redirect(frame.loop.body);
    append(frame.after, held.writeBack(loop.location, condition));
  }
  // The author spoke of elements, not of scalars.
  frame.loop.trusted = false;
  return frame.finish();
}

std::optional<Block> withCarries(const For &loop, Region &region) {
  const Effects effects(loop);
  if (effects.escapes()) return std::nullopt;
  const std::vector<Access> accesses = accessesOf(loop.body);
  const Expr counter = toLong(use(loop.counter));
  Frame frame{.loop = loop};
  for (const Access &write : accesses) {
    const auto isRival = [&](const Access &other) {
      return other.writes && other.array() == write.array() && &other != &write;
    };
    if (!write.writes || !write.nest.empty() || write.uncertain || isAtomic(*write.statement) ||
        write.element->type.isHalf() || write.array()->kind == Variable::Kind::Private ||
        std::ranges::any_of(accesses, isRival))
      continue;
    const Expr previous = substituted(write.element, loop.counter, counter - integer(1));
    const Expr start = substituted(previous, loop.counter, loop.first);
    const bool moves = std::ranges::any_of(write.element->operands, [&](const Expr &subscript) {
      return Polynomial(subscript).coefficientOf(loop.counter).value_or(0) != 0;
    });
    const auto readsPrevious = [&](const Access &read) {
      return read.element == previous && read.nest.empty() && !read.uncertain;
    };
    if (!moves || std::ranges::none_of(accesses, readsPrevious) ||
        !effects.leavesAlone(start->operands))
      continue;
    Block &body = frame.loop.body;
    const auto store = std::ranges::find_if(body, [&](const Stmt &s) {
      return s.is<Store>() && s.to<Store>().target == write.element;
    });
    if (store == body.end()) continue;
    const auto held = Promotion::toRegister(start, "_last", region);
    frame.before.push_back(held.load(loop.location, runs(loop)));
    Promotion{previous, held.home}.redirect(body);
    Variable *carry = held.home->variable;
    const Expr value = store->to<Store>().value;
    const Location location = (*store)->location;
    if (!mentions(Block(store + 1, body.end()), carry)) {
      store->to<Store>().value = use(carry);
      body.insert(store, assign(use(carry), value, location));
      continue;
    }
    Variable *next = region.addScalar(write.array()->name + "_next", carry->type);
    store->to<Store>().value = use(next);
    body.insert(store, declare(next, value, location));
    body.push_back(assign(use(carry), use(next), location));
  }
  frame.loop.trusted = false;
  return frame.finish();
}

} // namespace looplift::transforms
