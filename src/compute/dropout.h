// Which elements dropout keeps. This is the definition; every back end must give these bits.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/random.h"
#include "compute/device.h"

namespace gnntrain {

// The chance of keeping an element is a multiple of 2^-16.
inline constexpr std::uint32_t kKeepBits = 16;
inline constexpr std::uint32_t kKeepAll = std::uint32_t{1} << kKeepBits;

constexpr std::uint32_t keep_for_rate(double rate) {
  const auto dropped = static_cast<std::uint32_t>(rate * 2 * kKeepAll + 1) / 2;
  return dropped < kKeepAll ? kKeepAll - dropped : 1;
}

struct Dropout {
  std::uint32_t keep = kKeepAll;  // Out of kKeepAll.
  RandomKey stream;
  DevicePtr<const std::uint32_t> nodes;  // The node of each row, so a mask ignores the row's place.

  constexpr bool active() const { return keep < kKeepAll; }
  constexpr float scale() const { return static_cast<float>(kKeepAll) / static_cast<float>(keep); }
};

// The place of the last 1 among the binary digits of a chance. Not by std::countr_zero, whose built-in a GPU
// lacks: nvcc then drops the call, and all that depends on it, without a word.
constexpr std::uint32_t last_digit(std::uint32_t keep) { return std::bit_width(keep & (0 - keep)) - 1; }

// A set bit for each kept element among `node`'s columns from 128 * block on.
//
// All 128 decisions are made at once. Going through the binary digits of the chance from its last
// 1 upwards, OR with a fair bit turns a chance p into (1 + p) / 2, and AND turns it into p / 2.
// So a rate of one half costs one random bit an element, and no rate costs more than 16.
constexpr RandomWords kept_columns(RandomKey stream, std::uint32_t keep, std::uint32_t node,
                                   std::uint32_t block) {
  RandomWords kept = {};
  for (std::uint32_t digit = last_digit(keep); digit < kKeepBits; ++digit) {
    const RandomWords fair = random_words(stream, node, block * kKeepBits + digit);
    for (std::size_t word = 0; word < kept.size(); ++word) {
      kept[word] = (keep >> digit & 1U) != 0 ? kept[word] | fair[word] : kept[word] & fair[word];
    }
  }
  return kept;
}

}  // namespace gnntrain
