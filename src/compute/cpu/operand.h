// A factor of a matrix product in the host's memory, and its forms in bfloat16.
#pragma once

#include <cstddef>

#include "base/array.h"
#include "base/half.h"
#include "compute/device.h"

namespace gnntrain::cpu {

// Element (row, col) is number row * row_step + col * col_step, so a transpose costs nothing. One of the
// steps is 1.
struct Operand {
  const void* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t row_step = 0;
  std::size_t col_step = 1;
  bool is_bf16 = false;

  const float* floats() const { return static_cast<const float*>(data); }
  const Bf16* bf16s() const { return static_cast<const Bf16*>(data); }

  Operand transposed() const { return {data, cols, rows, col_step, row_step, is_bf16}; }
  Operand row_block(std::size_t first, std::size_t count) const {
    const std::size_t skipped = first * row_step * (is_bf16 ? sizeof(Bf16) : sizeof(float));
    return {static_cast<const std::byte*>(data) + skipped, count, cols, row_step, col_step, is_bf16};
  }
  Operand col_block(std::size_t first, std::size_t count) const {
    return transposed().row_block(first, count).transposed();
  }
};

inline Operand operand(ConstMixed matrix) {
  return {matrix.data.address(), matrix.rows, matrix.cols, matrix.cols, 1, matrix.is_bf16};
}

// Writes the matrix in bfloat16, with its rows `stride` apart.
void round_rows(const Operand& matrix, Bf16* out, std::size_t stride);

// Each of these is the matrix itself if that will do, and otherwise a copy in `storage`.

// In bfloat16, with contiguous rows.
Operand rounded(const Operand& matrix, Array<float>& storage);

// Half as wide. An element is a pair of neighbouring columns in bfloat16, the first in its low half, and is
// moved about as if it were a float. An odd last column is paired with zero.
Operand paired(const Operand& matrix, Array<float>& storage);

}  // namespace gnntrain::cpu
