// A datatype of absolute addresses (MPI_BOTTOM) sends the results in two arrays.
// expect: any
// mpi: yes
#include <mpi.h>
#include <stdio.h>
#define N 100
double x[N], y[N], got[2 * N];
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Aint at[2];
  MPI_Get_address(x, &at[0]);
  MPI_Get_address(y, &at[1]);
  MPI_Datatype both;
  MPI_Type_create_hindexed_block(2, N, at, MPI_DOUBLE, &both);
  MPI_Type_commit(&both);
#pragma omp parallel for
  for (int i = 0; i < N; i++) x[i] = 1, y[i] = 2;
  MPI_Sendrecv(MPI_BOTTOM, 1, both, 0, 0, got, 2 * N, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  printf("%g %g\n", got[0], got[N]);
  MPI_Finalize();
}
