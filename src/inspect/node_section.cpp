#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "config/scalars.h"
#include "inspect/column_roles.h"
#include "inspect/sections.h"
#include "io/table_files.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostListedColumns = 60;
constexpr std::size_t kMostListedFiles = 4;

bool has_own_name(const TableProfile& table, std::size_t column) {
  const std::string& name = table.columns[column].name;
  return !name.empty() && std::ranges::count(table.columns, name, &ColumnProfile::name) == 1;
}

class NodeWriter {
 public:
  NodeWriter(const TableProfile& table, const NodeColumns& columns, std::size_t depth, ConfigText& text)
      : table_(table), columns_(columns), depth_(depth), text_(text) {}

  void run() {
    write_files(table_, depth_, text_);
    text_.add(depth_, "id: " + column_yaml(table_, columns_.id), "the edges name these");
    const ColumnProfile& ids = table_.columns[columns_.id];
    if (ids.is_numeric() && ids.has_fractions)
      text_.add(depth_, "id_type: text", "they are compared as written");
    if (columns_.label) {
      text_.add(depth_, "label: " + column_yaml(table_, *columns_.label),
                "a guess: " + columns_.label_remark);
      if (!columns_.other_labels.empty())
        text_.comment(depth_, fmt::format("Other candidates: {}.", fmt::join(columns_.other_labels, ", ")));
      write_split();
    }
    std::vector<std::pair<std::size_t, FeatureGuess>> guesses;
    for (std::size_t column = 0; column < table_.columns.size(); ++column) {
      if (column == columns_.id || column == columns_.label || column == split_) continue;
      const bool is_reference = std::ranges::count(columns_.references, column) > 0;
      guesses.emplace_back(column,
                           is_reference ? FeatureGuess{{}, "read as edges"} : guess_feature(table_, column));
      if (guesses.back().second.config) used_.push_back(&table_.columns[column].survey);
    }
    settle_decimal_mark();
    settle_date_order();
    write_features(guesses);
    if (columns_.feature_file)
      text_.add(depth_, "feature_file: " + config::text_yaml(text_.path_of(*columns_.feature_file)));
    if ((used_.empty() && !columns_.feature_file) || columns_.is_for_links)
      text_.add(depth_, columns_.label || columns_.is_for_links ? "embedding: 64" : "embedding: 16",
                "a learned vector for each node");
  }

 private:
  void write_split() {
    std::vector<std::string> others;
    for (std::size_t column = 0; column < table_.columns.size(); ++column) {
      if (column == columns_.id || !is_split(table_.columns[column])) continue;
      if (split_) others.push_back(column_yaml(table_, column));
      if (!split_) split_ = column;
    }
    if (!split_) return;
    text_.add(depth_, "split: " + column_yaml(table_, *split_),
              others.empty() ? "" : fmt::format("other candidates: {}", fmt::join(others, ", ")));
  }

  void write_doubt(std::string_view key, std::string_view value, const ColumnSurvey::Cell& cell) {
    text_.add(depth_, fmt::format("{}: {}", key, value),
              fmt::format("a guess: {} can be read in two ways", quote(cell.text)));
    spdlog::warn("{}: {} can be read in two ways; check the key `{}`", text_.path_of(table_.file),
                 quote(cell.text), key);
  }

  void settle_decimal_mark() {
    if (std::ranges::any_of(used_, [](const ColumnSurvey* own) { return own->words == 0 && own->mark; }))
      return;
    for (const ColumnSurvey* survey : used_) {
      const std::optional<ColumnSurvey::Cell>& doubt = survey->first_doubt;
      if (survey->words > 0 || !doubt) continue;
      if (table_.suggests_decimal_comma) return write_doubt("decimal", R"(",")", *doubt);
      if (doubt->text.find(',') != std::string::npos) return write_doubt("decimal", R"(".")", *doubt);
    }
  }

  void settle_date_order() {
    if (std::ranges::any_of(used_, [](const ColumnSurvey* own) { return own->date_order.has_value(); }))
      return;
    for (const ColumnSurvey* survey : used_) {
      const std::optional<ColumnSurvey::Cell>& doubt = survey->first_doubtful_date;
      if (!doubt) continue;
      const bool is_american = doubt->text.find('/') != std::string::npos && !table_.suggests_decimal_comma;
      return write_doubt("date_order", is_american ? "mdy" : "dmy", *doubt);
    }
  }

