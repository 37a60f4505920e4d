#include "nccl_team.h"

#if __has_include(<nccl.h>)

#include <dlfcn.h>
#include <fmt/core.h>
#include <nccl.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/error.h"

#ifdef GNNTRAIN_CUDA_STAND_IN
#include "stand_in/control.h"
#define GNNTRAIN_NCCL_CALL(name) name
#else
#define GNNTRAIN_NCCL_CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))
#endif

namespace gnntrain::cuda {
namespace {

[[maybe_unused]] void* library() {
  static void* const handle = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

TrainingError failure(ncclResult_t status, const char* what) {
  return {fmt::format("{} failed: {}", what, GNNTRAIN_NCCL_CALL(ncclGetErrorString)(status)),
          "run again with NCCL_DEBUG=WARN, which says why"};
}

void check_nccl(ncclResult_t status, const char* call) {
  if (status != ncclSuccess) throw failure(status, call);
}

// The communicator is left to the end of the process. Destroying or aborting one waits for the host's other
// ranks to do the same, which they never will if this one alone has failed.
class Communicator final : public NcclTeam {
 public:
  Communicator(const Team& team, Stream& stream) : stream_(stream) {
    ncclUniqueId id = {};
    if (team.index == 0) check_nccl(GNNTRAIN_NCCL_CALL(ncclGetUniqueId)(&id), "ncclGetUniqueId");
    team.broadcast(std::as_writable_bytes(std::span(&id, 1)));
    check_nccl(GNNTRAIN_NCCL_CALL(ncclCommInitRank)(&handle_, static_cast<int>(team.count), id,
                                                    static_cast<int>(team.index)),
               "ncclCommInitRank");
    watcher_ = std::jthread([this, abort = team.abort](const std::stop_token& stop) { watch(stop, abort); });
  }

  // The watcher must see the last sum through.
  ~Communicator() override { stream_.drain_quietly(); }

  void add_up(DevicePtr<float> values, std::size_t count) override {
    check_nccl(
        all_reduce_(values.address(), values.address(), count, ncclFloat, ncclSum, handle_, stream_.unheld()),
        "ncclAllReduce");
  }

 private:
  // A sum that loses its network never ends, nor does any wait for the GPU. Only asking shows the fault.
  void watch(const std::stop_token& stop, const std::function<void(const Error&)>& abort) const {
    constexpr std::chrono::milliseconds kInterval{250};
    std::mutex mutex;
    std::condition_variable_any wake;
    std::unique_lock lock(mutex);
    while (!wake.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
      ncclResult_t state = ncclSuccess;
      const ncclResult_t status = GNNTRAIN_NCCL_CALL(ncclCommGetAsyncError)(handle_, &state);
      if (status != ncclSuccess) abort(failure(status, "ncclCommGetAsyncError"));
      if (state != ncclSuccess && state != ncclInProgress) abort(failure(state, "summing gradients by NCCL"));
    }
  }

  Stream& stream_;
  ncclComm_t handle_ = nullptr;
  decltype(&ncclAllReduce) all_reduce_ = GNNTRAIN_NCCL_CALL(ncclAllReduce);
  std::jthread watcher_;
};

}  // namespace

std::string obstacle_to_nccl() {
#ifndef GNNTRAIN_CUDA_STAND_IN
  if (library() == nullptr) return "libnccl.so.2 cannot be loaded; add its folder to LD_LIBRARY_PATH";
#endif
  return {};
}

std::unique_ptr<NcclTeam> join_nccl(const Team& team, Stream& stream) {
#ifdef GNNTRAIN_CUDA_STAND_IN
  stand_in::carry_nccl_with(team.add_up);
#endif
  return std::make_unique<Communicator>(team, stream);
}

}  // namespace gnntrain::cuda

#else

namespace gnntrain::cuda {

std::string obstacle_to_nccl() { return "this build has no NCCL"; }

std::unique_ptr<NcclTeam> join_nccl(const Team& /*team*/, Stream& /*stream*/) { return nullptr; }

}  // namespace gnntrain::cuda

#endif
