#include "gather/full_neighborhood.h"

#include <atomic>

#include "base/parallel.h"
#include "sample/pack.h"

namespace gnntrain {

FullNeighborhood::FullNeighborhood(const Graph& graph, const EdgeWeighting& weighting,
                                   const FeatureGatherer& gatherer, BatchPlan plan,
                                   std::span<const NodeId> targets, ChunkLimits limits,
                                   std::size_t target_type)
    : graph_(&graph), weighting_(&weighting), gatherer_(&gatherer), plan_(std::move(plan)), limits_(limits) {
  constexpr std::size_t kFewTargets = 16;
  const bool are_few = targets.size() <= kFewTargets && !gatherer.resident_adjacency();
  for (const NodeType& type : graph.types())
    ids_.emplace_back(type.count, are_few ? IdMap::Kind::hashed : IdMap::Kind::dense);
  ids_[target_type].append(targets);
  counts_.emplace_back(ids_.size())[target_type] = targets.size();
  while (counts_.size() < plan_.size()) add_level();
  chunk_.hops.emplace_back(graph.relations().size());
}

// A few edges are listed and sorted, so that a few targets cost the same in a graph of any size. Many leave
// marks.
std::vector<std::vector<NodeId>> FullNeighborhood::reached_nodes() const {
  constexpr std::size_t kRows = 1024;
  constexpr std::size_t kNodesForAnEdge = 64;
  std::vector<std::vector<NodeId>> reached(ids_.size());
  std::vector<Array<std::uint8_t>> all_marks(ids_.size());
  for (std::size_t index = 0; index < graph_->relations().size(); ++index) {
    if (plan_[counts_.size() - 1].reduces(index)) continue;
    const Relation& relation = graph_->relations()[index];
    const Adjacency adjacency = graph_->adjacency(index);
    const std::size_t done = counts_.size() > 1 ? counts_[counts_.size() - 2][relation.target_type] : 0;
    std::span<const NodeId> newest = ids_[relation.target_type].nodes().subspan(done);
    const std::size_t count = graph_->types()[relation.source_type].count;
    std::vector<NodeId>& listed = reached[relation.source_type];
    for (; !newest.empty() && listed.size() + adjacency.degree(newest[0]) <= count / kNodesForAnEdge;
         newest = newest.subspan(1))
      std::ranges::copy(adjacency.neighbors(newest[0]), std::back_inserter(listed));
    Array<std::uint8_t>& marks = all_marks[relation.source_type];
    if (!newest.empty() && marks.empty()) marks = Array<std::uint8_t>(count);
    parallel_ranges(newest.size(), kRows, [&](std::size_t first, std::size_t last) {
      for (const NodeId node : newest.subspan(first, last - first)) {
        for (const NodeId source : adjacency.neighbors(node)) {
          const std::atomic_ref<std::uint8_t> mark(marks[source]);
          if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
        }
      }
    });
  }
  for (std::size_t type = 0; type < ids_.size(); ++type) {
    std::vector<NodeId>& nodes = reached[type];
    Array<std::uint8_t>& marks = all_marks[type];
    if (marks.empty()) {
      std::ranges::sort(nodes);
      nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
      continue;
    }
    for (const NodeId node : std::exchange(nodes, {})) marks[node] = 1;
    for (NodeId node = 0; node < marks.size(); ++node) {
      if (marks[node] != 0) nodes.push_back(node);
    }
  }
  return reached;
}

// New nodes are listed in ascending order, so that the adjacency and the features are read in order.
void FullNeighborhood::add_level() {
  std::vector<std::vector<NodeId>> reached = reached_nodes();
  std::vector<std::size_t>& counts = counts_.emplace_back();
  for (std::size_t type = 0; type < ids_.size(); ++type) {
    ids_[type].relabel(reached[type]);
    counts.push_back(ids_[type].nodes().size());
  }
}

void FullNeighborhood::list_edges_on(Backend& backend) {
  constexpr std::size_t kNodes = std::size_t{1} << 16;
  on_device_ = gatherer_->resident_adjacency();
  if (!on_device_) return;
  Array<std::uint32_t> places(graph_->node_count());
  parallel_ranges(places.size(), kNodes, [&](std::size_t begin, std::size_t end) {
    for (NodeId node = low_word(begin); node < end; ++node) places[node] = ids_[0].find(node);
  });
  device_places_.emplace(backend).upload({places.data(), places.size()});
}

EdgeListing FullNeighborhood::add_listing(const NeighborDraw& draw, bool with_places,
                                          BatchBuffer& buffer) const {
  const std::span<const NodeId> nodes = chunk_.nodes[0];
  const Adjacency adjacency = graph_->adjacency(0);
  EdgeListing listing = {.draw = draw, .offsets = buffer.add<std::uint32_t>(nodes.size() + 1)};
  if (with_places) listing.places = device_places_.value().data();
  std::uint32_t* offset = buffer.host(listing.offsets).data();
  for (const NodeId node : nodes) {
    *offset++ = low_word(listing.entries);
    listing.entries += adjacency.degree(node) + weighting_->spare();
  }
  *offset = low_word(listing.entries);
  return listing;
}

std::size_t FullNeighborhood::fill(std::size_t level, std::size_t type, std::size_t first, Batch& batch) {
  constexpr std::size_t kEdges = std::size_t{1} << 14;
  const std::vector<Relation>& relations = graph_->relations();
  const BatchPlan plan = {plan_[level]};
  const bool reads_edges = plan[0].edges || (plan[0].reduced && !gatherer_->has_reduced_all());
  std::span<const NodeId> nodes =
      ids_[type].nodes().subspan(first, std::min(counts_[level][type] - first, limits_.rows));
  for (std::size_t index = 0; reads_edges && index < relations.size(); ++index) {
    if (relations[index].target_type != type) continue;
    nodes = nodes.first(chunk_length(graph_->adjacency(index), nodes, limits_));
  }
  chunk_.nodes.assign(ids_.size(), {});
  chunk_.nodes[type] = nodes;
  chunk_.counts = {std::vector<std::size_t>(ids_.size())};
  chunk_.counts[0][type] = nodes.size();

  for (std::size_t index = 0; reads_edges && !on_device_ && index < relations.size(); ++index) {
    SampledEdges& edges = chunk_.hops[0][index];
    take_all_edges(graph_->adjacency(index), *weighting_, chunk_.nodes[relations[index].target_type], edges,
                   plan[0].edge_ids);
    if (!plan[0].edges || plan[0].reduces(index)) continue;
    const IdMap& places = ids_[relations[index].source_type];
    parallel_ranges(edges.sources.size(), kEdges, [&](std::size_t begin, std::size_t end) {
      for (std::size_t entry = begin; entry < end; ++entry)
        edges.sources[entry] = places.find(edges.sources[entry]);
    });
  }
  pack_structure(*graph_, plan, chunk_, batch);
  if (reads_edges && on_device_)
    batch.blocks[0][0].listing = add_listing(*on_device_, plan[0].edges, batch.buffer);
  gatherer_->gather(plan, chunk_, batch, scratch_);
  return nodes.size();
}

}  // namespace gnntrain
