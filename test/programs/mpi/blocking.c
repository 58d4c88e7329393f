// Each blocking call sends what kernels wrote, and kernels see what it receives.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
#include "ranks.h"

typedef int Send(const void *, int, MPI_Datatype, int, int, MPI_Comm);

static void exchange(int n) {
  // Messages start inside a page, and are shorter than the room for them.
  const int room = n + 20;
  unsigned *out = make(room), *in = make(room);
  Send *const sends[] = {MPI_Send, MPI_Ssend, MPI_Bsend};
  // MPI copies into the attached buffer long after it was handed over.
  int bytes = 4 * n + MPI_BSEND_OVERHEAD;
  unsigned *spare = make(bytes / 4 + 1);
  MPI_Buffer_attach(spare, bytes);
  for (int way = 0; way < 3; way++) {
    if (rank % 2) MPI_Recv(in + 3, n + 9, U, left, 0, WORLD, MPI_STATUS_IGNORE);
    sends[way](out + 5, n, U, right, 0, WORLD);
    if (rank % 2 == 0) MPI_Recv(in + 3, n + 9, U, left, 0, WORLD, MPI_STATUS_IGNORE);
    stir(out, room), show("send", in, room);
  }
  MPI_Buffer_detach(&spare, &bytes);

  MPI_Sendrecv(out, n, U, right, 1, in + 7, n, U, left, 1, WORLD, MPI_STATUS_IGNORE);
  show("sendrecv", in, room);
  MPI_Sendrecv_replace(in + 1, n, U, left, 2, right, 2, WORLD, MPI_STATUS_IGNORE);
  show("replace", in, room);
  MPI_Sendrecv(out, n, U, MPI_PROC_NULL, 3, in, n, U, MPI_PROC_NULL, 3, WORLD, MPI_STATUS_IGNORE);
  show("nobody", in, room);

  MPI_Request request;
  MPI_Message message;
  stir(out, room);
  MPI_Isend(out, n, U, right, 4, WORLD, &request);
  MPI_Mprobe(left, 4, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, n, U, &message, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  show("matched", in, room);

  int packed = 0, unpacked = 0;
  stir(out, room);
  MPI_Pack(out, n, U, in, 4 * room, &packed, WORLD);
  stir(out, room);
  MPI_Sendrecv_replace(in, packed, MPI_PACKED, right, 5, left, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Unpack(in, packed, &unpacked, out + 2, n, U, WORLD);
  show("packed", out, room);
  free(out), free(in), free(spare);
}

int main(void) {
  start();
  for (int s = 0; s < 3; s++) exchange(sizes[s]);
  MPI_Finalize();
}
