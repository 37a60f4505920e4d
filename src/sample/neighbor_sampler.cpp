#include "sample/neighbor_sampler.h"

#include <algorithm>
#include <tuple>

namespace gnntrain {
NeighborSampler::NeighborSampler(Sampling sampling)
    : sampling_(std::move(sampling)),
      source_(sampling_.new_source ? sampling_.new_source(sampling_) : make_host_source(sampling_)) {
  const Graph& graph = *sampling_.graph;
  const BatchPlan& plan = sampling_.plan;
  for (const NodeType& type : graph.types()) ids_.emplace_back(type.count, IdMap::kind_for(type.count));
  result_.nodes.resize(ids_.size());
  timed_ids_.resize(sampling_.has_times ? ids_.size() : 0);
  result_.timed.resize(timed_ids_.size());
  targets_.resize(ids_.size());
  result_.counts.assign(plan.size(), std::vector<std::size_t>(ids_.size()));
  result_.hops.resize(plan.back().reduced ? plan.size() : plan.size() - 1);
  for (std::vector<SampledEdges>& hop : result_.hops) hop.resize(graph.relations().size());
}

const Neighborhood& NeighborSampler::sample(std::size_t type, std::span<const NodeId> targets,
                                            std::uint64_t step) {
  begin();
  ids_[type].append(targets);
  return draw(step);
}

void NeighborSampler::begin() {
  for (IdMap& ids : ids_) ids.clear();
  for (TimedIdMap& ids : timed_ids_) ids.clear();
  source_->show_all();
}

void NeighborSampler::add_targets(std::size_t type, std::span<NodeId> nodes, Time time) {
  if (sampling_.has_times) return timed_ids_[type].relabel(nodes, time);
  ids_[type].relabel(nodes);
}

const Neighborhood& NeighborSampler::draw(std::uint64_t step) {
  const bool device_draws = sampling_.is_on_device || sampling_.counts_last_hop;
  if (device_draws && sampling_.graph->is_plain() && !sampling_.order) source_->list_hidden(result_.hidden);
  result_.first_repeated_hop = SIZE_MAX;
  for (std::size_t level = 0; level < result_.counts.size(); ++level) {
    list_level(level);
    if (level == result_.hops.size() || sampling_.is_on_device) break;
    if (repeats_from(level)) {
      result_.first_repeated_hop = std::min(result_.first_repeated_hop, level);
      for (std::size_t index = 0; index < result_.hops[level].size(); ++index)
        result_.hops[level][index] = {.drawn = result_.hops[level - 1][index].drawn};
      continue;
    }
    source_->draw_hop(step, level, targets_, result_.hops[level]);
    if (level + 1 < result_.counts.size()) relabel_level(level);
  }
  if (sampling_.plan.back().embeddings) group_timed_rows();
  return result_;
}

// Once a hop over all neighbours has found no new node, any more such hops have its very edges.
bool NeighborSampler::repeats_from(std::size_t level) const {
  if (level == 0 || result_.counts[level] != result_.counts[level - 1]) return false;
  const auto structure = [](const LevelNeeds& needs) {
    return std::tuple(needs.edges, needs.transposed_edges, needs.edges_by_source, needs.edge_ids,
                      needs.edge_features, needs.edge_targets);
  };
  for (std::size_t hop = level - 1; hop < result_.hops.size(); ++hop) {
    const LevelNeeds& needs = sampling_.plan[hop];
    if (!needs.edges || needs.reduced || needs.shares || structure(needs) != structure(sampling_.plan[level]))
      return false;
    for (std::size_t index = 0; index < result_.hops[hop].size(); ++index) {
      if (sampling_.fanout_at(hop, index) != Draw::kAll) return false;
    }
  }
  return true;
}

void NeighborSampler::list_level(std::size_t level) {
  for (std::size_t type = 0; type < ids_.size(); ++type) {
    targets_[type].nodes = result_.nodes[type] =
        sampling_.has_times ? timed_ids_[type].nodes() : ids_[type].nodes();
    result_.counts[level][type] = result_.nodes[type].size();
    if (sampling_.has_times) targets_[type].times = result_.timed[type].times = timed_ids_[type].times();
  }
}

void NeighborSampler::relabel_level(std::size_t level) {
  for (std::size_t index = 0; index < result_.hops[level].size(); ++index) {
    if (sampling_.plan[level].reduces(index)) continue;
    const Relation& relation = sampling_.graph->relations()[index];
    SampledEdges& edges = result_.hops[level][index];
    if (!sampling_.has_times) {
      ids_[relation.source_type].relabel(edges.sources);
      continue;
    }
    for (std::size_t row = 0; row < edges.rows(); ++row) {
      timed_ids_[relation.source_type].relabel(
          {edges.sources.data() + edges.offsets[row], edges.sources.data() + edges.offsets[row + 1]},
          timed_ids_[relation.target_type].times()[row]);
    }
  }
}

void NeighborSampler::group_timed_rows() {
  for (std::size_t type = 0; type < timed_ids_.size(); ++type) {
    Neighborhood::TimedRows& rows = result_.timed[type];
    rows.places.reset(result_.nodes[type].size());
    std::ranges::copy(result_.nodes[type], rows.places.begin());
    ids_[type].relabel(rows.places);
    rows.distinct = ids_[type].nodes();
  }
}

}  // namespace gnntrain
