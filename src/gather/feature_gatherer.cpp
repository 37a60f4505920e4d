#include "gather/feature_gatherer.h"

#include <fmt/core.h>

#include <numeric>

#include "base/error.h"
#include "compute/cpu/aggregate.h"
#include "dist/feature_shards.h"
#include "sample/all_edges.h"
#include "sample/pack.h"

namespace gnntrain {
namespace {

float weight_sum(const SampledEdges& edges, std::size_t row) {
  return static_cast<float>(std::accumulate(edges.weights.data() + edges.offsets[row],
                                            edges.weights.data() + edges.offsets[row + 1], 0.0));
}

// Those of a type that the last hop leads to.
std::span<const NodeId> last_targets(const Neighborhood& neighborhood, std::size_t type) {
  return neighborhood.nodes[type].first(neighborhood.counts[neighborhood.hops.size() - 1][type]);
}

}  // namespace

FeatureGatherer::FeatureGatherer(const Graph& graph, const std::vector<NodeFeatures>& features,
                                 FeatureShards* shards, std::span<const EdgeFeatures> edges)
    : graph_(&graph),
      stores_(features.begin(), features.end()),
      shards_(shards),
      edges_(edges.begin(), edges.end()) {}

void FeatureGatherer::reduce_all(const EdgeWeighting& weighting, const std::vector<bool>& reducible) {
  SampledEdges edges;
  Array<float> scratch;
  reduced_.resize(graph_->relations().size());
  for (std::size_t relation = 0; relation < reduced_.size(); ++relation) {
    if (!reducible.empty() && !reducible[relation]) continue;
    const Adjacency adjacency = graph_->adjacency(relation);
    const FeatureStore& store = stores_[graph_->relations()[relation].source_type];
    std::vector<NodeId> nodes(graph_->types()[graph_->relations()[relation].target_type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    Reduced& reduced = reduced_[relation];
    reduced.rows = Array<float>(nodes.size() * store.dense_width());
    const DeviceMatrix table = {DevicePtr(reduced.rows.data()), nodes.size(), store.dense_width()};
    for (std::size_t first = 0; first < nodes.size(); first += edges.rows()) {
      const std::span<const NodeId> rest = std::span(nodes).subspan(first);
      take_all_edges(adjacency, weighting, rest.first(chunk_length(adjacency, rest, {})), edges);
      store.reduce(edges, table.slice(first, edges.rows()), scratch);
      for (std::size_t row = 0; row < edges.rows() && stores_.size() > 1; ++row)
        reduced.weight_sums.push_back(weight_sum(edges, row));
    }
  }
}

void FeatureGatherer::hold_features(Backend& backend) {
  for (FeatureStore& store : stores_) {
    if (store.dense_width() > 0) store.hold_all_rows(backend);
  }
  for (Reduced& reduced : reduced_) reduced.on_device.emplace(backend).upload(reduced.rows);
}

void FeatureGatherer::gather(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch,
                             Array<float>& scratch) const {
  for (std::size_t type = 0; type < stores_.size(); ++type)
    stores_[type].gather(plan, neighborhood.nodes[type], shards_ != nullptr, batch.types[type], batch.buffer);
  add_edge_features(plan, neighborhood, batch);
  const LevelNeeds& needs = plan[std::max<std::size_t>(neighborhood.hops.size(), 1) - 1];
  if (needs.shares) add_shares(needs, neighborhood, batch);
  if (shards_ != nullptr) return fetch(needs, neighborhood, batch);
  for (std::size_t relation = 0; relation < graph_->relations().size(); ++relation) {
    if (needs.reduces(relation)) add_reduced(relation, needs.may_round, neighborhood, batch, scratch);
  }
}

void FeatureGatherer::add_edge_features(const BatchPlan& plan, const Neighborhood& neighborhood,
                                        Batch& batch) const {
  for (std::size_t level = 0; level < neighborhood.hops.size(); ++level) {
    for (std::size_t relation = 0; relation < edges_.size() && plan[level].edge_features != EdgeUse::none;
         ++relation) {
      Block& block = batch.blocks[level][relation];
      const std::size_t type = graph_->relations()[relation].target_type;
      if (level >= neighborhood.first_repeated_hop) {
        block.features = batch.blocks[level - 1][relation].features;
      } else {
        edges_[relation].gather(
            plan[level], neighborhood.hops[level][relation],
            neighborhood.timed.empty() ? std::span<const Time>() : neighborhood.timed[type].times, block,
            batch.buffer);
      }
    }
  }
}

void FeatureGatherer::add_shares(const LevelNeeds& needs, const Neighborhood& neighborhood,
                                 Batch& batch) const {
  const std::span<const Relation> relations = graph_->relations();
  for (std::size_t type = 0; type < stores_.size(); ++type) {
    const std::span<const NodeId> nodes = last_targets(neighborhood, type);
    const std::size_t width = share_column(relations, type, relations.size());
    const std::span<float> shares =
        batch.buffer.host(batch.types[type].shares = batch.buffer.add<float>(nodes.size() * width));
    std::ranges::fill(shares, 1.0F);
    for (std::size_t relation = 0; relation < relations.size(); ++relation) {
      if (relations[relation].target_type != type || !(needs.edges || needs.reduces(relation))) continue;
      const bool is_known = has_reduced_all() && needs.reduces(relation);
      const std::size_t column = share_column(relations, type, relation);
      for (std::size_t row = 0; row < nodes.size(); ++row) {
        shares[row * width + column] = is_known ? reduced_[relation].weight_sums[nodes[row]]
                                                : weight_sum(neighborhood.hops.back()[relation], row);
      }
    }
  }
}

void FeatureGatherer::add_reduced(std::size_t relation, bool may_round, const Neighborhood& neighborhood,
                                  Batch& batch, Array<float>& scratch) const {
  const std::size_t type = graph_->relations()[relation].target_type;
  const FeatureStore& store = stores_[graph_->relations()[relation].source_type];
  const std::span<const NodeId> nodes = last_targets(neighborhood, type);
  const SampledEdges& edges = neighborhood.hops.back()[relation];
  BatchBuffer& buffer = batch.buffer;
  Block& block = batch.blocks.back()[relation];
  if (!store.holds_all_rows()) {
    const MixedMatrix out = store.add_rows(buffer, block.reduced, nodes.size(), may_round);
    if (!has_reduced_all()) return store.reduce(edges, out, scratch);
    return cpu::gather({.floats = reduced_[relation].rows.data(), .width = out.cols}, nodes.data(), out);
  }
  DeviceReduction& reduction = block.on_device.emplace(
      DeviceReduction{store.device_table(), batch.types[type].nodes.first(nodes.size())});
  if (has_reduced_all()) {
    reduction.table = {reduced_[relation].on_device.value().data().as<const std::byte>(),
                       graph_->types()[type].count, store.dense_width()};
  } else if (edges.undrawn) {
    reduction = drawn_reduction(reduction.nodes, *edges.undrawn,
                                buffer.add_copy(neighborhood.hidden.data(), neighborhood.hidden.size()));
  } else if (!block.listing) {
    reduction.edges = add_edges(buffer, edges);
  }
}

void FeatureGatherer::fetch(const LevelNeeds& needs, const Neighborhood& neighborhood, Batch& batch) const {
  const std::span<const Relation> relations = graph_->relations();
  // The buffer may move while it grows, so all of the room is made first.
  for (std::size_t relation = 0; relation < relations.size(); ++relation) {
    if (!needs.reduces(relation)) continue;
    stores_[relations[relation].source_type].add_rows(batch.buffer, batch.blocks.back()[relation].reduced,
                                                      neighborhood.hops.back()[relation].rows(), false);
  }
  std::vector<Wanted> wanted;
  for (std::size_t relation = 0; relation < relations.size(); ++relation) {
    if (!needs.reduces(relation)) continue;
    const SampledEdges& edges = neighborhood.hops.back()[relation];
    if (edges.rows() == 0) continue;
    wanted.push_back({relations[relation].source_type, edges.sources, edges.offsets, edges.weights,
                      batch.buffer.host(batch.blocks.back()[relation].reduced.floats).data()});
  }
  for (std::size_t type = 0; type < stores_.size(); ++type) {
    const std::span<float> rows = batch.buffer.host(batch.types[type].dense.floats);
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

DeviceReduction FeatureGatherer::drawn_reduction(Slice<NodeId> nodes, RandomKey stream,
                                                 Slice<HiddenEdge> hidden) const {
  NeighborDraw draw = reduced_draw_.value();
  draw.stream = stream;
  return {.table = stores_[0].device_table(), .nodes = nodes, .draw = draw, .hidden = hidden};
}

}  // namespace gnntrain
