#include "sample/neighbor_source.h"

#include "sample/draws.h"
#include "sample/hidden_edges.h"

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
    const std::size_t hidden = draw.hidden == nullptr ? 0 : draw.hidden->at(draw.nodes[row]).size();
    edges += draw.kept(low_word(draw.adjacency.degree(draw.nodes[row]) - hidden));
  }
  return edges * stride;
}

class HostSource final : public NeighborSource {
 public:
  explicit HostSource(const Sampling& sampling)
      : sampling_(sampling), hidden_(sampling.graph->relations().size()), roots_(*sampling.weighting) {
    for (std::size_t relation = 0; relation < hidden_.size(); ++relation)
      adjacencies_.push_back(sampling.graph->adjacency(relation));
  }

  void hide(std::size_t relation, NodeId source, NodeId target) override {
    hidden_[relation].add(adjacencies_[relation], sampling_.order.get(), source, target);
  }

  void show_all() override {
    for (HiddenEdges& hidden : hidden_) hidden.clear();
  }

  void list_hidden(std::vector<HiddenEdge>& edges) override {
    edges.clear();
    if (hidden_[0].empty()) return;
    hidden_[0].index();
    const Draw draw = {.adjacency = adjacencies_[0], .hidden = hidden_.data()};
    const EdgeWeighting& weighting = *sampling_.weighting;
    for (const NodeId target : hidden_[0].targets()) {
      const float root = weighting.is_symmetric() ? weighting.visible_root(draw, 0, 0, target) : 0;
      for (const std::uint32_t position : hidden_[0].at(target))
        edges.push_back({*draw.adjacency.bounds(target) + position, root});
    }
  }

  void draw_hop(std::uint64_t step, std::size_t level, std::span<const HopTargets> targets,
                std::span<SampledEdges> edges) override {
    if (level == 0) index_hidden();
    for (std::size_t index = 0; index < hidden_.size(); ++index) {
      const Relation& relation = sampling_.graph->relations()[index];
      const Draw draw = {.adjacency = adjacencies_[index],
                         .nodes = targets[relation.target_type].nodes,
                         .fanout = sampling_.fanout_at(level, index),
                         .replace = sampling_.config.replace,
                         .stream = sampling_.stream_at(step, level, index),
                         .spare = sampling_.weighting->spare(),
                         .lists_ids = sampling_.plan[level].edge_ids,
                         .order = sampling_.order.get(),
                         .hidden = hidden_[index].empty() ? nullptr : &hidden_[index],
                         .times = targets[relation.target_type].times,
                         .all_hidden = sampling_.has_times ? hidden_.data() : nullptr,
                         .inverse_roots = roots_.all()};
      if (sampling_.plan[level].reduces(index) && sampling_.counts_last_hop) {
        edges[index].drawn = count_edges(draw, step);
        edges[index].undrawn = draw.stream;
      } else {
        draw_edges(draw, sampling_.config.type, edges[index], scratch_);
        sampling_.weighting->apply(draw, edges[index]);
      }
    }
  }

 private:
  // Without times, a node has one degree in the whole batch, so that is worked out once.
  void index_hidden() {
    const EdgeWeighting& weighting = *sampling_.weighting;
    roots_.restore();
    for (HiddenEdges& hidden : hidden_) {
      if (!hidden.empty()) hidden.index();
    }
    if (sampling_.has_times || !weighting.is_symmetric()) return;
    const Draw draw = {
        .adjacency = adjacencies_[0], .order = sampling_.order.get(), .all_hidden = hidden_.data()};
    for (std::size_t index = 0; index < hidden_.size(); ++index) {
      if (hidden_[index].empty()) continue;
      const std::size_t type = sampling_.graph->relations()[index].target_type;
      for (const NodeId node : hidden_[index].targets())
        roots_.set(type, node, weighting.visible_root(draw, 0, type, node));
    }
  }

  const Sampling& sampling_;
  std::vector<HiddenEdges> hidden_;     // For each relation.
  std::vector<Adjacency> adjacencies_;  // Likewise.
  BatchRoots roots_;
  DrawScratch scratch_;
};

}  // namespace

void draw_edges(const Draw& draw, SamplerType type, SampledEdges& edges, DrawScratch& scratch) {
  const bool is_labor = type == SamplerType::labor && draw.fanout != Draw::kAll;
  if (draw.order != nullptr || draw.lists_ids || (is_labor && draw.hidden != nullptr)) {
    draw_ranked(draw, type, edges, scratch.ranked);
  } else if (is_labor) {
    draw_labor(draw, edges, scratch.labor);
  } else {
    draw_uniform(draw, edges, scratch.labor.starts);
  }
}

std::unique_ptr<NeighborSource> make_host_source(const Sampling& sampling) {
  return std::make_unique<HostSource>(sampling);
}

}  // namespace gnntrain
