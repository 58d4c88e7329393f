// Ranks exchange one element at each end, and nothing else leaves the device.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// min-kernels: 22
// max-kernels: 22
// max-bytes-moved: 1998
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int n = 40000 / ranks;
  const int neighbours[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
  int *now = malloc((n + 2) * sizeof *now), *next = malloc((n + 2) * sizeof *next);
#pragma omp parallel for
  for (int i = 1; i <= n; i++) now[i] = (rank * n + i) % 97;
  for (int step = 0; step < 20; step++) {
    MPI_Request requests[2];
    int *edge = now;
    for (int side = 0; side < 2; side++, edge += n + 1)
      MPI_Irecv(edge, 1, MPI_INT, neighbours[side], side, MPI_COMM_WORLD, &requests[side]);
    MPI_Send(now + 1, 1, MPI_INT, neighbours[0], 1, MPI_COMM_WORLD);
    MPI_Send(now + n, 1, MPI_INT, neighbours[1], 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#pragma omp parallel for
    for (int i = 1; i <= n; i++) next[i] = (now[i - 1] + 2 * now[i + 1]) % 1009;
    int *held = now;
    now = next, next = held;
  }
  long sum = 0, total;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 1; i <= n; i++) sum += now[i] * (long)(rank * n + i);
  MPI_Reduce(&sum, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld\n", total);
  MPI_Finalize();
}
