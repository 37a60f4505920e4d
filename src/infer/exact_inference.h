// A model's exact outputs for some nodes: layer by layer over all neighbours, in chunks of bounded size,
// on only the nodes that the answer needs. On the CPU, a node's output has the same bits whatever the other
// targets and the chunks are.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/device_array.h"
#include "gather/full_neighborhood.h"
#include "nn/network.h"
#include "task/task.h"

namespace gnntrain {

// Where a model's inputs come from. All must outlive their users.
struct GraphInputs {
  const Graph& graph;
  const EdgeWeighting& weighting;
  const FeatureGatherer& gatherer;
  std::size_t target_type = 0;
};

class ExactInference final : public Inference {
 public:
  // `network` runs a list from inference_ops. The leading chunks that fit in `cache_bytes` are kept for
  // the next run. That one keeps, in what is left, the features that a GPU reduces for them.
  ExactInference(Backend& backend, Network& network, const GraphInputs& inputs,
                 std::span<const NodeId> targets, std::size_t cache_bytes = 0, ChunkLimits limits = {});

  void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) override;

 private:
  const Batch& chunk_batch(std::size_t number, const Chunk& chunk);
  void keep_reduced(Batch& batch);
  // Null if there is none left.
  DevicePtr<std::byte> take_room(std::size_t bytes);

  Backend* backend_;
  Network* network_;
  FullNeighborhood neighborhood_;
  std::size_t cache_room_;
  std::vector<DeviceArray<std::byte>> blocks_;  // Where the kept chunks lie.
  std::size_t block_used_ = 0;                  // Of the last.
  std::vector<Batch> cache_;
  Batch scratch_;
};

}  // namespace gnntrain
