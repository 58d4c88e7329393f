// The rows of a compressed sparse matrix. The grid is of rows, or of rows and columns.
// `length(row, entries)` counts a row's entries. `body(team, indices...)` sets locals, shares one
// loop over the entries, and leaves all that follows to one `once`.
//
// The first blocks of the kernel list the long rows in parts. Later ones take those, beside the
// blocks of the usual rows, so that the time depends little on how the entries are spread over the
// rows.
#pragma once

#ifdef __CUDACC__
#include "looplift/detail/cuda/sparse_teams.cuh"
#include "looplift/detail/temporary_buffer.hpp"
#else
#include "looplift/detail/emulated/skeletons.hpp"
#endif

namespace looplift {

/// What the loop over a row's entries does.
enum class Entries {
  Any,
  /// It has one reduction and no other effect, and uses neither the row nor the body's locals.
  /// Each row ends where the next starts.
  Terms,
  /// It has no reduction and nothing follows it. Its body shares reductions, and ends in `once`.
  Nested,
};

struct SparseShape {
  long entries;
  /// Of the loop over entries.
  int reductions = 0;
  /// A typical trip count of nested loops.
  double width = 0;
};

#ifdef __CUDACC__
namespace detail {

struct ListedPart {
  long row;
  /// The first of those that one warp takes.
  long column;
  Part part;
  /// In a row's first part: how many have ended.
  unsigned finished;
};

/// The parts of the long rows. They fit unless rows overlap.
struct PartList {
  static constexpr long mostOfRow = 4096;

  /// The workspace's first two words: the parts so far, and the blocks that are done with them.
  unsigned *count;
  unsigned *arrived;
  ListedPart *parts;
  Slot *slots;
  unsigned capacity;
  /// Rows with more entries are listed.
  long longest;
  long partLength;
  Range columns;
  int spacing;
  int reductions;

  __host__ __device__ long columnGroups() const { return (columns.count - 1) / spacing + 1; }

  /// The whole warp lists the rows of the lanes in `owners`.
  __device__ void add(unsigned owners, long ownRow, long ownLength) const {
    for (; owners != 0; owners &= owners - 1) {
      const long row = __shfl_sync(wholeWarp, ownRow, __ffs(owners) - 1);
      const long length = __shfl_sync(wholeWarp, ownLength, __ffs(owners) - 1);
      const unsigned ofRow = min((length - 1) / partLength + 1, mostOfRow);
      const unsigned wanted = min(ofRow * columnGroups(), capacity + 1L);
      unsigned first = capacity;
      // A count that is already too large must not wrap.
      if (laneInWarp() == 0 && *static_cast<volatile unsigned *>(count) <= capacity)
        first = ::atomicAdd(count, wanted);
      first = __shfl_sync(wholeWarp, first, 0);
      for (unsigned at = laneInWarp(); at < wanted && first + at < capacity; at += warpThreads)
        parts[first + at] = {row, static_cast<long>(at / ofRow) * spacing, {at % ofRow, ofRow}, 0};
    }
  }
};

// A kernel's `Style` is one of these, or the lanes of a NestedTeam's groups.
constexpr int inStreams = -1;
constexpr int inTeams = 0;

/// The roles of a kernel's blocks. Blocks start in order, so those that take parts may wait for
/// those that search. Some usual blocks stand between, to keep the card busy meanwhile.
struct Roles {
  static constexpr int searchedAtOnce = 8;

