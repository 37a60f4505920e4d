#include "train/exact_inference.h"

#include <utility>

namespace gnntrain {

ExactInference::ExactInference(Backend& backend, Network& network, const GraphInputs& inputs,
                               std::span<const NodeId> targets, std::size_t cache_bytes, ChunkLimits limits)
    : backend_(&backend),
      network_(&network),
      neighborhood_(inputs.graph, inputs.weighting, inputs.gatherer, network.plan(), targets, limits,
                    inputs.target_type),
      cache_room_(cache_bytes),
      scratch_(backend) {}

const Batch& ExactInference::chunk_batch(std::size_t number, const Chunk& chunk) {
  if (number < cache_.size()) return cache_[number];
  neighborhood_.fill(chunk.level, chunk.type, chunk.first_row, scratch_);
  scratch_.buffer.send();
  if (number > cache_.size() || scratch_.buffer.bytes() > cache_room_) return scratch_;
  cache_room_ -= scratch_.buffer.bytes();
  scratch_.buffer.keep_only_copy();
  return cache_.emplace_back(std::exchange(scratch_, Batch(*backend_)));
}

void ExactInference::run(FunctionRef<void(std::size_t, ConstMatrix)> consume) {
  const std::vector<std::vector<std::size_t>>& counts = neighborhood_.counts();
  std::size_t number = 0;
  for (std::size_t level = counts.size(); level-- > 0;) {
    network_->begin_level(level, counts[level]);
    for (std::size_t type = 0; type < counts[level].size(); ++type) {
      for (Chunk chunk = {level, type, 0}; chunk.first_row < counts[level][type]; ++number) {
        const Batch& batch = chunk_batch(number, chunk);
        const ConstMatrix outputs = network_->infer(batch, chunk);
        if (level == 0) consume(chunk.first_row, outputs);
        chunk.first_row += batch.types[type].counts[0];
      }
    }
  }
  network_->release();
}

}  // namespace gnntrain
