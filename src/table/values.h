// When two cells hold the same value. One program writes 10 where another writes 10.0, true for True, or an
// accent apart from its letter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/string_index.h"
#include "table/table.h"

namespace gnntrain {

// 811 for 811.0, which pandas writes in a column with a gap, and 100000 for R's 1e+05. Other text stays as it
// is. The result may lie in `buffer`.
std::string_view whole_number_text(std::string_view text, std::string& buffer);

// As StringIndex::find, and failing that by `whole_number_text`. Ids are otherwise exact.
std::uint32_t find_id(const StringIndex& ids, std::string_view text);

// The one spelling that stands for all of a category's or a class's. The result may lie in `buffer`.
std::string_view plain_value(std::string_view text, std::string& buffer);

// As `sort_strings`, but the spellings of one value share a rank, and the shortest names it.
SortedStrings sort_values(const StringIndex& index);

// Finds a cell among some values, such as a model's classes: by its spelling, or else by its value.
class KnownValues {
 public:
  explicit KnownValues(std::span<const std::string> names = {});

  std::size_t size() const { return names_.size(); }
  std::string_view operator[](std::size_t number) const { return names_[number]; }
  bool has(std::string_view text) const { return size() > 0 && find(text) != StringIndex::kAbsent; }
  std::uint32_t find(std::string_view text) const;  // Or StringIndex::kAbsent.
  void find(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) const;

 private:
  StringIndex names_;
  std::map<std::string, std::uint32_t, std::less<>> aliases_;
};

// The cells of a column of labels that say "no label", beside the empty ones.
class LabelMarkers {
 public:
  using Given =
      std::optional<std::vector<std::string>>;  // The config's `unlabelled`. Empty: the usual words.

  // For labels that are numbers.
  explicit LabelMarkers(const Given& given = {});

  // For a column of classes with these distinct `values`. A class of a `trained` model is no marker.
  LabelMarkers(const Given& given, std::span<const std::string> values, const KnownValues* trained);

  bool has(std::string_view cell) const;

  // As RowBlock::numbers, with NaN for a marker.
  std::size_t numbers(const RowBlock& block, std::size_t column, DecimalMark mark,
                      std::span<double> values) const;

  // Of each of `values` that could as well be a class and is taken for a marker, or the other way round.
  void warn_of_doubts(std::span<const std::string> values, const Table& table, std::size_t column,
                      const std::string& section) const;

 private:
  std::optional<KnownValues> given_;
  std::vector<std::string> words_;  // Folded.
  bool are_numbers_ = true;
};

}  // namespace gnntrain
