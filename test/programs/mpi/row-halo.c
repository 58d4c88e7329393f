// An exchange of rows moves only them: 8 KB at each step, or 32 KiB of pages, from grids of 1 MB.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// max-bytes-moved: 5400000
#include "ranks.h"

enum { ROWS = 500, COLUMNS = 500, STEPS = 40 };

static void smooth(unsigned *next, const unsigned *now) {
#pragma omp parallel for
  for (int i = 1; i < ROWS - 1; i++)
    for (int j = 1; j < COLUMNS - 1; j++)
      next[i * COLUMNS + j] = now[(i - 1) * COLUMNS + j] + 3 * now[(i + 1) * COLUMNS + j] +
                              5 * now[i * COLUMNS + j - 1] + 2 * now[i * COLUMNS + j + 1];
}

int main(void) {
  start();
  unsigned *now = make(ROWS * COLUMNS), *next = make(ROWS * COLUMNS);
  for (int step = 0; step < STEPS; step++) {
    MPI_Request requests[4];
    MPI_Irecv(now, COLUMNS, U, left, 0, WORLD, &requests[0]);
    MPI_Irecv(now + (ROWS - 1) * COLUMNS, COLUMNS, U, right, 1, WORLD, &requests[1]);
    MPI_Isend(now + (ROWS - 2) * COLUMNS, COLUMNS, U, right, 0, WORLD, &requests[2]);
    MPI_Isend(now + COLUMNS, COLUMNS, U, left, 1, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    smooth(next, now);
    unsigned *held = now;
    now = next, next = held;
  }
  show("grid", now, ROWS * COLUMNS);
  MPI_Finalize();
}
