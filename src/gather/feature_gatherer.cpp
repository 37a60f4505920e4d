#include "gather/feature_gatherer.h"

#include <fmt/core.h>

#include <numeric>

#include "base/error.h"
#include "compute/cpu/aggregate.h"
#include "dist/feature_shards.h"
#include "sample/all_edges.h"
#include "sample/pack.h"

namespace gnntrain {
FeatureGatherer::FeatureGatherer(const Graph& graph, const std::vector<NodeFeatures>& features,
                                 FeatureShards* shards)
    : graph_(&graph), stores_(features.begin(), features.end()), shards_(shards) {}

void FeatureGatherer::reduce_all(const EdgeWeighting& weighting) {
  SampledEdges edges;
  Array<float> scratch;
  for (std::size_t relation = 0; relation < graph_->relations().size(); ++relation) {
    const Adjacency adjacency = graph_->adjacency(relation);
    const FeatureStore& store = stores_[graph_->relations()[relation].source_type];
    std::vector<NodeId> nodes(graph_->types()[graph_->relations()[relation].target_type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    Array<float>& table = reduced_.emplace_back(nodes.size() * store.dense_width());
    for (std::size_t first = 0; first < nodes.size(); first += edges.rows()) {
      const std::span<const NodeId> rest = std::span(nodes).subspan(first);
      take_all_edges(adjacency, weighting, rest.first(chunk_length(adjacency, rest, {})), edges);
      store.reduce(edges, table.data() + first * store.dense_width(), scratch);
    }
  }
}

void FeatureGatherer::gather(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch,
                             Array<float>& scratch) const {
  for (std::size_t type = 0; type < stores_.size(); ++type)
    stores_[type].gather(plan, neighborhood.nodes[type], shards_ != nullptr, batch.types[type], batch.buffer);
  if (shards_ != nullptr) return fetch(plan, neighborhood, batch);
  if (!plan.back().reduced) return;
  for (std::size_t relation = 0; relation < graph_->relations().size(); ++relation) {
    const FeatureStore& store = stores_[graph_->relations()[relation].source_type];
    const std::span<const NodeId> nodes = neighborhood.nodes[graph_->relations()[relation].target_type];
    Block& block = batch.blocks.back()[relation];
    if (store.holds_all_rows()) {
      block.on_device =
          add_reduction(batch.buffer, store.device_table(), neighborhood.hops.back()[relation], block);
      continue;
    }
    block.reduced = batch.buffer.add<float>(nodes.size() * store.dense_width());
    float* out = batch.buffer.host(block.reduced).data();
    if (has_reduced_all()) {
      cpu::gather({.floats = reduced_[relation].data(), .width = store.dense_width()}, nodes, out);
    } else {
      store.reduce(neighborhood.hops.back()[relation], out, scratch);
    }
  }
}

void FeatureGatherer::fetch(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch) const {
  std::vector<Wanted> wanted;
  if (plan.back().reduced) {
    const SampledEdges& edges = neighborhood.hops.back()[0];  // Only a plain graph is pushed down.
    const Slice<float> sums = batch.blocks.back()[0].reduced =
        batch.buffer.add<float>(edges.rows() * stores_[0].dense_width());
    wanted.push_back({0, edges.sources, edges.offsets, edges.weights, batch.buffer.host(sums).data()});
  }
  for (std::size_t type = 0; type < stores_.size(); ++type) {
    const std::span<float> rows = batch.buffer.host(batch.types[type].dense);
    if (rows.empty()) continue;
    wanted.push_back({.type = type,
                      .nodes = neighborhood.nodes[type].first(rows.size() / stores_[type].dense_width()),
                      .out = rows.data()});
  }
  batch.buffer.complete_with(shards_->fetch(std::move(wanted)));
}

void FeatureGatherer::hold_adjacency(Backend& backend, const EdgeWeighting& weighting) {
  require(graph_->is_plain(), "only a plain graph can be resident");
  DeviceAdjacency& held = adjacency_.emplace(backend);
  held.draw = {.offsets = held.offsets.upload(graph_->offsets()),
               .sources = held.sources.upload(graph_->sources()),
               .reduction = weighting.reduction(),
               .inverse_roots = held.inverse_roots.upload(weighting.inverse_roots())};
}

void FeatureGatherer::draw_reduced_hop(std::uint32_t fanout, bool replace) {
  NeighborDraw& draw = reduced_draw_.emplace(adjacency_.value().draw);
  draw.fanout = fanout;
  draw.replace = replace;
}

DeviceReduction FeatureGatherer::drawn_reduction(RandomKey stream) const {
  NeighborDraw draw = reduced_draw_.value();
  draw.stream = stream;
  return {.table = stores_[0].device_table(), .draw = draw};
}

DeviceReduction FeatureGatherer::add_reduction(BatchBuffer& buffer, const FeatureTable& table,
                                               const SampledEdges& edges, const Block& block) const {
  if (device_reduced_)
    return {.table = {device_reduced_->data().as<const std::byte>(), table.rows, table.width}};
  if (block.listing) return {.table = table};
  return edges.undrawn ? drawn_reduction(*edges.undrawn)
                       : DeviceReduction{.table = table, .edges = add_edges(buffer, edges)};
}

}  // namespace gnntrain
