#include "compute/cpu/dense_walk.h"

#include <algorithm>

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"

namespace gnntrain::cpu {

void map_rows(FunctionRef<void(RowRange, Tile)> compute, const Epilogue& epilogue, DeviceMatrix output) {
  constexpr std::size_t kTileRows = 32;
  parallel_ranges(output.rows, rows_per_task(output.cols), [&](std::size_t begin, std::size_t end) {
    if (epilogue.changes_nothing())
      return compute({begin, end - begin}, {output.row(begin).address(), output.cols});
    thread_local Array<float> storage;
    const Tile z = scratch_tile(storage, kTileRows, output.cols);
    for (std::size_t first = begin; first < end; first += kTileRows) {
      const RowRange rows = {first, std::min(kTileRows, end - first)};
      compute(rows, z);
      finish_rows(epilogue, z.data, z.stride, rows, output);
    }
  });
}

const float* sum_over_rows(std::size_t rows, std::size_t cols, FunctionRef<void(RowRange, float*)> add,
                           Array<float>& scratch) {
  const std::size_t grain = std::clamp<std::size_t>(rows_per_task(cols), 64, 512);
  const std::size_t tasks = divide_up(rows, grain);
  const Tile parts = scratch_tile(scratch, tasks + 1, cols);
  parallel_ranges(rows, grain, [&](std::size_t begin, std::size_t end) {
    std::fill_n(parts.row(begin / grain), cols, 0.0F);
    add({begin, end - begin}, parts.row(begin / grain));
  });
  for (std::size_t col = 0; col < cols; ++col) {
    double total = 0;
    for (std::size_t task = 0; task < tasks; ++task) total += parts.row(task)[col];
    parts.row(tasks)[col] = static_cast<float>(total);
  }
  return parts.row(tasks);
}

}  // namespace gnntrain::cpu
