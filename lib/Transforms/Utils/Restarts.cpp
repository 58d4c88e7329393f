#include "Transforms/Utils/Restarts.h"

#include "Analysis/Dependences.h"
#include "Analysis/Updates.h"
#include "Transforms/Utils/Rewrites.h"

#include <algorithm>
#include <cfloat>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

Expr isNan(const Expr &value) { return call("looplift::isNan", boolType, {value}); }

void combineBy(Combine combine, Block &block, const Variable *variable) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const UpdateMatch &update) {
    return Block{
        assign(update.target, extreme(combine, update.target, update.term), statement.location)};
  });
}

/// The jumps of a block, and the statements that set these variables.
Block sliceOf(const Block &block, const Variables &needed) {
  Block kept;
  for (AnyStmt statement : block) {
    if (auto *loop = statement.as<For>()) loop->reductions.clear();
    bool isKept = statement.is<Break>();
    for (Block &inner : statement->blocks()) isKept |= !(inner = sliceOf(inner, needed)).empty();
    const Effects effects(statement);
    for (const Variables *set : {&effects.written, &effects.declared})
      isKept |= statement->blocks().empty() && !set->empty() && needed.contains(*set->begin());
    if (isKept) kept.push_back(std::move(statement));
  }
  return kept;
}

/// The part of a loop that sets these variables from outside it.
For partSetting(const For &loop, Variables needed) {
  const Variables own = Effects(loop).declared;
  For part = loop;
  part.reductions.clear();
  for (std::size_t known = 0; known != needed.size();) {
    known = needed.size();
    part.body = sliceOf(loop.body, needed);
    for (Variable *read : Effects(part.body).read)
      if (own.contains(read)) needed.insert(read);
  }
  return part;
}

/// Where a part of a loop is to run, apart from the rest.
enum class Side { Before, After };

/// Moving these reads to one side may take one past a write of its element.
bool passesWrite(const For &loop, const std::set<Expr> &reads, Side side, const Nest &context,
                 Solver &solver) {
  const Dependences dependences(loop, context, solver);
  const auto mayPrecede = [&](const Access &first, const Access &second) {
    if (dependences.mayOverlap(first, second, Order::Earlier)) return true;
    const bool areTogether = dependences.childOf(first) == dependences.childOf(second);
    const Stmt &child = loop.body[dependences.childOf(first)];
    // A counted loop that holds both is asked in its turn.
    if (areTogether && child.is<For>() && first.statement != &child && second.statement != &child)
      return false;
    const bool mayRepeat = areTogether && contains<Repetition>(child);
    return (&first < &second || mayRepeat) && dependences.mayOverlap(first, second, Order::Same);
  };
  for (const Access &read : dependences.accesses())
    for (const Access &write : dependences.accesses())
      if (!read.writes && write.writes && reads.contains(read.element) &&
          (side == Side::After ? mayPrecede(read, write) : mayPrecede(write, read)))
        return true;
  return std::ranges::any_of(loop.body, [&](const Stmt &inner) {
    return inner.is<For>() &&
           passesWrite(inner.to<For>(), reads, side, inside(context, loop), solver);
  });
}

/// The part of a loop that updates a variable. Null unless it reads the same values on that side.
std::optional<For> movedPart(const For &loop, Variable *variable, Side side, const Nest &context,
                             Solver &solver) {
  const Effects whole(loop);
  For part = partSetting(loop, {variable});
  if (contains<Declare>(part, &Declare::captures)) return std::nullopt;
  const auto changes = [&](Variable *other) {
    return other != variable && whole.written.contains(other) && !whole.declared.contains(other);
  };
  for (Variable *read : Effects(part).read)
    if (!read->isArray() && changes(read)) return std::nullopt;
  std::set<Expr> reads;
  for (const Access &access : accessesOf(part.body))
    if (changes(access.array())) reads.insert(access.element);
  if (!reads.empty() && passesWrite(loop, reads, side, context, solver)) return std::nullopt;
  return part;
}

} // namespace

void replaceUpdates(Block &block, const Variable *variable,
                    const std::function<Block(const Stmt &, const UpdateMatch &)> &replacement) {
  replaceEach(block, [&](Stmt &statement) -> std::optional<Block> {
    if (const auto update = updateOf(statement); update && update->target->variable == variable)
      return replacement(statement, *update);
    for (Block &inner : statement.blocks()) replaceUpdates(inner, variable, replacement);
    return std::nullopt;
  });
}

std::optional<Combine> keepNans(Block &block, const Variable *variable) {
  auto found = restartingUpdate(block, variable);
  if (!found) found = commonUpdate(block, variable);
  if (found != Combine::Max && found != Combine::Min) return std::nullopt;
  const Combine combine = found == Combine::Max ? Combine::MaxOrNan : Combine::MinOrNan;
  combineBy(combine, block, variable);
  return combine;
}

void flagNans(Block &block, const Variable *variable, Variable *flag) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const UpdateMatch &update) {
    return Block{
        assign(use(flag), binary(Op::Or, isNan(update.term), use(flag)), statement.location),
        statement};
  });
}