  unsigned searchers = 0;
  unsigned firstTaker = 0;
  unsigned takers = 0;
};

template <class Length>
__device__ void listLongRows(const Length &length, Range rows, const PartList &list, Roles roles) {
  constexpr int depth = Roles::searchedAtOnce;
  const long step = static_cast<long>(roles.searchers) * sparseThreads * depth;
  for (long first = (blockIdx.x * sparseThreads + threadIdx.x - laneInWarp()) * depth;
       first < rows.count; first += step) {
    const auto offsetOf = [&](int at) { return first + at * warpThreads + laneInWarp(); };
    const auto lengthOf = [&](int at) {
      long entries = 0;
      length(rows.first + min(offsetOf(at), rows.count - 1), entries);
      return offsetOf(at) < rows.count ? entries : 0;
    };
    bool any = false;
#pragma unroll
    for (int at = 0; at < depth; ++at) any |= lengthOf(at) > list.longest;
    if (!__any_sync(wholeWarp, any)) continue;
#pragma unroll 1
    for (int at = 0; at < depth; ++at)
      list.add(__ballot_sync(wholeWarp, lengthOf(at) > list.longest), rows.first + offsetOf(at),
               lengthOf(at));
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) ::atomicAdd(list.arrived, 1);
}

template <int Style, int Rank, class Body>
__device__ void runPart(const Body &body, const PartList &list, ListedPart listed, unsigned first) {
  if constexpr (Style > inTeams) {
    body(NestedTeam<Style>{listed.part}, listed.row);
  } else {
    const int spacing = Rank == 1 ? 1 : list.spacing;
    const long column = listed.column + (threadIdx.x & (spacing - 1));
    const PartTeam<Style == inStreams ? 8 : 4> team{
        listed.part, spacing, Rank == 1 || column < list.columns.count, &list.parts[first].finished,
        list.slots + static_cast<long>(first) * spacing * list.reductions};
    if constexpr (Rank == 1)
      body(team, listed.row);
    else
      body(team, listed.row, list.columns.first + min(column, list.columns.count - 1));
  }
}

template <int Style, int Rank, class Length, class Body>
__device__ void takeParts(const Length &length, const Body &body, Range rows, const PartList &list,
                          Roles roles) {
  __shared__ unsigned count;
  if (threadIdx.x == 0) {
    while (*static_cast<volatile unsigned *>(list.arrived) < roles.searchers) __nanosleep(200);
    __threadfence();
    count = *static_cast<volatile unsigned *>(list.count);
    __threadfence();
    if (::atomicAdd(list.arrived, 1) == roles.searchers + roles.takers - 1) {
      __threadfence();
      *list.count = *list.arrived = 0;
    }
  }
  __syncthreads();
  // If the list has overflowed, warps look for the long rows again and take them whole.
  const bool fits = count <= list.capacity;
  const long tasks = fits ? count : rows.count * list.columnGroups();
  constexpr int warps = sparseThreads / warpThreads;
  for (long task = (blockIdx.x - roles.firstTaker) * warps + threadIdx.x / warpThreads;
       task < tasks; task += roles.takers * warps) {
    ListedPart listed{};
    long entries = highest<long>;
    if (fits) {
      listed = list.parts[task];
    } else {
      listed = {rows.first + task % rows.count, task / rows.count * list.spacing};
      length(listed.row, entries);
    }
    if (entries > list.longest)
      runPart<Style, Rank>(body, list, listed, fits ? task - listed.part.number : 0);
  }
}

/// Bounds a kernel's registers. Streams need many for their loads. With columns, the code for parts
/// would take more than is good for the usual rows.
constexpr int residentBlocksFor(int style, [[maybe_unused]] int rank) {
#if __CUDA_ARCH__ >= 800
  if (rank == 2) return 1536 / sparseThreads;
#endif
  return style == inStreams ? 1024 / sparseThreads : 0;
}

template <int Style, class Length, class Body, int Rank>
__global__ void __launch_bounds__(sparseThreads, residentBlocksFor(Style, Rank))
    sparseKernel(const Length length, const Body body, const Range rows,
                 const Numbering<Rank> numbering, const int lanes, const PartList list,
                 const Roles roles) {
  awaitEarlierKernels();
  if (blockIdx.x < roles.searchers) return listLongRows(length, rows, list, roles);
  if (blockIdx.x - roles.firstTaker < roles.takers)
    return takeParts<Style, Rank>(length, body, rows, list, roles);
  const long block =
      blockIdx.x - roles.searchers - (blockIdx.x < roles.firstTaker ? 0 : roles.takers);
  const int sharing = Style > inTeams ? warpThreads : Style == inStreams || Rank == 2 ? 1 : lanes;
  const long point = (block * sparseThreads + threadIdx.x) >> (__ffs(sharing) - 1);
  numbering.at(min(point, numbering.points() - 1), [&](long row, auto... column) {
    long entries = 0;
    length(row, entries);
    const bool isUsual = point < numbering.points() && entries <= list.longest;
    if constexpr (Style == inStreams) {
      // Helpers pose as an owner, since other blocks may be writing what their own rows read.
      const unsigned owners = __ballot_sync(wholeWarp, isUsual);
      if (owners != 0)
        body(StreamTeam{isUsual},
             isUsual ? row : rows.first + point - laneInWarp() + __ffs(owners) - 1);
    } else if constexpr (Style == inTeams) {
      const RowTeam team{sharing, Rank == 1 ? __ballot_sync(wholeWarp, isUsual) : 0};
      if (isUsual) body(team, row, column...);
    } else if (isUsual) {
      body(NestedTeam<Style>{}, row);
    }
  });
}

/// A usual row has `lanes` threads and up to `longest` entries.
template <int Style, class Length, class Body, int Rank>
void launchAs(Region &region, Length length, Body body, Grid<Rank> grid, SparseShape shape,
              int lanes, long longest, long partLength) {
  // Less work than this does not pay for the search, unless the rows are few.
  constexpr long leastWork = 1 << 17;
  constexpr long mostBytes = 32 << 20;
  const Range rows = grid.ranges[0];
  auto *words = static_cast<unsigned *>(region.workspace());
  PartList list{words, words + 1};
  list.columns = Rank == 1 ? Range(0, 1) : grid.ranges[Rank - 1];
  list.spacing = powerOfTwoAtLeast(static_cast<double>(list.columns.count), warpThreads);
  list.reductions = shape.reductions;
  const long partBytes = sizeof(ListedPart) + sizeof(Slot) * list.spacing * list.reductions;
  // A row's last part may be short, so there are up to twice as many as the entries would fill.
  const long most = 2 * shape.entries * list.columnGroups();
  list.longest = max(longest, ceilDiv(most, mostBytes / partBytes));
  list.partLength = max(partLength, list.longest);
  list.capacity = most / list.longest;
  const bool splits = shape.entries * list.columns.count * max(shape.width, 1.0) >= leastWork ||
                      shape.entries / rows.count > list.longest;
  const TemporaryBuffer buffer(region, splits ? list.capacity * partBytes : 0);

  const long usual = ceilDiv(grid.points() * lanes, sparseThreads);
  Roles roles;
  if (buffer.memory) {
    list.parts = reinterpret_cast<ListedPart *>(buffer.memory);
    list.slots = reinterpret_cast<Slot *>(list.parts + list.capacity);
    const long multiprocessors = region.multiprocessors();
    roles.searchers =
        min(ceilDiv(rows.count, Roles::searchedAtOnce * sparseThreads), 4 * multiprocessors);
    roles.firstTaker = roles.searchers + min(usual, 16 * multiprocessors);
    roles.takers = min(ceilDiv(list.capacity, sparseThreads / warpThreads), 4 * multiprocessors);
  } else {
    list.longest = highest<long>;
  }
  launch<sparseKernel<Style, Length, Body, Rank>>(
      region, Body::name, inOneRow(roles.searchers + roles.takers + usual, sparseThreads), length,
      body, rows, Numbering<Rank>(grid), lanes, list, roles);
}

/// The sizes come from figures measured on an H100.
template <Entries Kind, class Length, class Body, int Rank>
void launchRows(Region &region, Length length, Body body, Grid<Rank> grid, SparseShape shape) {
  const long rows = grid.ranges[0].count;
  const double mean = static_cast<double>(shape.entries) / static_cast<double>(rows);
  if constexpr (Kind == Entries::Nested) {
    const auto launch = shape.width >= 128 ? launchAs<16, Length, Body, Rank>
                        : shape.width > 24 ? launchAs<8, Length, Body, Rank>
                        : shape.width > 12 ? launchAs<4, Length, Body, Rank>
                                           : launchAs<2, Length, Body, Rank>;
    launch(region, length, body, grid, shape, warpThreads, 256, 256);
  } else if constexpr (Rank == 2) {
    launchAs<inTeams>(region, length, body, grid, shape, 1, 128, 256);
  } else {
    if constexpr (Kind == Entries::Terms)
      if (mean <= 64 && rows >= 256L * region.multiprocessors())
        return launchAs<inStreams>(region, length, body, grid, shape, 1, 1024, 1024);
    const int lanes = powerOfTwoAtLeast(mean / 4, warpThreads);
    launchAs<inTeams>(region, length, body, grid, shape, lanes, 64L * lanes, 1024);
  }
}

} // namespace detail
#else
namespace detail {

/// One group takes all the entries, so that its threads can share the reductions inside.
struct NestedTeam : Team {
  template <class Body> void each(long first, long end, Body body) const {
    scrambled(end - first, {0, end - first}, [&](long offset) { body(first + offset); });
  }
};

template <class Body> struct InNestedTeam : Body {
  template <class... Indices> void operator()(const Team &team, Indices... indices) const {
    Body::operator()(NestedTeam{team}, indices...);
  }
};

} // namespace detail
#endif

template <Entries Kind, class Length, class Body, int Rank>
void sparseRows(Region &region, [[maybe_unused]] Length length, Body body, Grid<Rank> grid,
                SparseShape shape) {
#ifdef __CUDACC__
  static_cast<void>(Length::name); // Else nvcc warns that it is unused.
  shape.entries = max(shape.entries, 0L);
  if (grid.points() > 0) detail::launchRows<Kind>(region, length, body, grid, shape);
#else
  if constexpr (Kind == Entries::Nested)
    teams(region, detail::InNestedTeam<Body>{body}, grid, {});
  else
    teams(region, body, grid, {Layout::Rows, shape.width});
#endif
}

} // namespace looplift
