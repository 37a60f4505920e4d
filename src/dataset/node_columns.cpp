#include "dataset/node_columns.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "table/lookalikes.h"

namespace gnntrain {
namespace {

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

// "12e3" is more likely hexadecimal: programs write an exponent with a sign, or after a decimal mark.
bool is_float(std::string_view text) {
  return text.find_first_of(".,+") != std::string_view::npos &&
         (parse_number(text, DecimalMark::point) || parse_number(text, DecimalMark::comma));
}

void warn_of_doubtful_classes(const std::vector<std::string>& classes, const Table& table,
                              std::size_t column) {
  for (const std::string& name : classes) {
    if (means_missing(name) || (name == "-1" && classes.size() > 2)) {
      spdlog::warn("{}: {} is taken as a class in {}; leave the cell empty for an unlabelled node",
                   table.file(), quote(name), table.describe(column));
    }
  }
  warn_of_lookalikes(classes, table, column);
}

}  // namespace

void IdReader::add(const RowBlock& block) {
  std::vector<std::uint32_t> numbers(block.size());
  ids_.add(block.texts(column_), numbers);
  for (std::size_t i = 0; i < block.size(); ++i) {
    const std::string_view id = block.texts(column_)[i];
    const std::size_t row = block.first_row() + i;
    if (id.empty()) {
      throw DataError(table_.place(row), fmt::format("{} has no id", table_.describe(column_)),
                      "give the node an id, or remove the row");
    }
    if (const std::size_t earlier = numbers[i]; earlier != row) {
      const Place first = table_.place(earlier);
      throw DataError(table_.place(row),
                      fmt::format("the id {} in {} is repeated; it is first at {}:{}", quote(id),
                                  table_.describe(column_), first.file, first.line),
                      "keep one row for each node, and check that this is the column of ids");
    }
    if (may_be_floats_ && !is_integer(id)) {
      may_be_floats_ = is_float(id);
      if (!first_float_) first_float_ = row;
    }
  }
}

StringIndex IdReader::finish(const std::string& section) {
  if (may_be_floats_ && first_float_) {
    throw DataError(
        table_.place(*first_float_),
        fmt::format("the id {} in {} is a floating-point number, which may have lost digits",
                    quote(ids_[*first_float_]), table_.describe(column_)),
        fmt::format("export the ids as integers, or set {}.id_type to text if they are meant so", section));
  }
  return std::move(ids_);
}

void LabelReader::add(const RowBlock& block) {
  for (const std::string_view label : block.texts(column_)) {
    numbers_.push_back(label.empty() ? StringIndex::kAbsent : texts_.add(label));
  }
}

ClassLabels LabelReader::finish() {
  SortedStrings sorted = sort_strings(texts_);
  // Among numbered classes, NA or NaN cannot be a name.
  const bool are_numbered = std::ranges::all_of(sorted.strings, [](const std::string& text) {
    return parse_number(text, DecimalMark::point).has_value();
  });
  ClassLabels result{Array<std::int32_t>(numbers_.size())};
  std::vector<std::int32_t> labels;
  for (std::string& text : sorted.strings) {
    const bool is_class = !are_numbered || !means_missing(text);
    labels.push_back(is_class ? static_cast<std::int32_t>(result.classes.size()) : kUnlabelled);
    if (is_class) result.classes.push_back(std::move(text));
  }
  if (result.classes.empty()) {
    const bool is_last_unnamed = column_ + 1 == table_.names().size() && table_.names()[column_].empty();
    throw DataError({table_.file()}, fmt::format("no node has a label in {}", table_.describe(column_)),
                    is_last_unnamed
                        ? "label some nodes; if every line ends in a separator, the column before is -2"
                        : "label some nodes, and check that this is the column of labels");
  }
  std::ranges::transform(numbers_, result.labels.begin(), [&](std::uint32_t number) {
    return number == StringIndex::kAbsent ? kUnlabelled : labels[sorted.ranks[number]];
  });
  warn_of_doubtful_classes(result.classes, table_, column_);
  return result;
}

void SplitReader::add(const RowBlock& block) {
  auto node = static_cast<NodeId>(block.first_row());
  for (const std::string_view cell : block.texts(column_)) {
    const std::string side = fold_name(cell);
    if (side == "train" || side == "training") {
      split_.train.push_back(node);
    } else if (side == "val" || side == "valid" || side == "validation") {
      split_.val.push_back(node);
    } else if (side == "test") {
      split_.test.push_back(node);
    } else if (!means_missing(side)) {
      throw DataError(
          table_.place(node),
          fmt::format("{} has {}, which is no side of a split", table_.describe(column_), quote(cell)),
          "write train, val or test, or nothing for a node that is on no side");
    }
    ++node;
  }
}

SplitIds SplitReader::finish(std::span<const std::int32_t> labels) {
  std::size_t dropped = 0;
  for (std::vector<NodeId>* side : {&split_.train, &split_.val, &split_.test}) {
    dropped += std::erase_if(*side, [&](NodeId node) { return labels[node] == kUnlabelled; });
  }
  if (dropped > 0)
    spdlog::warn("{}: left {} of the split's nodes out for having no label", table_.file(), dropped);
  if (split_.train.empty()) {
    throw DataError({table_.file()},
                    fmt::format("the training split is empty: no labelled node has train in {}",
                                table_.describe(column_)),
                    "mark some, or name no split column to get a random split");
  }
  return std::move(split_);
}

}  // namespace gnntrain
