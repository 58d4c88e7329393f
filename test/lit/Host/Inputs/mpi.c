#include "mpi.h"

static double *pending;

int MPI_Irecv(void *buffer, int count, int type, int source, int tag, int group, MPI_Request *request) {
  pending = buffer;
  *request = count;
  return 0;
}

int MPI_Wait(MPI_Request *request, void *status) {
  for (int i = 0; i < *request; i++) pending[i] = 7;
  return 0;
}
