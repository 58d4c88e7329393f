// Where few threads each walk a long recurrence, their own loads are too few to keep memory busy,
// and along rows they also scatter. So a whole block moves chunks of the lines through shared
// memory, and loads the next while its first warp walks one.
#include "Analysis/Dependences.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Strides.h"
#include "Analysis/Work.h"
#include "Transforms/Sweeps/Quotients.h"
#include "Transforms/Sweeps/Staging.h"
#include "Transforms/Sweeps/Sweeps.h"
#include "Transforms/Tiling/BlockBuilder.h"
#include "Transforms/Utils/Parallel.h"
#include "Transforms/Utils/Rewrites.h"

#include <fmt/format.h>

#include <utility>

namespace looplift::transforms {

using namespace ir;
using namespace analysis;

namespace {

constexpr long threads = 256;
/// The steps whose elements the walking thread takes from shared memory at once.
constexpr long batch = 8;

struct Stream {
  Expr element;
  bool loads = false;
  bool stores = false;
  /// Neighbouring steps, not neighbouring lines, are neighbours in memory.
  bool liesAlongLine = false;
  /// Its place among the buffers, which all loops of a kernel share.
  std::size_t buffer = 0;
};

/// The elements that each step touches, and that no other step writes before it.
std::vector<Stream> streamsOf(const For &loop, Variable *line, const Nest &context,
                              Solver &solver) {
  const Dependences dependences(loop, context, solver);
  const std::vector<Access> accesses = accessesOf(loop.body, inside({}, loop));
  const auto isContiguous = [](const Expr &element, Variable *counter) {
    const Expr stride = strideOf(element, counter);
    return stride && std::abs(stride.constant().value_or(0)) == 1;
  };
  const auto isStream = [&](const Access &access) {
    const Access &first = *std::ranges::find(accesses, access.element, &Access::element);
    const auto feeds = [&](const Access &write) {
      return write.writes && write.array() == access.array() &&
             (dependences.mayOverlap(write, access, Order::Earlier) ||
              (write.element != access.element &&
               dependences.mayOverlap(write, access, Order::Same)));
    };
    return first.nest.size() == 1 && !first.uncertain && !access.element->type.isHalf() &&
           std::ranges::all_of(access.element->operands, isInvariant) &&
           mentions(access.element, loop.counter) &&
           (isContiguous(access.element, loop.counter) || isContiguous(access.element, line)) &&
           std::ranges::none_of(accesses, feeds);
  };
  std::vector<Stream> streams;
  for (const Access &access : accesses) {
    // Stores come late, so no access of their array may go past the streams.
    const auto allows = [&](const Access &other) {
      return other.array() != access.array() || isStream(other);
    };
    if (dependences.effects().written.contains(access.array())
            ? !std::ranges::all_of(accesses, allows)
            : !isStream(access))
      continue;
    auto stream = std::ranges::find(streams, access.element, &Stream::element);
    if (stream == streams.end())
      stream = streams.insert(stream, {access.element, !access.writes, false,
                                       isContiguous(access.element, loop.counter)});
    stream->stores |= access.writes;
  }
  return streams;
}

class Streamer {
public:
  Streamer(const Map &map, Region &region)
      : map_(map), line_(map.grid.front()), region_(region),
        builder_(region, map.location, threads) {}

  /// Returns the condition under which it pays.
  Expr plan(const Nest &context, Solver &solver) {
    // More lines keep the card busy as they are.
    constexpr long mostLines = 1 << 14;
    constexpr long fewestSteps = 256;
    Expr pays = atMost(line_.trips(), integer(mostLines));
    std::set<Expr> lengths;
    for (const Stmt &statement : map_.body) {
      if (loopDepth({statement}) == 0) continue;
      const auto *loop = statement.as<For>();
      const auto isCommon = [&](const Expr &bound) {
        return isInvariant(bound) && !mentions(bound, line_.counter);
      };
      if (!loop || contains<Repetition>(loop->body) ||
          !std::ranges::all_of(loop->operands(), isCommon))
        return boolean(false);
      std::vector<Stream> &streams = streams_[loop] =
          streamsOf(*loop, line_.counter, context, solver);
      if (streams.empty()) return boolean(false);
      std::set<std::size_t> taken;
      for (Stream &stream : streams) {
        while (stream.buffer < types_.size() &&
               (types_[stream.buffer] != stream.element->type || taken.contains(stream.buffer)))
          ++stream.buffer;
        if (stream.buffer == types_.size()) types_.push_back(stream.element->type);
        taken.insert(stream.buffer);
      }
      if (lengths.insert(simplify(loop->trips())).second)
        pays = both(pays, atMost(integer(fewestSteps), loop->trips()));
    }
    long bytes = 0;
    for (const Type type : types_) bytes += type.bytes;
    constexpr long room = 44 << 10;
    for (const auto &[lines, steps] : {std::pair(32, 128), {32, 64}, {16, 64}, {16, 32}}) {
      lines_ = lines, steps_ = steps;
      if (bytes > 0 && lines_ * (steps_ + 1) * bytes <= room) return pays;
    }
    return boolean(false);
  }

