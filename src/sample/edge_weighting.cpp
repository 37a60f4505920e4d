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

EdgeWeighting::EdgeWeighting(const Graph& graph, Reduction reduction)
    : reduction_(reduction == Reduction::sum_with_loops && !graph.is_plain() ? Reduction::unweighted
                                                                             : reduction) {
  if (reduction != Reduction::symmetric && reduction != Reduction::symmetric_with_loops) return;
  require(graph.types().size() == 1 && graph.relations().size() == 1, "symmetric weights need a plain graph");
  const Adjacency adjacency = graph.adjacency(0);
  inverse_roots_.reset(graph.node_count());
  parallel_ranges(graph.node_count(), kRows, [&](std::size_t begin, std::size_t end) {
    for (NodeId node = low_word(begin); node < end; ++node) {
      inverse_roots_[node] =
          inverse_root_of(degree_of(adjacency, node, reduction == Reduction::symmetric_with_loops));
    }
  });
}

void EdgeWeighting::apply(const Draw& draw, SampledEdges& edges) const {
  edges.weights.reset(edges.sources.size());
  parallel_ranges(edges.rows(), kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::uint32_t count = edges.offsets[row + 1] - edges.offsets[row];
      if (count == 0) continue;
      if (reduction_ == Reduction::sum_with_loops) {
        weigh_with_loop(draw.nodes[row], edges, row);
      } else if (inverse_roots_.empty()) {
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

float EdgeWeighting::inverse_root(const Draw& draw, std::size_t row, NodeId node) const {
  if (draw.times.empty() && (draw.hidden == nullptr || draw.hidden->at(node).empty()))
    return inverse_roots_[node];
  const VisibleRow visible(draw, row, node);
  const double degree = draw.adjacency.weights == nullptr
                            ? visible.size()
                            : visible.sum_without(draw.order->weight_sums, visible.hidden);
  if (spare() == 0) return inverse_root_of(degree);
  const Loops loops = past_loops(draw, row, node);
  return inverse_root_of(degree - loops.weight + loops.mean_weight());
}

void EdgeWeighting::weigh_symmetric(const Draw& draw, SampledEdges& edges, std::size_t row) const {
  const NodeId node = draw.nodes[row];
  const float own = inverse_root(draw, row, node);
  const float scale = scale_of_draw(draw, edges.degrees[row]) * own;
  const bool adds_loop = spare() > 0;
  const bool is_weighted = draw.adjacency.weights != nullptr;
  const std::size_t end = edges.offsets[row + 1] - spare();
  float weight = 1;
  for (std::size_t entry = edges.offsets[row]; entry < end; ++entry) {
    const NodeId source = edges.sources[entry];
    if (is_weighted && draw.order != nullptr) {
      weight = edges.weights[entry];  // A ranked draw has left it there.
    } else if (is_weighted && (entry == edges.offsets[row] || source != edges.sources[entry - 1])) {
      weight = static_cast<float>(weight_of(draw.adjacency, source, node).value_or(1));
    }
    edges.weights[entry] = adds_loop && source == node ? 0 : scale * inverse_root(draw, row, source) * weight;
  }
  if (!adds_loop) return;
  edges.sources[end] = node;
  edges.weights[end] =
      own * own * (is_weighted ? static_cast<float>(past_loops(draw, row, node).mean_weight()) : 1);
}

}  // namespace gnntrain
