// An exchange of columns moves only them: 8 KB at each step, though they cross every page of 1 MB.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// max-bytes-moved: 4500000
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
  MPI_Datatype column;
  MPI_Type_vector(ROWS, 1, COLUMNS, U, &column);
  MPI_Type_commit(&column);
  for (int step = 0; step < STEPS; step++) {
    MPI_Request requests[2];
    MPI_Sendrecv(now + COLUMNS - 2, 1, column, right, 0, now, 1, column, left, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Irecv(now + COLUMNS - 1, 1, column, right, 1, WORLD, &requests[0]);
    MPI_Isend(now + 1, 1, column, left, 1, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    smooth(next, now);
    unsigned *held = now;
    now = next, next = held;
  }
  show("grid", now, ROWS * COLUMNS);
  MPI_Finalize();
}
