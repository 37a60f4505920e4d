#include "infer/exact_inference.h"

#include <algorithm>
#include <utility>

namespace gnntrain {

ExactInference::ExactInference(Backend& backend, Network& network, const GraphInputs& inputs,
                               std::span<const NodeId> targets, std::size_t cache_bytes, ChunkLimits limits)
    : backend_(&backend),
      network_(&network),
      neighborhood_(inputs.graph, inputs.weighting, inputs.gatherer, network.plan(), targets, limits,
                    inputs.target_type),
      cache_room_(cache_bytes),
      scratch_(backend) {
  neighborhood_.list_edges_on(backend);
}

const Batch& ExactInference::chunk_batch(std::size_t number, const Chunk& chunk) {
  if (number < cache_.size()) return cache_[number];
  neighborhood_.fill(chunk.level, chunk.type, chunk.first_row, scratch_);
  const DevicePtr<std::byte> place =
      number == cache_.size() ? take_room(scratch_.buffer.bytes()) : DevicePtr<std::byte>();
  if (!place) {
    scratch_.buffer.send();
    return scratch_;
  }
  Batch& kept = cache_.emplace_back(std::exchange(scratch_, Batch(*backend_)));
  kept.buffer.move_to(place, scratch_.buffer);
  return kept;
}

// No weight has a part in them, and they can take a third of the time. The batch must be the network's
// latest.
void ExactInference::keep_reduced(Batch& batch) {
  for (std::size_t relation = 0; !batch.blocks.empty() && relation < batch.blocks[0].size(); ++relation) {
    Block& block = batch.blocks[0][relation];
    if (!block.on_device || !(block.listing || block.on_device->edges)) continue;
    const ConstMixed rows = network_->inputs().reduced(relation).as_matrix(block.on_device->table.width);
    const DevicePtr<std::byte> place = take_room(round_up(rows.rows * rows.row_bytes(), kCacheLine));
    if (!place) return;
    // Two values in bfloat16 travel as one float.
    const std::size_t floats = rows.row_bytes() / sizeof(float);
    backend_->run(CopyBlock{{rows.data.as<const float>(), rows.rows, floats},
                            {place.as<float>(), rows.rows, floats},
                            rows.rows,
                            floats});
    block.kept = {place, rows.rows, rows.cols, rows.is_bf16};
    block.on_device.reset();
    if (block.listing && !block.listing->places) block.listing.reset();
  }
}

// A GPU is slow to allocate, and there may be thousands of chunks. So each block is twice the last.
DevicePtr<std::byte> ExactInference::take_room(std::size_t bytes) {
  const std::size_t last = blocks_.empty() ? 0 : blocks_.back().size();
  if (blocks_.empty() || bytes > last - block_used_) {
    if (bytes == 0 || bytes > cache_room_) return {};
    const std::size_t size = std::clamp(2 * last, bytes, cache_room_);
    blocks_.emplace_back(*backend_).reset_exactly(size);
    cache_room_ -= size;
    block_used_ = 0;
  }
  return blocks_.back().data() + std::exchange(block_used_, block_used_ + bytes);
}

void ExactInference::run(FunctionRef<void(std::size_t, ConstMatrix)> consume) {
  const std::vector<std::vector<std::size_t>>& counts = neighborhood_.counts();
  const std::size_t kept_before = cache_.size();
  std::size_t number = 0;
  for (std::size_t level = counts.size(); level-- > 0;) {
    network_->begin_level(level, counts[level]);
    for (std::size_t type = 0; type < counts[level].size(); ++type) {
      for (Chunk chunk = {level, type, 0}; chunk.first_row < counts[level][type]; ++number) {
        const Batch& batch = chunk_batch(number, chunk);
        const ConstMatrix outputs = network_->infer(batch, chunk);
        if (number < kept_before) keep_reduced(cache_[number]);
        if (level == 0) consume(chunk.first_row, outputs);
        chunk.first_row += batch.types[type].counts[0];
      }
    }
  }
  network_->release();
}

}  // namespace gnntrain
