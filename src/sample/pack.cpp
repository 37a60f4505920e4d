#include "sample/pack.h"

#include <algorithm>

#include "sample/transpose.h"

namespace gnntrain {
namespace {

SparseSlices with_longest(const BatchBuffer& buffer, SparseSlices matrix) {
  const std::span<const std::uint32_t> offsets = buffer.host(matrix.offsets);
  std::uint32_t longest = 0;
  for (std::size_t row = 1; row < offsets.size(); ++row)
    longest = std::max(longest, offsets[row] - offsets[row - 1]);
  matrix.longest = longest;
  return matrix;
}

}  // namespace

SparseSlices add_edges(BatchBuffer& buffer, const SampledEdges& edges) {
  return {buffer.add_copy(edges.offsets.data(), edges.offsets.size()),
          buffer.add_copy(edges.sources.data(), edges.sources.size()),
          buffer.add_copy(edges.weights.data(), edges.weights.size())};
}

void pack_structure(const Graph& graph, const BatchPlan& plan, const Neighborhood& neighborhood,
                    Batch& batch) {
  BatchBuffer& buffer = batch.buffer;
  buffer.clear();
  batch.types.resize(neighborhood.nodes.size());
  for (std::size_t type = 0; type < batch.types.size(); ++type) {
    NodeRows& rows = batch.types[type];
    rows.nodes = buffer.add_copy(neighborhood.nodes[type].data(), neighborhood.nodes[type].size());
    rows.counts.clear();
    for (const std::vector<std::size_t>& counts : neighborhood.counts) rows.counts.push_back(counts[type]);
    rows.groups.reset();
    if (neighborhood.timed.empty() || !plan.back().embeddings) continue;
    const auto& [times, distinct, places] = neighborhood.timed[type];
    rows.groups = {buffer.add_copy(distinct.data(), distinct.size()),
                   add_places_of(buffer, buffer.add_copy(places.data(), places.size()), distinct.size())};
  }

  batch.blocks.resize(neighborhood.hops.size());
  for (std::size_t level = 0; level < batch.blocks.size(); ++level) {
    batch.blocks[level].resize(graph.relations().size());
    for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
      const SampledEdges& edges = neighborhood.hops[level][relation];
      Block& block = batch.blocks[level][relation];
      block = {.drawn = edges.drawn};
      if (!plan[level].edges) continue;
      block.edges = with_longest(buffer, add_edges(buffer, edges));
      if (!plan[level].transposed_edges && !plan[level].edges_by_source) continue;
      const std::size_t sources = neighborhood.counts[level + 1][graph.relations()[relation].source_type];
      if (plan[level].transposed_edges)
        block.transposed = with_longest(buffer, add_transposed(buffer, block.edges, sources));
      if (plan[level].edges_by_source)
        block.by_source = add_transposed_bags(buffer, block.edges, edges.rows(), sources);
    }
  }
}

}  // namespace gnntrain
