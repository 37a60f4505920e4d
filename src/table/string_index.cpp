#include "table/string_index.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/block_placer.h"
#include "base/error.h"
#include "base/load_word.h"
#include "graph/graph.h"

namespace gnntrain {
namespace {

constexpr std::uint32_t kHashed = 0xFF;  // The shape of a key that does not say all.
constexpr std::size_t kBatch = 64;
constexpr std::size_t kSlotsInLine = 4;

}  // namespace

// Up to 11 bytes fit in a slot, and up to 16 that differ only in their low halves, as digits do. Loads
// overlap, so that none depends on the length.
inline StringIndex::Slot StringIndex::slot_for(std::string_view text) {
  constexpr std::uint64_t kLowHalves = 0x0F0F0F0F0F0F0F0F;
  constexpr std::uint64_t kZeros = 0x3030303030303030;
  const std::size_t size = text.size();
  const char* end = text.data() + size;
  const auto byte = [&](std::size_t i) { return std::uint32_t{static_cast<unsigned char>(text[i])}; };
  const auto shape = static_cast<std::uint32_t>(size + 1);
  if (size == 0) return {0, shape};
  if (size < 4) return {byte(0) << 16 | byte(size / 2) << 8 | byte(size - 1), shape};
  if (size < 8)
    return {load_word<std::uint32_t>(text.data()) << 32 | load_word<std::uint32_t>(end - 4), shape};
  const std::uint64_t first = load_word<std::uint64_t>(text.data());
  if (size <= 11) return {first, byte(size - 3) << 24 | byte(size - 2) << 16 | byte(size - 1) << 8 | shape};
  const std::uint64_t last = load_word<std::uint64_t>(end - 8);
  if (size <= 16 && (((first ^ kZeros) | (last ^ kZeros)) & ~kLowHalves) == 0)
    return {(first & kLowHalves) << 4 | (last & kLowHalves), shape};
  return {XXH3_64bits(text.data(), size), kHashed};
}

// The first slot of a cache line.
inline std::size_t StringIndex::home(const Slot& wanted) const {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed = (wanted.key + wanted.shape * kOdd) * kOdd;
  return ((mixed ^ mixed >> 32) * kOdd >> std::countl_zero(slots_.size() - 1)) & ~(kSlotsInLine - 1);
}

// The slot that holds `text`, or the free one where it belongs.
inline std::size_t StringIndex::probe(const Slot& wanted, std::string_view text) const {
  for (std::size_t at = home(wanted);; at = (at + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[at];
    if (slot.key == wanted.key && slot.shape == wanted.shape &&
        (slot.shape != kHashed || (*this)[slot.number] == text)) {
      return at;
    }
    if (slot.shape == 0) return at;
  }
}

// The number under this key in its home line, or kAbsent. Without a branch, so that several searches overlap.
inline std::uint32_t StringIndex::match_in_line(const Slot& wanted) const {
  std::uint32_t number = kAbsent;
  for (const Slot& slot : std::span<const Slot, kSlotsInLine>(&slots_[home(wanted)], kSlotsInLine)) {
    const bool differs = ((slot.key ^ wanted.key) | (slot.shape ^ wanted.shape)) != 0;
    number &= slot.number | (0U - static_cast<std::uint32_t>(differs));
  }
  return number;
}

// Fetches the slots, and for long texts then the places and the bytes that they are compared with.
void StringIndex::look_ahead(std::span<const std::string_view> texts, Slot* wanted) const {
  bool has_hashed = false;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    wanted[i] = slot_for(texts[i]);
    has_hashed |= wanted[i].shape == kHashed;
    __builtin_prefetch(&slots_[home(wanted[i])]);
  }
  if (!has_hashed || size() == 0) return;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    wanted[i].number = std::min(match_in_line(wanted[i]), static_cast<std::uint32_t>(size() - 1));
    __builtin_prefetch(&ends_[wanted[i].number]);
  }
  for (std::size_t i = 0; i < texts.size(); ++i) __builtin_prefetch((*this)[wanted[i].number].data());
}

void StringIndex::grow() {
  const Array<Slot> old = std::exchange(slots_, Array<Slot>(2 * slots_.size()));
  for (const Slot& slot : old) {
    if (slot.shape == 0) continue;
    std::size_t at = home(slot);
    while (slots_[at].shape != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

std::uint32_t StringIndex::add(Slot wanted, std::string_view text) {
  Slot& slot = slots_[probe(wanted, text)];
  if (slot.shape != 0) return slot.number;
  if (size() == kMaxNodes) {
    throw DataError(fmt::format("a column has more than {} distinct values", kMaxNodes), "use fewer");
  }
  const KeepInMemory keep("the ids of nodes and the values of categories");
  wanted.number = static_cast<std::uint32_t>(size());
  slot = wanted;
  bytes_.resize(bytes_.size() + text.size());
  std::ranges::copy(text, bytes_.end() - text.size());
  ends_.push_back(bytes_.size());
  if (2 * size() > slots_.size()) grow();
  return wanted.number;
}

std::uint32_t StringIndex::add(std::string_view text) { return add(slot_for(text), text); }

void StringIndex::add(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) {
  std::array<Slot, kBatch> wanted;
  for (std::size_t first = 0; first < texts.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, texts.size() - first);
    look_ahead(texts.subspan(first, count), wanted.data());
    for (std::size_t i = 0; i < count; ++i) numbers[first + i] = add(wanted[i], texts[first + i]);
  }
}

std::uint32_t StringIndex::find(std::string_view text) const {
  const Slot& slot = slots_[probe(slot_for(text), text)];
  return slot.shape == 0 ? kAbsent : slot.number;
}

void StringIndex::find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const {
  std::array<Slot, kBatch> wanted;
  for (std::size_t first = 0; first < texts.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, texts.size() - first);
    look_ahead(texts.subspan(first, count), wanted.data());
    for (std::size_t i = 0; i < count; ++i) numbers[first + i] = match_in_line(wanted[i]);
    for (std::size_t i = 0; i < count; ++i) {
      if (numbers[first + i] != kAbsent && wanted[i].shape != kHashed) continue;
      const Slot& slot = slots_[probe(wanted[i], texts[first + i])];
      numbers[first + i] = slot.shape == 0 ? kAbsent : slot.number;
    }
  }
}

SortedStrings sort_strings(const StringIndex& index) {
  std::vector<std::tuple<bool, std::int64_t, std::string_view, std::size_t>> order;
  order.reserve(index.size());
  for (std::size_t number = 0; number < index.size(); ++number) {
    const std::string_view text = index[number];
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool is_text = error != std::errc() || end != text.data() + text.size();
    order.emplace_back(is_text, is_text ? 0 : value, text, number);
  }
  std::ranges::sort(order);

  SortedStrings sorted{{}, std::vector<std::uint32_t>(order.size())};
  for (const auto& [is_text, value, text, number] : order) {
    sorted.ranks[number] = static_cast<std::uint32_t>(sorted.strings.size());
    sorted.strings.emplace_back(text);
  }
  return sorted;
}

}  // namespace gnntrain
