// Kernels see what MPI_Irecv brought when its request is an element of a std::vector.
// expect: any
// mpi: yes
#include <cstdio>
#include <mpi.h>
#include <vector>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const int n = 1000;
  std::vector<double> u(n + 1, 1.0), v(n + 1, 0.0);
  std::vector<MPI_Request> requests(2);
  for (int step = 1; step <= 3; step++) {
    double edge = 100 * step;
    MPI_Irecv(&u[n / 2], 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[0]);
#pragma omp parallel for
    for (int i = 0; i < n; i++)
      if (i != n / 2) v[i] += u[i];
    MPI_Isend(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
#pragma omp parallel for
    for (int i = 0; i < n; i++) v[i] += u[i];
  }
  std::printf("%g\n", v[n / 2]);
  MPI_Finalize();
}
