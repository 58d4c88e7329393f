// The teams of sparse_rows.hpp. All lie within one warp, and all threads of a `mask` must reach
// the same calls.
#pragma once

#include "looplift/detail/cuda/reduce.cuh"

namespace looplift::detail {

constexpr unsigned wholeWarp = ~0U;
constexpr int sparseThreads = 128;

__device__ inline int laneInWarp() { return threadIdx.x % warpThreads; }

/// The iterations of a loop, in 32 bits if its bounds are.
template <class Index> struct Steps {
  using Count = std::make_unsigned_t<Index>;
  Index first;
  Count count;

  /// Takes every `lanes`th, `Depth` at a time, so that their loads are in flight together.
  template <int Depth, class Body> __device__ void share(int lane, int lanes, Body body) const {
    Index at = first;
#pragma unroll 1
    for (Count left = count; left > lane; left -= Depth * lanes, at += Depth * lanes) {
#pragma unroll
      for (int step = 0; step < Depth; ++step)
        if (lane + step * lanes < left) body(at + lane + step * lanes);
      if (left <= Depth * lanes) break;
    }
  }

  /// The same, with no tests while all lanes have `Depth` left.
  template <int Depth, class Body> __device__ void shareMany(int lane, int lanes, Body body) const {
    Steps rest = *this;
#pragma unroll 1
    for (; rest.count >= Depth * lanes; rest.count -= Depth * lanes, rest.first += Depth * lanes) {
#pragma unroll
      for (int step = 0; step < Depth; ++step) body(rest.first + lane + step * lanes);
    }
    rest.template share<(Depth > 4 ? Depth / 2 : 1)>(lane, lanes, body);
  }
};

template <class First, class End> __device__ auto stepsOf(First first, End end) {
  using Index = std::conditional_t<std::is_same_v<decltype(first + end), int>, int, long>;
  using Count = typename Steps<Index>::Count;
  const bool runs = static_cast<Index>(first) < static_cast<Index>(end);
  return Steps<Index>{static_cast<Index>(first),
                      runs ? static_cast<Count>(end) - static_cast<Count>(first) : 0};
}

/// One of the `count` parts of a row, which differ little in length.
struct Part {
  unsigned number = 0;
  unsigned count = 1;

  template <class Index> __device__ Steps<Index> of(Steps<Index> row) const {
    using Count = typename Steps<Index>::Count;
    if (count == 1) return row;
    const Count each = (row.count / count / warpThreads + 1) * warpThreads;
    const Count before = min<Count>(number * each, row.count);
    return {static_cast<Index>(row.first + before), min<Count>(each, row.count - before)};
  }
};

/// `lanes` neighbours that share a row.
struct RowTeam {
  int lanes;
  unsigned mask;

  __device__ int lane() const { return threadIdx.x & (lanes - 1); }

  template <class First, class End, class Body>
  __device__ void each(First first, End end, Body body) const {
    stepsOf(first, end).template share<4>(lane(), lanes, body);
    if (lanes > 1) __syncwarp(mask);
  }

  template <class... Operations, class First, class End, class Body>
  __device__ void reduce(First first, End end, Body body,
                         typename Operations::Result &...variables) const {
    [&](auto... partials) {
      each(first, end, [&](auto index) { body(index, partials...); });
      ((variables =
            Operations::apply(variables, combineLanes<Operations>(partials, 1, lanes, mask))),
       ...);
    }(Operations::identity()...);
  }

  template <class Body> __device__ void once(Body body) const {
    if (lane() == 0) body();
  }
};

/// A thread for each row. The warp works out the terms of its rows in the order of memory, whoever
/// owns them, and each thread then combines its own.
struct StreamTeam {
  /// Other threads only help.
  bool ownsRow;

