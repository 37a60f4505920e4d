#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace gnntrain {

// Counting from 0, the `index`th whole number that is not among `taken`, which ascend without repeats.
inline std::uint32_t nth_absent(std::span<const std::uint32_t> taken, std::uint32_t index) {
  const auto is_below = [&](const std::uint32_t& value) { return value - (&value - taken.data()) <= index; };
  return index + static_cast<std::uint32_t>(std::partition_point(taken.begin(), taken.end(), is_below) -
                                            taken.begin());
}

}  // namespace gnntrain
