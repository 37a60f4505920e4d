// Numbers of 16 bits, for storage only.
#pragma once

#include <bit>
#include <cstdint>

namespace gnntrain {

// IEEE 754 binary16.
struct Half {
  std::uint16_t bits = 0;
};

inline constexpr float kLargestHalf = 65504.0F;

constexpr float to_float(Half half) {
  const std::uint32_t sign = (half.bits & 0x8000U) << 16;
  const std::uint32_t rest = (half.bits & 0x7FFFU) << 13;
  if (rest >= 0x0F800000U) return std::bit_cast<float>(sign | 0x7F800000U | rest);  // Infinity or NaN.
  // Scaling moves the exponent from one bias to the other, and normalises a subnormal on the way.
  return std::bit_cast<float>(sign | rest) * 0x1p112F;
}

// Rounds to the nearest, ties to even. What is too large becomes infinite.
constexpr Half to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  std::uint32_t rest = 0;
  if (magnitude >= 0x47800000U) {
    rest = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  } else if (magnitude < 0x38800000U) {
    // A subnormal: next to 0.5 a float's last place is 2^-24, so the addition does the rounding.
    rest = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
  } else {
    rest = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1U)) >> 13;
  }
  return {static_cast<std::uint16_t>((bits >> 16 & 0x8000U) | rest)};
}

// bfloat16: the upper half of a float32, so it has that one's range and 8 bits of precision.
struct Bf16 {
  std::uint16_t bits = 0;
};

constexpr float to_float(Bf16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }

// Rounds to the nearest, ties to even.
constexpr Bf16 to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return {static_cast<std::uint16_t>(is_nan ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16)};
}

}  // namespace gnntrain
