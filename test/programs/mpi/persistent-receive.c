// Kernels see what a persistent receive brought, though others ran between MPI_Start and MPI_Wait.
// expect: any
// mpi: yes
#include <mpi.h>
#include <stdio.h>
#define N 32
double u[N][N], v[N][N], edge[N];
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Datatype column;
  MPI_Type_vector(N, 1, N, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Request request;
  MPI_Recv_init(&u[0][0], 1, column, 0, 0, MPI_COMM_SELF, &request);
  for (int step = 1; step <= 3; step++) {
    for (int i = 0; i < N; i++) edge[i] = 100 * step;
    MPI_Start(&request);
#pragma omp parallel for
    for (int i = 0; i < N; i++)
      for (int j = 2; j < N; j++) v[i][j] += u[i][j - 1];
    MPI_Send(edge, N, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#pragma omp parallel for
    for (int i = 0; i < N; i++) v[i][1] += u[i][0];
  }
  printf("%g\n", v[N / 2][1]);
  MPI_Finalize();
}
