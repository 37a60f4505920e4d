#include "sample/all_edges.h"

#include "sample/draws.h"

namespace gnntrain {

std::size_t chunk_length(const Adjacency& adjacency, std::span<const NodeId> nodes, ChunkLimits limits) {
  std::size_t length = 0;
  for (std::size_t edges = 0; length < std::min(nodes.size(), limits.rows); ++length) {
    edges += adjacency.degree(nodes[length]);
    if (edges > limits.edges && length > 0) break;
  }
  return length;
}

void take_all_edges(const Adjacency& adjacency, const EdgeWeighting& weighting, std::span<const NodeId> nodes,
                    SampledEdges& edges, bool lists_ids) {
  const Draw draw = {
      .adjacency = adjacency, .nodes = nodes, .spare = weighting.spare(), .lists_ids = lists_ids};
  Array<EdgeOffset> starts;
  RankedScratch chosen;
  lists_ids ? draw_ranked(draw, SamplerType::uniform, edges, chosen) : draw_uniform(draw, edges, starts);
  weighting.apply(draw, edges);
}

}  // namespace gnntrain