  Blocks kernel() {
    const Expr group =
        builder_.axis(line_.counter->name + "_group", tilesOf(line_.trips(), integer(lines_)));
    first_ = builder_.value(line_.counter->name + "_first",
                            simplify(line_.first + group * integer(lines_)));
    count_ = builder_.value("count",
                            cast(binary(Op::Min, line_.end - first_, integer(lines_)), intType));
    walks_ = builder_.value("walks", binary(Op::Less, builder_.thread(), count_));
    for (const Type type : types_)
      buffers_.push_back(builder_.shared("chunk", type, {lines_, steps_ + 1}));
    Block body;
    Block own;
    for (const Stmt &statement : map_.body) {
      if (const auto *local = statement.as<Declare>()) {
        body.push_back(declare(local->variable, {}, local->location));
        if (local->value)
          own.push_back(assign(use(local->variable), local->value, local->location));
      } else if (statement.is<For>() && streams_.contains(statement.as<For>())) {
        append(body, onlyIf(walks_, std::exchange(own, {})));
        append(body, walk(statement.to<For>()));
      } else {
        own.push_back(statement);
      }
    }
    append(body, onlyIf(walks_, std::move(own)));
    return builder_.finish(
        Values{{line_.counter, first_ + toLong(builder_.thread())}}.in(std::move(body)), 2,
        fmt::format("a thread for each {}, and chunks of {} steps of {} of them in shared memory",
                    quoted({line_.counter}), steps_, lines_));
  }

private:
  Store set(const Expr &target, const Expr &value) const {
    return assign(target, value, map_.location);
  }

  using Mover = std::function<Block(const Expr &home, const Expr &staged, const Expr &pass,
                                    const Expr &exists)>;
  Block eachCell(const For &loop, const Stream &stream, const Expr &start, const Mover &mover) {
    const long width = stream.liesAlongLine ? steps_ : lines_;
    return builder_.unrolled("pass", lines_ * steps_ / threads, [&](const Expr &pass) {
      Expr step = binary(Op::Remainder, builder_.thread(), small(width));
      Expr line =
          binary(Op::Divide, builder_.thread(), small(width)) + pass * small(threads / width);
      if (!stream.liesAlongLine) std::swap(step, line);
      Block block;
      step = addLocal(block, "step", step, loop.location, region_);
      line = addLocal(block, "line", line, loop.location, region_);
      const Values values{{line_.counter, first_ + toLong(line)},
                          {loop.counter, start + toLong(step)}};
      append(block,
             mover(values.in(stream.element), at(buffers_[stream.buffer], {line, step}), pass,
                   both(binary(Op::Less, line, count_), below(start + toLong(step), loop.end))));
      return block;
    });
  }

  /// `count` steps of one thread, from one of a chunk's on.
  Block steps(const For &loop, const Expr &start, const Expr &first, long count) {
    Block block;
    Block body = loop.body;
    shareReciprocals(body, region_);
    Variable *isExact =
        count > 1 && mayRunTwice(loop) ? flagDoubtfulQuotients(body, region_) : nullptr;
    Block again;
    if (isExact) {
      block.push_back(declare(isExact, boolean(true), loop.location));
      for (Variable *scalar : Effects(loop).outputs())
        if (!scalar->isArray())
          again.push_back(set(use(scalar), addLocal(block, scalar->name + "_before", use(scalar),
                                                    loop.location, region_)));
      again.push_back(singleSteps(loop, start, first, first + small(count)));
    }
    std::vector<std::pair<const Stream *, Variable *>> held;
    for (const Stream &stream : streams_.at(&loop))
      held.emplace_back(&stream, builder_.registers(stream.element->variable->name + "_held",
                                                    stream.element->type, {count}));
    const auto move = [&](bool loads) {
      return builder_.unrolled("slot", count, [&](const Expr &slot) {
        Block moves;
        for (const auto &[stream, array] : held) {
          const Expr staged = at(buffers_[stream->buffer], {builder_.thread(), first + slot});
          if (loads ? stream->loads : stream->stores)
            moves.push_back(loads ? set(at(array, {slot}), staged)
                                  : set(staged, at(array, {slot})));
        }
        return moves;
      });
    };
    append(block, move(true));
    append(block, builder_.unrolled("slot", count, [&](const Expr &slot) {
      for (const auto &[stream, array] : held)
        rewrite(body, replacing(stream->element, at(array, {slot})));
      return Values{{loop.counter, start + toLong(first + slot)}}.in(body);
    }));
    append(block, isExact
                      ? Block{branch(use(isExact), move(false), std::move(again), loop.location)}
                      : move(false));
    return block;
  }

