// The masked kernel for AVX512-BF16, whose instruction adds two products at once. Any two marked elements of
// a row make a pair, and their two rows of the panel are interleaved in registers, on ports that the products
// leave idle.
#include <algorithm>
#include <bit>

#include "base/error.h"
#include "compute/cpu/gemm.h"

#ifdef __x86_64__
#include <immintrin.h>

#define GNNTRAIN_AVX512_BF16 [[gnu::target("avx512f,avx512bw,avx512bf16,bmi,bmi2")]]

namespace gnntrain::cpu {
namespace {

// A vector holds kColumnGrain columns. Sixteen sums hide the instruction's latency, and their panel fits the
// first-level cache.
constexpr std::size_t kMostVectors = 8;

// Calls `visit(first_col, vectors)` for the fewest panels, of nearly equal width.
template <class Visit>
void for_each_panel(std::size_t cols, const Visit& visit) {
  const std::size_t all = divide_up(cols, kColumnGrain);
  for (std::size_t done = 0, left = divide_up(all, kMostVectors); left > 0; --left) {
    const std::size_t vectors = divide_up(all - done, left);
    visit(done * kColumnGrain, vectors);
    done += vectors;
  }
}

// Interleaving works within each quarter of a vector. Columns in this order come out of it in their own.
GNNTRAIN_AVX512_BF16 void pack_panel(const Operand& right, std::size_t first_col, std::size_t vectors,
                                     float* out) {
  const __m512i order = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7);
  for (std::size_t row = 0; row < right.rows; ++row) {
    for (std::size_t v = 0; v < vectors; ++v, out += kLineFloats) {
      const std::size_t col = first_col + v * kColumnGrain;
      const __mmask32 present = _bzhi_u32(~0U, low_word(std::min(right.cols - col, kColumnGrain)));
      const __m512i values = _mm512_maskz_loadu_epi16(present, right.bf16s() + row * right.row_step + col);
      _mm512_store_si512(out, _mm512_permutex2var_epi64(values, order, values));
    }
  }
}

template <std::size_t Vectors>
GNNTRAIN_AVX512_BF16 void multiply_panel(const Product& product, std::size_t first_col,
                                         Lookahead& lookahead) {
  const Product p = product;
  const auto* panel = reinterpret_cast<const __m512i*>(p.packed + first_col / 2 * p.left.cols);
  for (std::size_t row = 0; row < p.left.rows; ++row) {
    lookahead.fetch(divide_up(Vectors, 2));
    const Bf16* factors = p.left.bf16s() + row * p.left.row_step;
    __m512 sums[2 * Vectors];
#pragma GCC unroll 16
    for (__m512& sum : sums) sum = _mm512_setzero_ps();
    float* out = p.out.row(row) + first_col;
#pragma GCC unroll 16
    for (std::size_t v = 0; v < 2 * Vectors; ++v) __builtin_prefetch(out + v * kLineFloats, 1);
#pragma GCC unroll 1
    for (BitWord mask = p.masks[row * p.mask_step]; mask != 0;) {
      const BitWord rest = mask & (mask - 1);
      const auto first = static_cast<std::size_t>(std::countr_zero(mask));
      const auto second = static_cast<std::size_t>(std::countr_zero(rest != 0 ? rest : mask));
      const std::uint32_t high = factors[second * p.left.col_step].bits * std::uint32_t{rest != 0};
      const __m512i pair =
          _mm512_set1_epi32(static_cast<int>(factors[first * p.left.col_step].bits | high << 16));
      mask = rest & (rest - 1);
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) {
        __m512i of_first = panel[first * Vectors + v];
        __m512i of_second = panel[second * Vectors + v];
        asm("" : "+v"(of_first), "+v"(of_second));  // Or each is loaded twice.
        sums[2 * v] =
            _mm512_dpbf16_ps(sums[2 * v], reinterpret_cast<__m512bh>(pair),
                             reinterpret_cast<__m512bh>(_mm512_unpacklo_epi16(of_first, of_second)));
        sums[2 * v + 1] =
            _mm512_dpbf16_ps(sums[2 * v + 1], reinterpret_cast<__m512bh>(pair),
                             reinterpret_cast<__m512bh>(_mm512_unpackhi_epi16(of_first, of_second)));
      }
    }
#pragma GCC unroll 16
    for (std::size_t v = 0; v < 2 * Vectors; ++v, out += kLineFloats)
      _mm512_storeu_ps(out, p.add ? sums[v] + _mm512_loadu_ps(out) : sums[v]);
  }
}

}  // namespace

void pack_masked_bf16(const Operand& right, float* packed) {
  for_each_panel(right.cols, [&](std::size_t first_col, std::size_t vectors) {
    pack_panel(right, first_col, vectors, packed + first_col / 2 * right.rows);
  });
}

void multiply_masked_bf16(const Product& product, Lookahead& lookahead) {
  constexpr std::array kByWidth = {multiply_panel<1>, multiply_panel<2>, multiply_panel<3>,
                                   multiply_panel<4>, multiply_panel<5>, multiply_panel<6>,
                                   multiply_panel<7>, multiply_panel<8>};
  static_assert(kByWidth.size() == kMostVectors);
  for_each_panel(product.cols, [&](std::size_t first_col, std::size_t vectors) {
    kByWidth[vectors - 1](product, first_col, lookahead);
  });
}

}  // namespace gnntrain::cpu

#else

namespace gnntrain::cpu {

void pack_masked_bf16(const Operand& /*right*/, float* /*packed*/) { require(false, "there is no AVX-512"); }
void multiply_masked_bf16(const Product& /*product*/, Lookahead& /*lookahead*/) {
  require(false, "there is no AVX-512");
}

}  // namespace gnntrain::cpu

#endif
