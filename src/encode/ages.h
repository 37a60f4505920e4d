// How long ago something happened, as features.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

// About the signed log2(1 + |x|): it is exact at the powers of two, and straight between them.
inline double squashed(double value) {
  const auto steps = std::bit_cast<std::int64_t>(1 + std::abs(value)) - std::bit_cast<std::int64_t>(1.0);
  return std::copysign(static_cast<double>(steps) * 0x1p-52, value);
}

inline double span_between(Time earlier, Time later) {
  return static_cast<double>(later) - static_cast<double>(earlier);
}

// Writes kAgeWidth features: the logarithm, and how far the age is within each of some spans that grow
// fourfold.
inline void write_age(double age, float* out) {
  out[0] = static_cast<float>(squashed(age) / 8);
  float span = 0.125F;
  for (std::size_t at = 1; at < kAgeWidth; ++at, span *= 4) out[at] = span / (span + static_cast<float>(age));
}

}  // namespace gnntrain
