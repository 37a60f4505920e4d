// The columns of a node table that are not features. Each reader is given all blocks in order, and then
// finished once. The table must outlive it. Every fault is a DataError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "dataset/dataset.h"
#include "dataset/formats/numpy_labels.h"
#include "table/string_index.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

// A node's number is that of its row.
class IdReader {
 public:
  IdReader(const Table& table, std::size_t column, IdType type)
      : table_(table), column_(column), may_be_floats_(type == IdType::automatic) {}

  void add(const RowBlock& block);
  StringIndex finish(const std::string& section);

 private:
  const Table& table_;
  std::size_t column_;
  bool may_be_floats_;  // Until an id turns out to be no number.
  std::optional<std::size_t> first_float_;
  StringIndex ids_;
};

// Classes are numbered in the order of `sort_strings`.
class LabelReader {
 public:
  LabelReader(const Table& table, std::size_t column) : table_(table), column_(column) {}

  void add(const RowBlock& block);
  ClassLabels finish();

 private:
  const Table& table_;
  std::size_t column_;
  StringIndex texts_;
  Array<std::uint32_t> numbers_;
};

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
