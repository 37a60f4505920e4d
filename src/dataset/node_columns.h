// The columns of a node table that are not features. Each reader is given all blocks in order, and then
// finished once. The table must outlive it. Every fault is a DataError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "dataset/dataset.h"
#include "dataset/formats/numpy_labels.h"
#include "table/string_index.h"
#include "table/table.h"
#include "table/table_config.h"
#include "table/values.h"

namespace gnntrain {

// Where each graph numbers its nodes anew, an id names the graph too.
std::string id_within(std::string_view id, std::string_view graph);
std::string_view graph_in(std::string_view id);

// A node's number is that of its row. Without a column, its id is the number of its row in the files, or with
// `graph` among those of its graph.
class IdReader {
 public:
  IdReader(const Table& table, std::optional<std::size_t> column, IdType type,
           std::optional<std::size_t> graph = {})
      : table_(table), column_(column), graph_(graph), may_be_floats_(type == IdType::automatic) {}

  void add(const RowBlock& block);
  StringIndex finish(const std::string& section);

  // What to do about an id that is repeated.
  void advise(const char* advice) { advice_ = advice; }

 private:
  const Table& table_;
  std::optional<std::size_t> column_;
  std::optional<std::size_t> graph_;  // The column of graphs, if ids are those within them.
  StringIndex graphs_;
  std::vector<std::size_t> graph_sizes_;
  bool may_be_floats_;  // Until an id turns out to be no number.
  std::optional<std::size_t> first_float_;
  StringIndex ids_;
  const char* advice_ =
      "keep one row for each node, and check that this is the column of ids; rows without one take `id: "
      "none`";
};

// Classes are numbered in the order of `sort_values`. Lists of 0 and 1 are several labels for each node.
class LabelReader {
 public:
  // `trained` are a saved model's classes.
  LabelReader(const Table& table, std::size_t column, LabelMarkers::Given markers = {},
              std::span<const std::string> trained = {}, std::string section = "data.nodes")
      : table_(table),
        column_(column),
        markers_(std::move(markers)),
        trained_(trained),
        section_(std::move(section)) {}

  void add(const RowBlock& block);
  ClassLabels finish();

 private:
  std::optional<ClassLabels> as_flags(const ClassLabels& spelled) const;

  const Table& table_;
  std::size_t column_;
  LabelMarkers::Given markers_;
  KnownValues trained_;
  std::string section_;
  StringIndex texts_;
  Array<std::uint32_t> numbers_;
};

// The side of a split that a word names; `none` for one that means a missing value.
std::optional<Split> parse_side(std::string_view word);
// The same for a cell. Throws DataError if it names none.
Split read_side(const Table& table, std::size_t column, std::size_t row, std::string_view cell);

class SplitReader {
 public:
  SplitReader(const Table& table, std::size_t column) : table_(table), column_(column) {}

  void add(const RowBlock& block);
  SplitIds finish(std::span<const std::int32_t> labels);

 private:
  const Table& table_;
  std::size_t column_;
  SplitIds split_;
};

}  // namespace gnntrain