  template <class Operation, class First, class End, class Body>
  __device__ void reduce(First first, End end, Body body,
                         typename Operation::Result &variable) const {
    const auto own = stepsOf(first, end);
    using Count = decltype(own.count);
    typename Operation::Value total = Operation::identity();
    for (unsigned left = __ballot_sync(wholeWarp, ownsRow && first <= end); left != 0;) {
      // The lowest run of set bits: rows that continue one another.
      const unsigned run = left & ~(left + (left & -left));
      left &= ~run;
      const auto start = __shfl_sync(wholeWarp, own.first, __ffs(run) - 1);
      const Count from = static_cast<Count>(own.first) - start;
      const Count count = __shfl_sync(wholeWarp, from + own.count, 31 - __clz(run));
      const Count to = (run >> laneInWarp() & 1) != 0 ? from + own.count : from;
#pragma unroll 1
      for (Count done = 0; done < count; done += chunk) {
        const auto inChunk = [&](Count place) {
          return static_cast<int>(min<Count>(max(place, done) - done, chunk));
        };
        addChunk<Operation>(static_cast<decltype(own.first)>(start + done), inChunk(count),
                            inChunk(from), inChunk(to), body, total);
      }
    }
    variable = Operation::apply(variable, total);
  }

  template <class Body> __device__ void once(Body body) const {
    if (ownsRow) body();
  }

private:
  static constexpr int depth = 8;
  /// The whole warp combines the terms of a row that has more than this in one chunk.
  static constexpr int mostAlone = 64;
  static constexpr int chunk = depth * warpThreads;

  template <class Operation, class Index, class Body, class Value>
  static __device__ void addChunk(Index first, int count, int from, int to, Body body,
                                  Value &total) {
    __shared__ Value ofBlock[sparseThreads * depth];
    Value *staged = ofBlock + threadIdx.x / warpThreads * chunk;
    Value terms[depth];
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      terms[step] = Operation::identity();
      // Repeating the last term needs no branch, which would hold back the later loads.
      body(first + min(step * warpThreads + laneInWarp(), count - 1), terms[step]);
    }
    __syncwarp();
#pragma unroll
    for (int step = 0; step < depth; ++step)
      staged[step * warpThreads + laneInWarp()] = terms[step];
    __syncwarp();
    const bool needsHelp = to - from > mostAlone;
#pragma unroll 4
    for (int at = needsHelp ? to : from; at < to; ++at)
      total = Operation::combine(total, staged[at]);
    for (unsigned left = __ballot_sync(wholeWarp, needsHelp); left != 0; left &= left - 1) {
      const int owner = __ffs(left) - 1;
      const int end = __shfl_sync(wholeWarp, to, owner);
      Value partial = Operation::identity();
#pragma unroll 1
      for (int at = __shfl_sync(wholeWarp, from, owner) + laneInWarp(); at < end; at += warpThreads)
        partial = Operation::combine(partial, staged[at]);
      partial = combineLanes<Operation>(partial, 1, warpThreads, wholeWarp);
      if (laneInWarp() == owner) total = Operation::combine(total, partial);
    }
  }
};

/// A warp whose `each` deals entries to groups of `Group` lanes. Inside it stand the reductions of
/// one group, which store nothing, and then a `once`.
template <int Group> struct NestedTeam {
  static constexpr int depth = 4;

  Part part = {};
  /// Groups with no entry left repeat the last, since shuffles are cheaper in a whole warp.
  mutable bool repeats = false;

  template <class First, class End, class Body>
  __device__ void each(First first, End end, Body body) const {
    const auto steps = part.of(stepsOf(first, end));
    using Count = decltype(+steps.count);
#pragma unroll 1
    for (Count done = 0; done < steps.count; done += warpThreads / Group) {
      const Count own = done + laneInWarp() / Group;
      repeats = own >= steps.count;
      body(static_cast<decltype(steps.first)>(steps.first + min(own, steps.count - 1)));
    }
  }

  template <class... Operations, class First, class End, class Body>
  __device__ void reduce(First first, End end, Body body,
                         typename Operations::Result &...variables) const {
    [&](auto... partials) {
      const auto steps = stepsOf(first, end);
      const auto step = [&](auto index) { body(index, partials...); };
      // Groups are sized for this case, in which a loop would cost a tenth of the time.
      if (steps.count == depth * Group) {
#pragma unroll
        for (int at = 0; at < depth; ++at) step(steps.first + laneInWarp() % Group + at * Group);
      } else {
        steps.template shareMany<depth>(laneInWarp() % Group, Group, step);
      }
      ((variables = Operations::apply(variables, combine(Operations(), partials))), ...);
    }(Operations::identity()...);
  }

  template <class Body> __device__ void once(Body body) const {
    __syncwarp();
    if (threadIdx.x % Group == 0 && !repeats) body();
  }

private:
  template <class Operation, class T> static __device__ T combine(Operation /*kind*/, T value) {
    return combineLanes<Operation>(value, 1, Group, wholeWarp);
  }
  /// The order of operands does not matter to a sum. Keeping it would add to every shuffle.
  template <class T> static __device__ T combine(Sum<T> /*kind*/, T value) {
#pragma unroll
    for (int distance = Group / 2; distance > 0; distance /= 2)
      value = Sum<T>::combine(value, shuffleWords(value, [&](unsigned word) {
                                return __shfl_xor_sync(wholeWarp, word, distance);
                              }));
    return value;
  }
};

