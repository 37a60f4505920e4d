// Matrix products on one thread, for operands that fit in its caches: out = left * right.
//
// `right` is first packed into panels a few vectors wide, which stay in the first-level cache while
// the rows of `left` pass by (Goto and van de Geijn, ACM TOMS 2008). Each element of the result is
// one chain of multiply-adds in order of depth, wherever it lies in its tile.
#pragma once

#include <cstddef>
#include <optional>

#include "compute/cpu/cpu_backend.h"
#include "compute/cpu/lookahead.h"
#include "compute/cpu/operand.h"
#include "compute/cpu/tile.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

struct Kernel {
  std::optional<Bf16Unit> bf16;  // If there is one, the factors are rounded for it.
  // The dense kernels keep a block of rows in registers. The masked ones take one row at a time and only the
  // elements of `left` that a mask marks. They need a load for every multiply-add, but after ReLU and dropout
  // three quarters of a gradient is zero.
  bool is_masked = false;

  constexpr bool can_be_masked() const { return !bf16 || bf16 == Bf16Unit::avx512; }
  // The most depth that one call should be given; for a masked kernel, the most that it can take.
  constexpr std::size_t block_depth() const { return is_masked ? kWordBits : 256; }
};

inline constexpr std::size_t kStripRows = 6;

// A kernel writes up to a multiple of this many columns. Those beyond the product get zeros, or have zeros
// added.
inline constexpr std::size_t kColumnGrain = 32;

// In floats, for any kernel.
constexpr std::size_t packed_size(std::size_t rows, std::size_t cols) {
  return round_up(rows, kLineFloats) * round_up(cols, kColumnGrain);
}

// `packed` starts on a cache line and has room for packed_size(right.rows, right.cols).
void pack(Kernel kernel, const Operand& right, float* packed);

struct Product {
  Kernel kernel;
  Operand left;
  const BitWord* masks = nullptr;  // For a masked kernel: a word for each row of `left`,
  std::size_t mask_step = 1;       // this far apart.
  const float* packed = nullptr;
  std::size_t cols = 0;
  Tile out;
  bool add = false;
};

void multiply(const Product& product, Lookahead& lookahead);

// The kernels that those two hand over to.

// In gemm_masked_bf16.cpp, for Bf16Unit::avx512. The operands are bfloat16, and the right one's rows are
// contiguous.
void pack_masked_bf16(const Operand& right, float* packed);
void multiply_masked_bf16(const Product& product, Lookahead& lookahead);

// In gemm_amx.cpp. The operands are pairs, as `paired` makes them.
void pack_for_amx(const Operand& right, float* packed);
void multiply_on_amx(const Product& product, Lookahead& lookahead);

}  // namespace gnntrain::cpu
