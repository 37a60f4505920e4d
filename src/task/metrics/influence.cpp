#include "task/metrics/influence.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <numeric>

#include "base/random.h"

namespace gnntrain {

std::vector<Lot> if_enough(std::vector<Lot> lots) {
  constexpr std::size_t kFewest = 30;
  std::bitset<kLots> used;
  for (const Lot lot : lots) used.set(lot);
  return used.count() >= kFewest ? std::move(lots) : std::vector<Lot>();
}

void Influence::add(const Influence& other, double weight) {
  pulls.resize(kLots);
  for (std::size_t lot = 0; lot < other.pulls.size(); ++lot) pulls[lot] += weight * other.pulls[lot];
  examples = std::max(examples, other.examples);
}

LotQuotient& LotQuotient::operator+=(const LotQuotient& other) {
  for (std::size_t lot = 0; lot < kLots; ++lot)
    add(static_cast<Lot>(lot), other.above_[lot], other.below_[lot]);
  return *this;
}

double LotQuotient::above() const { return std::accumulate(above_.begin(), above_.end(), 0.0); }
double LotQuotient::below() const { return std::accumulate(below_.begin(), below_.end(), 0.0); }

Influence LotQuotient::influence() const {
  Influence influence = {.examples = below()};
  const double quotient = above() / influence.examples;
  for (std::size_t lot = 0; lot < kLots && influence.examples > 0; ++lot)
    influence.pulls.push_back((above_[lot] - quotient * below_[lot]) / influence.examples);
  return influence;
}

std::vector<ScoreRange> bootstrap(std::span<const Influence> influences, std::uint64_t seed) {
  constexpr std::uint32_t kDraws = 1000;
  constexpr std::size_t kBeyond = kDraws / 40;
  using SomeLots = std::array<Lot, sizeof(RandomWords)>;
  const RandomKey stream = random_stream(seed, Purpose::bootstrap);
  std::vector<std::vector<double>> moves(influences.size(), std::vector<double>(kDraws));
  for (std::uint32_t draw = 0; draw < kDraws && !influences.empty(); ++draw) {
    for (std::uint32_t part = 0; part < kLots / sizeof(SomeLots); ++part) {
      const auto lots = std::bit_cast<SomeLots>(random_words(stream, draw, part));
      for (std::size_t at = 0; at < influences.size(); ++at) {
        double sum = 0;
        for (const Lot lot : lots) sum += influences[at].pulls[lot];
        moves[at][draw] += sum;
      }
    }
  }
  std::vector<ScoreRange> ranges;
  for (std::size_t at = 0; at < influences.size(); ++at) {
    std::ranges::sort(moves[at]);
    // Few examples understate their own spread, by about as much as Student's t allows for.
    const double widening = 1 + 2 / influences[at].examples;
    ranges.push_back({widening * moves[at][kBeyond - 1], widening * moves[at][kDraws - kBeyond]});
  }
  return ranges;
}

}  // namespace gnntrain
