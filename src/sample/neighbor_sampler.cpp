#include "sample/neighbor_sampler.h"

#include <algorithm>

#include "sample/uniform_draw.h"

namespace gnntrain {
namespace {

// Reading every degree would be a quarter of the sampler's work. With a fan-out no row counts for much, so
// a large hop is estimated from some of its rows, and others at the next step.
std::size_t count_edges(const Draw& draw, std::uint64_t step) {
  constexpr std::size_t kRowsToRead = 4096;
  constexpr std::size_t kAhead = 24;
  const std::size_t rows = draw.nodes.size();
  const std::size_t stride = draw.fanout == Draw::kAll ? 1 : std::max<std::size_t>(rows / kRowsToRead, 1);
  std::size_t edges = 0;
  for (std::size_t row = step % stride; row < rows; row += stride) {
    __builtin_prefetch(draw.adjacency.bounds(draw.nodes[std::min(row + kAhead * stride, rows - 1)]));
    edges += draw.kept(low_word(draw.adjacency.degree(draw.nodes[row])));
  }
  return edges * stride;
}

}  // namespace

NeighborSampler::NeighborSampler(Sampling sampling) : sampling_(std::move(sampling)) {
  const Graph& graph = *sampling_.graph;
  const BatchPlan& plan = sampling_.plan;
  for (const NodeType& type : graph.types()) ids_.emplace_back(type.count, IdMap::kind_for(type.count));
  result_.nodes.resize(ids_.size());
  timed_ids_.resize(sampling_.has_times ? ids_.size() : 0);
  result_.timed.resize(timed_ids_.size());
  hidden_.resize(graph.relations().size());
  for (std::size_t relation = 0; relation < hidden_.size(); ++relation)
    adjacencies_.push_back(graph.adjacency(relation));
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
  for (HiddenEdges& hidden : hidden_) hidden.clear();
}

void NeighborSampler::add_targets(std::size_t type, std::span<NodeId> nodes, Time time) {
  if (sampling_.has_times) return timed_ids_[type].relabel(nodes, time);
  ids_[type].relabel(nodes);
}

void NeighborSampler::hide(std::size_t relation, NodeId source, NodeId target) {
  hidden_[relation].add(adjacencies_[relation], sampling_.order.get(), source, target);
}

const Neighborhood& NeighborSampler::draw(std::uint64_t step) {
  for (HiddenEdges& hidden : hidden_) {
    if (!hidden.empty()) hidden.index();
  }
  for (std::size_t level = 0; level < result_.counts.size(); ++level) {
    list_level(level);
    if (level == result_.hops.size()) break;
    for (std::size_t relation = 0; relation < hidden_.size(); ++relation) draw_edges(level, relation, step);
    if (sampling_.plan[level].reduced) break;
    relabel_level(level);
  }
  if (sampling_.plan.back().embeddings) group_timed_rows();
  return result_;
}

void NeighborSampler::list_level(std::size_t level) {
  for (std::size_t type = 0; type < ids_.size(); ++type) {
    result_.nodes[type] = sampling_.has_times ? timed_ids_[type].nodes() : ids_[type].nodes();
    result_.counts[level][type] = result_.nodes[type].size();
    if (sampling_.has_times) result_.timed[type].times = timed_ids_[type].times();
  }
}

void NeighborSampler::relabel_level(std::size_t level) {
  for (std::size_t index = 0; index < hidden_.size(); ++index) {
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

void NeighborSampler::draw_edges(std::size_t level, std::size_t relation, std::uint64_t step) {
  const SamplerConfig& config = sampling_.config;
  const std::size_t type = sampling_.graph->relations()[relation].target_type;
  const Draw draw = {.adjacency = adjacencies_[relation],
                     .nodes = result_.nodes[type],
                     .fanout = sampling_.fanout_at(level, relation),
                     .replace = config.replace,
                     .stream = sampling_.stream_at(step, level, relation),
                     .spare = sampling_.weighting->spare(),
                     .order = sampling_.order.get(),
                     .hidden = hidden_[relation].empty() ? nullptr : &hidden_[relation],
                     .times = sampling_.has_times ? result_.timed[type].times : std::span<const Time>()};
  SampledEdges& edges = result_.hops[level][relation];
  if (sampling_.plan[level].reduced && sampling_.counts_last_hop) {
    edges.drawn = count_edges(draw, step);
    edges.undrawn = draw.stream;
    return;
  }
  const bool is_labor = config.type == SamplerType::labor && draw.fanout != Draw::kAll;
  if (draw.order != nullptr || (is_labor && draw.hidden != nullptr)) {
    draw_ranked(draw, config.type, edges, ranked_scratch_);
  } else if (is_labor) {
    draw_labor(draw, edges, scratch_);
  } else {
    draw_uniform(draw, edges, scratch_.starts);
  }
  sampling_.weighting->apply(draw, edges);
}

}  // namespace gnntrain