  void write_features(const std::vector<std::pair<std::size_t, FeatureGuess>>& guesses) {
    const auto suits_auto = [](const auto& guess) { return guess.second.suits_auto; };
    if (used_.size() > kMostListedColumns && std::ranges::all_of(guesses, suits_auto)) {
      return text_.add(depth_, "features: auto",
                       fmt::format("the other {} columns, typed by content", guesses.size()));
    }
    text_.add(depth_, used_.empty() ? "features: []" : "features:");
    for (const auto& [column, guess] : guesses) {
      // Variables are not expanded in keys.
      const bool is_named = has_own_name(table_, column);
      const std::string key =
          is_named ? config::key_yaml(table_.columns[column].name) : std::to_string(column);
      if (guess.config) {
        text_.add(depth_ + 1, fmt::format("{}: {}", key, feature_yaml(*guess.config)), guess.remark);
      } else {
        text_.comment(depth_ + 1, fmt::format("{} is left out: {}", key, guess.remark));
        if (guess.is_dirty)
          spdlog::warn("{}: {} is left out: {}", text_.path_of(table_.file), key, guess.remark);
      }
    }
  }

  const TableProfile& table_;
  const NodeColumns& columns_;
  std::size_t depth_;
  ConfigText& text_;
  std::optional<std::size_t> split_;
  std::vector<const ColumnSurvey*> used_;
};

}  // namespace

std::string column_yaml(const TableProfile& table, std::size_t column) {
  return has_own_name(table, column) ? config::text_yaml(table.columns[column].name) : std::to_string(column);
}

std::string feature_yaml(const FeatureConfig& config) {
  constexpr std::array kTypes = {"auto", "number", "category", "set", "vector", "date"};
  const std::string type = kTypes.at(static_cast<std::size_t>(config.type));
  std::string options;
  if (config.missing == Missing::mean) options += ", missing: mean";
  if (config.transform == Transform::log) options += ", transform: log";
  if (config.buckets) options += fmt::format(", buckets: {}", *config.buckets);
  return options.empty() ? type : fmt::format("{{type: {}{}}}", type, options);
}

std::optional<std::filesystem::path> glob_for(const std::vector<std::filesystem::path>& files) {
  std::string start = files[0].string();
  std::string end = start;
  for (const std::filesystem::path& file : files) {
    const std::string& name = file.native();
    start.erase(std::ranges::mismatch(start, name).in1, start.end());
    end.erase(end.begin(), std::mismatch(end.rbegin(), end.rend(), name.rbegin(), name.rend()).first.base());
  }
  start.erase(start.find_last_not_of("0123456789") + 1);
  const std::filesystem::path glob = start + "*" + end;
  try {
    return table_files({&glob, 1}) == files ? std::optional(glob) : std::nullopt;
  } catch (const DataError&) {
    return std::nullopt;
  }
}

void write_files(const TableProfile& table, std::size_t depth, ConfigText& text) {
  const std::vector<std::filesystem::path>& files = table.config.path;
  const std::string rows = fmt::format("{} rows", table.rows);
  const auto single = files.size() == 1                                          ? files[0]
                      : files.size() > kMostListedFiles && !text.is_in_archive() ? glob_for(files)
                                                                                 : std::nullopt;
  text.add(depth, single ? "path: " + config::text_yaml(text.path_of(*single)) : "path:", rows);
  for (std::size_t i = 0; !single && i < files.size(); ++i)
    text.add(depth + 1, "- " + config::text_yaml(text.path_of(files[i])));
  if (table.config.format.header) text.add(depth, fmt::format("header: {}", *table.config.format.header));
  if (table.config.format.allows_absent_columns)
    text.add(depth, "absent_columns: empty", "not every file has every column");
}

void write_node_table(const TableProfile& table, const NodeColumns& columns, std::size_t depth,
                      ConfigText& text) {
  NodeWriter(table, columns, depth, text).run();
}

}  // namespace gnntrain
