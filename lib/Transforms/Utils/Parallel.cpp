#include "Transforms/Utils/Parallel.h"

#include "Analysis/Dependences.h"
#include "Analysis/Liveness.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Updates.h"

#include "Transforms/Utils/Restarts.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <algorithm>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

ArgUpdate candidate(Variable *variable, Expr key, Expr rank, Expr value, Location location) {
  return {std::move(location), variable, std::move(key), std::move(rank), std::move(value)};
}

/// The number of the iteration that runs a statement, through loops whose bounds stay the same.
Expr rankOf(const For &loop, const Stmt *target) {
  const Effects effects(loop);
  Expr turn = integer(0);
  const bool isIrregular = contains<Repetition>(loop, [&](const Repetition &around) {
    if (!contains(around, [&](const Stmt &part) { return &part == target; })) return false;
    const auto *counted = around.as<For>();
    if (!counted || !effects.leavesAlone({counted->first, counted->end})) return true;
    turn = turn * counted->trips() + toLong(use(counted->counter)) - counted->first;
    return false;
  });
  return isIrregular ? Expr() : simplify(turn);
}

/// Turns `if (key > best) { best = key; ... }` into the candidates of an argmax reduction.
bool reduceArgmax(ParallelLoop &parallel, Variable *variable, Region &region) {
  For &loop = parallel.loop;
  const auto argmax = argmaxFor(loop.body, variable);
  const Expr turn = argmax ? rankOf(loop, argmax->branch) : Expr();
  const Effects effects(loop);
  if (!turn || std::ranges::any_of(argmax->outputs, [&](Variable *v) {
        return effects.declared.contains(v) || v->type.isHalf();
      }))
    return false;
  Variable *best = argmax->best;
  Variable *bestBefore = region.addScalar(best->name + "_before", best->type);
  parallel.before.push_back(declare(bestBefore, use(best), loop.location));
  edit<If>(loop.body, [&](If &branch) {
    if (&branch != argmax->branch) return;
    branch.condition = rewrite(branch.condition, replacing(use(best), use(bestBefore)));
    const auto setsBest = [&](const Stmt &store) { return assigns(store, best); };
    const Expr key = std::ranges::find_if(branch.body, setsBest)->to<Store>().value;
    for (AnyStmt &store : branch.body)
      store = candidate(store.to<Store>().target->variable, key,
                        argmax->firstWins ? turn : unary(Op::Negate, turn), store.to<Store>().value,
                        store->location);
  });
  for (Variable *output : argmax->outputs)
    loop.reductions.push_back(
        {output, argmax->greatest ? Combine::ArgMax : Combine::ArgMin, best->type});
  return true;
}

/// A flag takes one value wherever it is set, so it does not matter who is last.
bool reduceFlag(For &loop, Variable *variable) {
  const Effects effects(loop);
  std::set<Expr> values;
  visit(loop.body, [&](const Stmt &statement) {
    if (assigns(statement, variable)) values.insert(statement.to<Store>().value);
  });
  if (effects.read.contains(variable) || values.size() != 1 ||
      !effects.leavesAlone(*values.begin()))
    return false;
  editBlocks(loop.body, [&](Block &block) {
    for (AnyStmt &store : block)
      if (assigns(store, variable))
        store = candidate(variable, integer(0), integer(0), *values.begin(), store->location);
  });
  return true;
}

/// Each iteration sets a copy of its own, and the last to do so wins.
void reduceLastValue(For &loop, Variable *variable, Region &region) {
  const bool certain = certainWrites(loop.body).contains(variable);
  Variable *own = region.addScalar(variable->name, variable->type);
  rewrite(loop.body, replacing(use(variable), use(own)));
  AnyStmt last =
      candidate(variable, toLong(use(loop.counter)), integer(0), use(own), loop.location);
  if (!certain) {
    Variable *isSet = region.addScalar(variable->name + "_is_set", boolType);
    editBlocks(loop.body, [&](Block &block) {
      for (std::size_t at = block.size(); at-- > 0;)
        if (assigns(block[at], own))
          block.insert(block.begin() + static_cast<long>(at),
                       assign(use(isSet), boolean(true), loop.location));
    });
    loop.body.insert(loop.body.begin(), declare(isSet, boolean(false), loop.location));
    last = branch(use(isSet), {last}, {}, loop.location);
  }
  loop.body.insert(loop.body.begin(), declare(own, {}, loop.location));
  loop.body.push_back(std::move(last));
}

bool reachesMemory(const Block &block, const Variable *variable) {
  return contains(block, [&](const Stmt &statement) {
    return names(statement, variable) && Effects(statement).writesArray();
  });
}

