#include "compute/cpu/operand.h"

#include <cstdint>

#include "compute/cpu/tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/operand.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

void round_float_rows(const cpu::Operand& matrix, Bf16* out, std::size_t stride) {
  const cpu::Operand from = matrix;
  for (std::size_t row = 0; row < from.rows; ++row, out += stride) {
    const float* values = from.floats() + row * from.row_step;
    for (std::size_t col = 0; col < from.cols; col += kLanes)
      store(load(values + col, from.cols - col), out + col, from.cols - col);
  }
}

template <class T>
HWY_INLINE void pair_rows_of(const T* values, cpu::Operand from, cpu::Tile out) {
  for (std::size_t row = 0; row < from.rows; row += 2, values += 2 * from.row_step) {
    for (std::size_t col = 0; col < from.cols; col += kLanes) {
      const Floats first = load(values + col, from.cols - col);
      const Floats second =
          row + 1 < from.rows ? load(values + from.row_step + col, from.cols - col) : splat(0);
      const Bits pairs = hn::Or(bf16_bits(first), hn::ShiftLeft<16>(bf16_bits(second)));
      store(hn::BitCast(kFloats, pairs), out.row(row / 2) + col);
    }
  }
}

// Its rows are contiguous.
void pair_rows(const cpu::Operand& matrix, cpu::Tile out) {
  return matrix.is_bf16 ? pair_rows_of(matrix.bf16s(), matrix, out)
                        : pair_rows_of(matrix.floats(), matrix, out);
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(round_float_rows);
HWY_EXPORT(pair_rows);

// With a zero after an odd last column.
cpu::Operand rounded_copy(const cpu::Operand& matrix, Array<float>& storage) {
  const cpu::Tile tile = cpu::scratch_tile(storage, matrix.rows, divide_up(matrix.cols, 2));
  auto* out = reinterpret_cast<Bf16*>(tile.data);
  const std::size_t stride = 2 * tile.stride;
  cpu::round_rows(matrix, out, stride);
  for (std::size_t row = 0; row < matrix.rows && matrix.cols % 2 != 0; ++row)
    out[row * stride + matrix.cols] = {};
  return {out, matrix.rows, matrix.cols, stride, 1, true};
}

}  // namespace

void cpu::round_rows(const Operand& matrix, Bf16* out, std::size_t stride) {
  if (matrix.col_step == 1 && !matrix.is_bf16)
    return HWY_DYNAMIC_DISPATCH(round_float_rows)(matrix, out, stride);
  for (std::size_t row = 0; row < matrix.rows; ++row, out += stride) {
    if (matrix.col_step == 1) {
      std::memcpy(out, matrix.bf16s() + row * matrix.row_step, matrix.cols * sizeof(Bf16));
      continue;
    }
    for (std::size_t col = 0; col < matrix.cols; ++col) {
      const std::size_t at = row * matrix.row_step + col * matrix.col_step;
      out[col] = matrix.is_bf16 ? matrix.bf16s()[at] : to_bf16(matrix.floats()[at]);
    }
  }
}

cpu::Operand cpu::rounded(const Operand& matrix, Array<float>& storage) {
  return matrix.is_bf16 && matrix.col_step == 1 ? matrix : rounded_copy(matrix, storage);
}

cpu::Operand cpu::paired(const Operand& matrix, Array<float>& storage) {
  const std::size_t pairs = divide_up(matrix.cols, 2);
  if (matrix.col_step != 1) {
    const Tile tile = scratch_tile(storage, pairs, matrix.rows);
    HWY_DYNAMIC_DISPATCH(pair_rows)(matrix.transposed(), tile);
    return {tile.data, matrix.rows, pairs, 1, tile.stride};
  }
  const bool is_paired = matrix.is_bf16 && matrix.cols % 2 == 0 && matrix.row_step % 2 == 0 &&
                         reinterpret_cast<std::uintptr_t>(matrix.data) % sizeof(float) == 0;
  const Operand rows = is_paired ? matrix : rounded_copy(matrix, storage);
  return {rows.data, rows.rows, pairs, rows.row_step / 2};
}

}  // namespace gnntrain
#endif