  For singleSteps(const For &loop, const Expr &start, const Expr &first, const Expr &end) {
    Variable *step = region_.addScalar("rest", intType, Variable::Kind::Counter);
    For each = forLoop({step, toLong(first), toLong(end)}, steps(loop, start, use(step), 1),
                       loop.location);
    each.unroll = 1;
    return each;
  }

  /// Its steps stay in registers, and wrong values do them no harm.
  bool mayRunTwice(const For &loop) const {
    Block body = loop.body;
    for (const Stream &stream : streams_.at(&loop))
      rewrite(body,
              replacing(stream.element, use(region_.addScalar("held", stream.element->type))));
    return !mayTrap(body);
  }

  Block walk(const For &loop) {
    const auto counter = [&](const char *name, Type type) {
      return region_.addScalar(name, type, Variable::Kind::Counter);
    };
    Variable *chunk = counter("chunk_number", longType);
    Block each;
    const Expr start = addLocal(each, loop.counter->name + "_first",
                                loop.first + use(chunk) * integer(steps_), loop.location, region_);
    const Expr count =
        addLocal(each, "steps", cast(binary(Op::Min, loop.end - start, integer(steps_)), intType),
                 loop.location, region_);
    Block block = {builder_.barrier()};
    Block ahead;
    Block stores;
    for (const Stream &stream : streams_.at(&loop)) {
      if (stream.stores)
        append(stores,
               eachCell(loop, stream, start,
                        [&](const Expr &home, const Expr &staged, const Expr &,
                            const Expr &exists) { return onlyIf(exists, {set(home, staged)}); }));
      if (!stream.loads) continue;
      Variable *next = builder_.registers(stream.element->variable->name + "_next",
                                          stream.element->type, {lines_ * steps_ / threads});
      const Mover load = [&](const Expr &home, const Expr &, const Expr &pass, const Expr &exists) {
        return onlyIf(exists, {set(at(next, {pass}), home)});
      };
      append(block, eachCell(loop, stream, loop.first, load));
      append(ahead, eachCell(loop, stream, start + integer(steps_), load));
      append(each, eachCell(loop, stream, start,
                            [&](const Expr &, const Expr &staged, const Expr &pass, const Expr &) {
                              return Block{set(staged, at(next, {pass}))};
                            }));
    }
    each.push_back(builder_.barrier());
    append(each, std::move(ahead));
    Variable *whole = counter("batch", intType);
    const Expr batches = binary(Op::Divide, count, small(batch));
    Block work = {forLoop({whole, integer(0), toLong(batches)},
                          steps(loop, start, use(whole) * small(batch), batch), loop.location),
                  singleSteps(loop, start, batches * small(batch), count)};
    work.front().to<For>().unroll = 1;
    append(each, onlyIf(walks_, std::move(work)));
    each.push_back(builder_.barrier());
    append(each, std::move(stores));
    block.push_back(forLoop({chunk, integer(0), tilesOf(loop.trips(), integer(steps_))},
                            std::move(each), loop.location));
    block.push_back(builder_.barrier());
    return block;
  }

  const Map &map_;
  const Axis &line_;
  Region &region_;
  BlockBuilder builder_;
  std::map<const For *, std::vector<Stream>> streams_;
  std::vector<Type> types_;
  std::vector<Variable *> buffers_;
  /// Of a chunk.
  long lines_ = 0;
  long steps_ = 0;
  /// A block's first line, how many it has, and whether the thread has one.
  Expr first_;
  Expr count_;
  Expr walks_;
};

std::optional<Block> streamed(const Map &map, const Nest &context, Parallelism &parallelism) {
  constexpr long mostCode = 1000;
  const Effects effects(map);
  if (parallelism.basis != Basis::Analysis || map.grid.size() != 1 || !map.reductions.empty() ||
      loopDepth(map.body) != 1 || effects.declaresArray() || contains<Break>(map) ||
      contains(map, isAtomic) || codeSizeOf(map.body) > mostCode ||
      !std::ranges::all_of(map.operands(), isInvariant) || map.grid.front().trips().constant() == 1)
    return std::nullopt;
  Streamer streamer(map, parallelism.region);
  const Expr pays = streamer.plan(context, parallelism.solver);
  if (contains(pays, [](const Expr &part) { return part == boolean(false); })) return std::nullopt;
  if (pays.constant()) return Block{streamer.kernel()};
  return Block{If{map.location, pays, {streamer.kernel()}, {map}, true}};
}

} // namespace

void streamLines(PassState &state) { replaceMaps(state, streamed); }

} // namespace looplift::transforms
