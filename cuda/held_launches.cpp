#include "held_launches.h"

#include <algorithm>
#include <utility>

#include "check.h"

namespace gnntrain::cuda {
namespace {

constexpr std::size_t kMostKnown = 64;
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
  kernels_.clear();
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

// cuBLAS decides how many kernels a product takes, and how their blocks are grouped.
cudaError_t HeldLaunches::note_clusters(cudaGraph_t captured) {
  std::size_t count = 0;
  cudaError_t status = cudaGraphGetNodes(captured, nullptr, &count);
  std::vector<cudaGraphNode_t> nodes(count);
  if (status == cudaSuccess && count > 0) status = cudaGraphGetNodes(captured, nodes.data(), &count);
  for (std::size_t at = 0; at < count && status == cudaSuccess; ++at) {
    cudaGraphNodeType type = {};
    cudaKernelNodeAttrValue value = {};
    status = cudaGraphNodeGetType(nodes[at], &type);
    if (status == cudaSuccess && type == cudaGraphNodeTypeKernel)
      status = cudaGraphKernelNodeGetAttribute(nodes[at], cudaKernelNodeAttributeClusterDimension, &value);
    kernels_.insert(kernels_.end(), {type, value.clusterDim.x, value.clusterDim.y, value.clusterDim.z});
  }
  return status;
}

cudaError_t HeldLaunches::start(cudaGraph_t captured, cudaStream_t stream) {
  cudaError_t status = note_clusters(captured);
  if (status != cudaSuccess || kernels_.empty()) return status;
  const bool is_odd = started_ % 2 == 1;
  const auto like = std::ranges::find_if(known_, [&](const Known& each) {
    return each.is_odd == is_odd && each.kernels == kernels_ && takes_update(each.graph, captured);
  });
  if (like != known_.end()) {
    std::rotate(known_.begin(), like, like + 1);
  } else {
    Known wanted = {kernels_, is_odd, nullptr};
    status = cudaGraphInstantiate(&wanted.graph, captured, 0);
    if (status != cudaSuccess) return status;
    ++made_;
    known_.push_front(std::move(wanted));
    if (known_.size() > kMostKnown) {
      cudaGraphExecDestroy(known_.back().graph);
      known_.pop_back();
    }
  }
  ++started_;
  return cudaGraphLaunch(known_.front().graph, stream);
}

}  // namespace gnntrain::cuda
