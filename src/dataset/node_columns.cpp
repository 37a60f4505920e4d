#include "dataset/node_columns.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "dataset/target_labels.h"
#include "table/lookalikes.h"

namespace gnntrain {
namespace {

constexpr std::string_view kInGraph = " in graph ";

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

// "12e3" is more likely hexadecimal: programs write an exponent with a sign, or after a decimal mark.
bool is_float(std::string_view text) {
  return text.find_first_of(".,+") != std::string_view::npos &&
         (parse_number(text, DecimalMark::point) || parse_number(text, DecimalMark::comma));
}

}  // namespace

std::string id_within(std::string_view id, std::string_view graph) {
  std::string id_buffer;
  std::string graph_buffer;
  return fmt::format("{}{}{}", whole_number_text(id, id_buffer), kInGraph,
                     whole_number_text(graph, graph_buffer));
}

std::string_view graph_in(std::string_view id) { return id.substr(id.find(kInGraph) + kInGraph.size()); }

void IdReader::add(const RowBlock& block) {
  if (!column_) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      const std::size_t graph = graph_ ? graphs_.add(block.texts(*graph_)[i]) : 0;
      graph_sizes_.resize(graphs_.size());
      ids_.add(graph_ ? id_within(std::to_string(graph_sizes_[graph]++), graphs_[graph])
                      : std::to_string(block.source_row(i)));
    }
    return;
  }
  const std::size_t column = *column_;
  std::vector<std::uint32_t> numbers(block.size());
  if (!graph_) ids_.add(block.texts(column), numbers);
  for (std::size_t i = 0; graph_ && i < block.size(); ++i)
    numbers[i] = ids_.add(id_within(block.texts(column)[i], block.texts(*graph_)[i]));
  for (std::size_t i = 0; i < block.size(); ++i) {
    const std::string_view id = block.texts(column)[i];
    const std::size_t row = block.first_row() + i;
    if (id.empty()) {
      throw DataError(table_.place(row), fmt::format("{} has no id", table_.describe(column)),
                      "give the node an id, or remove the row");
    }
    if (const std::size_t earlier = numbers[i]; earlier != row) {
      const Place first = table_.place(earlier);
      throw DataError(table_.place(row),
                      fmt::format("the id {} in {} is repeated; it is first at {}:{}", quote(id),
                                  table_.describe(column), first.file, first.line),
                      advice_);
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
                    quote(ids_[*first_float_]), table_.describe(column_.value())),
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
  SortedStrings sorted = sort_values(texts_);
  const LabelMarkers markers(markers_, sorted.strings, trained_.size() > 0 ? &trained_ : nullptr);
  markers.warn_of_doubts(sorted.strings, table_, column_, section_);
  ClassLabels result{Array<std::int32_t>(numbers_.size())};
  std::vector<std::int32_t> labels;
  for (std::string& text : sorted.strings) {
    const bool is_class = !markers.has(text);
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
  if (std::optional<ClassLabels> flags = as_flags(result)) return *std::move(flags);
  warn_of_lookalikes(result.classes, table_.file(), table_.describe(column_));
  return result;
}

std::optional<ClassLabels> LabelReader::as_flags(const ClassLabels& spelled) const {
  std::vector<std::vector<double>> lists;
  for (const std::string& text : spelled.classes) {
    std::vector<double>& list = lists.emplace_back();
    if (trained_.has(text) || !parse_number_list(text, list) || list.size() < 2 ||
        list.size() != lists[0].size() ||
        !std::ranges::all_of(list, [](double flag) { return flag == 0 || flag == 1; }))
      return std::nullopt;
  }
  std::vector<std::string> names;
  while (names.size() < lists[0].size()) names.push_back(std::to_string(names.size()));
  const std::vector<double> none(names.size(), std::nan(""));
  TargetBuilder builder(std::move(names));
  for (const std::int32_t label : spelled.labels)
    builder.add(label == kUnlabelled ? none : lists[static_cast<std::size_t>(label)],
                [](std::size_t, const char*, const char*) {});
  return builder.finish(table_.file());
}

std::optional<Split> parse_side(std::string_view word) {
  const std::string side = fold_name(word);
  if (side == "train" || side == "training") return Split::train;
  if (side == "val" || side == "valid" || side == "validation") return Split::val;
  if (side == "test") return Split::test;
  return means_missing(side) ? std::optional(Split::none) : std::nullopt;
}

Split read_side(const Table& table, std::size_t column, std::size_t row, std::string_view cell) {
  if (const std::optional<Split> side = parse_side(cell)) return *side;
  throw DataError(table.place(row),
                  fmt::format("{} has {}, which is no side of a split", table.describe(column), quote(cell)),
                  "write train, val or test, or nothing for a row that is on no side");
}

void SplitReader::add(const RowBlock& block) {
  auto node = static_cast<NodeId>(block.first_row());
  for (const std::string_view cell : block.texts(column_)) {
    const Split side = read_side(table_, column_, node, cell);
    if (side != Split::none)
      (side == Split::train ? split_.train : side == Split::val ? split_.val : split_.test).push_back(node);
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
