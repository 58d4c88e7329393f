// Scans, in one pass. A block posts the total of its tile, and adds up those of the tiles before it
// in its group. The last of a group posts where the next group starts. Which values meet depends
// only on the length, so bits repeat.
#pragma once

#include "looplift/detail/cuda_reduce.cuh"

namespace looplift {
namespace detail {

/// A value that blocks of one kernel pass on. Each half has its own mark, so it needs no fence.
template <class T> class Posting {
public:
  __device__ void clear() {
    for (auto &half : halves_) half = 0;
  }

  __device__ void post(T value) volatile {
    unsigned words[count] = {};
    memcpy(words, &value, sizeof value);
    for (int at = 0; at < count; ++at) halves_[at] = mark | words[at];
  }

  __device__ T await() const volatile {
    unsigned words[count];
    for (unsigned long marks = 0; marks < mark;) {
      marks = mark;
      for (int at = 0; at < count; ++at) {
        const unsigned long half = halves_[at];
        words[at] = static_cast<unsigned>(half);
        marks &= half;
      }
    }
    T value;
    memcpy(&value, words, sizeof value);
    return value;
  }

private:
  static constexpr int count = (sizeof(T) + 3) / 4;
  static constexpr unsigned long mark = 1UL << 32;
  unsigned long halves_[count];
};

/// The postings of one launch. Each group has its start, and then the totals of its tiles.
template <class T> struct Board {
  static constexpr int groupTiles = blockThreads;
  static constexpr int itemsPerThread = sizeof(T) <= 4 ? SCAN_F : SCAN_D;
  static constexpr int tileItems = itemsPerThread * blockThreads;
  static constexpr long mostTiles =
      (Region::workspaceBytes - Workspace::headerBytes) / sizeof(Posting<T>);
  Posting<T> *postings;
};

/// The combination of the values of all lower threads. `total` gets that of the whole block.
template <class Operation, class T> __device__ T scanBlock(T value, T &total) {
  __shared__ T ofWarp[blockThreads / warpThreads];
  const int lane = threadIdx.x % warpThreads;
  const auto below = [](T mine, int distance) {
    return shuffleWords(mine, [&](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
  };
  for (int distance = 1; distance < warpThreads; distance *= 2) {
    const T other = below(value, distance);
    if (lane >= distance) value = Operation::combine(other, value);
  }
  if (lane == warpThreads - 1) ofWarp[threadIdx.x / warpThreads] = value;
  __syncthreads();
  T prefix = below(value, 1);
  if (lane == 0) prefix = Operation::identity();
  total = Operation::identity();
  for (int warp = 0; warp < blockThreads / warpThreads; ++warp) {
    if (warp == threadIdx.x / warpThreads) prefix = Operation::combine(total, prefix);
    total = Operation::combine(total, ofWarp[warp]);
  }
  return prefix;
}

template <class Operation, class T>
__global__ void clearBoardKernel(const Board<T> board, const unsigned tiles,
                                 const Into<Operation> into) {
  awaitEarlierKernels();
  const unsigned tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile == 0)
    board.postings[0].post(into.cell.get());
  else if (tile < tiles)
    board.postings[tile].clear();
}

/// What comes before this block's tile. CUDA starts blocks in order, so those are under way.
template <class Operation, class T>
__device__ T passOn(const Board<T> &board, const Into<Operation> &into, T total) {
  const unsigned inGroup = blockIdx.x % Board<T>::groupTiles;
  const bool isLast = blockIdx.x + 1 == gridDim.x;
  const bool endsGroup = inGroup + 1 == Board<T>::groupTiles;
  Posting<T> *own = board.postings + blockIdx.x;
  if (threadIdx.x == 0 && !isLast && !endsGroup) own[1].post(total);
  const T before = combineBlock<Operation>(
      threadIdx.x <= inGroup ? (own - inGroup)[threadIdx.x].await() : Operation::identity());
  if (threadIdx.x == 0 && isLast)
    into.cell.set(Operation::combine(before, total));
  else if (threadIdx.x == 0 && endsGroup)
    own[1].post(Operation::combine(before, total));
  return before;
}

template <class Operation, class Step, class Body, class T, bool Whole>
__device__ void scanTile(const Step &step, const Body &body, long first, int count,
                         const Board<T> &board, const Into<Operation> &into, T *terms) {
  constexpr int items = Board<T>::itemsPerThread;
  constexpr int unrolled = Whole ? items : 1;
  // Threads load and store across the tile, but add up stretches of it. Gaps spare the banks.
  const auto term = [&](int at) -> T & { return terms[at + at / items]; };
  constexpr bool holds = Whole && sizeof(LoadedBy<Body>) <= SCAN_HOLD;
  [[maybe_unused]] LoadedBy<Body> loaded[items];
#pragma unroll unrolled
  for (int item = 0; item < items; ++item) {
    const int at = item * blockThreads + threadIdx.x;
    T partial = Operation::identity();
    if (Whole || at < count) step(first + at, partial);
    if constexpr (holds) loaded[item] = load(body, first + at);
    term(at) = partial;
  }
  __syncthreads();
  T *stretch = &term(threadIdx.x * items);
  T own = Operation::identity();
#pragma unroll
  for (int item = 0; item < items; ++item) {
    const T next = Operation::combine(own, stretch[item]);
    stretch[item] = own;
    own = next;
  }
  T total;
  stretch[items] = scanBlock<Operation>(own, total);
  const T before = passOn(board, into, total);
  const auto prefix = [&](int at) {
    const T *ofStretch = &term(at - at % items);
    return Operation::combine(before, Operation::combine(ofStretch[items], term(at)));
  };
  if constexpr (Whole && !holds) {
    constexpr int batch = 4;
#pragma unroll 1
    for (int item = 0; item < items; item += batch) {
      const int at = item * blockThreads + threadIdx.x;
#pragma unroll
      for (int next = 0; next < batch; ++next)
        loaded[next] = load(body, first + at + next * blockThreads);
#pragma unroll
      for (int next = 0; next < batch; ++next)
        resume(body, loaded[next], first + at + next * blockThreads,
               prefix(at + next * blockThreads));
    }
    return;
  }
#pragma unroll unrolled
  for (int item = 0; item < items; ++item) {
    const int at = item * blockThreads + threadIdx.x;
    if constexpr (holds)
      resume(body, loaded[item], first + at, prefix(at));
    else if (at < count)
      runAt(body, Point<1>{first + at}, prefix(at));
  }
}

template <class Operation, class Step, class Body, class T>
__global__ void __launch_bounds__(blockThreads)
    scanKernel(const Step step, const Body body, const Range range, const Board<T> board,
               const Into<Operation> into) {
  constexpr int tileItems = Board<T>::tileItems;
  __shared__ T terms[tileItems + blockThreads];
  awaitEarlierKernels();
  const long done = static_cast<long>(blockIdx.x) * tileItems;
  const int count = static_cast<int>(min<long>(range.count - done, tileItems));
  if (count == tileItems)
    scanTile<Operation, Step, Body, T, true>(step, body, range.first + done, count, board, into,
                                             terms);
  else
    scanTile<Operation, Step, Body, T, false>(step, body, range.first + done, count, board, into,
                                              terms);
}

} // namespace detail

template <class Step, class Body, class Operation>
void scan(Region &region, Step step, Body body, Grid<1> grid, Into<Operation> into) {
  using namespace detail;
  using T = typename Operation::Value;
  const Board<T> board{reinterpret_cast<Posting<T> *>(static_cast<char *>(region.workspace()) +
                                                      Workspace::headerBytes)};
  Range rest = grid.ranges[0];
  do {
    const Range part(rest.first,
                     rest.first + min(rest.count, Board<T>::mostTiles * Board<T>::tileItems));
    const long tiles = max(ceilDiv(part.count, Board<T>::tileItems), 1L);
    launch<clearBoardKernel<Operation, T>>(region, Step::name,
                                           inOneRow(ceilDiv(tiles, blockThreads), blockThreads),
                                           board, tiles, into);
    launch<scanKernel<Operation, Step, Body, T>>(region, Body::name, inOneRow(tiles, blockThreads),
                                                 step, body, part, board, into);
    into.cell.inSlot = true;
    rest = {part.first + part.count, rest.first + rest.count};
  } while (rest.count > 0);
}

} // namespace looplift
