#include "Transforms/Mapping/EntryLoops.h"

#include "Analysis/Strides.h"
#include "Transforms/Mapping/Launches.h"

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

bool stores(const Stmt &statement) {
  return std::ranges::any_of(Effects(statement).written, &Variable::isArray);
}

bool callsTeam(const Block &block) {
  return contains(block, [](const Stmt &inner) { return inner.shared || inner.is(Kind::Once); });
}

/// Every part of a row runs `before`, and only the last runs `after`.
struct Row {
  Block before;
  Stmt loop;
  Block after;

  /// Moves the stores ahead of the loop behind it. Locals hold their values meanwhile.
  bool delayStores(Region &region) {
    for (std::size_t at = before.size(); at-- > 0;) {
      Stmt &store = before[at];
      if (!stores(store)) continue;
      if (!store.is(Kind::Assign) || store.atomic) return false;
      const Expr target = store.target();
      const Expr held = use(region.addScalar(target->variable->name + "_start", target->type));
      Block passed(before.begin() + static_cast<long>(at) + 1, before.end());
      passed.push_back(loop);
      const Effects effects(passed);
      rewrite(passed, replacing(target, held));
      if (mentions(passed, target->variable) ||
          !std::ranges::all_of(target->operands,
                               [&](const Expr &e) { return effects.leavesAlone(e); }) ||
          effects.written.contains(target->variable))
        return false;
      after.insert(after.begin(), assign(target, held, store.location));
      store = declare(held->variable, store.value(), store.location);
      loop = std::move(passed.back());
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
  bool hasFreeTerms(const Stmt &kernel) const {
    if (loop.reductions.size() != 1 || stores(loop) || loopDepth(loop.body) > 0) return false;
    const Effects start(before);
    return std::ranges::none_of(Effects(loop.body).read, [&](Variable *variable) {
      return variable != loop.reductions.front().variable &&
             (start.declared.contains(variable) || variable == kernel.counters.front());
    });
  }

  /// Takes the inner loops as `teams` shares them, if all entries run the same reductions and only
  /// then store.
  bool shareInnerLoops(const Stmt &teams) {
    const auto own = std::ranges::find(teams.body, loop.variable, &Stmt::variable);
    if (!after.empty() || !loop.reductions.empty() || own == teams.body.end() ||
        own->body.empty() || !own->body.back().is(Kind::Once) ||
        std::any_of(own->body.begin(), own->body.end() - 1, [](const Stmt &step) {
          return stores(step) || callsTeam(step.body) || callsTeam(step.otherwise) ||
                 (step.shared && step.reductions.empty());
        }))
      return false;
    loop.body = own->body;
    return true;
  }
};

} // namespace

std::optional<Stmt> withSharedEntries(const Stmt &kernel, std::size_t at, const Stmt &teams,
                                      const Nest &context, Parallelism &parallelism) {
  if (!kernel.reductions.empty() || mayRace(kernel) ||
      std::ranges::any_of(Effects(kernel).declared, &Variable::isArray))
    return std::nullopt;
  auto parallel = parallelism.of(kernel.body[at], context);
  if (!parallel || parallel->readsPartials ||
      std::ranges::any_of(parallel->loop.reductions, &Reduction::takesOffers))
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

  Stmt result = withBody(kernel, row.before);
  const bool isLine = kernel.counters.size() == 1;
  if (contains(teams.body,
               [&](const Stmt &s) { return s.shared && s.variable != loop->variable; })) {
    if (!isLine || !row.shareInnerLoops(teams)) return std::nullopt;
    result.form = Stmt::Form::SparseNests;
    result.operands.push_back(teams.operands.back());
  } else {
    result.form =
        isLine && row.hasFreeTerms(kernel) ? Stmt::Form::SparseTerms : Stmt::Form::SparseRows;
  }
  row.loop.shared = true;
  result.body.push_back(std::move(row.loop));
  if (!row.after.empty())
    result.body.push_back(compound(Kind::Once, std::move(row.after), kernel.location));
  return result;
}

} // namespace looplift::transforms
