#include "inspect/mentions.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace gnntrain {
namespace {

constexpr std::size_t kSampledValues = 2000;
constexpr double kLeastEvidence = 0.1;  // That a column names nodes, in a table with other columns too.

// As "movie_id" does "imdb_movies".
bool names_table(const ColumnProfile& column, const TableProfile& table) {
  const std::string last = words_of(table.name).back();
  return std::ranges::any_of(words_of(column.name), [&](const std::string& word) {
    return word + "s" == last || word + "es" == last ||
           (word == last && !has_word(word, {"source", "target"}));
  });
}

}  // namespace

double share_in(const ColumnProfile& column, const ColumnProfile& ids) {
  const std::size_t step = 1 + column.values.size() / kSampledValues;
  double tried = 0;
  double found = 0;
  for (std::size_t i = 0; i < column.values.size(); i += step, ++tried) {
    std::string_view value = column.values[i];
    if (value.ends_with(".0")) value.remove_suffix(2);  // The import explains what is wrong with these.
    if (ids.values.find(value) != StringIndex::kAbsent ||
        ids.values.find(column.values[i]) != StringIndex::kAbsent)
      ++found;
  }
  return found / std::max(tried, 1.0);
}

bool names_source(const ColumnProfile& column) {
  return has_word(column.name, {"source", "src", "from", "start"});
}
bool names_target(const ColumnProfile& column) {
  return has_word(column.name, {"target", "dst", "dest", "destination", "to", "end"});
}

bool names_an_end(const TableProfile& table, std::size_t column) {
  return (names_source(table.columns[column]) && std::ranges::any_of(table.columns, names_target)) ||
         (names_target(table.columns[column]) && std::ranges::any_of(table.columns, names_source));
}

std::vector<std::size_t> keys_of(const TableProfile& table) {
  std::vector<std::size_t> keys;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (table.is_key(column) && !names_an_end(table, column)) keys.push_back(column);
  }
  return keys;
}

std::vector<Mention> mentions_in(const std::vector<TableProfile>& tables, std::size_t index) {
  const TableProfile& table = tables[index];
  std::vector<Mention> mentions;
  for (std::size_t other = 0; other < tables.size(); ++other) {
    for (const std::size_t key : other == index ? std::vector<std::size_t>() : keys_of(tables[other])) {
      const ColumnProfile& ids = tables[other].columns[key];
      for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const ColumnProfile& ends = table.columns[column];
        const double known = ends.may_hold_ids && !ends.is_row_number ? share_in(ends, ids) : 0;
        if (known < kLeastKnown) continue;
        const auto count = static_cast<double>(ends.values.size());
        const double overlap = known * count / (count * (1 - known) + static_cast<double>(ids.values.size()));
        const bool is_namesake = words_of(ends.name).size() > 1 && words_of(ends.name) == words_of(ids.name);
        const bool is_named_so = is_namesake || names_table(ends, tables[other]);
        const double score = overlap * known + (is_namesake ? 0.5 : 0) +
                             (names_table(ends, tables[other]) ? 0.5 : 0) +
                             (names_an_end(table, column) ? 1 : 0) + (table.columns.size() == 2 ? 0.1 : 0) +
                             (has_word(ids.name, {"id"}) ? 0.01 : 0) - (ids.is_row_number ? 0.01 : 0);
        if (score >= kLeastEvidence) mentions.push_back({column, {other, key}, score, is_named_so});
      }
    }
  }
  return mentions;
}

}  // namespace gnntrain
