#include "nccl_team.h"

#if __has_include(<nccl.h>)

#include <dlfcn.h>
#include <fmt/core.h>
#include <nccl.h>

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

void check_nccl(ncclResult_t status, const char* call) {
  if (status == ncclSuccess) return;
  throw TrainingError(fmt::format("{} failed: {}", call, GNNTRAIN_NCCL_CALL(ncclGetErrorString)(status)),
                      "run again with NCCL_DEBUG=WARN, which says why");
}

class Communicator final : public NcclTeam {
 public:
  Communicator(const Team& team, Stream& stream) : stream_(stream) {
    ncclUniqueId id = {};
    if (team.index == 0) check_nccl(GNNTRAIN_NCCL_CALL(ncclGetUniqueId)(&id), "ncclGetUniqueId");
    team.broadcast(std::as_writable_bytes(std::span(&id, 1)));
    check_nccl(GNNTRAIN_NCCL_CALL(ncclCommInitRank)(&handle_, static_cast<int>(team.count), id,
                                                    static_cast<int>(team.index)),
               "ncclCommInitRank");
  }

  // Destroying it would wait for ranks that a failure has left behind. A run that succeeds has no sum under
  // way by now.
  ~Communicator() override { GNNTRAIN_NCCL_CALL(ncclCommAbort)(handle_); }

  void add_up(DevicePtr<float> values, std::size_t count) override {
    check_nccl(
        all_reduce_(values.address(), values.address(), count, ncclFloat, ncclSum, handle_, stream_.handle()),
        "ncclAllReduce");
  }

 private:
  Stream& stream_;
  ncclComm_t handle_ = nullptr;
  decltype(&ncclAllReduce) all_reduce_ = GNNTRAIN_NCCL_CALL(ncclAllReduce);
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
