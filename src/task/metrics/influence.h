// How a score would move if the examples were drawn again.
//
// Examples are dealt into lots by a hash, and those of one node or source share theirs. A score keeps how far
// each lot pulls it, to first order. So a bootstrap draws lots, and costs the same for any number of
// examples.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gnntrain {

using Lot = std::uint8_t;
inline constexpr std::size_t kLots = 256;

// That of a node, a source, a group or a position, by SplitMix64's finaliser.
constexpr Lot lot_of(std::uint64_t unit) {
  unit += 0x9E3779B97F4A7C15;
  unit = (unit ^ unit >> 30) * 0xBF58476D1CE4E5B9;
  return static_cast<Lot>((unit ^ unit >> 27) * 0x94D049BB133111EB >> 56);
}

// Without `lots`, each example is drawn by itself.
constexpr Lot lot_at(std::span<const Lot> lots, std::size_t row) {
  return lots.empty() ? lot_of(row) : lots[row];
}

// `lots`, or none where they are too few to be drawn from.
std::vector<Lot> if_enough(std::vector<Lot> lots);

struct Influence {
  std::vector<double> pulls;  // For each lot; they add up to 0. Empty if they are not known.
  double examples = 0;        // That the score rests on.

  // For a score that is a weighted sum of others.
  void add(const Influence& other, double weight);
};

// A quotient of two sums over the examples, such as a mean.
class LotQuotient {
 public:
  void add(Lot lot, double above, double below = 1) {
    above_[lot] += above;
    below_[lot] += below;
  }
  LotQuotient& operator+=(const LotQuotient& other);

  double above() const;
  double below() const;
  Influence influence() const;

 private:
  std::array<double, kLots> above_ = {};
  std::array<double, kLots> below_ = {};
};

struct ScoreRange {
  double low = 0;
  double high = 0;
};

// For each, the moves between which 95% of the draws lie. All must have pulls.
std::vector<ScoreRange> bootstrap(std::span<const Influence> influences, std::uint64_t seed);

}  // namespace gnntrain
