// Weighted sums of a table's rows on one thread: the inner loop of every aggregation.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/half.h"
#include "compute/cpu/tile.h"
#include "compute/device.h"

namespace gnntrain::cpu {

// Rows without padding. Exactly one of the pointers is set.
struct Table {
  const float* floats = nullptr;
  const Half* halves = nullptr;
  const Bf16* bf16s = nullptr;
  std::size_t width = 0;
};

// Some rows of a CSR matrix.
struct Terms {
  const std::uint32_t* offsets = nullptr;  // rows + 1 of them.
  std::size_t rows = 0;
  const std::uint32_t* columns = nullptr;
  const float* weights = nullptr;
  std::size_t entries = 0;  // In the whole matrix: table rows are fetched ahead as far as its end.
};

// Row r of `out` becomes the sum, in order, of weights[e] * table[columns[e]] over row r's entries.
void sum_rows(const Table& table, const Terms& terms, Tile out);

// Row r of `out` becomes table[rows[r]]. The table is not bfloat16.
void copy_rows(const Table& table, const std::uint32_t* rows, MixedMatrix out);

}  // namespace gnntrain::cpu
