/* Just enough of MPI for one receive, whose message is all sevens and arrives at the wait. */
typedef int MPI_Request;
#define MPI_DOUBLE 8
int MPI_Irecv(void *buffer, int count, int type, int source, int tag, int group, MPI_Request *request);
int MPI_Wait(MPI_Request *request, void *status);
