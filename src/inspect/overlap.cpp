#include "inspect/overlap.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

namespace gnntrain {
namespace {

std::optional<std::int64_t> as_whole(std::string_view text) {
  constexpr std::size_t kMostDigits = 18;
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  return text.size() <= kMostDigits && std::from_chars(text.data(), end, value).ptr == end
             ? std::optional(value)
             : std::nullopt;
}

// How likely the value would be an id if it were any number of its size.
double chance_of(std::string_view value, const StringIndex& ids) {
  const std::optional<std::int64_t> number = as_whole(value);
  double chance = 0;
  for (const int step : {-1, 1}) {
    if (number && ids.find(fmt::format("{:0{}}", *number + step, value[0] == '0' ? value.size() : 1)) !=
                      StringIndex::kAbsent)
      chance += 0.5;
  }
  return chance;
}

// They start far above the numbers that count things, and above the years.
bool starts_high(const ColumnProfile& ids) {
  return ids.is_whole() && ids.least > 2200 && ids.least > static_cast<double>(ids.values.size()) / 2;
}

// Adds the keys that have some of a column's first values. A value that many columns have shows nothing.
void add_by_values(std::span<const ColumnProfile* const> columns, std::span<const ColumnProfile* const> keys,
                   std::vector<std::vector<std::size_t>>& found) {
  constexpr std::size_t kValues = 16;
  constexpr std::size_t kMostHolders = 64;
  constexpr std::size_t kMostKeys = 8;
  StringIndex values;
  std::vector<std::vector<std::size_t>> holders;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const StringIndex& own = columns[column]->values;
    for (std::size_t i = 0; i < own.size(); i += 1 + own.size() / kValues) {
      const std::size_t number = values.add(own[i]);
      holders.resize(values.size());
      if (holders[number].size() < kMostHolders) holders[number].push_back(column);
    }
  }
  std::vector<std::map<std::size_t, std::size_t>> hits(columns.size());
  for (std::size_t key = 0; key < keys.size(); ++key) {
    const StringIndex& ids = keys[key]->values;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const std::uint32_t number = values.find(ids[i]);
      if (number == StringIndex::kAbsent) continue;
      for (const std::size_t column : holders[number]) {
        if (hits[column].size() < kMostHolders || hits[column].contains(key)) ++hits[column][key];
      }
    }
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (const auto& [key, count] : hits[column]) found[column].push_back(key);
    std::ranges::stable_sort(found[column], std::greater(),
                             [&](std::size_t key) { return hits[column][key]; });
    found[column].resize(std::min(found[column].size(), kMostKeys));
  }
}

// Adds the keys whose largest number is closest to a column's.
void add_by_range(std::span<const ColumnProfile* const> columns, std::span<const ColumnProfile* const> keys,
                  std::vector<std::vector<std::size_t>>& found) {
  constexpr std::ptrdiff_t kEachWay = 3;
  std::vector<std::pair<double, std::size_t>> lasts;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (keys[key]->is_whole()) lasts.emplace_back(keys[key]->most, key);
  }
  std::ranges::sort(lasts);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column]->is_whole()) continue;
    const std::ptrdiff_t middle =
        std::ranges::lower_bound(lasts, std::pair(columns[column]->most, std::size_t{0})) - lasts.begin();
    for (auto at = lasts.begin() + std::max(middle - kEachWay, std::ptrdiff_t{0});
         at != lasts.end() && at - lasts.begin() < middle + kEachWay; ++at) {
      if (std::ranges::count(found[column], at->second) == 0) found[column].push_back(at->second);
    }
  }
}

}  // namespace

Overlap overlap_of(const ColumnProfile& column, const ColumnProfile& ids) {
  constexpr std::size_t kSampledValues = 1000;
  const std::size_t step = 1 + column.values.size() / kSampledValues;
  double tried = 0;
  double found = 0;
  double expected = 0;
  for (std::size_t i = 0; i < column.values.size(); i += step) {
    const std::string_view value = column.values[i];
    const bool is_id = ids.values.find(value) != StringIndex::kAbsent;
    if (!is_id && means_missing(value)) continue;
    ++tried;
    found += is_id ? 1 : 0;
    // A single letter is as likely to be an id as a small number is.
    if (is_id) expected += value.size() == 1 && !as_whole(value) ? 0.5 : chance_of(value, ids.values);
  }
  if (found == 0) return {};
  Overlap overlap = {found / tried, std::min(1.0, found * static_cast<double>(step) /
                                                      static_cast<double>(ids.values.size()))};
  overlap.reaches_last = column.is_whole() && ids.is_whole() && tried >= 5 &&
                         std::abs(ids.most - column.most) <= (ids.most - ids.least) / 10;
  const double surplus = found - expected;
  const bool are_few =
      surplus < 5 && !(expected == 0 && (found >= 3 || (found == 2 && overlap.covered >= 0.5)));
  // With gaps among the ids, chance would leave as many values unknown as it does their neighbours.
  const bool beats_chance = !are_few && (expected < found / 2 || 2 * (tried - found) < surplus);
  overlap.is_telling =
      beats_chance || (starts_high(ids) && overlap.known > 0.9 && overlap.reaches_last && !column.is_key());
  return overlap;
}

std::size_t count_unknown(const ColumnProfile& column, const ColumnProfile& ids) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    if (ids.values.find(column.values[i]) == StringIndex::kAbsent && !means_missing(column.values[i]))
      count += column.counts[i];
  }
  return count;
}

std::vector<std::vector<std::size_t>> likely_keys(std::span<const ColumnProfile* const> columns,
                                                  std::span<const ColumnProfile* const> keys) {
  std::vector<std::vector<std::size_t>> found(columns.size());
  add_by_values(columns, keys, found);
  add_by_range(columns, keys, found);
  return found;
}

}  // namespace gnntrain
