#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "inspect/column_roles.h"
#include "inspect/sections.h"
#include "inspect/table_times.h"
#include "inspect/user_files.h"
#include "io/table_files.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kProfiledRows = 100'000;
constexpr std::size_t kCountedValues = 1 << 17;

struct RowFiles {
  TableProfile head;
  std::map<std::string, std::vector<fs::path>> sides;  // By their key in data.rows.
  std::vector<fs::path> others;                        // With other columns, or that are no table.
};

std::vector<fs::path> data_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files = table_files(paths);
  std::erase_if(
      files, [&](const fs::path& file) { return is_no_data(file) && std::ranges::count(paths, file) == 0; });
  // Parquet is preferred to a copy in text, and training rows to others.
  std::ranges::stable_sort(files, {}, [](const fs::path& file) {
    return std::pair(file.extension() != ".parquet", side_by_name(file) != "train");
  });
  return files;
}

// Two usual flaws of exported logs are allowed for, if the file cannot be read as it is.
TableProfile profile_head(const fs::path& file, std::size_t rows, const std::string& encoding) {
  std::exception_ptr first_error;
  for (const TextFormat& format : {TextFormat(), {.has_row_names = true}, {.allows_short_rows = true}}) {
    try {
      TableSource source = {.name = file.stem().string()};
      source.config.path = {file};
      source.config.format = format;
      source.config.format.encoding = encoding;
      return profile_table(source, {.rows = rows});
    } catch (const DataError&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

std::set<std::string> columns_of(const fs::path& file, const std::string& encoding) {
  try {
    std::set<std::string> names;
    for (const ColumnProfile& column : profile_head(file, 1, encoding).columns)
      names.insert(column.name.empty() ? std::to_string(names.size()) : column.name);
    return names;
  } catch (const DataError&) {
    return {};
  }
}

bool speaks_of_clicks(const std::string& name) { return has_word(name, {"click", "clicked", "clicks"}); }

// The rows are those of the first file with the label or with clicks, or else of the first, and of all like
// it.
RowFiles sort_files(const std::vector<fs::path>& files, const StarterOptions& options) {
  std::vector<std::set<std::string>> columns;
  for (const fs::path& file : files) columns.push_back(columns_of(file, options.encoding));
  const auto is_label = [&](const std::string& name) {
    return options.label.empty() ? speaks_of_clicks(name)
                                 : options.label == name || options.label.ends_with('.' + name);
  };
  const auto log =
      std::ranges::find_if(columns, [&](const auto& names) { return std::ranges::any_of(names, is_label); });
  const auto first = static_cast<std::size_t>(log == columns.end() ? 0 : log - columns.begin());
  RowFiles found = {profile_head(files.at(first), kProfiledRows, options.encoding)};
  for (std::size_t at = 0; at < files.size(); ++at) {
    const bool is_alike = files[at].extension() == files[first].extension() && columns[at] == columns[first];
    (is_alike ? found.sides[side_by_name(files[at])] : found.others).push_back(files[at]);
  }
  if (found.sides.size() > 1 && found.sides.contains("train") && !found.sides.contains("path")) return found;
  std::vector<fs::path> all;
  for (const auto& [side, own] : std::exchange(found.sides, {}))
    all.insert(all.end(), own.begin(), own.end());
  found.sides["path"] = all;
  return found;
}

std::optional<std::pair<std::size_t, LabelGuess>> choose_label(const TableProfile& table,
                                                               const std::string& given) {
  if (!given.empty()) {
    const std::size_t column =
        find_label({&table, 1}, table.find(given) ? given : given.substr(given.rfind('.') + 1)).second;
    return std::pair(column, guess_label(table, column, true).value());
  }
  std::optional<std::pair<std::size_t, LabelGuess>> best;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    std::optional<LabelGuess> guess = guess_label(table, index);
    const ColumnProfile& column = table.columns[index];
    if (guess && column.is_binary() &&
        (speaks_of_clicks(column.name) || (index == 0 && column.name.empty()))) {
      guess->score += 100;
      guess->is_named_so = true;
    }
    if (guess && (!best || guess->score > best->second.score)) best = {index, *guess};
  }
  return best;
}

// A whole number is a code if its name says so, or if it is large and never near 0, as no count is.
bool is_code(const ColumnProfile& column) {
  if (!column.is_numeric() || column.has_fractions || column.is_binary()) return false;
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
  if (guess.config && guess.config->type == FeatureType::text) return guess;
  if (column.is_row_number ||
      (column.is_key() && !column.holds_times() && !column.has_fractions && table.rows > 20))
    return {{}, "an id of the row"};
  if (guess.is_occasion) return guess;
  const bool has_single_words = survey.words > 0 && survey.dates == 0 && survey.lists < survey.words &&
                                column.may_hold_ids && survey.first_word &&
                                survey.first_word->text.find(' ') == std::string::npos;
  const bool is_list_of_ids = column.kind == ColumnKind::number_lists && survey.has_ragged_lists;
  if (is_list_of_ids) return {FeatureConfig{FeatureType::set}};
  // Without a graph, ids are all that tells one user or item from another.
  if (is_code(column) || guess.is_rare_id ||
      (guess.config ? guess.config->type == FeatureType::category
                    : has_single_words && (!guess.is_dirty || 10 * survey.words > survey.numbers))) {
    guess = {FeatureConfig{FeatureType::category}, fmt::format("{} values", values)};
    if (values > kMostListed) guess.config->buckets = std::bit_ceil(4 * values);
  }
  if (guess.config) guess.config->missing = Missing::error;  // The mean is the default here.
  return guess;
}

std::optional<std::size_t> group_column(const TableProfile& table) {
  std::optional<std::size_t> group;
  for (std::size_t index = 0; index < table.columns.size() && !group; ++index) {
    const std::string& name = table.columns[index].name;
    if (has_word(name, {"display", "query", "request", "session"}) && has_word(name, {"id"}) &&
        !table.columns[index].is_key())
      group = index;
  }
  return group;
}

// Rows with times cannot be in groups. Others are split at random.
std::optional<std::size_t> choose_time(const TableProfile& table, std::size_t label, ConfigText& text) {
  const std::optional<std::size_t> time = time_column(table);
  if (!time || time == label) return std::nullopt;
  const bool is_used = !group_column(table);
  text.warn(0, is_used
                   ? fmt::format("The latest rows by {} are held out, and all rows are held in memory. To "
                                 "stream them, remove `time` and give files for `train`, `val` and `test`. "
                                 "If the label has nothing to do with time, just remove `time`.",
                                 table.describe(*time))
                   : fmt::format("The groups are split at random, although {} has times. If the model is "
                                 "to predict later rows, those scores flatter: give it files for "
                                 "`train`, `val` and `test`.",
                                 table.describe(*time)));
  return is_used ? time : std::nullopt;
}

void write_columns(const TableProfile& table, std::size_t label, std::optional<std::size_t> time,
                   ConfigText& text) {
  if (time) text.add(2, "time: " + column_yaml(table, *time));
  const std::optional<std::size_t> group = group_column(table);
  if (group) text.add(2, "group: " + column_yaml(table, *group), "its rows are ranked against each other");
  std::optional<std::size_t> id;
  for (std::size_t index = 0; index < table.columns.size() && !id; ++index) {
    const ColumnProfile& column = table.columns[index];
    if (index != label && column.is_unique() && has_word(column.name, {"id", "uuid"})) id = index;
  }
  if (id) text.add(2, "id: " + column_yaml(table, *id), "it names a row in predictions, and from run to run");
  std::map<std::size_t, FeatureGuess> guesses;
  std::vector<std::size_t> used = {label};
  if (time) used.push_back(*time);
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (index != label && index != group && index != id && index != time &&
        (guesses[index] = guess_row_feature(table, index)).config)
      used.push_back(index);
  }
  write_readings(table, used, 2, text);
  text.add(2, "features:");
  for (const auto& [index, guess] : guesses) write_feature(table, index, guess, 3, text);
}

}  // namespace

