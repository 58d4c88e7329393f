// Atomic statements. A capture becomes a declaration of the old value and then the store, both
// marked atomic, which kernels do in one step.
#include "Analysis/Updates.h"
#include "Frontend/Lowering/Lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace looplift::frontend {

using namespace ir;

namespace {

/// Replaces subscripts that were given names, so that one element is always written alike.
void inlineSubscripts(Block &block) {
  const Effects effects(block);
  const auto isWritten = [&](const Expr &part) {
    return part->variable && effects.written.contains(part->variable);
  };
  for (auto at = block.begin(); at != block.end();) {
    const auto *local = at->as<Declare>();
    if (!local || !local->value || !local->variable->temporary ||
        local->variable->type != longType || effects.written.contains(local->variable) ||
        contains(local->value, isWritten)) {
      ++at;
      continue;
    }
    const Rewriter inlined = replacing(use(local->variable), local->value);
    at = block.erase(at);
    for (auto later = at; later != block.end(); ++later) rewrite(*later, inlined);
  }
}

bool reads(const Stmt &statement, const Expr &element) {
  return (statement.is<Store>() || statement.is<Declare>()) && !statement.operands().empty() &&
         contains(statement.operands().back(), [&](const Expr &part) { return part == element; });
}

/// False if the block updates no element.
bool holdOldValue(Block &block, Region &region) {
  inlineSubscripts(block);
  const auto store = std::ranges::find_if(block, [&](const Stmt &candidate) {
    return candidate.is<Store>() && candidate.to<Store>().target.is(Op::Element) &&
           std::ranges::any_of(block, [&](const Stmt &other) {
             return reads(other, candidate.to<Store>().target);
           });
  });
  if (store == block.end()) return false;
  const Expr place = store->to<Store>().target;
  Variable *old = region.addScalar("old", place->type);
  const auto firstRead =
      std::find_if(block.begin(), store, [&](const Stmt &other) { return reads(other, place); });
  // What stands between the read and the store either prepares the store or uses the old value.
  Block result(block.begin(), firstRead);
  Block after;
  for (auto between = firstRead; between != store; ++between)
    (reads(*between, place) ? after : result).push_back(*between);
  rewrite(after, replacing(place, use(old)));
  const Effects moved(after);
  if (!moved.leavesAlone(store->to<Store>().value) || !moved.leavesAlone(place[0])) return false;
  Block rest(store + 1, block.end());
  rewrite(rest, replacing(place, rewrite(store->to<Store>().value, replacing(place, use(old)))));
  store->to<Store>().atomic = true;
  Declare capture = declare(old, place, (*store)->location);
  capture.captures = true;
  append(result, {capture, *store});
  append(result, std::move(after));
  append(result, std::move(rest));
  block = std::move(result);
  return true;
}

} // namespace

void Lowering::lowerAtomic(const clang::Stmt &statement, const Annotation &annotation) {
  const llvm::SaveAndRestore partStores(memory_.partStores);
  Block block = nested([&] { lowerPlainly(statement, annotation); });
  // The statement's own store comes last; callees' stores before it are not covered.
  const bool storesElement =
      !block.empty() && block.back().is<Store>() && block.back().to<Store>().target.is(Op::Element);
  for (const Variable *each : memory_.isGeneral() ? Effects(block).outputs() : Variables())
    if (annotation.any(&Construct::captures) || memory_.isInFunction) memory_.keepInMemory(each);
  const bool captures = annotation.any(&Construct::captures);
  const bool updatesScalar = std::ranges::any_of(block, [&](const Stmt &store) {
    return store.is<Store>() && store.to<Store>().target.is(Op::Variable) &&
           !Effects(block).declared.contains(store.to<Store>().target->variable) &&
           reads(store, store.to<Store>().target);
  });
  if (captures) {
    if (!updatesScalar && !holdOldValue(block, *region_)) ++orderings_;
  } else if (storesElement) {
    block.back().to<Store>().atomic = true;
  }
  // A loop around a capture seldom waits. If it does, a general kernel gives up in the end.
  if (captures || !(storesElement || (updatesScalar && surroundings_.isThreadsBlock)))
    ++(captures && memory_.isGeneral() ? retries_ : observations_);
  append(*memory_.block, std::move(block));
}

/// Scalars are left to the scheduler, which finds their reductions. Updates of arrays become
/// atomic. Anything else needs a lock, or else an order among the iterations.
void Lowering::lowerCritical(const clang::Stmt &statement, const Annotation &annotation) {
  const std::string locked = "locks";
  Block block = nested([&] { lowerPlainly(statement, annotation); });
  const Effects effects(block);
  const Variables outputs = effects.outputs();
  const auto isShared = [](const Variable *variable) {
    return variable->kind == Variable::Kind::Memory ||
           variable->kind == Variable::Kind::AddressSpace;
  };
  const auto isUpdated = [&](const Variable *variable) {
    return analysis::commonUpdate(block, variable).has_value();
  };
  const bool writesShared = std::ranges::any_of(outputs, isShared);
  ++criticals_;
  if (memory_.isGeneral() && (writesShared || memory_.isInFunction ||
                              std::ranges::any_of(outputs, [&](const Variable *each) {
                                return each->kind == Variable::Kind::Input && !isUpdated(each);
                              })))
    memory_.note(locked);
  if (memory_.learnt(locked)) {
    for (const Variable *each : outputs) memory_.keepInMemory(each);
    memory_.call("lock", {});
    append(*memory_.block, std::move(block));
    memory_.call("unlock", {});
    return;
  }
  splitsCritical_ |= writesShared;
  if ((splitsCritical_ && criticals_ > 1) ||
      std::ranges::any_of(outputs, [&](const Variable *each) {
        return isShared(each) && (!isUpdated(each) || contains<If>(block, [&](const If &test) {
                 return names(test, each);
               }));
      }))
    ++orderings_;
  else
    edit<Store>(block, [&](Store &store) { store.atomic |= isShared(store.target->variable); });
  append(*memory_.block, std::move(block));
}

} // namespace looplift::frontend
