#include "graph/edge_weights.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kGrain = 8192;

// Where the edges from `source` to `target` start among the graph's.
std::size_t first_place(const Adjacency& adjacency, NodeId source, NodeId target) {
  const std::span<const NodeId> row = adjacency.neighbors(target);
  return static_cast<std::size_t>(std::lower_bound(row.data(), row.data() + row.size(), source) -
                                  adjacency.sources);
}

void raise(float& place, float weight) {
  const std::atomic_ref shared(place);
  for (float held = shared.load(); held < weight && !shared.compare_exchange_weak(held, weight);) {
  }
}

void sort_repeats(const Adjacency& adjacency, std::size_t nodes, Array<float>& weights) {
  parallel_ranges(nodes, kGrain, [&](std::size_t begin, std::size_t end) {
    for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
      const EdgeOffset* bounds = adjacency.bounds(node);
      for (EdgeOffset first = bounds[0], last = first; first < bounds[1]; first = last) {
        while (last < bounds[1] && adjacency.sources[last] == adjacency.sources[first]) ++last;
        std::sort(weights.data() + first, weights.data() + last);
      }
    }
  });
}

}  // namespace

Array<float> place_weights(const Graph& graph, std::span<const EdgeList> lists) {
  Array<float> weights(graph.edge_count());
  Array<std::uint32_t> placed(graph.edge_count());  // At the first of each run of repeats.
  for (std::size_t relation = 0; relation < lists.size(); ++relation) {
    const EdgeList& list = lists[relation];
    const Adjacency adjacency = graph.adjacency(relation);
    const bool is_merged = list.undirected || list.merges_repeats;
    parallel_ranges(list.sources.size(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t edge = begin; edge < end; ++edge) {
        const float weight = list.weights.empty() ? 1 : list.weights[edge];
        const std::size_t first = first_place(adjacency, list.sources[edge], list.targets[edge]);
        raise(weights[is_merged ? first : first + std::atomic_ref(placed[first])++], weight);
        if (list.undirected)
          raise(weights[first_place(adjacency, list.targets[edge], list.sources[edge])], weight);
      }
    });
    if (!is_merged)
      sort_repeats(adjacency, graph.types()[graph.relations()[relation].target_type].count, weights);
  }
  return weights;
}

}  // namespace gnntrain
