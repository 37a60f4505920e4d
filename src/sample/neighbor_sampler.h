// Draws the neighbourhood of some targets, anew for each layer. Draws are keyed by (seed, step, hop,
// relation, node, time), so a batch depends neither on the number of threads nor on the batches before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sample/id_map.h"
#include "sample/neighbor_source.h"
#include "sample/neighborhood.h"

namespace gnntrain {

// No training step has its draws.
inline constexpr std::uint64_t kEvaluationStep = UINT64_MAX;

// Reuses its memory between calls, so give each producer its own.
class NeighborSampler {
 public:
  explicit NeighborSampler(Sampling sampling);
  NeighborSampler(const NeighborSampler&) = delete;
  NeighborSampler& operator=(const NeighborSampler&) = delete;

  const Sampling& sampling() const { return sampling_; }

  // The result lasts until the next call. A target that is repeated has a row for each time.
  const Neighborhood& sample(std::size_t type, std::span<const NodeId> targets, std::uint64_t step);

  // The same in steps, for targets of several types: `begin`, any `add_targets` and `hide`, then `draw`.
  void begin();
  // Replaces each node by its row. Without `has_times`, the time means nothing.
  void add_targets(std::size_t type, std::span<NodeId> nodes, Time time);
  // It is as if the graph had no such edge.
  void hide(std::size_t relation, NodeId source, NodeId target) { source_->hide(relation, source, target); }
  // Where the device draws, the result has only the targets and the hidden edges.
  const Neighborhood& draw(std::uint64_t step);

 private:
  bool repeats_from(std::size_t level) const;
  void list_level(std::size_t level);
  void relabel_level(std::size_t level);
  void group_timed_rows();

  Sampling sampling_;
  std::vector<IdMap> ids_;             // For each type.
  std::vector<TimedIdMap> timed_ids_;  // In their place, with times.
  std::unique_ptr<NeighborSource> source_;
  std::vector<HopTargets> targets_;  // For each type.
  Neighborhood result_;
};

}  // namespace gnntrain
