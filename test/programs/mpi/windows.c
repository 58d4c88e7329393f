// Other ranks read and change a window between the kernels that use it, under each kind of epoch.
// expect: device
// mpi: yes
// ranks: 2 4
// max-host-fallbacks: 0
// skip-verify: too slow
#include "ranks.h"

// The window has three parts of n elements: for puts, for gets and for sums.
static void reach(MPI_Win window, MPI_Aint base, unsigned *local, int n) {
  MPI_Put(local, n, U, right, base, n, U, window);
  MPI_Get(local + n, n, U, right, base + 4 * n, n, U, window);
  MPI_Accumulate(local + 2 * n, n, U, right, base + 8 * n, n, U, MPI_SUM, window);
}

// Without a fence, a rank uses its own window under a lock of its own.
static void show_locked(const char *what, MPI_Win window, unsigned *exposed, int n) {
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
  show(what, exposed, 3 * n);
  MPI_Win_unlock(rank, window);
  MPI_Barrier(WORLD);
}

static void use(const char *what, MPI_Win window, unsigned *exposed, MPI_Aint base, int n) {
  unsigned *local = make(3 * n);
  fill(exposed, 3 * n, rank);
  for (int step = 0; step < 2; step++) {
    MPI_Win_fence(0, window);
    reach(window, base, local, n);
    MPI_Win_fence(step ? MPI_MODE_NOSUCCEED : 0, window);
    show(what, exposed, 3 * n), show("fence", local, 3 * n);
  }
  show_locked(what, window, exposed, n);
  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, window);
  reach(window, base, local, n);
  MPI_Win_flush(right, window);
  stir(local, 3 * n);
  MPI_Get_accumulate(local, n, U, local + n, n, U, right, base, n, U, MPI_SUM, window);
  MPI_Fetch_and_op(local + 2 * n, local + 2 * n + 1, U, right, base + 4 * n, MPI_SUM, window);
  MPI_Win_unlock(right, window);
  show("lock", local, 3 * n), show_locked(what, window, exposed, n);
  free(local);
}

int main(void) {
  start();
  for (int s = 0; s < 3; s++) {
    const int n = sizes[s];
    unsigned *a = make(3 * n + 9), *allocated;
    MPI_Win window;
    MPI_Win_create(a + 5, 12 * n, 1, MPI_INFO_NULL, WORLD, &window);
    use("created", window, a + 5, 0, n);
    MPI_Win_free(&window);
    show("freed", a, 3 * n + 9);

    MPI_Win_allocate(12 * n, 1, MPI_INFO_NULL, WORLD, &allocated, &window);
    use("allocated", window, allocated, 0, n);
    MPI_Win_free(&window);

    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, a, 12 * n);
    MPI_Get_address(a, &address);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
    use("dynamic", window, a, address, n);
    MPI_Win_detach(window, a);
    show("detached", a, 3 * n + 9);
    MPI_Win_free(&window);
    free(a);
  }
  MPI_Finalize();
}
