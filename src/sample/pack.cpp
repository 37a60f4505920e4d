#include "sample/pack.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "sample/id_map.h"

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

// A counting sort of the entries by column. Calls `place(from, to)` for each.
template <class Place>
void sort_by_column(const BatchBuffer& buffer, const SparseSlices& matrix, std::size_t rows,
                    const SparseSlices& result, const Place& place) {
  const std::uint32_t* offsets = buffer.host(matrix.offsets).data();
  const std::uint32_t* columns = buffer.host(matrix.columns).data();
  const std::span<std::uint32_t> starts = buffer.host(result.offsets);
  std::uint32_t* const result_rows = buffer.host(result.columns).data();

  // A column's cursor is kept in the next column's start, which is where it comes to rest.
  const std::span<std::uint32_t> cursors = starts.subspan(1);
  std::fill(starts.begin(), starts.end(), 0);
  for (std::size_t entry = 0; entry < offsets[rows]; ++entry) ++cursors[columns[entry]];
  std::uint32_t total = 0;
  for (std::uint32_t& cursor : cursors) total += std::exchange(cursor, total);
  for (std::uint32_t row = 0; row < rows; ++row) {
    for (std::uint32_t entry = offsets[row], end = offsets[row + 1]; entry < end; ++entry) {
      const std::uint32_t to = cursors[columns[entry]]++;
      result_rows[to] = row;
      place(entry, to);
    }
  }
}

}  // namespace

SparseSlices add_transposed(BatchBuffer& buffer, const SparseSlices& matrix, std::size_t width) {
  const SparseSlices result = {buffer.add<std::uint32_t>(width + 1),
                               buffer.add<std::uint32_t>(matrix.columns.count),
                               buffer.add<float>(matrix.columns.count)};
  const std::span<const float> weights = buffer.host(matrix.weights);
  const std::span<float> moved = buffer.host(result.weights);
  sort_by_column(buffer, matrix, matrix.offsets.count - 1, result,
                 [&](std::uint32_t from, std::uint32_t to) { moved[to] = weights[from]; });
  return result;
}

TransposedBags add_transposed_bags(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows,
                                   std::size_t width) {
  const std::size_t entries = buffer.host(bags.offsets)[rows];
  const TransposedBags result = {
      {buffer.add<std::uint32_t>(width + 1), buffer.add<std::uint32_t>(entries), {}},
      buffer.add<std::uint32_t>(entries)};
  const std::span<std::uint32_t> order = buffer.host(result.order);
  sort_by_column(buffer, bags, rows, result.entries,
                 [&](std::uint32_t from, std::uint32_t to) { order[to] = from; });
  return result;
}

SparseSlices add_places_of(BatchBuffer& buffer, Slice<std::uint32_t> values, std::size_t width) {
  const SparseSlices one_each = {buffer.add<std::uint32_t>(values.count + 1), values,
                                 buffer.add<float>(values.count)};
  std::iota(buffer.host(one_each.offsets).begin(), buffer.host(one_each.offsets).end(), 0);
  std::ranges::fill(buffer.host(one_each.weights), 1.0F);
  return add_transposed(buffer, one_each, width);
}

TransposedBags add_occurring_columns(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows) {
  const Slice<std::uint32_t> places = buffer.add<std::uint32_t>(buffer.host(bags.offsets)[rows]);
  std::ranges::copy(buffer.host(bags.columns).first(places.count), buffer.host(places).begin());
  thread_local IdMap columns(0, IdMap::Kind::hashed);
  columns.clear();
  columns.relabel(buffer.host(places));
  TransposedBags result = add_transposed_bags(buffer, {bags.offsets, places}, rows, columns.nodes().size());
  result.columns = buffer.add_copy(columns.nodes().data(), columns.nodes().size());
  return result;
}

SparseSlices add_ones(BatchBuffer& buffer, std::span<const std::uint32_t> offsets,
                      std::span<const std::uint32_t> columns) {
  if (columns.size() > UINT32_MAX)
    throw ResourceError("a batch has too many words", "lower train.batch_size");
  const SparseSlices matrix = {buffer.add_copy(offsets.data(), offsets.size()),
                               buffer.add_copy(columns.data(), columns.size()),
                               buffer.add<float>(columns.size())};
  std::ranges::fill(buffer.host(matrix.weights), 1.0F);
  return matrix;
}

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
    if (level >= neighborhood.first_repeated_hop) {
      batch.blocks[level] = batch.blocks[level - 1];
      continue;
    }
    batch.blocks[level].resize(graph.relations().size());
    for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
      const SampledEdges& edges = neighborhood.hops[level][relation];
      Block& block = batch.blocks[level][relation];
      block = {.drawn = edges.drawn};
      if (!plan[level].edges || plan[level].reduces(relation)) continue;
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
