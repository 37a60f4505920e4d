// Puts a neighbourhood's structure into a batch.
#pragma once

#include <cstddef>

#include "graph/graph.h"
#include "sample/batch.h"
#include "sample/batch_plan.h"
#include "sample/neighborhood.h"

namespace gnntrain {

// Sparse matrices by column, so that a backward pass is a gather like the forward one and needs no
// atomics. Within a column the rows ascend, which fixes the order of every sum.

// Of `matrix`, which has `width` columns and lies in `buffer`.
SparseSlices add_transposed(BatchBuffer& buffer, const SparseSlices& matrix, std::size_t width);

// Of the first `rows` rows of it.
TransposedBags add_transposed_bags(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows,
                                   std::size_t width);

// The same, for only the columns that occur.
TransposedBags add_occurring_columns(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows);

// For each of `width` values, the places in `values` that have it, with weights of 1.
SparseSlices add_places_of(BatchBuffer& buffer, Slice<std::uint32_t> values, std::size_t width);

// A matrix of ones. Throws ResourceError beyond 32 bits.
SparseSlices add_ones(BatchBuffer& buffer, std::span<const std::uint32_t> offsets,
                      std::span<const std::uint32_t> columns);

SparseSlices add_edges(BatchBuffer& buffer, const SampledEdges& edges);

// Empties `batch` and puts into it the nodes and the blocks that `plan` asks for, but no features.
void pack_structure(const Graph& graph, const BatchPlan& plan, const Neighborhood& neighborhood,
                    Batch& batch);

}  // namespace gnntrain
