// The features of one type of node or edge, wherever they live: on the host, on a GPU, or partly in its
// cache.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "compute/device_array.h"
#include "graph/features.h"
#include "sample/batch.h"
#include "sample/batch_plan.h"
#include "sample/sampled_edges.h"

namespace gnntrain {
// The features as they lie in the host's memory.
FeatureTable host_table(const DenseFeatures& dense);

// Once it is filled, any number of threads may read it at once.
class FeatureStore {
 public:
  explicit FeatureStore(NodeFeatures features);

  std::size_t dense_width() const { return table_.width; }

  // The GPU keeps these dense rows for the whole run. Any others travel as they are stored.
  void hold_all_rows(Backend& backend);
  void hold_rows(Backend& backend, std::span<const NodeId> nodes);
  bool holds_all_rows() const { return holds_all_; }
  const FeatureTable& device_table() const { return table_; }

  // Adds to a batch what `plan` needs of its `nodes`. Dense rows that `are_fetched` are only given room.
  void gather(const BatchPlan& plan, std::span<const NodeId> nodes, bool are_fetched, NodeRows& rows,
              BatchBuffer& buffer) const;
  // Sums the dense rows of each node's sources, on the host.
  void reduce(const SampledEdges& edges, MixedMatrix out, Array<float>& scratch) const;
  // One dense row on the host: asks for it some time ahead, and writes it as floats.
  void prefetch(NodeId row) const {
    for (std::size_t at = 0; at < host_.row_bytes(); at += kCacheLine) __builtin_prefetch(host_row(row) + at);
  }
  void read(NodeId row, float* out) const;

  // Gives `rows` room for `count` rows, and returns it. It lasts until the buffer grows.
  MixedMatrix add_rows(BatchBuffer& buffer, DenseRows& rows, std::size_t count, bool may_round) const;

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  // What the device needs to find the rows of `nodes`, which are the first of `listed`.
  RowLookup add_lookup(BatchBuffer& buffer, Slice<NodeId> listed, std::span<const NodeId> nodes) const;

  const std::byte* host_row(NodeId row) const { return host_.data.address() + row * host_.row_bytes(); }

  NodeFeatures features_;
  FeatureTable host_;
  FeatureTable table_;
  bool holds_all_ = false;
  Array<std::uint32_t> places_;  // Of each node in a table of some rows.
  std::optional<DeviceArray<std::byte>> rows_;
};

}  // namespace gnntrain
