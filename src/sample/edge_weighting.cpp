#include "sample/edge_weighting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "sample/visible_row.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

// That of the edges from `source` to `node`; if there are several, their mean, which keeps their sum.
std::optional<double> weight_of(const Adjacency& adjacency, NodeId source, NodeId node) {
  const auto [first, last] = adjacency.find(source, node);
  if (first == last) return std::nullopt;
  return std::accumulate(adjacency.weights + first, adjacency.weights + last, 0.0) /
         static_cast<double>(last - first);
}

double degree_of(const Adjacency& adjacency, NodeId node, bool with_one_loop) {
  const std::span<const NodeId> row = adjacency.neighbors(node);
  if (adjacency.weights == nullptr) {
    const auto [first, last] = std::equal_range(row.begin(), row.end(), node);
    return static_cast<double>(std::ssize(row) + (with_one_loop ? 1 - (last - first) : 0));
  }
  double sum = with_one_loop ? weight_of(adjacency, node, node).value_or(1) : 0;
  for (const NodeId& source : row) {
    if (!with_one_loop || source != node) sum += adjacency.weights[&source - adjacency.sources];
  }
  return sum;
}

struct Loops {
  double count = 0;
  double weight = 0;

  double mean_weight() const { return count == 0 ? 1 : weight / count; }
};

// Self loops are no links, and so are never hidden.
Loops past_loops(const Draw& draw, std::size_t row, NodeId node) {
  Loops loops;
  const auto [first, last] = draw.adjacency.find(node, node);
  for (EdgeOffset edge = first;
       edge < last && (draw.times.empty() || draw.adjacency.times[edge] < draw.times[row]); ++edge) {
    loops = {loops.count + 1,
             loops.weight + (draw.adjacency.weights == nullptr ? 1 : draw.adjacency.weights[edge])};
  }
  return loops;
}

float loop_weight(const Draw& draw, std::size_t row) {
  return static_cast<float>(past_loops(draw, row, draw.nodes[row]).mean_weight());
}

float inverse_root_of(double degree) { return degree > 0 ? static_cast<float>(1 / std::sqrt(degree)) : 0; }

void weigh_with_loop(NodeId node, SampledEdges& edges, std::size_t row) {
  const std::size_t loop = edges.offsets[row + 1] - 1;
  for (std::size_t entry = edges.offsets[row]; entry < loop; ++entry)
    edges.weights[entry] = edges.sources[entry] == node ? 0 : 1;
  edges.sources[loop] = node;
  edges.weights[loop] = 1;
}

float scale_of_draw(const Draw& draw, std::uint32_t degree) {
  return degree == 0 ? 0 : static_cast<float>(degree) / static_cast<float>(draw.kept(degree));
}

}  // namespace

EdgeWeighting::EdgeWeighting(const Graph& graph, Reduction reduction, bool lists_roots)
    : reduction_(reduction == Reduction::sum_with_loops && !graph.is_plain() ? Reduction::unweighted
                                                                             : reduction) {
  if (!is_symmetric()) return;
  require(graph.is_plain() || spare() == 0, "symmetric weights with loops need a plain graph");
  relations_ = graph.relations();
  for (std::size_t relation = 0; relation < relations_.size(); ++relation)
    adjacencies_.push_back(graph.adjacency(relation));
  if (!lists_roots) return;
  inverse_roots_.reset(graph.node_count());
  for (std::size_t type = 0, first = 0; type < graph.types().size(); first += graph.types()[type++].count) {
    first_nodes_.push_back(first);
    parallel_ranges(graph.types()[type].count, kRows, [&](std::size_t begin, std::size_t end) {
      for (NodeId node = low_word(begin); node < end; ++node) {
        double degree = 0;
        for (const Adjacency& adjacency : adjacencies_) {
          if (relations_[adjacency.relation].target_type == type)
            degree += degree_of(adjacency, node, spare() > 0);
        }
        inverse_roots_[first + node] = inverse_root_of(degree);
      }
    });
  }
}

void EdgeWeighting::apply(const Draw& draw, SampledEdges& edges) const {
  edges.weights.reset(edges.sources.size());
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::uint32_t count = edges.offsets[row + 1] - edges.offsets[row];
      if (count == 0) continue;
      if (reduction_ == Reduction::sum_with_loops) {
        weigh_with_loop(draw.nodes[row], edges, row);
      } else if (!is_symmetric()) {
        const float weight = reduction_ == Reduction::mean  ? 1 / static_cast<float>(count)
                             : reduction_ == Reduction::sum ? scale_of_draw(draw, edges.degrees[row])
                                                            : 1;
        std::fill_n(edges.weights.data() + edges.offsets[row], count, weight);
      } else {
        weigh_symmetric(draw, edges, row);
      }
    }
  });
}

