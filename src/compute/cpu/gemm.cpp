#include "compute/cpu/gemm.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/gemm.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::kStripRows;

// sum + left * right, for each kind of element.
struct OfFloats {
  static HWY_INLINE Floats add(Floats left, Floats right, Floats sum) { return hn::MulAdd(left, right, sum); }
};

// As vdpbf16ps, but that this keeps subnormal numbers.
struct OfEmulatedPairs {
  static HWY_INLINE Floats high(Floats pairs) {
    return hn::BitCast(kFloats, hn::And(hn::BitCast(BitsTag(), pairs), hn::Set(BitsTag(), 0xFFFF0000U)));
  }
  static HWY_INLINE Floats low(Floats pairs) {
    return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(BitsTag(), pairs)));
  }
  static HWY_INLINE Floats add(Floats left, Floats right, Floats sum) {
    return hn::MulAdd(low(left), low(right), hn::MulAdd(high(left), high(right), sum));
  }
};

#if HWY_TARGET == HWY_AVX3
struct OfPairs {
  // Highway has no target with this instruction, so the compiler would refuse its intrinsic.
  static HWY_INLINE Floats add(Floats left, Floats right, Floats sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
    return sum;
  }
};
#else
using OfPairs = OfEmulatedPairs;
#endif

// The widest panels, in vectors. The dense kernel fills the registers with sums: 6 x 2 of 16, or
// 6 x 4 of 32. The masked one needs eight or more sums to hide the latency of a multiply-add, and
// a panel that fits the first-level cache.
constexpr std::size_t kDenseVectors = kVectorRegisters == 32 ? 4 : 2;
constexpr std::size_t kMaskedVectors = kLanes == 16 ? 8 : kVectorRegisters == 32 ? 16 : 13;

// Cuts the columns into the fewest panels, of nearly equal width.
class Panels {
 public:
  Panels(bool is_masked, std::size_t cols)
      : vectors_left_(divide_up(cols, kLanes)),
        panels_left_(divide_up(vectors_left_, is_masked ? kMaskedVectors : kDenseVectors)) {}

  bool next() {
    first_ += vectors_ * kLanes;
    if (panels_left_ == 0) return false;
    vectors_ = divide_up(vectors_left_, panels_left_--);
    vectors_left_ -= vectors_;
    return true;
  }

  std::size_t first() const { return first_; }
  std::size_t vectors() const { return vectors_; }

 private:
  std::size_t vectors_left_;
  std::size_t panels_left_;
  std::size_t first_ = 0;
  std::size_t vectors_ = 0;
};

void pack_panels(bool is_masked, const cpu::Operand& right, float* packed) {
  const cpu::Operand from = right;
  for (Panels panel(is_masked, from.cols); panel.next();) {
    const std::size_t width = panel.vectors() * kLanes;
    const std::size_t filled = std::min(width, from.cols - panel.first());
    for (std::size_t row = 0; row < from.rows; ++row, packed += width) {
      const float* values = from.floats() + row * from.row_step + panel.first() * from.col_step;
      if (from.col_step == 1) {
        for (std::size_t col = 0; col < width; col += kLanes)
          store(load(values + col, filled - col), packed + col);
      } else {
        for (std::size_t col = 0; col < filled; ++col) packed[col] = values[col * from.col_step];
        std::fill(packed + filled, packed + width, 0.0F);
      }
    }
  }
}

template <std::size_t Vectors>
HWY_INLINE void write_sums(const Floats (&sums)[Vectors], float* out, bool add) {
  HWY_UNROLL(16)
  for (std::size_t v = 0; v < Vectors; ++v) {
    store(add ? hn::Add(sums[v], load(out + v * kLanes)) : sums[v], out + v * kLanes);
  }
}

// A short last strip repeats its last row, and drops the extra results.
template <class Terms, std::size_t Vectors>
HWY_INLINE void dense_strip(const cpu::Operand& left, std::size_t first_row, const float* panel,
                            cpu::Tile out, bool add) {
  const float* rows[kStripRows];
  Floats sums[kStripRows][Vectors];
  HWY_UNROLL(8)
  for (std::size_t r = 0; r < kStripRows; ++r) {
    rows[r] = left.floats() + std::min(first_row + r, left.rows - 1) * left.row_step;
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] = splat(0);
    __builtin_prefetch(out.row(r));
  }
  const float* const end = panel + left.cols * Vectors * kLanes;
  HWY_UNROLL(4)
  for (std::size_t at = 0; panel != end; at += left.col_step, panel += Vectors * kLanes) {
    Floats right[Vectors];
    HWY_UNROLL(4)
    for (std::size_t v = 0; v < Vectors; ++v) right[v] = load(panel + v * kLanes);
    HWY_UNROLL(8)
    for (std::size_t r = 0; r < kStripRows; ++r) {
      const Floats factor = splat(rows[r][at]);
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] = Terms::add(factor, right[v], sums[r][v]);
    }
  }
  HWY_UNROLL(8)
  for (std::size_t r = 0; r < kStripRows; ++r) {
    if (first_row + r < left.rows) write_sums(sums[r], out.row(r), add);
  }
}

