#include "held_launches.h"

#include <algorithm>
#include <utility>

#include "check.h"

namespace gnntrain::cuda {
namespace {

constexpr std::size_t kMostKnown = 32;
// To make a graph takes as long as this many updates save.
constexpr std::uint64_t kStepsToPayForGraph = 8;

bool takes_update(cudaGraphExec_t graph, cudaGraph_t captured) {
  cudaGraphExecUpdateResultInfo result = {};
  if (cudaGraphExecUpdate(graph, captured, &result) == cudaSuccess) return true;
  cudaGetLastError();  // CUB would take it for its own.
  return false;
}

}  // namespace

HeldLaunches::~HeldLaunches() {
  for (const Known& each : known_) cudaGraphExecDestroy(each.graph);
}

void HeldLaunches::hold(cudaStream_t stream) {
  if (made_ > kMostKnown + started_ / kStepsToPayForGraph) return;
  // In this mode, any thread may allocate and wait meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  is_holding_ = true;
}

cudaError_t HeldLaunches::start(cudaStream_t stream) noexcept {
  if (!std::exchange(is_holding_, false)) return failure_;
  cudaGraph_t captured = nullptr;
  cudaError_t status = cudaStreamEndCapture(stream, &captured);
  if (status == cudaSuccess) {
    status = start(captured, stream);
    cudaGraphDestroy(captured);
  }
  if (failure_ == cudaSuccess) failure_ = status;
  return failure_;
}

cudaError_t HeldLaunches::start(cudaGraph_t captured, cudaStream_t stream) {
  Known wanted = {.launches = 0, .is_odd = started_ % 2 == 1, .graph = nullptr};
  cudaError_t status = cudaGraphGetNodes(captured, nullptr, &wanted.launches);
  if (status != cudaSuccess || wanted.launches == 0) return status;
  const auto like = std::ranges::find_if(known_, [&](const Known& each) {
    return each.launches == wanted.launches && each.is_odd == wanted.is_odd &&
           takes_update(each.graph, captured);
  });
  if (like != known_.end()) {
    std::rotate(known_.begin(), like, like + 1);
  } else {
    status = cudaGraphInstantiate(&wanted.graph, captured, 0);
    if (status != cudaSuccess) return status;
    ++made_;
    known_.push_front(wanted);
    if (known_.size() > kMostKnown) {
      cudaGraphExecDestroy(known_.back().graph);
      known_.pop_back();
    }
  }
  ++started_;
  return cudaGraphLaunch(known_.front().graph, stream);
}

}  // namespace gnntrain::cuda
