#include "compute/cpu/aggregate.h"

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"
#include "compute/cpu/ops.h"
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
  const ConstMixed& input = op.input;
  aggregate(input.is_bf16 ? Table{.bf16s = input.data.as<const Bf16>().address(), .width = input.cols}
                          : Table{.floats = input.floats().data.address(), .width = input.cols},
            op, scratch);
}

void run(const AggregateAndJoin& op, Array<float>& scratch, Array<float>& matrix_scratch) {
  const std::size_t rows = op.output.rows;
  const std::size_t cols = op.input.cols;
  matrix_scratch.reset(op.input.size() + 3 * rows * cols);
  const DeviceMatrix finished = {DevicePtr(matrix_scratch.data()), op.input.rows, cols};
  const DeviceMatrix sums = {finished.row(finished.rows), rows, cols};
  const DeviceMatrix both = {sums.row(rows), rows, 2 * cols};
  const auto* rounded = op.input.data.as<const Bf16>().address();
  for (std::size_t at = 0; at < finished.size() && op.input.is_bf16; ++at)
    matrix_scratch[at] = to_float(rounded[at]);
  run(Elementwise{op.input.is_bf16 ? finished : op.input.floats(), op.epilogue, finished});
  run(Aggregate{op.sparse, finished, {}, sums}, scratch);
  run(CopyBlock{sums, both, rows, cols});
  run(CopyBlock{finished, both, rows, cols, 0, cols});
  finish_rows({}, both.data.address(), both.cols, {0, rows}, op.output);
}

void gather(const Table& table, const std::uint32_t* rows, MixedMatrix out) {
  if (out.size() == 0) return;
  parallel_ranges(out.rows, 4 * rows_per_task(table.width), [&](std::size_t begin, std::size_t end) {
    copy_rows(table, rows + begin, out.slice(begin, end - begin));
  });
}

void run(const Reorder& op) {
  parallel_ranges(op.count, rows_per_task(1), [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at)
      op.output.address()[at] = op.input.address()[op.order.address()[at]];
  });
}

}  // namespace gnntrain::cpu
