// Reads labels that are numbers or rows of flags. Every fault is a DataError.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dataset/formats/numpy_labels.h"
#include "table/table.h"
#include "table/values.h"

namespace gnntrain {

// Takes the nodes in order. NaN means missing, and a node is unlabelled if all of its values are.
class TargetBuilder {
 public:
  // Throws an error that says that a column of the present row `what`.
  using Refusal = FunctionRef<void(std::size_t column, const char* what, const char* fix)>;

  // There is one name for a number, and several for flags.
  explicit TargetBuilder(std::vector<std::string> names) : names_(std::move(names)) {}

  void add(std::span<const double> row, Refusal refuse);
  ClassLabels finish(const std::string& file);

 private:
  std::vector<std::string> names_;
  Array<std::int32_t> labels_;
  Array<std::uint8_t> flags_;
  Array<double> numbers_;
  bool has_gaps_ = false;  // Among the flags of a labelled node.
  bool has_zeros_ = false;
};

// One column of numbers, or several of flags. It is given all blocks in order; the table must outlive it.
class TargetReader {
 public:
  TargetReader(const Table& table, std::vector<std::size_t> columns, DecimalMark mark,
               const LabelMarkers::Given& markers = {});

  void add(const RowBlock& block);
  ClassLabels finish() { return builder_.finish(table_.file()); }

 private:
  const Table& table_;
  std::vector<std::size_t> columns_;
  DecimalMark mark_;
  LabelMarkers markers_;
  TargetBuilder builder_;
};

// Throws unless regression has exactly one column.
void check_label_columns(std::size_t columns, bool numeric, const std::string& file);

// A number for each node if `numeric`. Otherwise a matrix is flags, and a list is classes.
ClassLabels read_labels(const NpyArray& array, bool numeric);

}  // namespace gnntrain
