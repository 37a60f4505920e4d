#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "compute/cpu/aggregate.h"
#include "compute/cpu/edges.h"
#include "compute/cpu/epilogue.h"
#include "compute/cpu/ops.h"

namespace gnntrain::cpu {
namespace {

Table table_at(DevicePtr<const std::byte> data, const FeatureTable& table) {
  if (table.halves) return {.halves = data.as<const Half>().address(), .width = table.width};
  return {.floats = data.as<const float>().address(), .width = table.width};
}

void draw_and_reduce(const DrawAndReduce& op, std::size_t row, Tile sum) {
  const DrawnRow drawn(op.draw, op.nodes.address()[row]);
  const std::array<std::uint32_t, 2> offsets = {0, drawn.count};
  sum_rows(table_at(op.table.data, op.table),
           {offsets.data(), 1, drawn.sources.data(), drawn.weights.data(), drawn.count}, sum);
  MixedMatrix out = op.output.slice(row * op.spacing, 1);
  finish_rows({}, sum.data, sum.stride, {0, 1}, out);
  if (!op.own_rows) return;
  out.data = op.own_rows + row * op.spacing * out.row_bytes();
  copy_rows(table_at(op.table.data, op.table), op.nodes.address() + row, out);
}

}  // namespace

void run(const GatherRows& op) {
  parallel_ranges(op.output.rows, rows_per_task(op.output.cols), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      std::uint32_t place = op.places.address()[row];
      const bool is_extra = place >= op.table.rows;
      if (is_extra) place -= low_word(op.table.rows);
      copy_rows(table_at(is_extra ? op.extra : op.table.data, op.table), &place, op.output.slice(row, 1));
    }
  });
}

void run(const ReduceRows& op, Array<float>& scratch) {
  aggregate(table_at(op.table.data, op.table), {.sparse = op.sparse, .output = op.output}, scratch);
}

void run(const DrawAndReduce& op) {
  parallel_ranges(op.output.rows, rows_per_task(op.output.cols), [&](std::size_t begin, std::size_t end) {
    thread_local Array<float> storage;
    const Tile sum = scratch_tile(storage, 1, op.table.width);
    for (std::size_t row = begin; row < end; ++row) draw_and_reduce(op, row, sum);
  });
}

}  // namespace gnntrain::cpu
