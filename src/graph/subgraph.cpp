#include "graph/subgraph.h"

#include <numeric>
#include <utility>

#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

template <class T>
Array<T> kept_values(const Graph& graph, std::span<const T> values, std::span<const std::uint8_t> kept,
                     const Array<EdgeOffset>& offsets) {
  if (values.empty()) return {};
  Array<T> result(offsets[offsets.size() - 1]);
  parallel_ranges(offsets.size() - 1, kRows, [&](std::size_t begin, std::size_t end) {
    T* out = result.data() + offsets[begin];
    for (EdgeOffset edge = graph.offsets()[begin]; edge < graph.offsets()[end]; ++edge) {
      if (kept[edge] != 0) *out++ = values[edge];
    }
  });
  return result;
}

}  // namespace

Graph keep_edges(const Graph& graph, std::span<const std::uint8_t> kept) {
  Array<EdgeOffset> offsets(graph.offsets().size());
  parallel_ranges(offsets.size() - 1, kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (EdgeOffset edge = graph.offsets()[row]; edge < graph.offsets()[row + 1]; ++edge)
        offsets[row + 1] += kept[edge] != 0 ? 1 : 0;
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (offsets[offsets.size() - 1] == graph.edge_count()) return graph;
  Array<NodeId> sources = kept_values<NodeId>(graph, graph.sources(), kept, offsets);
  Array<float> weights = kept_values<float>(graph, graph.weights(), kept, offsets);
  Array<Time> times = kept_values<Time>(graph, graph.times(), kept, offsets);
  Array<EdgeId> ids = kept_values<EdgeId>(graph, graph.ids(), kept, offsets);
  return {graph.types(),      graph.relations(), std::move(offsets), std::move(sources),
          std::move(weights), std::move(times),  std::move(ids)};
}

}  // namespace gnntrain
