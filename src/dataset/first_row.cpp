#include "dataset/first_row.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <variant>

namespace gnntrain {
namespace {

bool is_number(std::string_view cell) {
  return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

// Such as "id", "Source", "node_1" or "FromNodeId".
bool is_usual_name(std::string_view cell) {
  static constexpr std::array<std::string_view, 16> kWords = {
      "",    "node", "name", "label", "class",    "split",  "source",      "target",
      "src", "dst",  "from", "to",    "fromnode", "tonode", "source_node", "target_node"};
  const std::string folded = fold_name(cell);
  std::string_view word = folded;
  word = word.substr(0, word.find_last_not_of("_12") + 1);
  if (word.empty()) return false;
  if (word.ends_with("id")) word.remove_suffix(2);
  if (word.ends_with('_')) word.remove_suffix(1);
  return std::ranges::find(kWords, word) != kWords.end();
}

bool has_numbers_below(std::span<const TextRow> rows, std::size_t column) {
  const auto body = rows.subspan(1);
  return std::ranges::all_of(body, [&](const TextRow& row) { return is_number(row[column]); }) &&
         !std::ranges::all_of(body, [&](const TextRow& row) { return means_missing(row[column]); });
}

bool occurs_below(std::span<const TextRow> rows, std::size_t column, const std::string& cell) {
  return std::ranges::any_of(rows.subspan(1), [&](const TextRow& row) { return row[column] == cell; });
}

// As pandas names the columns of a bare matrix.
bool counts_columns(const TextRow& row) {
  static const std::array<std::string, 3> kCount = {"0", "1", "2"};
  return !std::ranges::search(row, kCount).empty();
}

// With the unnamed column of row numbers before them, there is no doubt.
bool counts_columns_after_index(const TextRow& row) {
  for (std::size_t column = 1; column < row.size(); ++column) {
    if (row[column] != std::to_string(column - 1)) return false;
  }
  return row.size() > 2 && row[0].empty();
}

// Null if there is no such column, which is reported once the table is open.
const std::string* cell_at(const TextRow& row, const config::NameOrIndex& column) {
  const auto* position = std::get_if<std::int64_t>(&column);
  if (position == nullptr || *position < -std::ssize(row) || *position >= std::ssize(row)) return nullptr;
  return &row[static_cast<std::size_t>(*position < 0 ? *position + std::ssize(row) : *position)];
}

}  // namespace

FirstRow judge_node_row(std::span<const TextRow> rows) {
  const TextRow& first = rows[0];
  if (counts_columns_after_index(first)) return FirstRow::header;
  bool has_name_over_numbers = false;
  bool has_usual_name = false;
  bool has_number_over_numbers = false;
  bool has_repeated_word = false;
  for (std::size_t column = 0; column < first.size(); ++column) {
    const std::string& cell = first[column];
    if (cell.empty()) continue;
    if (is_number(cell)) {
      has_number_over_numbers |= has_numbers_below(rows, column);
    } else if (occurs_below(rows, column, cell)) {
      has_repeated_word = true;
    } else {
      has_name_over_numbers |= has_numbers_below(rows, column);
      has_usual_name |= is_usual_name(cell);
    }
  }
  if (has_repeated_word) return has_name_over_numbers && has_usual_name ? FirstRow::unclear : FirstRow::data;
  if (has_usual_name || (has_name_over_numbers && !has_number_over_numbers)) return FirstRow::header;
  const bool is_like_data = has_number_over_numbers && !has_name_over_numbers && !counts_columns(first);
  return is_like_data ? FirstRow::data : FirstRow::unclear;
}

FirstRow judge_edge_row(std::span<const TextRow> rows, const EdgeTableConfig& config, const EdgeEnd& sources,
                        const EdgeEnd& targets) {
  if (counts_columns_after_index(rows[0])) return FirstRow::header;
  const std::string* source = cell_at(rows[0], config.source);
  const std::string* target = cell_at(rows[0], config.target);
  if (source == nullptr || target == nullptr) return FirstRow::data;
  const auto is_node = [&](const std::string* cell) {
    return (cell == source ? sources : targets).ids.find(*cell) != StringIndex::kAbsent;
  };
  const auto is_like_node = [&](const std::string* cell) {
    if (is_node(cell) || (is_number(*cell) && !cell->empty())) return true;
    return std::ranges::any_of(rows.subspan(1), [&](const TextRow& row) {
      return row != rows[0] &&
             (*cell_at(row, config.source) == *cell || *cell_at(row, config.target) == *cell);
    });
  };

  if (is_node(source) && is_node(target)) return FirstRow::data;
  if (is_usual_name(*source) && is_usual_name(*target)) return FirstRow::header;
  if (is_like_node(source) || is_like_node(target)) return FirstRow::data;
  // Two words that name no node are a header, unless such words may be new nodes.
  const bool has_numbered_nodes = rows.size() > 1 && is_number(*cell_at(rows[1], config.source));
  const bool may_be_new =
      config.unknown_nodes == UnknownNodes::add || (!sources.has_table && !targets.has_table);
  return !may_be_new || has_numbered_nodes ? FirstRow::header : FirstRow::unclear;
}

}  // namespace gnntrain
