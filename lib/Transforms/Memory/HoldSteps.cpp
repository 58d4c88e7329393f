// The compiler cannot move a load past a store, so each step of a sweep that updates several
// elements would wait for memory many times. With its elements in registers it waits once.
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Transforms/Utils/Passes.h"
#include "Transforms/Utils/Promotion.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool areSameOrApart(const Expr &left, const Expr &right) {
  if (left == right || left->field != right->field) return true;
  for (std::size_t axis = 0; axis < left->operands.size(); ++axis)
    if (constantDifference(left[axis], right[axis]).value_or(0) != 0) return true;
  return false;
}

/// The arrays of which every step touches the same few elements, which can be told apart.
Variables holdableArrays(const std::vector<Access> &accesses, const Effects &effects) {
  std::map<Variable *, std::set<Expr>, ById> elements;
  Variables others;
  for (const Access &access : accesses) {
    const Variable::Kind kind = access.array()->kind;
    elements[access.array()].insert(access.element);
    if ((kind != Variable::Kind::Memory && kind != Variable::Kind::Scratch) ||
        !access.nest.empty() || access.element->type.isHalf() ||
        !std::ranges::all_of(access.element->operands, isInvariant))
      others.insert(access.array());
  }
  Variables arrays;
  for (const auto &[array, all] : elements) {
    const auto isDistinct = [&](const Expr &one) {
      return std::ranges::all_of(all,
                                 [&](const Expr &other) { return areSameOrApart(one, other); });
    };
    if (!others.contains(array) &&
        (!effects.written.contains(array) || std::ranges::all_of(all, isDistinct)))
      arrays.insert(array);
  }
  return arrays;
}

std::optional<Block> inRegisters(Block step, const Location &location, Region &region) {
  constexpr long mostCode = 4000;
  constexpr std::size_t mostElements = 48;
  constexpr int leastWaitsSaved = 3;
  if (!unrollShortLoops(step, mostCode, region) || contains(step, isAtomic) ||
      contains<Break>(step) || contains<Call>(step))
    return std::nullopt;
  const std::vector<Access> accesses = accessesOf(step);
  const Variables arrays = holdableArrays(accesses, Effects(step));
  std::map<Expr, Promotion> held;
  std::set<Expr> written;
  Block loads;
  Block stores;
  int waitsSaved = 0;
  bool followsStore = false;
  for (const Access &access : accesses) {
    followsStore |= access.writes && access.array()->kind != Variable::Kind::Private;
    if (!arrays.contains(access.array())) continue;
    if (!held.contains(access.element)) {
      const Promotion &added =
          held.emplace(access.element, Promotion::toRegister(access.element, "", region))
              .first->second;
      loads.push_back(
          declare(added.home->variable, access.writes ? Expr() : access.element, location));
      if (!access.writes) waitsSaved += std::exchange(followsStore, false) ? 1 : 0;
    }
    if (access.writes && written.insert(access.element).second)
      stores.push_back(assign(access.element, held.at(access.element).home, location));
  }
  if (waitsSaved < leastWaitsSaved || held.size() > mostElements) return std::nullopt;
  rewrite(step, [&](const Expr &part) {
    return part.is(Op::Element) && held.contains(part) ? held.at(part).home : part;
  });
  append(loads, std::move(step));
  append(loads, std::move(stores));
  return loads;
}

} // namespace

void holdSteps(Region &region) {
  edit<Map>(region.body, [&](Map &kernel) {
    edit<For>(kernel.body, [&](For &loop) {
      if (isShort(loop) || loopDepth(loop.body) > 0) return;
      if (auto step = inRegisters(loop.body, loop.location, region)) loop.body = std::move(*step);
    });
  });
}

} // namespace looplift::transforms