Expr isNegativeZero(const Expr &value) {
  return call("looplift::isNegativeZero", boolType, {value});
}

void markNegativeZeros(Block &block, const Variable *variable, const Expr &mark) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const UpdateMatch &update) {
    const Expr marked = call("looplift::unlessNegativeZero", mark->type, {update.term, mark});
    return Block{assign(update.target, rewrite(update.value, replacing(update.term, marked)),
                        statement.location)};
  });
}

// The mark beats both zeros, and hardly anything else. It is no subnormal, which a host may flush.
void repairZeroTies(ParallelLoop &parallel, Variable *scalar, For replay, Region &region) {
  Block &body = parallel.loop.body;
  const ZeroTies ties = zeroTiesOf(body, scalar);
  const bool isMax =
      commonUpdate(body, scalar) == Combine::Max || restartingUpdate(body, scalar) == Combine::Max;
  const Expr mark =
      real((isMax ? 1 : -1) * (scalar->type == floatType ? FLT_MIN : DBL_MIN), scalar->type);
  const Location location = replay.location;
  Variable *start = region.addScalar(scalar->name + "_start", scalar->type);
  parallel.before.push_back(declare(start, use(scalar), location));
  if (ties.inTerms) markNegativeZeros(body, scalar, mark);
  const Expr isTied =
      binary(Op::Or, ties.inTerms ? binary(Op::Equal, use(scalar), mark) : boolean(false),
             ties.withStart ? isNegativeZero(use(start)) : boolean(false));
  parallel.repairs.push_back(
      unlikelyIf(isTied, {assign(use(scalar), use(start), location), std::move(replay)}));
}

std::optional<For> searchForNegativeZero(const For &loop, Variable *array, Variable *found,
                                         const Nest &context, Solver &solver) {
  auto search = movedPart(loop, array, Side::Before, context, solver);
  if (search)
    replaceUpdates(search->body, array, [&](const Stmt &statement, const UpdateMatch &update) {
      return Block{assign(use(found), binary(Op::Or, isNegativeZero(update.term), use(found)),
                          statement.location)};
    });
  return search;
}

std::optional<For> replayOf(const For &loop, Variable *variable, const Nest &context,
                            Parallelism &parallelism) {
  if (parallelism.region.isGeneral() ||
      (parallelism.basis == Basis::Trust &&
       std::ranges::any_of(Effects(loop).outputs(), &Variable::isArray)))
    return std::nullopt;
  return movedPart(loop, variable, Side::After, context, parallelism.solver);
}

std::optional<Block> withRestartsAhead(const For &loop, const Nest &context, Solver &solver) {
  const Effects effects(loop);
  Block parts;
  Variables others;
  for (Variable *variable : effects.written) {
    if (effects.declared.contains(variable)) continue;
    const bool isStuck = !variable->isArray() &&
                         (restartingUpdate(loop.body, variable) ||
                          (commonUpdate(loop.body, variable) && zeroTiesOf(loop.body, variable))) &&
                         !movedPart(loop, variable, Side::After, context, solver);
    if (auto part =
            isStuck ? movedPart(loop, variable, Side::Before, context, solver) : std::nullopt)
      parts.push_back(std::move(*part));
    else
      others.insert(variable);
  }
  if (parts.empty() || effects.escapes()) return std::nullopt;
  parts.push_back(partSetting(loop, others));
  return parts;
}

If ifNan(Variable *scalar, Block body) { return unlikelyIf(isNan(use(scalar)), std::move(body)); }

// The scalar is NaN, which is as good a start as its own: a NaN term discards either.
If launchedRepair(const If &repair, const Nest &context, Parallelism &parallelism,
                  const std::function<Block(ParallelLoop)> &launch) {
  if (repair.condition->function != "looplift::isNan") return repair;
  Variable *scalar = repair.condition[0]->variable;
  const auto &replay = repair.body.front().to<For>();
  Variable *last = parallelism.region.addScalar("last_nan", longType);

  For search = replay;
  replaceUpdates(search.body, scalar, [&](const Stmt &statement, const UpdateMatch &update) {
    const Expr later = binary(Op::Max, use(last), toLong(use(replay.counter)));
    return onlyIf(isNan(update.term), {assign(use(last), later, statement.location)});
  });
  For restart = replay;
  restart.first = use(last);
  restart.end = binary(Op::Min, use(last) + integer(1), replay.end);
  For rest = replay;
  rest.first = use(last) + integer(1);
  combineBy(restartingUpdate(rest.body, scalar) == Combine::Max ? Combine::FMax : Combine::FMin,
            rest.body, scalar);

  auto searches = parallelism.of(search, context);
  auto reduces = parallelism.of(rest, context);
  if (!searches || !reduces) return repair;
  Block steps = {declare(last, replay.first, repair.location)};
  append(steps, launch(std::move(*searches)));
  steps.push_back(ifNan(scalar, {std::move(restart)}));
  append(steps, launch(std::move(*reduces)));
  return withBody(repair, std::move(steps));
}

} // namespace looplift::transforms
