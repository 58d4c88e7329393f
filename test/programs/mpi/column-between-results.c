// A column that arrives while a kernel's results lie between its elements is kept, as are they.
// expect: any
// mpi: yes
#include <mpi.h>
#include <stdio.h>
#define N 32
double u[N][N], edge[N];
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Datatype column;
  MPI_Type_vector(N, 1, N, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  for (int i = 0; i < N; i++) edge[i] = 100;
  MPI_Request request;
  MPI_Irecv(&u[0][0], 1, column, 0, 0, MPI_COMM_SELF, &request);
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 1; j < N; j++) u[i][j] += 1;
  MPI_Send(edge, N, MPI_DOUBLE, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  double s = 0;
  for (int i = 0; i < N; i++) s += u[i][0];
  printf("%g\n", s);
  MPI_Finalize();
}
