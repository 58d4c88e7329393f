// Kernels run beside the buffers of requests in flight, and see what arrived, whichever call ends them.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// skip-verify: too slow
#include "ranks.h"

enum { COUNT = 4, WAYS = 9 };

static void finish(int way, MPI_Request *requests) {
  int done = 0, flag = 0, which[COUNT], some;
  while (done < COUNT) switch (way) {
    case 0: MPI_Wait(&requests[done++], MPI_STATUS_IGNORE); break;
    case 1: MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE), done = COUNT; break;
    case 2: MPI_Waitany(COUNT, requests, which, MPI_STATUS_IGNORE), done++; break;
    case 3: MPI_Waitsome(COUNT, requests, &some, which, MPI_STATUSES_IGNORE), done += some; break;
    case 4: MPI_Test(&requests[done], &flag, MPI_STATUS_IGNORE), done += flag; break;
    case 5: MPI_Testall(COUNT, requests, &flag, MPI_STATUSES_IGNORE), done = flag * COUNT; break;
    case 6: MPI_Testany(COUNT, requests, which, &flag, MPI_STATUS_IGNORE), done += flag; break;
    case 7: MPI_Testsome(COUNT, requests, &some, which, MPI_STATUSES_IGNORE), done += some; break;
    // This one leaves the request allocated, though its data has arrived.
    case 8: MPI_Request_get_status(requests[done], &flag, MPI_STATUS_IGNORE), done += flag; break;
    }
}

// One block holds a halo, an edge, the interior, an edge and a halo, of n elements each.
static void exchange(int n, int way, int persistent) {
  unsigned *a = make(5 * n);
  MPI_Request requests[COUNT];
  (persistent ? MPI_Recv_init : MPI_Irecv)(a, n, U, left, 0, WORLD, &requests[0]);
  (persistent ? MPI_Recv_init : MPI_Irecv)(a + 4 * n, n, U, right, 1, WORLD, &requests[1]);
  (persistent ? MPI_Send_init : MPI_Isend)(a + 3 * n, n, U, right, 0, WORLD, &requests[2]);
  (persistent ? MPI_Ssend_init : MPI_Issend)(a + n, n, U, left, 1, WORLD, &requests[3]);
  for (int step = 0; step <= persistent; step++) {
    if (persistent) {
      stir(a, 5 * n);
      MPI_Start(&requests[0]);
      MPI_Startall(COUNT - 1, requests + 1);
    }
    // A buffer that is being sent may still be read.
    fill(a + 2 * n, n, total(a + n, 3 * n));
    if (way % 2) MPI_Barrier(WORLD);
    stir(a + 2 * n, n);
    finish(way, requests);
    show(persistent ? "persistent" : "nonblocking", a, 5 * n);
    if (way == 8) MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
  }
  for (int r = 0; persistent && r < COUNT; r++) MPI_Request_free(&requests[r]);
  show("afterwards", a, 5 * n);
  free(a);
}

// A cancelled receive changes nothing, and a send goes on after its request is freed.
static void abandon(int n) {
  unsigned *out = make(n), *in = make(n);
  MPI_Request request;
  MPI_Irecv(in, n, U, left, 9, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  show("cancelled", in, n);
  MPI_Isend(out, n, U, right, 2, WORLD, &request);
  MPI_Request_free(&request);
  fill(in, n, total(out, n));
  MPI_Recv(in, n, U, left, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  show("freed", in, n), show("sent", out, n);
  free(out), free(in);
}

int main(void) {
  start();
  for (int s = 0; s < 3; s++) {
    // Large messages take every fourth way.
    for (int way = 0; way < WAYS; way += s == 2 ? 4 : 1)
      for (int persistent = 0; persistent < 2; persistent++) exchange(sizes[s], way, persistent);
    abandon(sizes[s]);
  }
  MPI_Finalize();
}
