// Products on Intel's AMX, whose eight registers each hold 16 rows of 16 floats or pairs. Four take a block
// of the result, and two each the factors. The same loops run on an emulation of the registers, which any CPU
// can test.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "compute/cpu/gemm.h"

namespace gnntrain::cpu {
namespace {

constexpr std::size_t kSide = 16;
constexpr std::size_t kBlock = 2 * kSide;
static_assert(kBlock == kColumnGrain);

class EmulatedRegisters {
 public:
  template <std::size_t Number>
  void zero() {
    registers_[Number] = {};
  }
  template <std::size_t Number>
  void load(const float* from, std::size_t stride) {
    for (std::size_t row = 0; row < kSide; ++row)
      std::memcpy(&registers_[Number][row * kSide], from + row * stride, kCacheLine);
  }
  template <std::size_t Number>
  void store(float* to, std::size_t stride) {
    for (std::size_t row = 0; row < kSide; ++row)
      std::memcpy(to + row * stride, &registers_[Number][row * kSide], kCacheLine);
  }
  // tdpbf16ps sums the pairs' first and second halves apart.
  template <std::size_t Sum, std::size_t Left, std::size_t Right>
  void add_product() {
    const auto half = [](float pair, std::size_t which) {
      return to_float(std::bit_cast<std::array<Bf16, 2>>(pair)[which]);
    };
    for (std::size_t at = 0; at < kSide * kSide; ++at) {
      std::array<float, 2> sums = {};
      for (std::size_t depth = 0; depth < kSide; ++depth) {
        for (std::size_t which = 0; which < 2; ++which) {
          sums[which] += half(registers_[Left][at / kSide * kSide + depth], which) *
                         half(registers_[Right][depth * kSide + at % kSide], which);
        }
      }
      registers_[Sum][at] += sums[0] + sums[1];
    }
  }

 private:
  std::array<std::array<float, kSide * kSide>, 8> registers_ = {};
};

#ifdef __x86_64__
// The intrinsics of g++ 12 do not say which memory they read, so the compiler may put off writing it.
class Registers {
 public:
  Registers() {
    struct alignas(kCacheLine) Shapes {
      std::uint8_t palette = 1;
      std::array<std::uint8_t, 15> reserved = {};
      std::array<std::uint16_t, 16> row_bytes = {64, 64, 64, 64, 64, 64, 64, 64};
      std::array<std::uint8_t, 16> rows = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static_assert(sizeof(Shapes) == kCacheLine);
    static constexpr Shapes kShapes;
    asm volatile("ldtilecfg %0" : : "m"(kShapes));
  }
  ~Registers() { asm volatile("tilerelease" : :); }
  Registers(const Registers&) = delete;
  Registers& operator=(const Registers&) = delete;

  template <std::size_t Number>
  void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(Number));
  }
  template <std::size_t Number>
  void load(const float* from, std::size_t stride) {
    asm volatile("tileloadd (%1,%2,4), %%tmm%c0" : : "i"(Number), "r"(from), "r"(stride) : "memory");
  }
  template <std::size_t Number>
  void store(float* to,
             std::size_t stride) {  // NOLINT(readability-non-const-parameter): the instruction writes there.
    asm volatile("tilestored %%tmm%c0, (%1,%2,4)" : : "i"(Number), "r"(to), "r"(stride) : "memory");
  }
  template <std::size_t Sum, std::size_t Left, std::size_t Right>
  void add_product() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sum), "i"(Left), "i"(Right));
  }
};
#else
using Registers = EmulatedRegisters;
#endif

// Writes the matrix with its rows `stride` apart, and zeros around it up to `rows` rows of that length.
void copy_padded(const Operand& from, std::size_t rows, std::size_t stride, float* out) {
  for (std::size_t row = 0; row < from.rows; ++row, out += stride) {
    const float* values = from.floats() + row * from.row_step;
    if (from.col_step == 1) {
      std::copy_n(values, from.cols, out);
    } else {
      for (std::size_t col = 0; col < from.cols; ++col) out[col] = values[col * from.col_step];
    }
    std::fill(out + from.cols, out + stride, 0.0F);
  }
  std::fill_n(out, (rows - from.rows) * stride, 0.0F);
}

// `left` is kBlock rows of `depth`, and `right` the reverse.
template <class Unit>
void multiply_block(Unit& unit, const float* left, const float* right, std::size_t depth, Tile out,
                    bool add) {
  if (add) {
    unit.template load<0>(out.row(0), out.stride);
    unit.template load<1>(out.row(0) + kSide, out.stride);
    unit.template load<2>(out.row(kSide), out.stride);
    unit.template load<3>(out.row(kSide) + kSide, out.stride);
  } else {
    unit.template zero<0>();
    unit.template zero<1>();
    unit.template zero<2>();
    unit.template zero<3>();
  }
  for (std::size_t first = 0; first < depth; first += kSide) {
    unit.template load<4>(left + first, depth);
    unit.template load<6>(right + first * kBlock, kBlock);
    unit.template add_product<0, 4, 6>();
    unit.template load<7>(right + first * kBlock + kSide, kBlock);
    unit.template add_product<1, 4, 7>();
    unit.template load<5>(left + kSide * depth + first, depth);
    unit.template add_product<2, 5, 6>();
    unit.template add_product<3, 5, 7>();
  }
  unit.template store<0>(out.row(0), out.stride);
  unit.template store<1>(out.row(0) + kSide, out.stride);
  unit.template store<2>(out.row(kSide), out.stride);
  unit.template store<3>(out.row(kSide) + kSide, out.stride);
}

template <class Unit>
void multiply_on(const Product& product, Lookahead& lookahead) {
  thread_local Array<float> left;
  const std::size_t depth = round_up(product.left.cols, kSide);
  left.reset(kBlock * depth);
  // A last block of fewer rows is worked on here.
  std::array<float, kBlock* kBlock> spare = {};
  Unit unit;
  for (std::size_t row = 0; row < product.left.rows; row += kBlock) {
    const std::size_t rows = std::min(kBlock, product.left.rows - row);
    copy_padded(product.left.row_block(row, rows), kBlock, depth, left.data());
    for (std::size_t col = 0; col < product.cols; col += kBlock) {
      lookahead.fetch(depth / 4);
      const Tile out = {product.out.row(row) + col, product.out.stride};
      const Tile block = rows == kBlock ? out : Tile{spare.data(), kBlock};
      for (std::size_t at = 0; at < rows && rows < kBlock && product.add; ++at)
        std::copy_n(out.row(at), kBlock, block.row(at));
      multiply_block(unit, left.data(), product.packed + col * depth, depth, block, product.add);
      for (std::size_t at = 0; at < rows && rows < kBlock; ++at)
        std::copy_n(block.row(at), kBlock, out.row(at));
    }
  }
}

}  // namespace

void pack_for_amx(const Operand& right, float* packed) {
  const std::size_t depth = round_up(right.rows, kSide);
  for (std::size_t col = 0; col < right.cols; col += kBlock)
    copy_padded(right.col_block(col, std::min(kBlock, right.cols - col)), depth, kBlock,
                packed + col * depth);
}

void multiply_on_amx(const Product& product, Lookahead& lookahead) {
  return product.kernel.bf16 == Bf16Unit::amx ? multiply_on<Registers>(product, lookahead)
                                              : multiply_on<EmulatedRegisters>(product, lookahead);
}

}  // namespace gnntrain::cpu