template <class Node>
void replaceOutermost(Block &block, const Nest &context, Parallelism &parallelism,
                      const Replacer<Node> &replacer) {
  replaceEach(block, [&](Stmt &statement) {
    auto replacement =
        statement.is<Node>() ? replacer(statement.to<Node>(), context, parallelism) : std::nullopt;
    if (!replacement && !statement.is<Kernel>() && !statement.is<Batch>())
      for (Block &inner : statement.blocks())
        replaceOutermost(inner, inside(context, statement, &inner), parallelism, replacer);
    return replacement;
  });
}

const Reduction *reductionOf(const Reductions &reductions, const Variable *variable) {
  const auto found = std::ranges::find(reductions, variable, &Reduction::variable);
  return found == reductions.end() ? nullptr : &*found;
}

} // namespace

void editBodies(PassState &state, const std::function<void(Block &, Parallelism &)> &editor) {
  for (const Basis basis : {Basis::Analysis, Basis::Trust}) {
    Parallelism parallelism(state, state.region.isGeneral() ? Basis::Trust : basis);
    editor(basis == Basis::Analysis ? state.region.body : state.region.trustedBody, parallelism);
    if (!state.obstacle) state.obstacle = parallelism.obstacle;
  }
}

void replaceOuterLoops(Block &block, const Nest &context, Parallelism &parallelism,
                       const Replacer<For> &replacer) {
  replaceOutermost(block, context, parallelism, replacer);
}

void replaceMaps(PassState &state, const Replacer<Map> &replacer) {
  editBodies(state, [&](Block &body, Parallelism &parallelism) {
    replaceOutermost<Map>(
        body, {}, parallelism, [&](const Map &map, const Nest &context, Parallelism &) {
          return map.readsPartials ? std::nullopt
                                   : replacer(map, inside(context, map), parallelism);
        });
  });
}

Block ParallelLoop::shared() const {
  Block block = before;
  block.push_back(TeamFor{loop});
  append(block, repairs);
  return block;
}

bool Parallelism::keepSequential(std::string reason, const Location &cause) {
  if (!obstacle) obstacle = Refusal::sequential(std::move(reason), cause);
  return false;
}

bool Parallelism::arraysAllow(const For &loop, const Nest &context) {
  const Effects effects(loop);
  if (effects.escapes()) return keepSequential("it may stop early", loop.location);
  for (const Variable *array : effects.written)
    if (region.keepsOrder && array->type.isFloating() &&
        contains(loop.body, [&](const Stmt &statement) {
          return assigns(statement, array) && isAtomic(statement);
        }))
      return keepSequential(
          fmt::format("exact arithmetic keeps the updates of '{}' in order", array->name),
          loop.location);
  if (loop.trusted) return true;
  std::optional<Dependences> dependences;
  for (Variable *array : effects.written) {
    if (!array->isArray() || effects.declared.contains(array)) continue;
    if (basis == Basis::Trust) return false;
    const bool allAtomic =
        commonUpdate(loop.body, array) && !contains(loop.body, [&](const Stmt &statement) {
          return assigns(statement, array) && !isAtomic(statement);
        });
    if (allAtomic) continue;
    if (!dependences) dependences.emplace(loop, context, solver);
    if (const auto pair = dependences->carriedBy(array))
      return keepSequential(fmt::format("one iteration writes {}, which another may {} as {}",
                                        state.describe(pair->first.element),
                                        pair->second.writes ? "write" : "read",
                                        state.describe(pair->second.element)),
                            pair->first.statement->location);
  }
  return true;
}

// A reduction clause leaves the order open, and with it what becomes of NaNs and ties.
bool Parallelism::addRepairs(ParallelLoop &parallel, Variable *scalar, bool isStated,
                             const Nest &context) {
  For &loop = parallel.loop;
  const bool restarts = restartingUpdate(loop.body, scalar).has_value();
  const bool ties = !isStated && zeroTiesOf(loop.body, scalar);
  if (!restarts && !ties) return true;
  const auto replay = replayOf(loop, scalar, context, *this);
  if (!replay && !isStated)
    return keepSequential(
        fmt::format("'{}' would {}, which fmax and fmin do not, and the loop overwrites what it is "
                    "compared with",
                    scalar->name, restarts ? "start again at a NaN" : "tell +0 from -0"),
        loop.location);
  const auto first = std::ssize(parallel.repairs);
  if (replay && ties) repairZeroTies(parallel, scalar, *replay, region);
  // What is reduced after the last NaN keeps its marks, so that repair comes first.
  if (replay && restarts)
    parallel.repairs.insert(parallel.repairs.begin() + first,
                            ifNan(scalar, {*replayOf(loop, scalar, context, *this)}));
  if (restarts) keepNans(loop.body, scalar);
  return true;
}

