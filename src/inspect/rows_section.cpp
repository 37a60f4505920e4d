#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "config/scalars.h"
#include "inspect/column_roles.h"
#include "inspect/sections.h"
#include "inspect/user_files.h"
#include "io/table_files.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kProfiledRows = 100'000;

struct RowFiles {
  TableProfile head;
  std::map<std::string, std::vector<fs::path>> sides;  // By their key in data.rows.
  std::vector<fs::path> others;                        // With other columns, or that are no table.
};

std::string side_of(const fs::path& file) {
  for (const std::string& name : {file.filename().string(), file.parent_path().filename().string()}) {
    if (has_word(name, {"train", "training"})) return "train";
    if (has_word(name, {"val", "valid", "validation", "dev"})) return "val";
    if (has_word(name, {"test"})) return "test";
  }
  return "path";
}

std::vector<fs::path> data_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files = table_files(paths);
  std::erase_if(
      files, [&](const fs::path& file) { return is_no_data(file) && std::ranges::count(paths, file) == 0; });
  // Parquet is preferred to a copy in text, and training rows to others.
  std::ranges::stable_sort(files, {}, [](const fs::path& file) {
    return std::pair(file.extension() != ".parquet", side_of(file) != "train");
  });
  return files;
}

// Two usual flaws of exported logs are allowed for, if the file cannot be read as it is.
TableProfile profile_head(const fs::path& file, std::size_t rows) {
  std::exception_ptr first_error;
  for (const TextFormat& format : {TextFormat(), {.has_row_names = true}, {.allows_short_rows = true}}) {
    try {
      return profile_table({{file}, format}, rows);
    } catch (const DataError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

std::optional<std::set<std::string>> columns_of(const fs::path& file) {
  try {
    std::set<std::string> names;
    for (const ColumnProfile& column : profile_head(file, 1).columns)
      names.insert(column.name.empty() ? std::to_string(names.size()) : column.name);
    return names;
  } catch (const DataError&) {
    return std::nullopt;
  }
}

bool speaks_of_clicks(const std::string& name) { return has_word(name, {"click", "clicked", "clicks"}); }

bool has_clicks(const fs::path& file) {
  return std::ranges::any_of(columns_of(file).value_or(std::set<std::string>()), speaks_of_clicks);
}

RowFiles sort_files(std::vector<fs::path> files) {
  if (const auto log = std::ranges::find_if(files, has_clicks); log != files.end())
    std::rotate(files.begin(), log, log + 1);
  RowFiles found = {profile_head(files.at(0), kProfiledRows)};
  const auto columns = columns_of(files[0]);
  for (const fs::path& file : files)
    (file.extension() == files[0].extension() && columns_of(file) == columns ? found.sides[side_of(file)]
                                                                             : found.others)
        .push_back(file);
  if (found.sides.size() > 1 && found.sides.contains("train") && !found.sides.contains("path")) return found;
  std::vector<fs::path> all;
  for (const auto& [side, own] : std::exchange(found.sides, {}))
    all.insert(all.end(), own.begin(), own.end());
  found.sides["path"] = all;
  return found;
}

bool is_binary(const ColumnProfile& column) {
  return column.is_numeric() && column.survey.flags == column.survey.numbers && column.least < column.most;
}

std::optional<std::pair<std::size_t, LabelGuess>> choose_label(const TableProfile& table) {
  std::optional<std::pair<std::size_t, LabelGuess>> best;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    std::optional<LabelGuess> guess = guess_label(table, index);
    const ColumnProfile& column = table.columns[index];
    if (guess && is_binary(column) && (speaks_of_clicks(column.name) || (index == 0 && column.name.empty())))
      guess->score += 100;
    if (guess && (!best || guess->score > best->second.score)) best = {index, *guess};
  }
  return best;
}

// A whole number is a code if its name says so, or if it is large and never near 0, as no count is.
bool is_code(const ColumnProfile& column) {
  if (!column.is_numeric() || column.has_fractions || is_binary(column)) return false;
  const std::vector<std::string> words = words_of(column.name);
  const bool is_named_so = !words.empty() && (has_word(words.back(), {"id", "code", "type", "pos"}) ||
                                              has_word(words.front(), {"c", "cat"}));
  return is_named_so || (column.least >= 1e5 && 20 * column.values.size() < column.survey.rows);
}

FeatureGuess guess_row_feature(const TableProfile& table, std::size_t index) {
  constexpr std::size_t kMostListed = 1000;
  const ColumnProfile& column = table.columns[index];
  FeatureGuess guess = guess_feature(table, index);
  const ColumnSurvey& survey = column.survey;
  const std::size_t values = column.values.size();
  if (column.is_row_number || (table.is_key(index) && !column.has_fractions && table.rows > 20))
    return {{}, "an id of the row"};
  const bool has_single_words = survey.words > 0 && survey.dates == 0 && survey.lists < survey.words &&
                                column.may_hold_ids && survey.first_word &&
                                survey.first_word->text.find(' ') == std::string::npos;
  const bool is_list_of_ids = column.kind == ColumnKind::number_lists && survey.has_ragged_lists;
  if (is_list_of_ids) return {FeatureConfig{FeatureType::set}};
  if (is_code(column) ||
      (guess.config ? guess.config->type == FeatureType::category
                    : has_single_words && (!guess.is_dirty || 10 * survey.words > survey.numbers))) {
    guess = {FeatureConfig{FeatureType::category}, fmt::format("{} values", values)};
    if (values > kMostListed) guess.config->buckets = std::bit_ceil(4 * values);
  }
  if (guess.config) guess.config->missing = Missing::error;  // The mean is the default here.
  return guess;
}

void write_sides(const RowFiles& files, ConfigText& text) {
  for (const char* key : {"path", "train", "val", "test"}) {
    if (!files.sides.contains(key)) continue;
    const std::vector<fs::path>& own = files.sides.at(key);
    const std::optional<fs::path> single = own.size() == 1        ? own[0]
                                           : text.is_in_archive() ? std::nullopt
                                                                  : glob_for(own);
    text.add(2, fmt::format("{}:{}", key, single ? ' ' + config::text_yaml(text.path_of(*single)) : ""));
    for (std::size_t at = 0; !single && at < own.size(); ++at)
      text.add(3, "- " + config::text_yaml(text.path_of(own[at])));
  }
  if (const std::optional<bool> header = files.head.config.format.header)
    text.add(2, fmt::format("header: {}", *header));
  if (files.head.config.format.has_row_names)
    text.add(2, "row_names: true", "a guess: the rows have one cell more than the header");
  if (files.head.config.format.allows_short_rows)
    text.add(2, "short_rows: empty", "a guess: some rows lack their last cells");
}

void write_columns(const TableProfile& table, std::size_t label, ConfigText& text) {
  std::optional<std::size_t> group;
  for (std::size_t index = 0; index < table.columns.size() && !group; ++index) {
    const std::string& name = table.columns[index].name;
    if (has_word(name, {"display", "query", "request", "session"}) && has_word(name, {"id"}) &&
        !table.is_key(index))
      group = index;
  }
  if (group) text.add(2, "group: " + column_yaml(table, *group), "its rows are ranked against each other");
  std::optional<std::size_t> id;
  for (std::size_t index = 0; index < table.columns.size() && !id; ++index) {
    const ColumnProfile& column = table.columns[index];
    if (index != label && column.values.size() == table.rows && has_word(column.name, {"id", "uuid"}))
      id = index;
  }
  if (id) text.add(2, "id: " + column_yaml(table, *id), "it names a row in predictions, and from run to run");
  text.add(2, "features:", fmt::format("judged by the first {} rows", table.rows));
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (index == label || index == group || index == id) continue;
    const FeatureGuess guess = guess_row_feature(table, index);
    const std::string& name = table.columns[index].name;
    const std::string key =
        column_yaml(table, index) == std::to_string(index) ? std::to_string(index) : config::key_yaml(name);
    if (guess.config) {
      text.add(3, fmt::format("{}: {}", key, feature_yaml(*guess.config)), guess.remark);
    } else {
      text.comment(3, fmt::format("{} is left out: {}", key, guess.remark));
    }
  }
}

}  // namespace

