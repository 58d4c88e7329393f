// MPI-IO saves what kernels wrote, and kernels see what it loads.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
#include "ranks.h"

// Each rank writes a part of the file, and reads its neighbour's.
static void save_and_load(MPI_File file, int n, int way) {
  unsigned *out = make(2 * n), *in = make(2 * n);
  const MPI_Offset mine = 4L * n * rank, theirs = 4L * n * right;
  MPI_Status status;
  MPI_Request request;
  MPI_Datatype every_other;
  MPI_Type_vector(n / 4, 4, 8, U, &every_other);
  MPI_Type_commit(&every_other);

  MPI_File_seek(file, mine, MPI_SEEK_SET);
  if (way == 0) MPI_File_write(file, out + 1, n, U, &status);
  if (way == 1) MPI_File_write_at_all(file, mine, out, 1, every_other, &status);
  if (way == 2) MPI_File_iwrite_at(file, mine, out, n, U, &request);
  if (way == 3) MPI_File_write_all_begin(file, out, n, U);
  stir(in, 2 * n);
  if (way == 2) MPI_Wait(&request, &status);
  if (way == 3) MPI_File_write_all_end(file, out, &status);
  MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);

  MPI_File_seek(file, theirs, MPI_SEEK_SET);
  if (way == 0) MPI_File_read_at(file, theirs, in + 3, n, U, &status);
  if (way == 1) MPI_File_read_all(file, in, 1, every_other, &status);
  if (way == 2) MPI_File_iread(file, in, n, U, &request), stir(in + n, n);
  if (way == 3) MPI_File_read_at_all_begin(file, theirs, in, n, U), stir(in + n, n);
  if (way == 2) MPI_Wait(&request, &status);
  if (way == 3) MPI_File_read_at_all_end(file, in, &status);
  show("loaded", in, 2 * n);
  MPI_Barrier(WORLD);
  MPI_Type_free(&every_other);
  free(out), free(in);
}

int main(void) {
  start();
  MPI_File file;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(WORLD, "saved", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  for (int s = 0; s < 3; s++)
    for (int way = 0; way < 4; way++) save_and_load(file, sizes[s], way);
  MPI_File_close(&file);
  MPI_Finalize();
}
