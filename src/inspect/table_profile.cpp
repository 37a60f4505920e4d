#include "inspect/table_profile.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dataset/first_row.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostOtherValues = 2000;
constexpr std::size_t kLongestId = 300;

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
  column.sum += value;
}

void add_cells(ColumnProfile& column, const RowBlock& block, std::size_t index) {
  ColumnSurvey& survey = column.survey;
  std::vector<double> list;
  for (const std::string_view text : block.texts(index)) {
    const std::size_t words = survey.words;
    const std::size_t lists = survey.lists;
    survey.add(text, survey.rows, false);
    if (survey.words == words) add_number(column, text);
    if (survey.lists > lists && parse_number_list(text, list)) add_list(column, list);
    if (text.empty()) {
      ++column.empty;
      continue;
    }
    column.may_hold_ids &= text.size() <= kLongestId && !(column.has_fractions && survey.words == 0 &&
                                                          column.values.size() >= kMostOtherValues);
    if (!column.may_hold_ids && column.values.size() >= kMostOtherValues) continue;
    const std::size_t number = column.values.add(text);
    if (number == column.counts.size()) column.counts.push_back(0);
    ++column.counts[number];
  }
}

// What the names of all the files start with, without endings or a part's number.
std::string name_of(const std::vector<std::filesystem::path>& paths) {
  const auto stem_of = [](const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    return words_of(name.starts_with("part-") ? path.parent_path().filename().string()
                                              : name.substr(0, name.find('.', 1)));
  };
  std::vector<std::string> words = stem_of(paths[0]);
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::string> own = stem_of(path);
    const auto differs = std::ranges::mismatch(words, own).in1;
    if (differs != words.begin()) words.erase(differs, words.end());
  }
  std::string name;
  for (const std::string& word : words) name += (name.empty() ? "" : "_") + word;
  return name.empty() ? "table" : name;
}

}  // namespace

bool TableProfile::is_key(std::size_t index) const {
  const ColumnProfile& column = columns[index];
  return column.may_hold_ids && rows > 0 && column.values.size() >= rows - rows / 50;
}

TableProfile profile_table(TableConfig config, std::optional<std::size_t> most_rows) {
  std::optional<bool> header = config.format.header;
  const auto judge = [&](std::span<const TextRow> rows) {
    const FirstRow verdict = judge_node_row(rows);
    if (verdict != FirstRow::header) header = verdict == FirstRow::unclear;
    return verdict == FirstRow::unclear ? FirstRow::header : verdict;
  };
  SharedTable table = open_table(config, {"data.nodes", {}, judge});
  if (most_rows) table = head_of(std::move(table), *most_rows);
  config.format.header = header;

  TableProfile profile{config, name_of(config.path), table->file(), table->suggests_decimal_comma()};
  profile.columns.resize(table->names().size());
  for (std::size_t index = 0; index < profile.columns.size(); ++index) {
    ColumnProfile& column = profile.columns[index];
    column.name = table->names()[index];
    column.kind = table->kind(index);
    column.is_row_number = is_row_number_column(*table, index);
    column.may_hold_ids = column.kind == ColumnKind::cells;
  }
  table->scan_with(profile.columns.size(), [&](std::size_t index, const RowBlock& block) {
    ColumnProfile& column = profile.columns[index];
    if (index == 0) profile.rows += block.size();
    if (column.kind == ColumnKind::cells) add_cells(column, block, index);
    if (column.kind == ColumnKind::number_lists) add_stored_lists(column, block, index);
  });
  return profile;
}

std::vector<std::string> words_of(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_lower = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    if ((is_upper(c) || is_lower(c)) && !is_upper(before) && !(is_lower(before) && is_lower(c)))
      words.emplace_back();
    if (is_upper(c) || is_lower(c)) words.back() += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    before = c;
  }
  return words;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::vector<std::string> own = words_of(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

}  // namespace gnntrain
