// Preloaded into ranks, it never returns from the call that STALLED_CALL names, as MPI may on a stalled link.
#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace {

void stall_if_named(std::string_view call) {
  const char* named = std::getenv("STALLED_CALL");
  if (named == nullptr || call != named) return;
  for (;;) pause();
}

}  // namespace

extern "C" {

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  stall_if_named("MPI_Init_thread");
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  stall_if_named("MPI_Comm_dup");
  return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  stall_if_named("MPI_Improbe");
  return PMPI_Improbe(source, tag, comm, flag, message, status);
}

int MPI_Finalize() {
  stall_if_named("MPI_Finalize");
  return PMPI_Finalize();
}

}  // extern "C"
