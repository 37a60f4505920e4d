// Two ways for threads to go through the rows of a dense matrix.
#pragma once

#include <cstddef>

#include "base/function_ref.h"
#include "compute/cpu/tile.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

// output = epilogue(z), where `compute` writes the given rows of z to a tile.
void map_rows(FunctionRef<void(RowRange, Tile)> compute, const Epilogue& epilogue, DeviceMatrix output);

// `add` adds the given rows' terms to `cols` sums. Returns the totals, which lie in `scratch`. The rows are
// cut by the shape alone, and the parts are added up in order and in double precision.
const float* sum_over_rows(std::size_t rows, std::size_t cols, FunctionRef<void(RowRange, float*)> add,
                           Array<float>& scratch);

}  // namespace gnntrain::cpu
