#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/random.h"

namespace gnntrain {

// A random order of 0 .. size-1 that is never stored: any position can be asked for alone, from any
// thread. A Feistel network shuffles the next power of four, and is applied again until the result
// is in range (Black and Rogaway, "Ciphers with arbitrary finite domains", CT-RSA 2002).
class Permutation {
 public:
  Permutation(std::uint32_t size, RandomKey stream)
      : size_(size), half_bits_((std::bit_width(size | kSmallestDomain) + 1) / 2), stream_(stream) {}

  std::uint32_t operator[](std::uint32_t position) const {
    return walk(position, [&](std::uint32_t round, std::uint32_t half) { return mix(round, half); });
  }

  // Those from `first` on. Where they are many, each round's function is worked out once for all halves.
  void list(std::uint32_t first, std::span<std::uint32_t> out) const {
    std::vector<std::uint32_t> mixed(out.size() >> half_bits_ > 0 ? kRounds << half_bits_ : 0);
    for (std::uint32_t at = 0; at < mixed.size(); ++at) mixed[at] = mix(at % kRounds, at / kRounds);
    const auto look_up = [&](std::uint32_t round, std::uint32_t half) {
      return mixed[half * kRounds + round];
    };
    for (std::uint32_t& value : out) value = mixed.empty() ? (*this)[first++] : walk(first++, look_up);
  }

 private:
  static constexpr std::uint32_t kRounds = 6;
  static constexpr std::uint32_t kSmallestDomain = 63;  // Narrower halves favour some orders.

  std::uint32_t mask() const { return (std::uint32_t{1} << half_bits_) - 1; }
  std::uint32_t mix(std::uint32_t round, std::uint32_t half) const {
    return random_words(stream_, half, round)[0] & mask();
  }

  template <class Mix>
  std::uint32_t walk(std::uint32_t value, const Mix& mixed) const {
    do {
      std::uint32_t left = value >> half_bits_;
      std::uint32_t right = value & mask();
      for (std::uint32_t round = 0; round < kRounds; ++round)
        left = std::exchange(right, left ^ mixed(round, right));
      value = left << half_bits_ | right;
    } while (value >= size_);
    return value;
  }

  std::uint32_t size_;
  std::uint32_t half_bits_;
  RandomKey stream_;
};

}  // namespace gnntrain
