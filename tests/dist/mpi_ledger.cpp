// Preloaded into ranks, it prints at MPI_Finalize how many messages have been sent and not received. As on a
// slow network, no empty message is ever found waiting.
#include <mpi.h>

#include <cstdio>

namespace {

long unreceived = 0;

bool is_empty(const MPI_Status& status) {
  int bytes = 0;
  PMPI_Get_count(&status, MPI_BYTE, &bytes);
  return bytes == 0;
}

}  // namespace

extern "C" {

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++unreceived;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status* status) {
  --unreceived;
  return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Imrecv(void* buf, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  --unreceived;
  return PMPI_Imrecv(buf, count, type, message, request);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  MPI_Status found = {};
  const int result = PMPI_Iprobe(source, tag, comm, flag, &found);
  if (*flag != 0 && is_empty(found)) *flag = 0;
  if (status != MPI_STATUS_IGNORE) *status = found;
  return result;
}

int MPI_Finalize() {
  PMPI_Allreduce(MPI_IN_PLACE, &unreceived, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  std::fprintf(stderr, "unreceived messages: %ld\n", unreceived);
  return PMPI_Finalize();
}

}  // extern "C"
