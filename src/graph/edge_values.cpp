#include "graph/edge_values.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kGrain = 8192;

std::pair<Time, float> values_of(const EdgeList& list, std::size_t edge) {
  return {listed_time(list, edge), listed_weight(list, edge)};
}

// An owner is one more than the number of the listed edge that gives a graph's edge its values, or 0.
void claim(const EdgeList& list, std::size_t edge, std::uint64_t& owner) {
  const auto [time, weight] = values_of(list, edge);
  const std::atomic_ref shared(owner);
  for (std::uint64_t held = shared.load();;) {
    if (held != 0) {
      const auto [held_time, held_weight] = values_of(list, held - 1);
      if (std::tuple(held_time, -held_weight, held - 1) <= std::tuple(time, -weight, edge)) return;
    }
    if (shared.compare_exchange_weak(held, edge + 1)) return;
  }
}

// `placed` counts, at the first of each run of repeats, those that have an owner.
void find_owners(const Adjacency& adjacency, const EdgeList& list, Array<std::uint64_t>& owners,
                 Array<std::uint32_t>& placed) {
  const bool is_merged = list.undirected || list.merges_repeats;
  parallel_ranges(list.sources.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t edge = begin; edge < end; ++edge) {
      const auto [first, last] = adjacency.find(list.sources[edge], list.targets[edge]);
      claim(list, edge,
            owners[is_merged || last == first + 1 ? first : first + std::atomic_ref(placed[first])++]);
      if (list.undirected)
        claim(list, edge, owners[adjacency.find(list.targets[edge], list.sources[edge]).first]);
    }
  });
}

}  // namespace

Graph with_edge_values(const Graph& graph, std::span<const EdgeList> lists) {
  const EdgeValues kept = values_in(lists);
  if (!kept.any()) return graph;

  Array<float> weights(kept.weights ? graph.edge_count() : 0);
  Array<Time> times(kept.times ? graph.edge_count() : 0);
  Array<std::uint64_t> owners(graph.edge_count());
  Array<std::uint32_t> placed(graph.edge_count());
  for (std::size_t relation = 0; relation < lists.size(); ++relation) {
    const EdgeList& list = lists[relation];
    const Adjacency adjacency = graph.adjacency(relation);
    find_owners(adjacency, list, owners, placed);
    const auto values_for = [&](std::uint64_t owner) { return values_of(list, owner - 1); };
    const std::size_t nodes = graph.types()[graph.relations()[relation].target_type].count;
    parallel_ranges(nodes, kGrain, [&](std::size_t begin, std::size_t end) {
      for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
        for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
          std::ranges::sort(std::span(&owners[edge], placed[edge]), {},
                            [&](std::uint64_t owner) { return std::pair(values_for(owner), owner); });
          const auto [time, weight] = values_for(owners[edge]);
          if (kept.weights) weights[edge] = weight;
          if (kept.times) times[edge] = time;
          owners[edge] = listed_id(list, owners[edge] - 1);
        }
      }
    });
  }
  return {graph.types(),
          graph.relations(),
          graph.offsets(),
          graph.sources(),
          std::move(weights),
          std::move(times),
          kept.ids ? std::move(owners) : Array<EdgeId>()};
}

}  // namespace gnntrain
