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

void replaceUpdates(Block &block, const Variable *variable,
                    const std::function<Block(const Stmt &, const Update &)> &replacement) {
  Block result;
  for (Stmt &statement : block) {
    if (const auto update = updateOf(statement); update && update->target->variable == variable) {
      append(result, replacement(statement, *update));
      continue;
    }
    replaceUpdates(statement.body, variable, replacement);
    replaceUpdates(statement.otherwise, variable, replacement);
    result.push_back(std::move(statement));
  }
  block = std::move(result);
}

void combineBy(Combine combine, Block &block, const Variable *variable) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const Update &update) {
    return Block{
        assign(update.target, extreme(combine, update.target, update.term), statement.location)};
  });
}

/// The jumps of a block, and the statements that set these variables.
Block sliceOf(const Block &block, const Variables &needed) {
  Block kept;
  for (Stmt statement : block) {
    statement.body = sliceOf(statement.body, needed);
    statement.otherwise = sliceOf(statement.otherwise, needed);
    statement.reductions.clear();
    Variable *set = statement.is(Kind::Assign) ? statement.target()->variable : statement.variable;
    if (!statement.body.empty() || !statement.otherwise.empty() || statement.is(Kind::Leave) ||
        (set && !statement.is(Kind::For) && needed.contains(set)))
      kept.push_back(std::move(statement));
  }
  return kept;
}

/// The part of a loop that sets these variables from outside it.
Stmt partSetting(const Stmt &loop, Variables needed) {
  const Variables own = Effects(loop).declared;
  Stmt part = loop;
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
bool passesWrite(const Stmt &loop, const std::set<Expr> &reads, Side side, const Nest &context) {
  const Dependences dependences(loop, context);
  const auto mayPrecede = [&](const Access &first, const Access &second) {
    if (dependences.mayOverlap(first, second, Order::Earlier)) return true;
    const bool areTogether = dependences.childOf(first) == dependences.childOf(second);
    const Stmt &child = loop.body[dependences.childOf(first)];
    // A counted loop that holds both is asked in its turn.
    if (areTogether && child.is(Kind::For) && first.statement != &child &&
        second.statement != &child)
      return false;
    const bool mayRepeat = areTogether && contains(child, std::mem_fn(&Stmt::isLoop));
    return (&first < &second || mayRepeat) && dependences.mayOverlap(first, second, Order::Same);
  };
  for (const Access &read : dependences.accesses())
    for (const Access &write : dependences.accesses())
      if (!read.writes && write.writes && reads.contains(read.element) &&
          (side == Side::After ? mayPrecede(read, write) : mayPrecede(write, read)))
        return true;
  return std::ranges::any_of(loop.body, [&](const Stmt &inner) {
    return inner.is(Kind::For) && passesWrite(inner, reads, side, inside(context, loop));
  });
}

/// The part of a loop that updates a variable. Null unless it reads the same values on that side.
std::optional<Stmt> movedPart(const Stmt &loop, Variable *variable, Side side,
                              const Nest &context) {
  const Effects whole(loop);
  Stmt part = partSetting(loop, {variable});
  if (contains(part, [](const Stmt &s) { return s.atomic && s.is(Kind::Declare); }))
    return std::nullopt;
  const auto changes = [&](Variable *other) {
    return other != variable && whole.written.contains(other) && !whole.declared.contains(other);
  };
  for (Variable *read : Effects(part).read)
    if (!read->isArray() && changes(read)) return std::nullopt;
  std::set<Expr> reads;
  for (const Access &access : accessesOf(part.body))
    if (changes(access.array())) reads.insert(access.element);
  if (!reads.empty() && passesWrite(loop, reads, side, context)) return std::nullopt;
  return part;
}

} // namespace

std::optional<Combine> keepNans(Block &block, const Variable *variable) {
  auto found = restartingUpdate(block, variable);
  if (!found) found = commonUpdate(block, variable);
  if (found != Combine::Max && found != Combine::Min) return std::nullopt;
  const Combine combine = found == Combine::Max ? Combine::MaxOrNan : Combine::MinOrNan;
  combineBy(combine, block, variable);
  return combine;
}

void flagNans(Block &block, const Variable *variable, Variable *flag) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const Update &update) {
    return Block{
        assign(use(flag), binary(Op::Or, isNan(update.term), use(flag)), statement.location),
        statement};
  });
}

