// Has a GPU that holds a plain graph's edges and features draw every hop of a batch. The batch is the one
// that NeighborSampler and FeatureGatherer would make, bit for bit, but the host sees only its sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gather/feature_gatherer.h"
#include "sample/neighbor_source.h"

namespace gnntrain {

// The sampling must be uniform, with fan-outs that a device can draw, and without times. Its plan must want
// no sparse features and no embeddings. The references must outlive it.
class DeviceSampler {
 public:
  DeviceSampler(const Sampling& sampling, const FeatureGatherer& gatherer)
      : sampling_(&sampling), gatherer_(&gatherer) {}

  // Empties `batch`, and puts into it the nodes, blocks and features. `start` has the targets and the hidden
  // edges. Waits for the device.
  void sample(const Neighborhood& start, std::uint64_t step, Batch& batch);

 private:
  DrawHop hop_from(std::size_t level, std::size_t most_rows, std::uint64_t step) const;
  std::size_t lay_out(std::size_t targets, std::uint64_t step, Batch& batch);
  void point_into(DevicePtr<std::byte> room, const Batch& batch);
  void cut_to(std::span<const LevelSize> sizes, Batch& batch) const;

  const Sampling* sampling_;
  const FeatureGatherer* gatherer_;
  std::vector<DrawHop> hops_;
  std::vector<std::byte> head_;  // The levels' sizes, the hidden edges and the targets.
  Slice<HiddenEdge> hidden_;
};

}  // namespace gnntrain
