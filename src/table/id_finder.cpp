#include "table/id_finder.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/block_placer.h"
#include "base/load_word.h"

namespace gnntrain {
namespace {

constexpr std::uint64_t kNoNumber = UINT64_MAX;
constexpr std::size_t kMostDigits = 16;
constexpr std::size_t kMostPlacesForAnId = 8;

// Of one to eight digits, all at once: pairs are joined, then pairs of pairs.
inline std::uint64_t read_digits(const char* text, std::size_t size) {
  constexpr std::uint64_t kZeros = 0x3030303030303030;
  std::uint64_t word = 0;
  if (size >= 4) {
    word = load_word<std::uint32_t>(text) | load_word<std::uint32_t>(text + size - 4) << 8 * (size - 4);
  } else {
    for (std::size_t i = 0; i < size; ++i) word |= load_word<std::uint8_t>(text + i) << 8 * i;
  }
  word = (word ^ kZeros) << 8 * (8 - size);
  if ((((word + 0x7676767676767676) | word) & 0x8080808080808080) != 0) return kNoNumber;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return (word * 10000 + (word >> 32)) & 0xFFFFFFFF;
}

// Each number has one spelling only, since 007 is not the id 7.
inline std::uint64_t number_of(std::string_view text) {
  if (text.empty() || text.size() > kMostDigits || (text[0] == '0' && text.size() > 1)) return kNoNumber;
  if (text.size() <= 8) return read_digits(text.data(), text.size());
  const std::uint64_t high = read_digits(text.data(), text.size() - 8);
  const std::uint64_t low = read_digits(text.data() + text.size() - 8, 8);
  return high == kNoNumber || low == kNoNumber ? kNoNumber : high * 100'000'000 + low;
}

}  // namespace

IdFinder::IdFinder(const StringIndex& ids) : ids_(&ids), least_(kNoNumber) {
  if (std::endian::native != std::endian::little || ids.size() == 0) return;
  std::uint64_t most = 0;
  for (std::size_t node = 0; node < ids.size() && most != kNoNumber; ++node) {
    const std::uint64_t number = number_of(ids[node]);
    least_ = std::min(least_, number);
    most = std::max(most, number);
  }
  if (most == kNoNumber ||
      most - least_ >= std::min<std::size_t>(kMostPlacesForAnId * ids.size(), UINT32_MAX))
    return;
  const KeepInMemory keep("the ids of nodes");
  places_ = Array<std::uint32_t>(most - least_ + 2);
  for (std::uint32_t node = 0; node < ids.size(); ++node) places_[number_of(ids[node]) - least_] = node + 1;
}

void IdFinder::find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const {
  if (places_.empty()) return ids_->find(texts, numbers);
  for (std::size_t i = 0; i < texts.size(); ++i)
    numbers[i] = static_cast<std::uint32_t>(std::min(number_of(texts[i]) - least_, places_.size() - 1));
  // In a loop of their own, the cache misses overlap.
  for (std::uint32_t& number : numbers) number = places_[number] - 1;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (numbers[i] == StringIndex::kAbsent) numbers[i] = ids_->find(texts[i]);
  }
}

void IdFinder::find(const RowBlock& block, std::size_t column, std::span<std::uint32_t> numbers) const {
  std::vector<std::int64_t> values(places_.empty() || !block.stores_numbers(column) ? 0 : block.size());
  if (values.empty() || !block.integers(column, values)) return find(block.texts(column), numbers);
  for (std::size_t i = 0; i < values.size(); ++i)
    numbers[i] = places_[std::min(static_cast<std::uint64_t>(values[i]) - least_, places_.size() - 1)] - 1;
  if (std::ranges::count(numbers, StringIndex::kAbsent) > 0) find(block.texts(column), numbers);
}

}  // namespace gnntrain
