#include "compute/cpu/aggregate.h"

#include "base/parallel.h"
#include "compute/cpu/segments.h"

namespace gnntrain::cpu {

void aggregate(const Table& table, const Aggregate& op, Array<float>& scratch) {
  const SparseRows& sparse = op.sparse;
  const auto sum = [&](Segments segments, Tile out) {
    sum_rows(table,
             {segments.offsets, segments.rows.count, sparse.columns.address(), sparse.weights.address(),
              sparse.entries},
             out);
  };
  sum_segments(sparse, sum, op.epilogue, op.output, scratch);
}

void run(const Aggregate& op, Array<float>& scratch) {
  aggregate({.floats = op.input.data.address(), .width = op.input.cols}, op, scratch);
}

void gather(const Table& table, std::span<const std::uint32_t> rows, float* out) {
  parallel_ranges(rows.size(), 4 * rows_per_task(table.width), [&](std::size_t begin, std::size_t end) {
    copy_rows(table, rows.data() + begin, end - begin, out + begin * table.width);
  });
}

void run(const Reorder& op) {
  parallel_ranges(op.count, rows_per_task(1), [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at)
      op.output.address()[at] = op.input.address()[op.order.address()[at]];
  });
}

}  // namespace gnntrain::cpu
