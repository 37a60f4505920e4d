#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/array.h"

namespace gnntrain {

// Numbers distinct strings from 0 in their order of arrival: node ids, classes, vocabularies. Each string
// is stored once, at its own length. The table is open-addressed, and a slot holds a short string itself,
// so that finding one costs a single cache miss.
class StringIndex {
 public:
  static constexpr std::uint32_t kAbsent = 0xFFFFFFFF;

  std::size_t size() const { return ends_.size(); }

  // Valid until the next `add`.
  std::string_view operator[](std::size_t number) const {
    return {bytes_.data() + (number == 0 ? 0 : ends_[number - 1]), bytes_.data() + ends_[number]};
  }

  // The number of `text`, which is the former `size()` if it is new.
  std::uint32_t add(std::string_view text);

  // The number of `text`, or kAbsent.
  std::uint32_t find(std::string_view text) const;

  // The same for many, with their cache misses overlapped.
  void add(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers);
  void find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const;

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t shape = 0;  // More of the key, and its kind. 0 in a free slot.
    std::uint32_t number = 0;
  };

  static Slot slot_for(std::string_view text);
  std::size_t home(const Slot& wanted) const;
  std::size_t probe(const Slot& wanted, std::string_view text) const;
  std::uint32_t match_in_line(const Slot& wanted) const;
  void look_ahead(std::span<const std::string_view> texts, Slot* wanted) const;
  std::uint32_t add(Slot wanted, std::string_view text);
  void grow();

  Array<Slot> slots_{16};  // A power of two, at most half full.
  Array<char> bytes_;
  Array<std::size_t> ends_;
};

struct SortedStrings {
  std::vector<std::string> strings;
  std::vector<std::uint32_t> ranks;  // For each number of the index, its place in `strings`.
};

// In an order that does not depend on that of arrival: whole numbers by value, then the rest by their bytes.
SortedStrings sort_strings(const StringIndex& index);

}  // namespace gnntrain
