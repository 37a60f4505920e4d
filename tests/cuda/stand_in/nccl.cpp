// The calls of NCCL. Those that end a communicator are missing on purpose: they wait for other ranks.
#include <atomic>
#include <deque>
#include <thread>

#include "stand_in/machine.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

namespace {

std::function<void(std::span<float>)> own_edges;

}  // namespace

void gnntrain::stand_in::carry_nccl_with(std::function<void(std::span<float>)> add_up) {
  own_edges = std::move(add_up);
}

#if __has_include(<nccl.h>)

#include <nccl.h>

struct ncclComm {  // NOLINT(readability-identifier-naming)
  int device = 0;
  int sums = 0;
  std::atomic<ncclResult_t> error = ncclSuccess;
};

namespace {

constexpr char kIdMark = 42;

std::deque<ncclComm> communicators;

// Real NCCL takes the devices of all ranks to differ, and their ids to be the one that was made.
ncclResult_t check_team(int nranks, const ncclUniqueId& id, int rank, int device) {
  if (id.internal[0] != kIdMark || rank < 0 || rank >= nranks) return ncclInvalidArgument;
  std::vector<float> users(static_cast<std::size_t>(machine().settings.devices));
  users[static_cast<std::size_t>(device)] = 1;
  own_edges(users);
  return users[static_cast<std::size_t>(device)] == 1 ? ncclSuccess : ncclInvalidUsage;
}

}  // namespace

extern "C" {

const char* ncclGetErrorString(ncclResult_t result) {
  if (result == ncclRemoteError) return "remote process exited or there was a network error";
  return result == ncclInvalidUsage ? "invalid usage" : "invalid argument";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  *uniqueId = {{kIdMark}};
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank) {
  const int device = machine().caller().device;
  const ncclResult_t status = check_team(nranks, commId, rank, device);
  if (status == ncclSuccess) *comm = &communicators.emplace_back(device);
  return status;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  *asyncError = comm->error;
  return ncclSuccess;
}

// Unlike other work, it is not put off: a real GPU would run it while its host waits for another rank.
ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, std::size_t count, ncclDataType_t datatype,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  const cudaError_t status = runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (queue == nullptr || queue->device != comm->device || sendbuff != recvbuff || datatype != ncclFloat ||
        op != ncclSum || !state.memory.on_device(recvbuff, count * sizeof(float), queue->device)) {
      return cudaErrorInvalidValue;
    }
    if (++comm->sums == state.settings.failing_sum) {
      state.streams.enqueue(*queue, 0, [comm] {
        comm->error = ncclRemoteError;
        while (true) std::this_thread::sleep_for(std::chrono::hours(1));
      });
      return cudaSuccess;
    }
    Streams::run(state.enqueue(*queue, state.settings.kernel_seconds, queue->device, [=] {
      const std::span values(static_cast<float*>(recvbuff), count);
      std::vector<float> on_host(values.begin(), values.end());
      own_edges(on_host);
      std::ranges::copy(on_host, values.begin());
      return Fault();
    }));
    return cudaSuccess;
  });
  return status == cudaSuccess ? ncclSuccess : ncclInvalidArgument;
}

}  // extern "C"

#endif
