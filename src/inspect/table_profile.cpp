#include "inspect/table_profile.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/random.h"
#include "dataset/first_row.h"
#include "table/open_table.h"
#include "table/table_join.h"
#include "table/values.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostOtherValues = 2000;
constexpr std::size_t kLongestId = 300;
constexpr std::size_t kComparedCells = 128;
constexpr std::uint64_t kOddFactor = 0x9E3779B97F4A7C15;

void add_list(ColumnProfile& column, const std::vector<double>& list) {
  column.has_gaps |= list.empty() || !std::ranges::all_of(list, [](double x) { return std::isfinite(x); });
}

void add_stored_lists(ColumnProfile& column, const RowBlock& block, std::size_t index) {
  ColumnSurvey& survey = column.survey;
  std::vector<double> list;
  for (std::size_t i = 0; i < block.size(); ++i, ++survey.rows) {
    block.number_list(index, i, list);
    add_list(column, list);
    if (list.empty()) continue;
    survey.has_ragged_lists |= survey.lists > 0 && list.size() != survey.list_length;
    survey.list_length = list.size();
    survey.words = ++survey.lists;
  }
}

void add_number(ColumnProfile& column, std::string_view text) {
  const DecimalMark mark = column.survey.mark.value_or(DecimalMark::point);
  const double value = parse_number(text, mark).value_or(NAN);
  if (!std::isfinite(value)) {
    column.has_gaps = true;
    return;
  }
  column.has_fractions |= value != std::floor(value);
  column.least = std::min(column.least, value);
  column.most = std::max(column.most, value);
  column.sum += std::abs(value);
}

void add_cells(ColumnProfile& column, const RowBlock& block, std::size_t index, std::size_t most_values) {
  std::string buffer;
  ColumnSurvey& survey = column.survey;
  std::vector<double> list;
  for (const std::string_view text : block.texts(index)) {
    const std::size_t words = survey.words;
    const std::size_t lists = survey.lists;
    survey.add(text, survey.rows, false);
    if (survey.words == words) add_number(column, text);
    if (survey.lists > lists && parse_number_list(text, list)) add_list(column, list);
    const std::string_view value = whole_number_text(text, buffer);
    const std::uint64_t hash = text.empty() ? 0 : XXH3_64bits(value.data(), value.size());
    column.digest = column.digest * kOddFactor + hash;
    if (column.first_cells.size() < kComparedCells) column.first_cells.push_back(low_word(hash));
    if (text.empty()) {
      ++column.empty;
      continue;
    }
    column.may_hold_ids &= text.size() <= kLongestId && !(column.has_fractions && survey.words == 0 &&
                                                          column.values.size() >= kMostOtherValues);
    if (column.values.size() >= (column.may_hold_ids ? most_values : kMostOtherValues)) continue;
    column.has_floats |= value != text && text.starts_with(value);
    ++column.counted;
    const std::size_t number = column.values.add(value);
    if (number == column.counts.size()) column.counts.push_back(0);
    ++column.counts[number];
  }
}

}  // namespace

bool ColumnProfile::holds_times() const {
  if (survey.dates > 0) return survey.dates == filled();
  // From 1980 to 2040.
  const auto counts_from_1970 = [&](double per_second) {
    return least > 3.2e8 * per_second && most < 2.2e9 * per_second;
  };
  return is_numeric() && (naming.is_time || ((name.empty() || has_word(name, {"at", "t"})) &&
                                             (counts_from_1970(1) || counts_from_1970(1e3))));
}

bool ColumnProfile::mostly_repeats(const ColumnProfile& other) const {
  std::size_t cells = 0;
  std::size_t equal = 0;
  for (std::size_t row = 0; row < std::min(first_cells.size(), other.first_cells.size()); ++row) {
    if (first_cells[row] == 0) continue;
    ++cells;
    equal += first_cells[row] == other.first_cells[row] ? 1 : 0;
  }
  return cells > 0 && 10 * equal >= 9 * cells;
}

std::vector<std::size_t> TableProfile::originals() const {
  std::map<std::uint64_t, std::size_t> firsts;
  std::vector<std::size_t> found;
  for (const ColumnProfile& column : columns) {
    const bool may_be_copy = !config.join.empty() && column.digest != 0;
    found.push_back(may_be_copy ? firsts.emplace(column.digest, found.size()).first->second : found.size());
  }
  return found;
}

std::string TableProfile::describe(std::size_t column) const {
  return fmt::format("{}.{}", name,
                     columns[column].has_own_name ? columns[column].name : std::to_string(column));
}

config::NameOrIndex TableProfile::key_of(std::size_t column) const {
  if (columns[column].has_own_name) return columns[column].name;
  return static_cast<std::int64_t>(column);
}

std::optional<std::size_t> TableProfile::find(std::string_view column) const {
  std::optional<std::size_t> found;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].name == column) return index;
    if (fold_name(columns[index].name) == fold_name(column) || std::to_string(index) == column) found = index;
  }
  return found;
}

TableProfile profile_table(TableSource source, ProfileLimits limits) {
  std::optional<bool> header = source.config.format.header;
  const auto judge = [&](std::span<const TextRow> rows) {
    const FirstRow verdict = judge_node_row(rows);
    if (verdict != FirstRow::header) header = verdict == FirstRow::unclear;
    return verdict == FirstRow::unclear ? FirstRow::header : verdict;
  };
  SharedTable table = open_node_table(source.config, {"data.nodes", {}, judge});
  if (limits.rows < SIZE_MAX) table = head_of(std::move(table), limits.rows);
  source.config.format.header = header;

  TableProfile profile{std::move(source), table->file(), table->suggests_decimal_comma()};
  const std::vector<std::string>& names = table->names();
  const std::multiset<std::string> all_names(names.begin(), names.end());
  std::vector<ColumnName> namings = read_column_names(names);
  profile.columns.resize(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    column.name = names[index];
    column.naming = std::move(namings[index]);
    column.has_own_name = !column.name.empty() && all_names.count(column.name) == 1;
    column.kind = table->kind(index);
    column.is_row_number = is_row_number_column(*table, index);
    column.may_hold_ids = column.kind == ColumnKind::cells;
  }
  table->scan_with(names.size(), [&](std::size_t index, const RowBlock& block) {
    ColumnProfile& column = profile.columns[index];
    if (index == 0) profile.rows += block.size();
    if (column.kind == ColumnKind::cells) add_cells(column, block, index, limits.values);
    if (column.kind == ColumnKind::number_lists) add_stored_lists(column, block, index);
  });
  return profile;
}

}  // namespace gnntrain
