// Sparse rows times a table, threaded. The trainer's aggregations and embedding bags come here, and
// so do the producers when they reduce neighbours straight out of the feature table.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/array.h"
#include "compute/cpu/row_sums.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

// Rewrites all of `op.output`, reading `table` in place of `op.input`.
void aggregate(const Table& table, const Aggregate& op, Array<float>& scratch);

void run(const Aggregate& op, Array<float>& scratch);

// In separate passes: this op is for a GPU's sake.
void run(const AggregateAndJoin& op, Array<float>& scratch, Array<float>& matrix_scratch);

// `out` gets the table's `rows`.
void gather(const Table& table, const std::uint32_t* rows, MixedMatrix out);

void run(const Reorder& op);

}  // namespace gnntrain::cpu
