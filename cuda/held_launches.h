// Launches that are held back, and then started as one CUDA graph.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace gnntrain::cuda {

// A step of a small or a typed model takes the host longer to issue than the GPU to run. No two steps have
// the same sizes, so none can be replayed. But to capture a step, and to update an earlier graph from it,
// takes about half as long as to launch it. The kernels and their operands are the same either way.
//
// A graph is updated only from a step with the very same kernels. The driver accepts others too, but on an
// H100 the graph then hung or faulted if one of cuBLAS's had changed.
class HeldLaunches {
 public:
  HeldLaunches() = default;
  ~HeldLaunches();
  HeldLaunches(const HeldLaunches&) = delete;
  HeldLaunches& operator=(const HeldLaunches&) = delete;

  // Until `start`, the stream must be given nothing but launches. It holds none if steps have been too
  // unlike.
  void hold(cudaStream_t stream);
  // With each launch: something that tells its kernel from all others.
  void note(std::uint64_t kernel) {
    if (is_holding_) kernels_.push_back(kernel);
  }
  // Starts any that are held. After a failure they are lost, so every later call returns it too.
  [[nodiscard]] cudaError_t start(cudaStream_t stream) noexcept;

 private:
  struct Known {
    std::vector<std::uint64_t> kernels;
    bool is_odd;  // Steps take turns, so that one is not updated while it runs.
    cudaGraphExec_t graph;
  };

  cudaError_t note_clusters(cudaGraph_t captured);
  cudaError_t start(cudaGraph_t captured, cudaStream_t stream);

  bool is_holding_ = false;
  std::vector<std::uint64_t> kernels_;
  cudaError_t failure_ = cudaSuccess;
  std::deque<Known> known_;  // The latest used comes first.
  std::uint64_t started_ = 0;
  std::uint64_t made_ = 0;
};

}  // namespace gnntrain::cuda
