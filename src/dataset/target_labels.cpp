#include "dataset/target_labels.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace gnntrain {
namespace {

// The squares of larger numbers could not be summed.
constexpr double kLargestTarget = 1e140;

std::vector<std::string> names_of(const Table& table, const std::vector<std::size_t>& columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns)
    names.push_back(table.names()[column].empty() ? std::to_string(column) : table.names()[column]);
  return names;
}

void warn_if_one_hot(const ClassLabels& read, const std::string& file) {
  const std::size_t width = read.classes.size();
  for (std::size_t node = 0; node < read.labels.size(); ++node) {
    if (read.labels[node] != kUnlabelled &&
        std::ranges::count(read.targets.flags.subspan(node * width, width), 1) != 1)
      return;
  }
  spdlog::warn(
      "{}: every node has exactly one of the {} labels, yet each label is learned apart; if they are "
      "classes, give one column of them, such as y.argmax(axis=1)",
      file, width);
}

}  // namespace

void TargetBuilder::add(std::span<const double> row, Refusal refuse) {
  const bool is_labelled = !std::ranges::all_of(row, [](double value) { return std::isnan(value); });
  labels_.push_back(is_labelled ? 0 : kUnlabelled);
  if (row.size() == 1) {
    if (std::abs(row[0]) > kLargestTarget)
      refuse(0, "is too large to be a target", "correct it, or leave the node unlabelled");
    numbers_.push_back(is_labelled ? row[0] : 0);
    return;
  }
  for (std::size_t column = 0; column < row.size(); ++column) {
    const bool is_missing = std::isnan(row[column]);
    if (!is_missing && row[column] != 0 && row[column] != 1) {
      refuse(column, "is neither 0 nor 1",
             "give each of several labels as 0 or 1; a class takes a single column");
    }
    has_gaps_ |= is_labelled && is_missing;
    has_zeros_ |= row[column] == 0;
    flags_.push_back(row[column] == 1 ? 1 : is_labelled && is_missing ? kNoFlag : 0);
  }
}

ClassLabels TargetBuilder::finish(const std::string& file) {
  if (std::ranges::count(labels_, 0) == 0) {
    throw DataError({file}, "no node has a label", "label some nodes, and check that these are the labels");
  }
  if (has_gaps_ && !has_zeros_)
    throw DataError({file}, "each label is 1 or missing, so a missing one may mean either no or unknown",
                    "write 0 where a label does not hold");
  const LabelKind kind = names_.size() == 1 ? LabelKind::number : LabelKind::flags;
  ClassLabels read = {std::move(labels_), std::move(names_), {kind, std::move(flags_), std::move(numbers_)}};
  if (kind == LabelKind::flags) warn_if_one_hot(read, file);
  return read;
}

TargetReader::TargetReader(const Table& table, std::vector<std::size_t> columns, DecimalMark mark,
                           const LabelMarkers::Given& markers)
    : table_(table),
      columns_(std::move(columns)),
      mark_(mark),
      markers_(markers),
      builder_(names_of(table, columns_)) {}

void TargetReader::add(const RowBlock& block) {
  const auto refuse = [&](std::size_t row, std::size_t index, const char* what, const char* fix) {
    throw DataError(table_.place(block.first_row() + row),
                    fmt::format("the label {} in {} {}", quote(block.texts(columns_[index])[row]),
                                table_.describe(columns_[index]), what),
                    fix);
  };
  std::vector<double> values(block.size() * columns_.size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const std::size_t count =
        markers_.numbers(block, columns_[index], mark_, {values.data() + index * block.size(), block.size()});
    if (count == block.size()) continue;
    refuse(count, index, "is no number",
           columns_.size() == 1
               ? "correct it, or set task.type to node_classification if the labels are classes"
               : "give each of several labels as 0 or 1");
  }
  std::vector<double> own(columns_.size());
  for (std::size_t row = 0; row < block.size(); ++row) {
    for (std::size_t index = 0; index < own.size(); ++index) own[index] = values[index * block.size() + row];
    builder_.add(
        own, [&](std::size_t index, const char* what, const char* fix) { refuse(row, index, what, fix); });
  }
}

void check_label_columns(std::size_t columns, bool numeric, const std::string& file) {
  if (!numeric || columns == 1) return;
  throw DataError({file},
                  fmt::format("each example has {} labels, but regression predicts one number", columns),
                  "keep the column that you want to predict");
}

ClassLabels read_labels(const NpyArray& array, bool numeric) {
  const NpyHeader& header = array.header();
  const std::vector<std::size_t>& shape = header.shape;
  const bool is_matrix = shape.size() == 2 && shape[0] > 1 && shape[1] > 1;
  if (!numeric && !is_matrix) return read_class_labels(array);
  const std::size_t width = is_matrix ? shape[1] : 1;
  const std::size_t nodes = array.size() / width;
  if (header.is_text() || shape.empty() || shape.size() > 2 || nodes > kMaxNodes) {
    throw DataError({array.name()}, "the labels are " + header.describe(),
                    "save a number, or a row of zeros and ones, for each node");
  }
  check_label_columns(width, numeric, array.name());

  std::vector<std::string> names;
  while (names.size() < width) names.push_back(std::to_string(names.size()));
  TargetBuilder builder(std::move(names));
  // Flags are exact as floats, at half the memory.
  const Array<double> numbers = numeric ? array.read_all<double>() : Array<double>();
  const Array<float> flags = numeric ? Array<float>() : array.read_all<float>();
  std::vector<double> row(width);
  for (std::size_t node = 0; node < nodes; ++node) {
    const auto place = [&](std::size_t column) {
      return header.fortran_order ? column * nodes + node : node * width + column;
    };
    for (std::size_t column = 0; column < width; ++column)
      row[column] = numeric ? numbers[node] : flags[place(column)];
    if (!numeric && std::ranges::all_of(row, [](double flag) { return flag < 0; }))
      std::ranges::fill(row, std::nan(""));
    builder.add(row, [&](std::size_t column, const char* what, const char* fix) {
      throw DataError({array.name()},
                      fmt::format("the label {} in row {}, column {} {}", array.element_text(place(column)),
                                  node, column, what),
                      fix);
    });
  }
  return builder.finish(array.name());
}

}  // namespace gnntrain
