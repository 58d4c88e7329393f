// Collectives send and receive the arrays of kernels, and never look at arguments that the standard ignores.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// skip-verify: too slow
#include "ranks.h"

#define NO_TYPE MPI_DATATYPE_NULL
static unsigned *out, *in, *other;
static long room;
static int nonblocking;

static void done(const char *what) { show(what, in, room), stir(out, room); }

// Calls either form. A kernel runs while the nonblocking one is in flight.
#define CALL(Blocking, Nonblocking, ...)                                                           \
  do {                                                                                             \
    MPI_Request request;                                                                           \
    if (nonblocking) {                                                                             \
      MPI_##Nonblocking(__VA_ARGS__, &request);                                                    \
      stir(other, 2000);                                                                           \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                                                       \
    } else {                                                                                       \
      MPI_##Blocking(__VA_ARGS__);                                                                 \
    }                                                                                              \
    done(#Blocking);                                                                               \
  } while (0)

static void reductions(int n, int in_place, const int *counts) {
  const void *from = in_place ? MPI_IN_PLACE : out;
  const int is_root = rank == 1;
  CALL(Reduce, Ireduce, is_root ? from : out, is_root ? in : NULL, n, U, MPI_SUM, 1, WORLD);
  CALL(Allreduce, Iallreduce, from, in, n, U, MPI_BXOR, WORLD);
  CALL(Scan, Iscan, from, in, n, U, MPI_SUM, WORLD);
  // In place, these leave the rest of the buffer undefined.
  if (in_place) return;
  CALL(Reduce_scatter, Ireduce_scatter, from, in, counts, U, MPI_SUM, WORLD);
  CALL(Reduce_scatter_block, Ireduce_scatter_block, from, in, n, U, MPI_SUM, WORLD);
}

static void rooted(int n, int in_place, const int *counts, const int *starts) {
  const int is_root = rank == 1, stays = is_root && in_place, mine = counts[rank];
  const MPI_Datatype whole = is_root ? U : NO_TYPE, part = stays ? NO_TYPE : U;
  if (!is_root) counts = starts = NULL;
  CALL(Bcast, Ibcast, in + 1, n, U, in_place, WORLD);
  CALL(Gather, Igather, stays ? MPI_IN_PLACE : out, n, part, is_root ? in : NULL, n, whole, 1, WORLD);
  CALL(Gatherv, Igatherv, stays ? MPI_IN_PLACE : out, mine, part, is_root ? in : NULL, counts, starts,
       whole, 1, WORLD);
  CALL(Scatter, Iscatter, is_root ? out : NULL, n, whole, stays ? MPI_IN_PLACE : in, n, part, 1, WORLD);
  CALL(Scatterv, Iscatterv, is_root ? out : NULL, counts, starts, whole, stays ? MPI_IN_PLACE : in,
       mine, part, 1, WORLD);
}

static void all_to_all(int n, int in_place, const int *counts, const int *starts) {
  const void *from = in_place ? MPI_IN_PLACE : out;
  const MPI_Datatype type = in_place ? NO_TYPE : U, types[] = {U, U, U, U};
  int pairs[MOST_RANKS], offsets[MOST_RANKS];
  for (int r = 0; r < ranks; r++) pairs[r] = n - r - rank, offsets[r] = 4 * starts[r];
  CALL(Allgather, Iallgather, from, n, type, in, n, U, WORLD);
  CALL(Allgatherv, Iallgatherv, from, counts[rank], type, in, counts, starts, U, WORLD);
  CALL(Alltoall, Ialltoall, from, n, type, in, n, U, WORLD);
  CALL(Alltoallv, Ialltoallv, from, in_place ? NULL : pairs, in_place ? NULL : starts, type, in,
       pairs, starts, U, WORLD);
  CALL(Alltoallw, Ialltoallw, from, in_place ? NULL : pairs, in_place ? NULL : offsets,
       in_place ? NULL : types, in, pairs, offsets, types, WORLD);
}

// A line of ranks, whose ends lack a neighbour.
static void neighbours(int n) {
  MPI_Comm line;
  MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line);
  const int counts[] = {n - 1, n - 1}, starts[] = {n + 2, 0};
  const MPI_Aint offsets[] = {4 * (n + 2), 0};
  const MPI_Datatype types[] = {U, U};
  CALL(Neighbor_allgather, Ineighbor_allgather, out, n, U, in, n, U, line);
  CALL(Neighbor_allgatherv, Ineighbor_allgatherv, out, n - 1, U, in, counts, starts, U, line);
  CALL(Neighbor_alltoall, Ineighbor_alltoall, out, n, U, in, n, U, line);
  CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, starts, U, in, counts, starts, U, line);
  CALL(Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, offsets, types, in, counts, offsets,
       types, line);
  MPI_Comm_free(&line);
}

int main(void) {
  start();
  for (int s = 0; s < 3; s++) {
    // Parts differ in size, and lie in reverse order with gaps.
    const int n = sizes[s];
    int counts[MOST_RANKS], starts[MOST_RANKS];
    for (int r = 0; r < ranks; r++) counts[r] = n - r, starts[r] = (ranks - 1 - r) * (n + 2);
    room = ranks * (n + 2L), out = make(room), in = make(room), other = make(2000);
    for (nonblocking = 0; nonblocking < 2; nonblocking++) {
      for (int in_place = 0; in_place < 2; in_place++) {
        // Large messages take two of the four combinations.
        if (s == 2 && in_place != nonblocking) continue;
        reductions(n, in_place, counts);
        rooted(n, in_place, counts, starts);
        all_to_all(n, in_place, counts, starts);
      }
      if (s < 2 || nonblocking) neighbours(n);
    }
    free(out), free(in), free(other);
  }
  MPI_Finalize();
}