std::optional<ParallelLoop> Parallelism::of(const For &loop, const Nest &context,
                                            const Reductions &outer) {
  if (!arraysAllow(loop, context)) return std::nullopt;
  ParallelLoop parallel{.loop = loop};
  Reductions &reductions = parallel.loop.reductions;
  reductions.clear();
  const Effects effects(loop);
  const Variables exposed = exposedReads(loop.body);
  Variables updated;
  for (Variable *variable : effects.written) {
    if (variable->isArray() || effects.declared.contains(variable) ||
        reductionOf(reductions, variable))
      continue;
    const Reduction *stated = loop.trusted ? reductionOf(loop.reductions, variable) : nullptr;
    if (const Reduction *inherited = reductionOf(outer, variable)) {
      reductions.push_back(*inherited);
    } else if (const auto combine = commonUpdate(loop.body, variable);
               combine && survivesIdentity(region, variable, *combine)) {
      reductions.push_back({variable, *combine});
      updated.insert(variable);
    } else if (const auto extreme = restartingUpdate(loop.body, variable)) {
      reductions.push_back(
          {variable, extreme == Combine::Max ? Combine::MaxOrNan : Combine::MinOrNan});
      updated.insert(variable);
    } else if (!exposed.contains(variable)) {
      if (!reduceFlag(parallel.loop, variable)) reduceLastValue(parallel.loop, variable, region);
      reductions.push_back({variable, Combine::ArgMax});
    } else if (reduceArgmax(parallel, variable, region)) {
      continue;
    } else if (stated && !reachesMemory(loop.body, variable) &&
               std::ranges::all_of(effects.written, [&](Variable *other) {
                 return other->isArray() || effects.declared.contains(other) ||
                        reductionOf(loop.reductions, other);
               })) {
      reductions.push_back(*stated);
      parallel.readsPartials = true;
    } else {
      keepSequential(fmt::format("each iteration needs the '{}' of the one before", variable->name),
                     loop.location);
      return std::nullopt;
    }
  }
  for (const Reduction &reduction : reductions)
    if (mustKeepOrder(region, reduction.variable, reduction.combine)) {
      keepSequential(fmt::format("exact arithmetic keeps the updates of '{}' in order",
                                 reduction.variable->name),
                     loop.location);
      return std::nullopt;
    }
  for (Variable *scalar : updated)
    if (!addRepairs(parallel, scalar, loop.trusted && reductionOf(loop.reductions, scalar),
                    context))
      return std::nullopt;
  constexpr std::size_t mostReductions = 32;
  if (reductions.size() > mostReductions) return std::nullopt;
  return parallel;
}

std::optional<ParallelLoop> Parallelism::byInterchange(const For &loop, const Nest &context,
                                                       const Reductions &outer) {
  const auto ignoresOrder = [&](const std::optional<ParallelLoop> &parallel) {
    return parallel &&
           std::ranges::none_of(parallel->loop.reductions, [&](const Reduction &reduction) {
             return reduction.isArg() && !reductionOf(outer, reduction.variable);
           });
  };
  if (auto parallel = of(loop, context, outer); ignoresOrder(parallel)) return parallel;
  const auto inner = basis == Basis::Analysis ? asInnerLoop(loop.body) : std::nullopt;
  const auto found = inner ? byInterchange(*inner, inside(context, loop), outer) : std::nullopt;
  const auto swapped =
      found && found->repairs.empty() ? interchanged(loop, found->loop) : std::nullopt;
  // If no two iterations of the new outer loop meet, every dependence kept its direction.
  auto parallel = swapped ? of(*swapped, context, outer) : std::nullopt;
  return ignoresOrder(parallel) && parallel->repairs.empty() ? parallel : std::nullopt;
}

bool survivesIdentity(Region &region, Variable *variable, Combine combine) {
  if ((combine != Combine::And && combine != Combine::Or) || variable->type == boolType)
    return true;
  const Expr zero = number(0, variable->type);
  const Expr one = number(1, variable->type);
  bool isKnown = variable->kind == Variable::Kind::Input;
  const bool takesOthers = contains(region.body, [&](const Stmt &statement) {
    const bool declares = statement.is<Declare>() && statement.to<Declare>().variable == variable;
    isKnown |= declares;
    if ((!declares && !assigns(statement, variable)) || statement.operands().empty()) return false;
    const Expr &value = statement.operands().back();
    return value != zero && value != one && !(value.is(Op::Cast) && value[0]->type == boolType);
  });
  if (takesOthers || !isKnown) return false;
  const Expr isTruth =
      binary(Op::Or, binary(Op::Equal, use(variable), zero), binary(Op::Equal, use(variable), one));
  if (variable->kind == Variable::Kind::Input) region.assume(isTruth);
  return true;
}

bool mustKeepOrder(const Region &region, const Variable *variable, std::optional<Combine> combine) {
  return region.keepsOrder && variable->type.isFloating() &&
         (combine == Combine::Sum || combine == Combine::Product);
}

bool makeAtomic(Block &block, const Variable *array) {
  if (!commonUpdate(block, array) && !restartingUpdate(block, array)) return false;
  replaceUpdates(block, array, [](const Stmt &statement, const UpdateMatch &update) {
    return Block{Store{statement.location, update.target, update.value, true}};
  });
  return true;
}

} // namespace looplift::transforms
