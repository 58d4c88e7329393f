// A derived datatype moves the elements that it names, wherever they lie, and no others change.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// skip-verify: too slow
#include "ranks.h"

// Sends `count` items from `from` elements into one array to `to` elements into another, both
// blocking and not. The second time, the type is freed while the requests are in flight.
static void pass(const char *what, MPI_Datatype type, int count, long n, long from, long to) {
  unsigned *out = make(n), *in = make(n), *other = make(n);
  MPI_Request requests[2];
  MPI_Type_commit(&type);
  MPI_Sendrecv(out + from, count, type, right, 0, in + to, count, type, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  show(what, in, n), stir(out, n);
  MPI_Irecv(out + to, count, type, right, 1, WORLD, &requests[0]);
  MPI_Isend(in + from, count, type, left, 1, WORLD, &requests[1]);
  MPI_Type_free(&type);
  stir(other, n);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  show(what, out, n);
  free(out), free(in), free(other);
}

// The faces of a grid, one element thick, across each axis.
static void faces(int dimensions, const int *sides) {
  long n = 1;
  for (int d = 0; d < dimensions; d++) n *= sides[d];
  long stride = n;
  for (int axis = 0; axis < dimensions; axis++) {
    int face[3], starts[3] = {1, 1, 1};
    for (int d = 0; d < dimensions; d++) face[d] = d == axis ? 1 : sides[d] - 2;
    starts[axis] = 0, stride /= sides[axis];
    MPI_Datatype type;
    MPI_Type_create_subarray(dimensions, sides, face, starts, MPI_ORDER_C, U, &type);
    pass("face", type, 1, n, (sides[axis] - 2) * stride, 0);
  }
}

int main(void) {
  start();
  faces(2, (int[]){70, 1100}), faces(3, (int[]){12, 30, 40}), faces(3, (int[]){3, 520, 520});
  for (int s = 0; s < 3; s++) {
    const int n = sizes[s];
    MPI_Datatype type, column;
    MPI_Type_vector(n / 4, 4, 5, U, &type);
    pass("vector", type, 1, 2 * n, 3, n / 2);
    // Its items interleave, and each reaches far past its extent.
    MPI_Type_vector(n / 3, 1, 4, U, &column);
    MPI_Type_create_resized(column, 0, sizeof(unsigned), &type);
    pass("resized", type, 3, 2 * n, 0, 1);
    MPI_Type_free(&column);
    // These lie before the address that the call is given.
    MPI_Type_indexed(2, (int[]){n / 2, n / 2}, (int[]){2, -n}, U, &type);
    pass("negative displacement", type, 1, 2 * n, n, n + 5);
    MPI_Type_vector(n / 2, 2, -3, U, &type);
    pass("negative stride", type, 1, 2 * n, 2 * n - 2, 2 * n - 7);
    MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 5}, (MPI_Datatype[]){U, MPI_BYTE},
                           &type);
    pass("struct", type, n / 2 + n / 8, 2 * n, 0, 2);
  }
  MPI_Finalize();
}