float EdgeWeighting::inverse_root(const Draw& draw, std::size_t row, std::size_t type, NodeId node) const {
  if (!draw.inverse_roots.empty()) return draw.inverse_roots[place_of(type, node)];
  if (draw.times.empty() && draw.hidden == nullptr && draw.all_hidden == nullptr)
    return inverse_roots_[place_of(type, node)];
  return visible_root(draw, row, type, node);
}

float EdgeWeighting::visible_root(const Draw& draw, std::size_t row, std::size_t type, NodeId node) const {
  double degree = 0;
  for (const Adjacency& adjacency : adjacencies_) {
    if (relations_[adjacency.relation].target_type != type) continue;
    const HiddenEdges* hidden =
        draw.all_hidden != nullptr ? &draw.all_hidden[adjacency.relation] : draw.hidden;
    const VisibleRow visible({.adjacency = adjacency,
                              .order = draw.order,
                              .hidden = hidden != nullptr && hidden->empty() ? nullptr : hidden,
                              .times = draw.times},
                             row, node);
    degree += adjacency.weights == nullptr ? visible.size()
                                           : visible.sum_without(draw.order->weight_sums, visible.hidden);
  }
  if (spare() == 0) return inverse_root_of(degree);
  const Loops loops = past_loops(draw, row, node);
  return inverse_root_of(degree - loops.weight + loops.mean_weight());
}

void EdgeWeighting::weigh_symmetric(const Draw& draw, SampledEdges& edges, std::size_t row) const {
  const NodeId node = draw.nodes[row];
  const Relation& relation = relations_[draw.adjacency.relation];
  const FetchedRows* fetched = draw.fetched;
  const bool has_roots = fetched != nullptr && !fetched->row_roots.empty();
  const float own = has_roots ? fetched->row_roots[row] : inverse_root(draw, row, relation.target_type, node);
  const float scale = scale_of_draw(draw, edges.degrees[row]) * own;
  const bool adds_loop = spare() > 0;
  const bool is_weighted = draw.adjacency.weights != nullptr;
  const std::size_t end = edges.offsets[row + 1] - spare();
  if (!is_weighted && !adds_loop && !draw.inverse_roots.empty()) {
    const float* roots = draw.inverse_roots.data() + place_of(relation.source_type, 0);
    for (std::size_t entry = edges.offsets[row]; entry < end; ++entry)
      edges.weights[entry] = scale * roots[edges.sources[entry]];
    return;
  }
  float weight = 1;
  for (std::size_t entry = edges.offsets[row]; entry < end; ++entry) {
    const NodeId source = edges.sources[entry];
    if (is_weighted && (draw.order != nullptr || fetched != nullptr)) {
      weight = edges.weights[entry];  // The draw has left it there.
    } else if (is_weighted && (entry == edges.offsets[row] || source != edges.sources[entry - 1])) {
      weight = static_cast<float>(weight_of(draw.adjacency, source, node).value_or(1));
    }
    const float root =
        has_roots ? fetched->source_roots[entry] : inverse_root(draw, row, relation.source_type, source);
    edges.weights[entry] = adds_loop && source == node ? 0 : scale * root * weight;
  }
  if (!adds_loop) return;
  const float loop = !is_weighted ? 1 : fetched != nullptr ? fetched->loops[row] : loop_weight(draw, row);
  edges.sources[end] = node;
  edges.weights[end] = own * own * loop;
}

void read_graph_weights(const Draw& draw, SampledEdges& edges, Array<float>& loops) {
  loops.reset(edges.rows());
  edges.weights.reset(edges.sources.size());
  for (std::size_t row = 0; row < edges.rows(); ++row) {
    loops[row] = loop_weight(draw, row);
    if (draw.order != nullptr) continue;
    for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry)
      edges.weights[entry] =
          static_cast<float>(weight_of(draw.adjacency, edges.sources[entry], draw.nodes[row]).value_or(1));
  }
}

void BatchRoots::set(std::size_t type, NodeId node, float root) {
  if (roots_.empty()) roots_.assign(weighting_.inverse_roots().begin(), weighting_.inverse_roots().end());
  roots_[changed_.emplace_back(weighting_.place_of(type, node))] = root;
}

void BatchRoots::restore() {
  for (const std::size_t place : changed_) roots_[place] = weighting_.inverse_roots()[place];
  changed_.clear();
}

}  // namespace gnntrain
