#include "dataset/stream/rows_config.h"

#include <fmt/core.h>

#include <functional>
#include <string_view>

#include "config/section.h"
#include "config/spelled.h"
#include "config/whole_number.h"
#include "table/time_span.h"

namespace gnntrain {
namespace {

std::optional<BufferSize> parse_buffer(std::string_view text) {
  if (const auto rows = whole_number(text, 1)) return BufferSize{*rows, false};
  const std::uint64_t bytes = parse_bytes(text).value_or(0);
  return bytes > 0 ? std::optional(BufferSize{bytes}) : std::nullopt;
}

std::string print_buffer(const BufferSize& size) {
  return size.is_bytes ? print_bytes(size.amount) : std::to_string(size.amount);
}

void check_files(const RowsConfig& rows) {
  if (!rows.path.empty() && !(rows.train.empty() && rows.val.empty() && rows.test.empty())) {
    throw ConfigError(rows.origin.of("path"), "data.rows has both a path and files for one side",
                      "keep path, which data.split divides, or else train, val and test");
  }
  if (rows.path.empty() && rows.train.empty())
    throw ConfigError(rows.origin.of("train"), "data.rows names no rows to train on",
                      "set data.rows.train, or data.rows.path");
}

}  // namespace

void RowsConfig::describe(config::Section& section) {
  section
      .help(
          "Labelled rows, such as a click log, which are streamed and never held whole unless they have "
          "times. A gap in a number is filled with the mean, unless its column says otherwise.")
      .origin(origin);
  section.field("path", path)
      .help(
          "Rows that data.split divides: a file, a glob, a folder, or a list of these. Parquet, SQLite and "
          "uncompressed text are read in parts, and other formats a file at a time.");
  section.field("train", train).help("In place of `path`: the rows to train on.");
  section.field("val", val).help("The rows to validate on.");
  section.field("test", test).help("The rows to test on.");
  describe_format(section);
  describe_cells(section);
  section.field("label", label)
      .help("The column of classes, or of numbers for regression. A row with an empty cell is left out.");
  section.field("threshold", threshold)
      .help("Makes a label of this number or more the class 1, and a lower one the class 0.");
  section.field("group", group)
      .help(
          "A column whose rows compete, such as the ads of one display. It gives `map@K`, and a random split "
          "keeps a group together.");
  section.field("id", id).help(
      "The column that names a row in predictions. Without one, rows are numbered from 0.");
  section.field("time", time)
      .help(
          "A column of numbers or of dates. Each row is predicted as of its time, from what is earlier. Such "
          "rows are held in memory.");
  section.custom("window", window, kSpanSpelling, span_spelled, std::identity())
      .help(
          "With `time`: how much later a row's label is known. A row whose window reaches into the next part "
          "of the split is left out.");
  section.field("split", split).help("With `time` and `path`: a column that says train, val or test.");
  describe_features(section);
  section.entries("nodes", nodes)
      .help(
          "Columns of the graph's ids, each with its type of node, of which there may be two. The nodes' "
          "vectors join the deep part.");
  section
      .custom("shuffle_buffer", shuffle_buffer, "a size such as 256MB, or a number of rows", parse_buffer,
              print_buffer)
      .help("The most that is shuffled together. A rank holds that twice, as it reads ahead.");
  section.field("parts_per_chunk", parts_per_chunk)
      .at_least(1)
      .at_most(4096)
      .help("How many row groups, or pieces of larger ones, are shuffled together.");
}

void fill_defaults(RowsConfig& rows) {
  check_files(rows);
  if (!rows.label)
    throw ConfigError(rows.origin.of("label"), "data.rows.label is not set", "name the column to predict");
  for (const auto& [key, is_set] :
       {std::pair{"window", rows.window.has_value()}, {"split", rows.split.has_value()}}) {
    if (is_set && !rows.time)
      throw ConfigError(rows.origin.of(key), fmt::format("data.rows.{} applies to rows with times only", key),
                        "set data.rows.time, or remove it; streamed rows can have files for each side, as "
                        "data.rows.train, val and test");
  }
  if (rows.split && rows.path.empty())
    throw ConfigError(rows.origin.of("split"), "data.rows has both a split column and files for each side",
                      "keep one of the two");
  validate_reading(rows, "data.rows");
  validate_features(rows, "data.rows");
  if (!rows.features) return;
  for (auto& [name, feature] : *rows.features) {
    const bool is_number = feature.type == FeatureType::number || feature.type == FeatureType::date ||
                           feature.type == FeatureType::vector;
    if (is_number && !rows.origin.has("features." + name + ".missing")) feature.missing = Missing::mean;
  }
}

}  // namespace gnntrain