RowsLikeness judge_as_rows(std::span<const fs::path> paths) {
  constexpr std::size_t kFewestColumns = 5;
  try {
    const std::vector<fs::path> files = data_files(paths);
    if (files.empty()) return RowsLikeness::none;
    const RowFiles found = sort_files(files);
    const TableProfile& head = found.head;
    const auto label = choose_label(head);
    if (head.columns.size() < kFewestColumns || !label || !is_binary(head.columns[label->first]))
      return RowsLikeness::none;
    const bool is_alone = std::ranges::none_of(found.others, [&](const fs::path& file) {
      return file.extension() == fs::path(head.file).extension();
    });
    bool may_be_of_graph = false;
    for (std::size_t index = 0; index < head.columns.size(); ++index) {
      const ColumnProfile& column = head.columns[index];
      may_be_of_graph |= (head.is_key(index) && !column.is_row_number && column.survey.dates == 0) ||
                         has_word(column.name, {"source", "src"});
    }
    const std::string& name = head.columns[label->first].name;
    if (name.empty() && label->first == 0 && is_alone && !may_be_of_graph &&
        head.columns.size() > 2 * kFewestColumns)
      return RowsLikeness::sure;
    if (speaks_of_clicks(name) ? is_alone || !may_be_of_graph
                               : has_word(name, {"label"}) && is_alone && !may_be_of_graph)
      return RowsLikeness::sure;
    return is_alone ? RowsLikeness::possible : RowsLikeness::none;
  } catch (const DataError&) {
    return RowsLikeness::none;
  }
}

void write_rows_config(std::span<const fs::path> paths, ConfigText& text) {
  const std::vector<fs::path> all = data_files(paths);
  if (all.empty())
    throw DataError({paths[0].string()}, "there is no table here", "name the files of the rows");
  const RowFiles files = sort_files(all);
  const auto label = choose_label(files.head);
  if (!label)
    throw DataError({files.head.file}, "no column looks like a label",
                    "write data.rows by hand; `man 5 gnntrain` lists its keys");
  for (const fs::path& file : files.others)
    text.comment(
        0, fmt::format("{} is left out, as it has another format or other columns.", text.path_of(file)));
  text.add(0, "data:");
  text.add(1, "rows:");
  write_sides(files, text);
  text.add(2, "label: " + column_yaml(files.head, label->first), "a guess: " + label->second.content);
  write_columns(files.head, label->first, text);
  if (files.sides.contains("path")) text.add(1, "split: {train: 0.8, val: 0.1}", "the rest is for testing");
  text.add(0, "\ntask:");
  text.add(1, label->second.is_regression ? "type: row_regression" : "type: row_classification");
  text.add(0, "\nmodel:");
  text.add(1, "type: wide_deep");
  text.add(1, "deep: [256, 128]");
  text.add(1, "embedding: 16", "learned for each value of a category");
  text.add(1, "dropout: 0.1");
  const bool is_small = files.head.rows < kProfiledRows && all.size() - files.others.size() <= 3;
  text.add(0, "\ntrain:");
  text.add(1, is_small ? "epochs: 5" : "epochs: 2", "more soon learn the rare values by heart");
  text.add(1, is_small ? "batch_size: 256" : "batch_size: 4096");
  text.add(1, "lr: 0.002");
}

}  // namespace gnntrain