/// Holds any partial result.
using Slot = Complex<double>;

/// A warp takes one part of a long row, for `spacing` columns. The warp that ends last combines the
/// parts, always in one order, and only it goes on to `once`.
template <int Depth> struct PartTeam {
  Part part;
  int spacing;
  bool hasColumn;
  /// These two are of the row. Slots go by reduction, part and column.
  unsigned *finished;
  Slot *slots;
  mutable bool isLast = true;

  __device__ int lanes() const { return warpThreads >> (__ffs(spacing) - 1); }
  __device__ int lane() const { return laneInWarp() >> (__ffs(spacing) - 1); }

  template <class First, class End, class Body>
  __device__ void each(First first, End end, Body body) const {
    share(first, end, body);
    arrive();
  }

  template <class... Operations, class First, class End, class Body>
  __device__ void reduce(First first, End end, Body body,
                         typename Operations::Result &...variables) const {
    [&](auto... partials) {
      share(first, end, [&](auto index) { body(index, partials...); });
      ((partials = combineLanes<Operations>(partials, spacing, warpThreads, wholeWarp)), ...);
      int reduction = 0;
      if (lane() == 0 && part.count > 1)
        ((slot<decltype(partials)>(reduction++, part.number) = partials), ...);
      arrive();
      reduction = 0;
      if (isLast && part.count > 1) ((partials = ofAllParts<Operations>(reduction++)), ...);
      ((variables = Operations::apply(variables, partials)), ...);
    }(Operations::identity()...);
  }

  template <class Body> __device__ void once(Body body) const {
    if (isLast && hasColumn && lane() == 0) body();
  }

private:
  template <class First, class End, class Body>
  __device__ void share(First first, End end, Body body) const {
    if (hasColumn) part.of(stepsOf(first, end)).template shareMany<Depth>(lane(), lanes(), body);
  }

  __device__ void arrive() const {
    if (part.count == 1) return __syncwarp();
    __threadfence();
    __syncwarp();
    isLast = __any_sync(wholeWarp, laneInWarp() == 0 && ::atomicAdd(finished, 1) == part.count - 1);
    if (isLast) __threadfence();
    __syncwarp();
  }

  template <class T> __device__ T &slot(int reduction, unsigned number) const {
    static_assert(sizeof(T) <= sizeof(Slot));
    return *reinterpret_cast<T *>(slots + (reduction * part.count + number) * spacing +
                                  (threadIdx.x & (spacing - 1)));
  }

  template <class Operation> __device__ auto ofAllParts(int reduction) const {
    auto total = Operation::identity();
#pragma unroll 4
    for (unsigned number = lane(); number < part.count; number += lanes())
      total = Operation::combine(total, slot<decltype(total)>(reduction, number));
    return combineLanes<Operation>(total, spacing, warpThreads, wholeWarp);
  }
};

} // namespace looplift::detail
