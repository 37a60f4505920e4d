#include "stand_in/product.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/half.h"

namespace gnntrain::stand_in {
namespace {

constexpr std::size_t kTileRows = 8;
constexpr std::size_t kTileColumns = 4;
// Long sums are taken in parts, as on a device. One running sum would have a far larger error.
constexpr std::size_t kDepth = 256;

float narrow(float value, Inputs inputs) {
  if (inputs == Inputs::whole || std::isnan(value)) return value;
  if (inputs == Inputs::bf16) return to_float(to_bf16(value));
  const std::uint32_t half = inputs == Inputs::rounded ? 0x1000U : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + half) & ~0x1FFFU);
}

float value_at(const void* data, std::size_t at, bool is_bf16) {
  return is_bf16 ? to_float(static_cast<const Bf16*>(data)[at]) : static_cast<const float*>(data)[at];
}

// Writes out[l * width + i] = factor(first + i, l), leaving alone any i past `count`.
void pack(const Product& product, const Factor& factor, std::size_t first, std::size_t count,
          std::size_t width, float* out) {
  const std::size_t present = std::min(width, count - first);
  for (std::size_t l = 0; l < product.k; ++l) {
    for (std::size_t i = 0; i < present; ++i) {
      const float value =
          value_at(factor.data, (first + i) * factor.outer_stride + l * factor.inner_stride, factor.is_bf16);
      out[l * width + i] = narrow(value, product.inputs);
    }
  }
}

// Reads only packed copies, so the sanitizers would cost much here and find nothing.
[[gnu::no_sanitize("address", "undefined"), gnu::noinline]] void add_tile(const float* a, const float* b,
                                                                          std::size_t depth, float* tile) {
  float sums[kTileColumns][kTileRows] = {};
  for (std::size_t l = 0; l < depth; ++l, a += kTileRows, b += kTileColumns) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < kTileColumns; ++j) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kTileRows; ++i) sums[j][i] += a[i] * b[j];
    }
  }
  for (std::size_t j = 0; j < kTileColumns; ++j) {
    for (std::size_t i = 0; i < kTileRows; ++i) tile[j * kTileRows + i] += sums[j][i];
  }
}

void store(const Product& product, const float* tile, std::size_t row, std::size_t column) {
  for (std::size_t j = 0; j < std::min(kTileColumns, product.n - column); ++j) {
    for (std::size_t i = 0; i < std::min(kTileRows, product.m - row); ++i) {
      const std::size_t at = row + i + (column + j) * product.ldc;
      float sum = product.k == 0 ? 0 : product.alpha * tile[j * kTileRows + i];
      if (product.beta != 0) sum += product.beta * value_at(product.c, at, product.c_is_bf16);
      if (product.c_is_bf16) {
        static_cast<Bf16*>(product.c)[at] = to_bf16(sum);
      } else {
        static_cast<float*>(product.c)[at] = sum;
      }
    }
  }
}

}  // namespace

void multiply(const Product& product) {
  const std::size_t k = product.k;
  std::vector<float> a((product.m + kTileRows) * k);
  std::vector<float> b(kTileColumns * k);
  for (std::size_t row = 0; row < product.m; row += kTileRows) {
    pack(product, product.a, row, product.m, kTileRows, a.data() + row * k);
  }
  for (std::size_t column = 0; column < product.n; column += kTileColumns) {
    pack(product, product.b, column, product.n, kTileColumns, b.data());
    for (std::size_t row = 0; row < product.m; row += kTileRows) {
      std::array<float, kTileRows* kTileColumns> tile = {};
      for (std::size_t l = 0; l < k; l += kDepth) {
        add_tile(&a[row * k + l * kTileRows], &b[l * kTileColumns], std::min(kDepth, k - l), tile.data());
      }
      store(product, tile.data(), row, column);
    }
  }
}

}  // namespace gnntrain::stand_in
