// The compiler cannot move a load past a store, so code that updates several elements would wait
// for memory many times. With its elements in registers, and its stores last, it waits once.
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

bool isCertain(const Access &access) { return access.nest.empty() && !access.uncertain; }

/// How often a load follows a store.
int waitsIn(const Block &block) {
  int waits = 0;
  bool followsStore = false;
  for (const Access &access : accessesOf(block))
    if (access.array()->isInDeviceMemory() && std::exchange(followsStore, access.writes))
      waits += access.writes ? 0 : 1;
  return waits;
}

bool areSameOrApart(const Expr &left, const Expr &right) {
  if (left == right || left->field != right->field) return true;
  for (std::size_t axis = 0; axis < left->operands.size(); ++axis)
    if (constantDifference(left[axis], right[axis]).value_or(0) != 0) return true;
  return false;
}

/// The arrays whose elements stay the same throughout the code, and can be told apart.
Variables holdableArrays(const std::vector<Access> &accesses, const Effects &effects) {
  std::map<Variable *, std::set<Expr>, ById> elements;
  Variables others;
  for (const Access &access : accesses) {
    elements[access.array()].insert(access.element);
    if (!access.array()->isInDeviceMemory() || access.element->type.isHalf() ||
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

struct Use {
  Expr element;
  /// The code starts by setting it, under no condition.
  bool isOverwritten = false;
  bool isRead = false;
  bool isWritten = false;
  bool isSurelyTouched = false;
  bool isSurelyWritten = false;
};

/// In the order of their first accesses. An element that the code may skip need not exist.
std::vector<Use> holdableIn(const Block &code, bool holdsInputs) {
  const std::vector<Access> accesses = accessesOf(code);
  const Variables arrays = holdableArrays(accesses, Effects(code));
  std::vector<Use> uses;
  for (const Access &access : accesses) {
    if (!arrays.contains(access.array())) continue;
    auto use = std::ranges::find(uses, access.element, &Use::element);
    if (use == uses.end())
      use = uses.insert(use, {access.element, access.writes && isCertain(access)});
    (access.writes ? use->isWritten : use->isRead) = true;
    use->isSurelyTouched |= isCertain(access);
    use->isSurelyWritten |= isCertain(access) && access.writes;
  }
  std::erase_if(uses, [&](const Use &use) {
    return (use.isRead && !use.isSurelyTouched) || (!use.isWritten && !holdsInputs);
  });
  return uses;
}

/// Another thread may set an element that this one leaves alone.
Expr flagStores(Block &code, Block &declarations, Variable *home, Region &region) {
  Variable *flag = region.addScalar(home->name + "_is_set", boolType);
  declarations.push_back(declare(flag, boolean(false), code.front()->location));
  rebuild(code, [&](AnyStmt &statement, Block &result) {
    if (assigns(statement, home))
      result.push_back(assign(use(flag), boolean(true), statement->location));
    result.push_back(std::move(statement));
  });
  return use(flag);
}

std::optional<Block> inRegisters(Block code, bool holdsInputs, const Location &location,
                                 Region &region) {
  constexpr long mostCode = 4000;
  constexpr int leastWaitsSaved = 3;
  const std::size_t mostElements = holdsInputs ? 48 : 24;
  if (!unrollShortLoops(code, mostCode, region) || contains(code, isAtomic) ||
      contains<Call>(code) || Effects(code).escapes())
    return std::nullopt;
  const int waits = waitsIn(code);
  const std::vector<Use> uses =
      waits < leastWaitsSaved ? std::vector<Use>() : holdableIn(code, holdsInputs);
  if (uses.size() > mostElements) return std::nullopt;
  const auto firstLate = code.begin() + std::ssize(earlyReadsOf(code));
  Block result(code.begin(), firstLate);
  code.erase(code.begin(), firstLate);
  Block stores;
  for (const Use &use : uses) {
    const Promotion held = Promotion::toRegister(use.element, "", region);
    result.push_back(declare(held.home->variable,
                             use.isRead && !use.isOverwritten ? use.element : Expr(), location));
    held.redirect(code);
    if (use.isWritten)
      append(stores,
             held.writeBack(location, use.isSurelyWritten
                                          ? boolean(true)
                                          : flagStores(code, result, held.home->variable, region)));
  }
  append(result, std::move(code));
  append(result, std::move(stores));
  return waits - waitsIn(result) < leastWaitsSaved ? std::nullopt : std::optional(result);
}

/// The compiler can then tell its elements apart by itself.
bool hasOneRow(const Map &kernel) {
  Variables arrays;
  for (const Access &access : accessesOf(kernel.body))
    if (access.array()->isInDeviceMemory()) arrays.insert(access.array());
  return arrays.size() == 1 && (*arrays.begin())->strides.size() == 1;
}

} // namespace

void holdSteps(Region &region) {
  edit<Map>(region.body, [&](Map &kernel) {
    edit<For>(kernel.body, [&](For &loop) {
      if (isShort(loop) || loopDepth(loop.body) > 0) return;
      if (auto step = inRegisters(loop.body, true, loop.location, region))
        loop.body = std::move(*step);
    });
  });
}

void storeLast(Region &region) {
  // It needs arrays that do not overlap at all, so something else must serve where they do.
  const bool hasSecondBest = region.overlapIsSafe ? !region.hasRowTables()
                                                  : region.hasParts || !region.trustedBody.empty();
  if (!hasSecondBest &&
      (region.overlapIsSafe || std::ranges::any_of(region.footprints, &Footprint::inPlace)))
    return;
  Block before = region.body;
  bool hasChanged = false;
  edit<Map>(region.body, [&](Map &kernel) {
    if (loopDepth(kernel.body) > 0 || contains<For>(kernel, &For::unroll) || hasOneRow(kernel))
      return;
    auto body = inRegisters(kernel.body, false, kernel.location, region);
    if (body) kernel.body = std::move(*body), hasChanged = true;
  });
  if (!hasChanged) return;
  for (Footprint &footprint : region.footprints) footprint.inPlace = false;
  if (std::exchange(region.overlapIsSafe, false)) region.trustedBody = std::move(before);
}

} // namespace looplift::transforms
