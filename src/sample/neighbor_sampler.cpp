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
  result_.counts.assign(plan.size(), std::vector<std::size_t>(ids_.size()));
  result_.hops.resize(plan.back().reduced ? plan.size() : plan.size() - 1);
  for (std::vector<SampledEdges>& hop : result_.hops) hop.resize(graph.relations().size());
}

const Neighborhood& NeighborSampler::sample(std::size_t type, std::span<const NodeId> targets,
                                            std::uint64_t step) {
  const std::vector<Relation>& relations = sampling_.graph->relations();
  for (IdMap& ids : ids_) ids.clear();
  ids_[type].append(targets);
  for (std::size_t level = 0; level < result_.counts.size(); ++level) {
    for (std::size_t each = 0; each < ids_.size(); ++each) {
      result_.nodes[each] = ids_[each].nodes();
      result_.counts[level][each] = ids_[each].nodes().size();
    }
    if (level == result_.hops.size()) break;
    for (std::size_t relation = 0; relation < relations.size(); ++relation) draw_edges(level, relation, step);
    if (sampling_.plan[level].reduced) break;
    for (std::size_t relation = 0; relation < relations.size(); ++relation) {
      Array<NodeId>& sources = result_.hops[level][relation].sources;
      ids_[relations[relation].source_type].relabel({sources.data(), sources.size()});
    }
  }
  return result_;
}

void NeighborSampler::draw_edges(std::size_t level, std::size_t relation, std::uint64_t step) {
  const SamplerConfig& config = sampling_.config;
  const Draw draw = {
      .adjacency = sampling_.graph->adjacency(relation),
      .nodes = result_.nodes[sampling_.graph->relations()[relation].target_type],
      .fanout =
          low_word(config.fanout_at(level, sampling_.graph->relations()[relation].name).value_or(Draw::kAll)),
      .replace = config.replace,
      .stream = random_stream(sampling_.seed, Purpose::neighbors, step, low_word(level), low_word(relation)),
      .spare = sampling_.weighting->spare()};
  SampledEdges& edges = result_.hops[level][relation];
  if (sampling_.plan[level].reduced && sampling_.counts_last_hop) {
    edges.drawn = count_edges(draw, step);
    edges.undrawn = draw.stream;
    return;
  }
  if (config.type == SamplerType::labor && draw.fanout != Draw::kAll) {
    draw_labor(draw, edges, scratch_);
  } else {
    draw_uniform(draw, edges, scratch_.starts);
  }
  sampling_.weighting->apply(draw, edges);
}

}  // namespace gnntrain
