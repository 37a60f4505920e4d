// The one source of randomness: Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as
// 1, 2, 3", SC 2011). It has no state. A draw is a pure function of a stream, which says what the
// numbers are for, and of a place within that stream, so no result depends on which thread, vector
// lane or device made it. Everything here is constexpr integer arithmetic, which device code can
// call as it stands; random_inl.h has the same function across vector lanes.
#pragma once

#include <array>
#include <cstdint>

namespace gnntrain {

using RandomWords = std::array<std::uint32_t, 4>;

struct RandomKey {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
};

inline constexpr int kPhiloxRounds = 10;
inline constexpr std::uint32_t kPhiloxFirstMultiplier = 0xD2511F53;
inline constexpr std::uint32_t kPhiloxSecondMultiplier = 0xCD9E8D57;

constexpr RandomKey next_round_key(RandomKey key) { return {key.low + 0x9E3779B9, key.high + 0xBB67AE85}; }

constexpr std::uint32_t low_word(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_word(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

constexpr RandomWords philox(RandomKey key, RandomWords counter) {
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const std::uint64_t first = std::uint64_t{kPhiloxFirstMultiplier} * counter[0];
    const std::uint64_t second = std::uint64_t{kPhiloxSecondMultiplier} * counter[2];
    counter = {high_word(second) ^ counter[1] ^ key.low, low_word(second),
               high_word(first) ^ counter[3] ^ key.high, low_word(first)};
    key = next_round_key(key);
  }
  return counter;
}

// The values are part of what a seed means: add to the end and never renumber.
enum class Purpose : std::uint32_t {
  weights,
  split,
  order,
  neighbors,
  dropout,
  synthetic,
  negatives,
  evaluation,
  overlap,
  bootstrap,
  search
};

// `step` is the training step, or the epoch for an order. `layer` (below 2^24) and `part`, which is
// a relation or a node type, tell apart the streams of one step.
constexpr RandomKey random_stream(std::uint64_t seed, Purpose purpose, std::uint64_t step = 0,
                                  std::uint32_t layer = 0, std::uint32_t part = 0) {
  const RandomWords words =
      philox({low_word(seed), high_word(seed)},
             {static_cast<std::uint32_t>(purpose) << 24 | layer, part, low_word(step), high_word(step)});
  return {words[0], words[1]};
}

// The `index`th four words that belong to `item`, usually a node, as seen at `time`.
constexpr RandomWords random_words(RandomKey stream, std::uint32_t item, std::uint32_t index = 0,
                                   std::uint64_t time = 0) {
  return philox(stream, {item, index, low_word(time), high_word(time)});
}

// A whole number in [0, bound). No value's probability is off by more than 2^-32.
constexpr std::uint32_t below(std::uint32_t word, std::uint32_t bound) {
  return high_word(std::uint64_t{word} * bound);
}

// A number in [0, 1).
constexpr float unit_interval(std::uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24F; }

}  // namespace gnntrain
