#include "Transforms/Mapping/EntryLoops.h"

#include "Analysis/Strides.h"
#include "Transforms/Mapping/Teams.h"
#include "Transforms/Utils/Promotion.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool stores(const Stmt &statement) { return Effects(statement).writesArray(); }

bool callsTeam(const Block &block) {
  return contains(block,
                  [](const Stmt &inner) { return isSharedLoop(inner) || inner.is<Single>(); });
}

/// Every part of a row runs `before`, and only the last runs `after`.
struct Row {
  Block before;
  For loop;
  Block after;

  /// Moves the stores ahead of the loop behind it. Locals hold their values meanwhile.
  bool delayStores(Region &region) {
    for (std::size_t at = before.size(); at-- > 0;) {
      AnyStmt &store = before[at];
      if (!stores(store)) continue;
      if (!store.is<Store>() || isAtomic(store)) return false;
      const Expr target = store.to<Store>().target;
      const auto held = Promotion::toRegister(target, "_start", region);
      Block passed(before.begin() + static_cast<long>(at) + 1, before.end());
      passed.push_back(loop);
      const Effects effects(passed);
      held.redirect(passed);
      if (mentions(passed, target->variable) || !effects.leavesAlone(target->operands) ||
          effects.written.contains(target->variable))
        return false;
      after.insert(after.begin(), held.writeBack(store->location).front());
      store = declare(held.home->variable, store.to<Store>().value, store->location);
      loop = std::move(passed.back().to<For>());
      std::move(passed.begin(), passed.end() - 1, before.begin() + static_cast<long>(at) + 1);
    }
    return true;
  }

  /// A part that starts late would see what an earlier one has stored.
  bool loopDisturbsStart() const {
    const Effects start(before);
    return std::ranges::any_of(Effects(loop).written, [&](Variable *variable) {
      return variable->isArray() && start.read.contains(variable);
    });
  }

  /// Any thread can work out any entry's term, and may do so twice.
  bool hasFreeTerms(const Map &kernel) const {
    if (loop.reductions.size() != 1 || stores(loop) || loopDepth(loop.body) > 0) return false;
    const Effects start(before);
    return std::ranges::none_of(Effects(loop.body).read, [&](Variable *variable) {
      return variable != loop.reductions.front().variable &&
             (start.declared.contains(variable) || variable == kernel.grid.front().counter);
    });
  }

  /// Takes the inner loops as `teams` shares them, if all entries run the same reductions and only
  /// then store.
  bool shareInnerLoops(const Teams &teams) {
    const auto found = std::ranges::find_if(teams.body, [&](const Stmt &each) {
      return each.is<CountedLoop>() && each.to<CountedLoop>().counter == loop.counter;
    });
    if (!after.empty() || !loop.reductions.empty() || found == teams.body.end()) return false;
    const Block &own = found->to<CountedLoop>().body;
    if (own.empty() || !own.back().is<Single>() ||
        std::any_of(own.begin(), own.end() - 1, [](const Stmt &step) {
          return stores(step) || std::ranges::any_of(step.blocks(), callsTeam) ||
                 (isSharedLoop(step) && step.to<CountedLoop>().reductions.empty());
        }))
      return false;
    loop.body = own;
    return true;
  }
};

} // namespace

std::optional<SparseRows> withSharedEntries(const Map &kernel, std::size_t at,
                                            const std::optional<Teams> &teams, const Nest &context,
                                            Parallelism &parallelism) {
  if (const Effects whole(kernel);
      !kernel.reductions.empty() || mayRace(kernel, whole.read) || whole.declaresArray())
    return std::nullopt;
  auto parallel = parallelism.of(kernel.body[at].to<For>(), context);
  if (!parallel || parallel->readsPartials ||
      std::ranges::any_of(parallel->loop.reductions, &Reduction::isArg))
    return std::nullopt;
  const auto loop = kernel.body.begin() + static_cast<long>(at);
  Row row{{kernel.body.begin(), loop}, std::move(parallel->loop), {loop + 1, kernel.body.end()}};
  append(row.before, std::move(parallel->before));
  // A repair would read what the delayed stores have yet to write.
  if (std::ranges::any_of(Effects(row.before).written, [&](Variable *variable) {
        return variable->isArray() && mentions(parallel->repairs, variable);
      }))
    return std::nullopt;
  if (loopDepth(row.before) > 0 || loopDepth(row.after) > 0 ||
      !row.delayStores(parallelism.region) || row.loopDisturbsStart())
    return std::nullopt;
  row.after.insert(row.after.begin(), parallel->repairs.begin(), parallel->repairs.end());

  auto result = withBody(SparseRows{kernel}, row.before);
  const bool isLine = kernel.grid.size() == 1;
  if (teams && contains<CountedLoop>(teams->body, [&](const CountedLoop &inner) {
        return isSharedLoop(inner) && inner.counter != row.loop.counter;
      })) {
    if (!isLine || !row.shareInnerLoops(*teams)) return std::nullopt;
    result.entries = SparseRows::Entries::Nested;
    result.width = teams->width;
  } else if (isLine && row.hasFreeTerms(kernel)) {
    result.entries = SparseRows::Entries::Terms;
  }
  result.body.push_back(TeamFor{row.loop});
  if (!row.after.empty()) result.body.push_back(Single{kernel.location, std::move(row.after)});
  return result;
}

} // namespace looplift::transforms
