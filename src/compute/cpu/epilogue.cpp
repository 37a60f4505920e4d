#include "compute/cpu/epilogue.h"

#include <algorithm>
#include <numbers>

#include "base/parallel.h"
#include "compute/cpu/dropout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/epilogue.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

struct Activated {
  Floats value;
  Floats slope;
};

HWY_NOINLINE Activated elu(Floats z) {
  const FloatMask negative = hn::Lt(z, splat(0));
  const Floats below = hn::Expm1(kFloats, hn::Max(hn::IfThenElseZero(negative, z), splat(-80)));
  return {hn::IfThenElse(negative, below, z), hn::Add(below, splat(1))};
}

// z times the normal distribution function, whose tail is within 8e-8 by formula 7.1.26 of
// Abramowitz and Stegun.
HWY_NOINLINE Activated gelu(Floats z) {
  constexpr float kInverseRootTwo = std::numbers::sqrt2_v<float> / 2;
  const Floats bell = hn::Exp(kFloats, hn::Max(hn::Mul(hn::Mul(z, z), splat(-0.5F)), splat(-200)));
  const Floats t = hn::Div(splat(1), hn::MulAdd(hn::Abs(z), splat(0.3275911F * kInverseRootTwo), splat(1)));
  Floats series = splat(1.061405429F);
  for (const float coefficient : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    series = hn::MulAdd(series, t, splat(coefficient));
  }
  const Floats tail = hn::Mul(hn::Mul(series, t), hn::Mul(bell, splat(0.5F)));
  const Floats share = hn::IfThenElse(hn::Lt(z, splat(0)), tail, hn::Sub(splat(1), tail));
  const Floats density = hn::Mul(bell, splat(std::numbers::inv_sqrtpi_v<float> * kInverseRootTwo));
  return {hn::Mul(z, share), hn::MulAdd(z, density, share)};
}

// One row's operands. Those not in use are null.
template <class Out>
struct EpilogueRow {
  const float* z;
  const float* bias;
  const float* addend;
  float* slope;
  Out* out;
};

// Calls `visit(bit, left)` for each vector of `count` columns, at most a word's. A whole word is unrolled,
// and needs no tests for a short vector.
template <class Visit>
HWY_INLINE void for_each_vector(std::size_t count, const Visit& visit) {
  if (count < kWordBits) {
    for (std::size_t bit = 0; bit < count; bit += kLanes) visit(bit, count - bit);
    return;
  }
  HWY_UNROLL(8)
  for (std::size_t bit = 0; bit < kWordBits; bit += kLanes) visit(bit, kLanes);
}

// Finishes `count` columns, at most a word's, from `first` on, and returns their gate.
template <Activation Function, bool Drops, class Out>
HWY_INLINE BitWord finish_word(const EpilogueRow<Out>& row, std::size_t first, std::size_t count,
                               BitWord kept, Floats scale) {
  BitWord gate = Function == Activation::relu ? 0 : kept;
  for_each_vector(
      count, [&](std::size_t bit, std::size_t left) HWY_ATTR __attribute__((always_inline)) {
        const std::size_t col = first + bit;
        Floats value = load(row.z + col, left);
        if (row.bias != nullptr) value = hn::Add(value, load(row.bias + col, left));
        if (row.addend != nullptr) value = hn::Add(value, load(row.addend + col, left));
        if constexpr (Function == Activation::relu) {
          const FloatMask stopped = hn::Le(value, splat(0));  // NaN passes, so that the loss shows it.
          value = hn::IfThenZeroElse(stopped, value);
          gate |= bits_from_mask(kFloats, stopped) << bit;
        } else if constexpr (Function != Activation::none) {
          const Activated activated = Function == Activation::elu ? elu(value) : gelu(value);
          value = activated.value;
          if (row.slope != nullptr) store(activated.slope, row.slope + col, left);
        }
        if constexpr (Drops) value = hn::IfThenElseZero(mask_from_bits(kept >> bit), hn::Mul(value, scale));
        store(value, row.out + col, left);
      });
  if constexpr (Function == Activation::relu) gate = kept & ~gate;
  return count < kWordBits ? gate & ((BitWord{1} << count) - 1) : gate;
}

struct EpilogueTile {
  const Epilogue& epilogue;
  const float* z;
  std::size_t z_stride;
  const BitWord* kept;  // Null without dropout.
  cpu::RowRange rows;
  MixedMatrix output;
};

template <Activation Function, bool Drops, class Out>
void finish_as(const EpilogueTile tile) {
  const Epilogue epilogue = tile.epilogue;  // No store can change a copy.
  const std::size_t cols = tile.output.cols;
  const std::size_t words = bit_words(cols);
  const Floats scale = splat(epilogue.dropout.scale());
  for (std::size_t index = 0; index < tile.rows.count; ++index) {
    const std::size_t at = tile.rows.first + index;
    const EpilogueRow<Out> row = {tile.z + index * tile.z_stride, epilogue.bias.address(),
                                  at < epilogue.addend.rows ? epilogue.addend.row(at).address() : nullptr,
                                  epilogue.slope ? epilogue.slope.address() + at * cols : nullptr,
                                  tile.output.row(at).as<Out>().address()};
    for (std::size_t word = 0; word < words; ++word) {
      const std::size_t first = word * kWordBits;
      const BitWord kept = Drops ? tile.kept[index * words + word] : ~BitWord{0};
      const BitWord gate = finish_word<Function, Drops>(row, first, cols - first, kept, scale);
      if (epilogue.gate) epilogue.gate.address()[at * words + word] = gate;
    }
  }
}

