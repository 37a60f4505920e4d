#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "compute/cpu/aggregate.h"
#include "compute/cpu/edges.h"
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
  const std::size_t start = row * op.spacing * op.table.width;
  std::copy_n(sum.data, op.table.width, op.output.data.address() + start);
  if (op.own_rows)
    copy_rows(table_at(op.table.data, op.table), op.nodes.address() + row, 1, op.own_rows.address() + start);
}

}  // namespace

void run(const GatherRows& op) {
  parallel_ranges(op.output.rows, rows_per_task(op.output.cols), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      std::uint32_t place = op.places.address()[row];
      const bool is_extra = place >= op.table.rows;
      if (is_extra) place -= low_word(op.table.rows);
      copy_rows(table_at(is_extra ? op.extra : op.table.data, op.table), &place, 1,
                op.output.row(row).address());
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