template <class Terms, std::size_t Vectors>
HWY_NOINLINE void dense_panel(const cpu::Product& product, std::size_t first_col, cpu::Lookahead& lookahead) {
  const cpu::Operand left = product.left;
  const float* panel = product.packed + first_col * left.cols;
  const std::size_t lines = divide_up(left.cols * Vectors * kLanes, 256);
  for (std::size_t row = 0; row < left.rows; row += kStripRows) {
    lookahead.fetch(lines);
    dense_strip<Terms, Vectors>(left, row, panel, {product.out.row(row) + first_col, product.out.stride},
                                product.add);
  }
}

template <std::size_t Vectors>
HWY_NOINLINE void masked_panel(const cpu::Product& product, std::size_t first_col,
                               cpu::Lookahead& lookahead) {
  const cpu::Product p = product;
  const float* panel = p.packed + first_col * p.left.cols;
  for (std::size_t row = 0; row < p.left.rows; ++row) {
    lookahead.fetch(divide_up(Vectors * kLanes, 32));
    const float* factors = p.left.floats() + row * p.left.row_step;
    Floats sums[Vectors];
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < Vectors; ++v) sums[v] = splat(0);
    for (BitWord mask = p.masks[row * p.mask_step]; mask != 0; mask &= mask - 1) {
      const auto depth = static_cast<std::size_t>(std::countr_zero(mask));
      const Floats factor = splat(factors[depth * p.left.col_step]);
      const float* right = panel + depth * Vectors * kLanes;
      HWY_UNROLL(16)
      for (std::size_t v = 0; v < Vectors; ++v)
        sums[v] = hn::MulAdd(factor, load(right + v * kLanes), sums[v]);
    }
    write_sums(sums, p.out.row(row) + first_col, p.add);
  }
}

// These two find the instance for a panel's width.
template <class Terms, std::size_t Vectors = kDenseVectors>
HWY_INLINE void multiply_dense(const cpu::Product& product, const Panels& panel, cpu::Lookahead& lookahead) {
  if constexpr (Vectors > 1) {
    if (panel.vectors() < Vectors) return multiply_dense<Terms, Vectors - 1>(product, panel, lookahead);
  }
  dense_panel<Terms, Vectors>(product, panel.first(), lookahead);
}

template <std::size_t Vectors = kMaskedVectors>
HWY_INLINE void multiply_masked(const cpu::Product& product, const Panels& panel, cpu::Lookahead& lookahead) {
  if constexpr (Vectors > 1) {
    if (panel.vectors() < Vectors) return multiply_masked<Vectors - 1>(product, panel, lookahead);
  }
  masked_panel<Vectors>(product, panel.first(), lookahead);
}

void multiply_panels(const cpu::Product& product, cpu::Lookahead& lookahead) {
  const cpu::Kernel kernel = product.kernel;
  for (Panels panel(kernel.is_masked, product.cols); panel.next();) {
    if (kernel.is_masked) {
      multiply_masked(product, panel, lookahead);
    } else if (!kernel.bf16) {
      multiply_dense<OfFloats>(product, panel, lookahead);
    } else if (kernel.bf16 == Bf16Unit::avx512) {
      multiply_dense<OfPairs>(product, panel, lookahead);
    } else {
      multiply_dense<OfEmulatedPairs>(product, panel, lookahead);
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(pack_panels);
HWY_EXPORT(multiply_panels);

thread_local Array<float> bf16_storage;

bool is_amx(cpu::Kernel kernel) {
  return kernel.bf16 == Bf16Unit::amx || kernel.bf16 == Bf16Unit::emulated_amx;
}

}  // namespace

void cpu::pack(Kernel kernel, const Operand& right, float* packed) {
  if (kernel.bf16 && kernel.is_masked) return pack_masked_bf16(rounded(right, bf16_storage), packed);
  const Operand elements = kernel.bf16 ? paired(right.transposed(), bf16_storage).transposed() : right;
  if (is_amx(kernel)) return pack_for_amx(elements, packed);
  HWY_DYNAMIC_DISPATCH(pack_panels)(kernel.is_masked, elements, packed);
}

void cpu::multiply(const Product& product, Lookahead& lookahead) {
  const Operand& left = product.left;
  Product ready = product;
  if (product.kernel.bf16 && product.kernel.is_masked) {
    ready.left = left.col_step == 1 ? rounded(left, bf16_storage)
                                    : rounded(left.transposed(), bf16_storage).transposed();
    return multiply_masked_bf16(ready, lookahead);
  }
  if (product.kernel.bf16) ready.left = paired(left, bf16_storage);
  if (is_amx(product.kernel)) return multiply_on_amx(ready, lookahead);
  HWY_DYNAMIC_DISPATCH(multiply_panels)(ready, lookahead);
}

}  // namespace gnntrain
#endif
