#include "sample/feature_gatherer.h"

#include <fmt/core.h>

#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "compute/cpu/aggregate.h"
#include "dist/feature_shards.h"
#include "sample/all_edges.h"
#include "sample/transpose.h"

namespace gnntrain {
namespace {

cpu::Table table_of(const DenseFeatures& dense) {
  if (dense.halves.empty()) return {.floats = dense.floats.data(), .width = dense.width};
  return {.halves = dense.halves.data(), .width = dense.width};
}

void reduce(const DenseFeatures& dense, const SampledEdges& edges, float* out, Array<float>& scratch) {
  cpu::aggregate(table_of(dense),
                 {.sparse = edges.on_host(), .output = {DevicePtr(out), edges.rows(), dense.width}}, scratch);
}

SparseSlices add_bags(BatchBuffer& buffer, const SparseFeatures& sparse, std::span<const NodeId> nodes) {
  constexpr std::size_t kRows = 2048;
  SparseSlices bags = {.offsets = buffer.add<std::uint32_t>(nodes.size() + 1)};
  std::span<std::uint32_t> offsets = buffer.host(bags.offsets);
  std::size_t total = 0;
  offsets[0] = 0;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    total += sparse.offsets[nodes[row] + std::size_t{1}] - sparse.offsets[nodes[row]];
    offsets[row + 1] = low_word(total);
  }
  if (total > UINT32_MAX) {
    throw ResourceError(
        fmt::format("a batch has {} sparse feature values, and the most is {}", total, UINT32_MAX),
        "lower train.batch_size or sampler.fanout");
  }
  bags.columns = buffer.add<std::uint32_t>(total);
  bags.weights = buffer.add<float>(total);
  offsets = buffer.host(bags.offsets);
  parallel_ranges(nodes.size(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t from = sparse.offsets[nodes[row]];
      const std::size_t count = offsets[row + 1] - offsets[row];
      std::copy_n(sparse.columns.data() + from, count, buffer.host(bags.columns).data() + offsets[row]);
      std::copy_n(sparse.values.data() + from, count, buffer.host(bags.weights).data() + offsets[row]);
    }
  });
  return bags;
}

}  // namespace

FeatureGatherer::FeatureGatherer(const Graph& graph, std::vector<NodeFeatures> features,
                                 FeatureShards* shards)
    : graph_(&graph), features_(std::move(features)), shards_(shards) {}

void FeatureGatherer::reduce_all(const EdgeWeighting& weighting) {
  SampledEdges edges;
  Array<float> scratch;
  for (std::size_t relation = 0; relation < graph_->relations().size(); ++relation) {
    const Adjacency adjacency = graph_->adjacency(relation);
    const DenseFeatures& dense = features_[graph_->relations()[relation].source_type].dense;
    std::vector<NodeId> nodes(graph_->types()[graph_->relations()[relation].target_type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    Array<float>& table = reduced_.emplace_back(nodes.size() * dense.width);
    for (std::size_t first = 0; first < nodes.size(); first += edges.rows()) {
      const std::span<const NodeId> rest = std::span(nodes).subspan(first);
      take_all_edges(adjacency, weighting, rest.first(chunk_length(adjacency, rest, {})), edges);
      reduce(dense, edges, table.data() + first * dense.width, scratch);
    }
  }
}

void FeatureGatherer::gather(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch,
                             Array<float>& scratch) const {
  for (std::size_t type = 0; type < features_.size(); ++type)
    gather_type(type, plan, neighborhood.nodes[type], batch);
  if (shards_ != nullptr) return fetch(plan, neighborhood, batch);
  if (!plan.back().reduced) return;
  for (std::size_t relation = 0; relation < graph_->relations().size(); ++relation) {
    const DenseFeatures& dense = features_[graph_->relations()[relation].source_type].dense;
    const std::span<const NodeId> nodes = neighborhood.nodes[graph_->relations()[relation].target_type];
    Block& block = batch.blocks.back()[relation];
    if (resident_ != nullptr && resident_->holds_all_rows()) {
      resident_->add_reduction(batch.buffer, neighborhood.hops.back()[relation], block);
      continue;
    }
    block.reduced = batch.buffer.add<float>(nodes.size() * dense.width);
    float* out = batch.buffer.host(block.reduced).data();
    if (has_reduced_all()) {
      cpu::gather({.floats = reduced_[relation].data(), .width = dense.width}, nodes, out);
    } else {
      reduce(dense, neighborhood.hops.back()[relation], out, scratch);
    }
  }
}

void FeatureGatherer::fetch(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch) const {
  std::vector<Wanted> wanted;
  if (plan.back().reduced) {
    const SampledEdges& edges = neighborhood.hops.back()[0];  // Only a plain graph is pushed down.
    const Slice<float> sums = batch.blocks.back()[0].reduced =
        batch.buffer.add<float>(edges.rows() * features_[0].dense.width);
    wanted.push_back({0, edges.sources, edges.offsets, edges.weights, batch.buffer.host(sums).data()});
  }
  for (std::size_t type = 0; type < features_.size(); ++type) {
    const std::span<float> rows = batch.buffer.host(batch.types[type].dense);
    if (rows.empty()) continue;
    wanted.push_back({.type = type,
                      .nodes = neighborhood.nodes[type].first(rows.size() / features_[type].dense.width),
                      .out = rows.data()});
  }
  batch.buffer.complete_with(shards_->fetch(std::move(wanted)));
}

void FeatureGatherer::gather_type(std::size_t type, const BatchPlan& plan, std::span<const NodeId> nodes,
                                  Batch& batch) const {
  const NodeFeatures& features = features_[type];
  NodeRows& rows = batch.types[type];
  std::size_t dense_rows = 0;
  std::size_t bag_rows = 0;
  for (std::size_t level = 0; level < plan.size(); ++level) {
    if (plan[level].dense && features.dense.width > 0) dense_rows = rows.counts[level];
    if (plan[level].bags && features.sparse.width > 0) bag_rows = rows.counts[level];
  }

  rows.bags = add_bags(batch.buffer, features.sparse, nodes.first(bag_rows));
  rows.transposed_bags.resize(plan.size());
  for (std::size_t level = 0; level < plan.size() && features.sparse.width > 0; ++level) {
    if (!plan[level].transposed_bags) continue;
    rows.transposed_bags[level] =
        features.sparse.width > plan[level].most_bag_columns
            ? add_occurring_columns(batch.buffer, rows.bags, rows.counts[level])
            : add_transposed_bags(batch.buffer, rows.bags, rows.counts[level], features.sparse.width);
  }
  if (resident_ != nullptr && resident_->needs_lookup()) {
    rows.lookup = resident_->add_lookup(batch.buffer, rows.nodes, nodes.first(dense_rows));
    return;
  }
  rows.dense = batch.buffer.add<float>(dense_rows * features.dense.width);
  if (shards_ == nullptr)
    cpu::gather(table_of(features.dense), nodes.first(dense_rows), batch.buffer.host(rows.dense).data());
}

}  // namespace gnntrain
