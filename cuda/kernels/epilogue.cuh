// The end of a forward kernel: bias, addend, activation and dropout, while the result is in registers.
#pragma once

#include "kernels/draws.cuh"
#include "kernels/quad.cuh"

namespace gnntrain::cuda {

// A gate's rows as 32-bit words, each of which holds the bits of eight lanes.
struct GateWords {
  __device__ __forceinline__ explicit GateWords(const Columns& columns)
      : per_row(2 * bit_words(columns.width)), own(columns.first / 32), shift(columns.first % 32) {}

  std::size_t per_row;
  unsigned own;
  unsigned shift;
};

__device__ __forceinline__ void write_gate(BitWord* gate, std::size_t row, const Columns& columns,
                                           unsigned open) {
  const GateWords words(columns);
  std::uint32_t bits = open << words.shift;
  for (int distance = 1; distance < 8; distance *= 2) bits |= __shfl_xor_sync(kAllLanes, bits, distance);
  if (words.shift == 0 && words.own < words.per_row) {
    reinterpret_cast<std::uint32_t*>(gate)[row * words.per_row + words.own] = bits;
  }
}

__device__ __forceinline__ unsigned open_gates(const GatedGradient& gradient, std::size_t row,
                                               const Columns& columns) {
  const GateWords words(columns);
  if (!gradient.gate || !columns.has(0)) return 0xFU;
  const auto* gate = reinterpret_cast<const std::uint32_t*>(gradient.gate.address());
  return gate[row * words.per_row + words.own] >> words.shift & 0xFU;
}

// The way back through an epilogue, for `values` in place of the gradient's own.
template <bool Aligned>
__device__ __forceinline__ Quad gated(Quad values, unsigned open, const GatedGradient& gradient,
                                      std::size_t row, const Columns& columns) {
  const Quad slope =
      gradient.slope ? load<Aligned>(gradient.slope.address(), row, columns) : Quad{{1, 1, 1, 1}};
  for (unsigned index = 0; index < 4; ++index) {
    values.at[index] = (open >> index & 1U) != 0 ? values.at[index] * gradient.scale * slope.at[index] : 0;
  }
  return values;
}

// Row blockIdx.x of `sums` gets the sum over the block's warps. All its threads must call together.
template <bool Aligned>
__device__ __forceinline__ void store_block_sum(Quad sum, float* sums, const Columns& columns) {
  __shared__ float warp_sums[kBlockWarps][4][kWarpLanes];
  for (unsigned index = 0; index < 4; ++index)
    warp_sums[threadIdx.x / kWarpLanes][index][lane()] = sum.at[index];
  __syncthreads();
  if (threadIdx.x >= kWarpLanes) return;
  for (unsigned warp = 1; warp < kBlockWarps; ++warp) {
    for (unsigned index = 0; index < 4; ++index) sum.at[index] += warp_sums[warp][index][lane()];
  }
  store<Aligned>(sum, sums, blockIdx.x, columns);
}

// ELU or GELU.
__device__ __forceinline__ void activate_smoothly(Activation activation, float& value, float& slope) {
  constexpr float kInverseRootTwo = 0.70710678F;
  constexpr float kInverseRootTwoPi = 0.39894228F;
  if (activation == Activation::gelu) {
    const float share = erfcf(-value * kInverseRootTwo) / 2;
    slope = share + value * kInverseRootTwoPi * expf(-value * value / 2);
    value *= share;
  } else if (value < 0) {
    slope = expf(value);
    value = expm1f(value);
  }
}

// epilogue(result) for a row, given this lane's four bits of kept_columns and dropout's
// scale. It writes the gate and the slope. A value that is not a number stays so, for the loss to notice. All
// lanes must call together.
template <bool Aligned>
__device__ __forceinline__ Quad finished(Quad result, const Epilogue& epilogue, unsigned kept, float scale,
                                         std::size_t row, const Columns& columns) {
  if (epilogue.bias) add_scaled(result, 1, load<Aligned>(epilogue.bias.address(), 0, columns));
  if (row < epilogue.addend.rows) {
    add_scaled(result, 1, load<Aligned>(epilogue.addend.data.address(), row, columns));
  }
  unsigned open = kept;
  Quad slope = {{1, 1, 1, 1}};
  if (epilogue.activation == Activation::relu) {
    for (unsigned index = 0; index < 4; ++index) {
      float& value = result.at[index];
      open &= value > 0 ? ~0U : ~(1U << index);
      value = value < 0 ? 0 : value;
    }
  } else if (epilogue.activation != Activation::none) {
    for (unsigned index = 0; index < 4; ++index)
      activate_smoothly(epilogue.activation, result.at[index], slope.at[index]);
  }
  for (unsigned index = 0; index < 4; ++index) {
    result.at[index] = (kept >> index & 1U) != 0 ? result.at[index] * scale : 0;
    if (!columns.has(Aligned ? 0 : index)) open &= ~(1U << index);
  }
  if (epilogue.slope) store<Aligned>(slope, epilogue.slope.address(), row, columns);
  if (epilogue.gate) write_gate(epilogue.gate.address(), row, columns, open);
  return result;
}

// The same, for a warp that has only this row to draw dropout for.
template <bool Aligned>
__device__ __forceinline__ Quad finished(Quad result, const Epilogue& epilogue, std::size_t row,
                                         const Columns& columns) {
  const Dropout& dropout = epilogue.dropout;
  const unsigned kept = dropout.active()
                            ? kept_quad(dropout, dropout.nodes.address()[row], columns.first / kStripColumns)
                            : 0xFU;
  return finished<Aligned>(result, epilogue, kept, dropout.active() ? dropout.scale() : 1, row, columns);
}

inline bool is_aligned(const Epilogue& epilogue, MixedMatrix output) {
  return is_aligned(output.cols, output.data, epilogue.bias, epilogue.addend.data, epilogue.slope);
}

}  // namespace gnntrain::cuda
