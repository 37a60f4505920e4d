#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/scalars.h"
#include "inspect/sections.h"
#include "io/table_files.h"
#include "table/partitions.h"

namespace gnntrain {
namespace {

std::string feature_yaml(const FeatureConfig& config) {
  std::string options;
  if (config.missing == Missing::mean) options += ", missing: mean";
  if (config.transform == Transform::log) options += ", transform: log";
  if (config.separator != FeatureConfig().separator)
    options += fmt::format(", separator: \"{}\"", config.separator);
  if (config.buckets) options += fmt::format(", buckets: {}", *config.buckets);
  return options.empty() ? std::string(name_of(config.type))
                         : fmt::format("{{type: {}{}}}", name_of(config.type), options);
}

// The folder of partitions, or a glob for numbered parts, if it gives just these files.
std::optional<std::filesystem::path> one_path_for(const std::vector<std::filesystem::path>& files) {
  std::string start = files[0].string();
  std::string end = start;
  for (const std::filesystem::path& file : files) {
    const std::string& name = file.native();
    start.erase(std::ranges::mismatch(start, name).in1, start.end());
    end.erase(end.begin(), std::mismatch(end.rbegin(), end.rend(), name.rbegin(), name.rend()).first.base());
  }
  start.erase(start.find_last_not_of("0123456789") + 1);
  const std::filesystem::path folder = above_partitions(files[0]);
  const std::filesystem::path path =
      folder != files[0].parent_path() ? folder : std::filesystem::path(start + "*" + end);
  try {
    return table_files({&path, 1}) == files ? std::optional(path) : std::nullopt;
  } catch (const DataError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string column_yaml(const TableProfile& table, std::size_t column) {
  return table.columns[column].has_own_name ? config::text_yaml(table.columns[column].name)
                                            : std::to_string(column);
}

// Variables are not expanded in keys.
std::string column_key_yaml(const TableProfile& table, std::size_t column) {
  return table.columns[column].has_own_name ? config::key_yaml(table.columns[column].name)
                                            : std::to_string(column);
}

void write_paths(std::string_view key, const std::vector<std::filesystem::path>& files, std::size_t depth,
                 ConfigText& text, std::string_view remark) {
  constexpr std::size_t kMostListedFiles = 4;
  const bool are_many = files.size() > kMostListedFiles ||
                        files[0].filename().native().starts_with("part-") ||
                        above_partitions(files[0]) != files[0].parent_path();
  const auto single = files.size() == 1                   ? files[0]
                      : are_many && !text.is_in_archive() ? one_path_for(files)
                                                          : std::nullopt;
  text.add(depth, fmt::format("{}:{}", key, single ? ' ' + config::text_yaml(text.path_of(*single)) : ""),
           remark);
  for (std::size_t i = 0; !single && i < files.size(); ++i)
    text.add(depth + 1, "- " + config::text_yaml(text.path_of(files[i])));
}

void write_format(const TextFormat& format, std::size_t depth, ConfigText& text) {
  if (format.table) text.add(depth, "table: " + config::text_yaml(*format.table));
  if (format.encoding != kDetectEncoding) text.add(depth, "encoding: " + config::text_yaml(format.encoding));
  if (format.header) text.add(depth, fmt::format("header: {}", *format.header));
  if (format.has_lists) text.add(depth, "lists: true", "each line is a source and its targets");
  if (format.allows_absent_columns)
    text.add(depth, "absent_columns: empty", "not every file has every column");
  if (format.has_row_names)
    text.add(depth, "row_names: true", "a guess: the rows have one cell more than the header");
  if (format.allows_short_rows)
    text.add(depth, "short_rows: empty", "a guess: some rows lack their last cells");
}

void write_readings(const TableProfile& table, std::span<const std::size_t> columns, std::size_t depth,
                    ConfigText& text) {
  const auto write_doubt = [&](std::string_view key, std::string_view value, const ColumnSurvey::Cell& cell) {
    text.add(depth, fmt::format("{}: {}", key, value),
             fmt::format("a guess: {} can be read in two ways", quote(cell.text)));
    text.warn(
        fmt::format("{}: {} can be read in two ways; check the key `{}`", table.file, quote(cell.text), key));
  };
  const ColumnSurvey::Cell* number = nullptr;
  const ColumnSurvey::Cell* date = nullptr;
  bool has_mark = false;
  bool has_order = false;
  for (const std::size_t column : columns) {
    const ColumnSurvey& survey = table.columns[column].survey;
    has_mark |= survey.words == 0 && survey.mark;
    has_order |= survey.date_order.has_value();
    const std::optional<ColumnSurvey::Cell>& doubt = survey.first_doubt;
    if (number == nullptr && survey.words == 0 && doubt &&
        (table.suggests_decimal_comma || doubt->text.find(',') != std::string::npos))
      number = &*doubt;
    if (date == nullptr && survey.first_doubtful_date) date = &*survey.first_doubtful_date;
  }
  if (number != nullptr && !has_mark)
    write_doubt("decimal", table.suggests_decimal_comma ? R"(",")" : R"(".")", *number);
  if (date == nullptr || has_order) return;
  write_doubt("date_order",
              date->text.find('/') != std::string::npos && !table.suggests_decimal_comma ? "mdy" : "dmy",
              *date);
}

void write_feature(const TableProfile& table, std::size_t column, const FeatureGuess& guess,
                   std::size_t depth, ConfigText& text) {
  const std::string key = column_key_yaml(table, column);
  if (guess.config)
    return text.add(depth, fmt::format("{}: {}", key, feature_yaml(*guess.config)), guess.remark);
  text.comment(depth, fmt::format("{} is left out: {}", key, guess.remark));
  if (guess.is_dirty) text.warn(fmt::format("{}: {} is left out: {}", table.file, key, guess.remark));
}

std::vector<std::size_t> write_listed_features(const TableProfile& table, const std::set<std::size_t>& taken,
                                               const char* advice, std::size_t depth, ConfigText& text) {
  std::map<std::size_t, FeatureGuess> guesses;
  std::vector<std::size_t> used;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (taken.contains(column)) continue;
    guesses[column] = table.columns[column].holds_times() ? FeatureGuess{{}, "it holds times"}
                                                          : guess_feature(table, column);
    if (guesses[column].config) used.push_back(column);
  }
  if (advice != nullptr) {
    if (!used.empty()) text.add(depth, "# features:", advice);
    for (const std::size_t column : used)
      text.add(depth, fmt::format("#   {}: {}", column_key_yaml(table, column),
                                  feature_yaml(guesses[column].config.value())));
    return {};
  }
  text.add(depth, used.empty() ? "features: []" : "features:");
  for (const auto& [column, guess] : guesses) write_feature(table, column, guess, depth + 1, text);
  return used;
}

}  // namespace gnntrain
