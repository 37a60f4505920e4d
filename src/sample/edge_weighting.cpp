#include "sample/edge_weighting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

// That of the edges from `source` to `node`; if there are several, their mean, which keeps their sum.
std::optional<double> weight_of(const Adjacency& adjacency, NodeId source, NodeId node) {
  const std::span<const NodeId> row = adjacency.neighbors(node);
  const auto [first, last] = std::equal_range(row.data(), row.data() + row.size(), source);
  if (first == last) return std::nullopt;
  const float* weights = adjacency.weights + (first - adjacency.sources);
  return std::accumulate(weights, weights + (last - first), 0.0) / static_cast<double>(last - first);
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

void weigh_with_loop(NodeId node, SampledEdges& edges, std::size_t row) {
  const std::size_t loop = edges.offsets[row + 1] - 1;
  for (std::size_t entry = edges.offsets[row]; entry < loop; ++entry)
    edges.weights[entry] = edges.sources[entry] == node ? 0 : 1;
  edges.sources[loop] = node;
  edges.weights[loop] = 1;
}

}  // namespace

EdgeWeighting::EdgeWeighting(const Graph& graph, Reduction reduction)
    : reduction_(reduction == Reduction::sum_with_loops && !graph.is_plain() ? Reduction::sum : reduction) {
  if (reduction != Reduction::symmetric && reduction != Reduction::symmetric_with_loops) return;
  require(graph.types().size() == 1 && graph.relations().size() == 1, "symmetric weights need a plain graph");
  const Adjacency adjacency = graph.adjacency(0);
  inverse_roots_.reset(graph.node_count());
  parallel_ranges(graph.node_count(), kRows, [&](std::size_t begin, std::size_t end) {
    for (NodeId node = low_word(begin); node < end; ++node) {
      const double degree = degree_of(adjacency, node, reduction == Reduction::symmetric_with_loops);
      inverse_roots_[node] = degree == 0 ? 0 : static_cast<float>(1 / std::sqrt(degree));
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
        const float weight = reduction_ == Reduction::mean ? 1 / static_cast<float>(count) : 1;
        std::fill_n(edges.weights.data() + edges.offsets[row], count, weight);
      } else {
        weigh_symmetric(draw, edges, row);
      }
    }
  });
}

void EdgeWeighting::weigh_symmetric(const Draw& draw, SampledEdges& edges, std::size_t row) const {
  const NodeId node = draw.nodes[row];
  const std::uint32_t degree = edges.degrees[row];
  const float own = inverse_roots_[node];
  const float scale =
      degree == 0 ? 0 : static_cast<float>(degree) / static_cast<float>(draw.kept(degree)) * own;
  const bool adds_loop = spare() > 0;
  const std::size_t end = edges.offsets[row + 1] - spare();
  for (std::size_t entry = edges.offsets[row]; entry < end; ++entry) {
    const NodeId source = edges.sources[entry];
    edges.weights[entry] = adds_loop && source == node ? 0 : scale * inverse_roots_[source];
  }
  if (adds_loop) {
    edges.sources[end] = node;
    edges.weights[end] = own * own;
  }
  if (draw.adjacency.weights == nullptr) return;
  for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
    if (entry > edges.offsets[row] && entry < end && edges.sources[entry] == edges.sources[entry - 1]) {
      edges.weights[entry] = edges.weights[entry - 1];
    } else {
      edges.weights[entry] *=
          static_cast<float>(weight_of(draw.adjacency, edges.sources[entry], node).value_or(1));
    }
  }
}

}  // namespace gnntrain