template <Activation Function>
void finish_with(const EpilogueTile& tile) {
  if (tile.kept != nullptr)
    return tile.output.is_bf16 ? finish_as<Function, true, Bf16>(tile)
                               : finish_as<Function, true, float>(tile);
  return tile.output.is_bf16 ? finish_as<Function, false, Bf16>(tile)
                             : finish_as<Function, false, float>(tile);
}

void finish_tile(const Epilogue& epilogue, const float* z, std::size_t z_stride, const BitWord* kept,
                 cpu::RowRange rows, MixedMatrix output) {
  const EpilogueTile tile = {epilogue, z, z_stride, kept, rows, output};
  switch (epilogue.activation) {
    case Activation::none:
      return finish_with<Activation::none>(tile);
    case Activation::relu:
      return finish_with<Activation::relu>(tile);
    case Activation::elu:
      return finish_with<Activation::elu>(tile);
    case Activation::gelu:
      return finish_with<Activation::gelu>(tile);
  }
}

struct GradientRow {
  const float* values;
  const float* slope;
  float* out;
  float* sums;
};

HWY_INLINE void gate_word(const GradientRow& row, std::size_t first, std::size_t count, BitWord gate,
                          Floats scale) {
  for_each_vector(
      count, [&](std::size_t bit, std::size_t left) HWY_ATTR __attribute__((always_inline)) {
        const std::size_t col = first + bit;
        Floats value = hn::Mul(load(row.values + col, left), scale);
        if (row.slope != nullptr) value = hn::Mul(value, load(row.slope + col, left));
        value = hn::IfThenElseZero(mask_from_bits(gate >> bit), value);
        store(value, row.out + col, left);
        if (row.sums != nullptr) store(hn::Add(load(row.sums + col, left), value), row.sums + col, left);
      });
}

void gate_tile(const GatedGradient& gradient, const float* values, std::size_t stride, cpu::RowRange rows,
               cpu::ColumnRange columns, cpu::Tile out, float* sums) {
  const std::size_t cols = gradient.values.cols;
  const Floats scale = splat(gradient.scale);
  for (std::size_t index = 0; index < rows.count; ++index) {
    const std::size_t at = rows.first + index;
    const std::size_t start = at * cols + columns.first;
    const GradientRow row = {values + index * stride + columns.first,
                             gradient.slope ? gradient.slope.address() + start : nullptr, out.row(index),
                             sums};
    for (std::size_t first = 0; first < columns.count; first += kWordBits) {
      const std::size_t word = at * bit_words(cols) + (columns.first + first) / kWordBits;
      const BitWord gate = gradient.gate ? gradient.gate.address()[word] : ~BitWord{0};
      gate_word(row, first, columns.count - first, gate, scale);
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(finish_tile);
HWY_EXPORT(gate_tile);

}  // namespace

void cpu::finish_rows(const Epilogue& epilogue, const float* z, std::size_t z_stride, RowRange rows,
                      MixedMatrix output) {
  const BitWord* kept = nullptr;
  if (epilogue.dropout.active()) {
    thread_local Array<BitWord> bits;
    bits.reset(rows.count * bit_words(output.cols));
    draw_kept(epilogue.dropout, rows, bit_words(output.cols), bits.data());
    kept = bits.data();
  }
  HWY_DYNAMIC_DISPATCH(finish_tile)(epilogue, z, z_stride, kept, rows, output);
}

void cpu::gate_rows(const GatedGradient& gradient, const float* values, std::size_t stride, RowRange rows,
                    ColumnRange columns, Tile out, float* sums) {
  HWY_DYNAMIC_DISPATCH(gate_tile)(gradient, values, stride, rows, columns, out, sums);
}

void cpu::run(const Elementwise& op) {
  parallel_ranges(op.output.rows, rows_per_task(op.output.cols), [&](std::size_t begin, std::size_t end) {
    finish_rows(op.epilogue, op.input.row(begin).address(), op.input.cols, {begin, end - begin}, op.output);
  });
}

void cpu::run(const EpilogueBackward& op, Array<float>& scratch) {
  const std::size_t cols = op.output.cols;
  const std::size_t grain = rows_per_task(cols);
  const std::size_t tasks = divide_up(op.output.rows, grain);
  const Tile sums = scratch_tile(scratch, tasks, cols);
  parallel_ranges(op.output.rows, grain, [&](std::size_t begin, std::size_t end) {
    float* task_sums = sums.row(begin / grain);
    std::fill_n(task_sums, cols, 0.0F);
    gate_rows(op.gradient, op.gradient.values.row(begin).address(), cols, {begin, end - begin}, {0, cols},
              {op.output.row(begin).address(), cols}, task_sums);
  });
  if (!op.bias_gradient) return;
  float* total = op.bias_gradient.address();
  std::fill_n(total, cols, 0.0F);
  for (std::size_t task = 0; task < tasks; ++task) {
    for (std::size_t col = 0; col < cols; ++col) total[col] += sums.row(task)[col];
  }
}

}  // namespace gnntrain
#endif