RowsLikeness judge_as_rows(std::span<const fs::path> paths, const StarterOptions& options) {
  constexpr std::size_t kFewestColumns = 5;
  try {
    const std::vector<fs::path> files = data_files(paths);
    if (files.empty()) return RowsLikeness::none;
    const RowFiles found = sort_files(files, options);
    const TableProfile& head = found.head;
    const auto label = choose_label(head, "");
    if (head.columns.size() < kFewestColumns || !label || !head.columns[label->first].is_binary())
      return RowsLikeness::none;
    const bool is_alone = std::ranges::none_of(found.others, [&](const fs::path& file) {
      return file.extension() == fs::path(head.file).extension();
    });
    bool may_be_of_graph = false;
    for (std::size_t index = 0; index < head.columns.size(); ++index) {
      const ColumnProfile& column = head.columns[index];
      may_be_of_graph |=
          (head.columns[index].is_key() && !column.is_row_number && column.survey.dates == 0) ||
          has_word(column.name, {"source", "src"});
    }
    const std::string& name = head.columns[label->first].name;
    if (!options.label.empty() && !is_alone) return RowsLikeness::none;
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

void write_rows_config(std::span<const fs::path> paths, const StarterOptions& options, ConfigText& text) {
  const std::vector<fs::path> all = data_files(paths);
  if (all.empty())
    throw DataError({paths[0].string()}, "there is no table here", "name the files of the rows");
  const RowFiles files = sort_files(all, options);
  TableSource training = static_cast<const TableSource&>(files.head);
  training.config.path = files.sides.at(files.sides.contains("path") ? "path" : "train");
  const TableProfile table = profile_table(training, {.values = kCountedValues});
  const auto label = choose_label(table, options.label);
  if (!label) throw DataError({table.file}, "no column looks like a label", "name it with --label");
  if (!label->second.is_named_so)
    text.warn(0,
              fmt::format("The label {} is a guess; --label names another.", table.describe(label->first)));
  for (const fs::path& file : files.others)
    text.warn(0, fmt::format("{} is left out, as it has another format or other columns.", file.string()));
  const std::optional<std::size_t> time =
      files.sides.contains("path") ? choose_time(table, label->first, text) : std::nullopt;
  text.add(0, "data:");
  text.add(1, "rows:");
  for (const char* key : {"path", "train", "val", "test"}) {
    if (files.sides.contains(key)) write_paths(key, files.sides.at(key), 2, text);
  }
  write_format(table.config.format, 2, text);
  text.add(2, "label: " + column_yaml(table, label->first),
           (options.label.empty() ? "a guess: " : "") + label->second.content);
  write_columns(table, label->first, time, text);
  if (files.sides.contains("path") && !time)
    text.add(1, "split: {train: 0.8, val: 0.1}", "the rest is for testing");
  text.add(0, "\ntask:");
  text.add(1, label->second.is_regression ? "type: row_regression" : "type: row_classification");
  if (time) return write_refit(text);
  text.add(0, "\nmodel:");
  text.add(1, "type: wide_deep");
  text.add(1, "deep: [256, 128]");
  text.add(1, "embedding: 16", "learned for each value of a category");
  text.add(1, "dropout: 0.1");
  // A small table takes many epochs to make a few hundred steps.
  constexpr std::size_t kFewRows = 4000;
  const bool is_small = table.rows < kProfiledRows;
  text.add(0, "\ntrain:");
  text.add(1,
           table.rows < kFewRows ? "epochs: 30"
           : is_small            ? "epochs: 5"
                                 : "epochs: 2",
           "more soon learn the rare values by heart");
  text.add(1, table.rows < kFewRows ? "batch_size: 64" : is_small ? "batch_size: 256" : "batch_size: 4096");
  text.add(1, "lr: 0.002");
}

}  // namespace gnntrain