Expr isNegativeZero(const Expr &value) {
  return call("looplift::isNegativeZero", boolType, {value});
}

void markNegativeZeros(Block &block, const Variable *variable, const Expr &mark) {
  replaceUpdates(block, variable, [&](const Stmt &statement, const Update &update) {
    const Expr marked = call("looplift::unlessNegativeZero", mark->type, {update.term, mark});
    return Block{assign(update.target, rewrite(update.value, replacing(update.term, marked)),
                        statement.location)};
  });
}

// The mark beats both zeros, and hardly anything else. It is no subnormal, which a host may flush.
void repairZeroTies(ParallelLoop &parallel, Variable *scalar, Stmt replay, Region &region) {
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
      seldomIf(isTied, {assign(use(scalar), use(start), location), std::move(replay)}));
}

std::optional<Stmt> searchForNegativeZero(const Stmt &loop, Variable *array, Variable *found,
                                          const Nest &context) {
  auto search = movedPart(loop, array, Side::Before, context);
  if (search)
    replaceUpdates(search->body, array, [&](const Stmt &statement, const Update &update) {
      return Block{assign(use(found), binary(Op::Or, isNegativeZero(update.term), use(found)),
                          statement.location)};
    });
  return search;
}

std::optional<Stmt> replayOf(const Stmt &loop, Variable *variable, const Nest &context,
                             Basis basis) {
  const Effects effects(loop);
  const bool stores = std::ranges::any_of(effects.written, [&](Variable *written) {
    return written->isArray() && !effects.declared.contains(written);
  });
  if (stores && basis == Basis::Trust) return std::nullopt;
  return movedPart(loop, variable, Side::After, context);
}

std::optional<Block> withRestartsAhead(const Stmt &loop, const Nest &context) {
  const Effects effects(loop);
  Block parts;
  Variables others;
  for (Variable *variable : effects.written) {
    if (effects.declared.contains(variable)) continue;
    const bool isStuck = !variable->isArray() &&
                         (restartingUpdate(loop.body, variable) ||
                          (commonUpdate(loop.body, variable) && zeroTiesOf(loop.body, variable))) &&
                         !movedPart(loop, variable, Side::After, context);
    if (auto part = isStuck ? movedPart(loop, variable, Side::Before, context) : std::nullopt)
      parts.push_back(std::move(*part));
    else
      others.insert(variable);
  }
  if (parts.empty() || effects.escapes()) return std::nullopt;
  parts.push_back(partSetting(loop, others));
  return parts;
}

Stmt ifNan(Variable *scalar, Block body) { return seldomIf(isNan(use(scalar)), std::move(body)); }

// The scalar is NaN, which is as good a start as its own: a NaN term discards either.
Stmt launchedRepair(const Stmt &repair, const Nest &context, Parallelism &parallelism,
                    const std::function<Block(ParallelLoop)> &launch) {
  if (repair.condition()->function != "looplift::isNan") return repair;
  Variable *scalar = repair.condition()[0]->variable;
  const Stmt &replay = repair.body.front();
  Variable *last = parallelism.region.addScalar("last_nan", longType);

  Stmt search = replay;
  replaceUpdates(search.body, scalar, [&](const Stmt &statement, const Update &update) {
    const Expr later = binary(Op::Max, use(last), toLong(use(replay.variable)));
    return onlyIf(isNan(update.term), {assign(use(last), later, statement.location)});
  });
  Stmt restart = replay;
  restart.operands = {use(last), binary(Op::Min, use(last) + integer(1), replay.end())};
  Stmt rest = replay;
  rest.operands.front() = use(last) + integer(1);
  combineBy(restartingUpdate(rest.body, scalar) == Combine::Max ? Combine::FMax : Combine::FMin,
            rest.body, scalar);

  auto searches = parallelism.of(search, context);
  auto reduces = parallelism.of(rest, context);
  if (!searches || !reduces) return repair;
  Block steps = {declare(last, replay.first(), repair.location)};
  append(steps, launch(std::move(*searches)));
  steps.push_back(ifNan(scalar, {std::move(restart)}));
  append(steps, launch(std::move(*reduces)));
  return withBody(repair, std::move(steps));
}

} // namespace looplift::transforms
