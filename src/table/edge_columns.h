// The columns of an edge table's times and weights.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/array.h"
#include "graph/graph.h"
#include "table/readings.h"
#include "table/table.h"

namespace gnntrain {

// The column of an edge table's times: numbers, which are rounded down, or dates, which count as whole
// seconds since 1970. The table must outlive it. Every fault is a DataError.
class TimeReader {
 public:
  TimeReader(const Table& table, std::size_t column, std::optional<DateOrder> order,
             const std::string& section, Readings* readings);

  void read(const RowBlock& block, std::span<Time> times) const;
  bool has_dates() const { return dates_.has_value(); }

 private:
  const Table& table_;
  std::size_t column_;
  std::optional<DateOrder> dates_;  // Empty for numbers.
};

// The column of an edge table's weights. The table must outlive it. Every fault is a DataError.
class WeightReader {
 public:
  WeightReader(const Table& table, std::size_t column, const Readings::Column& reading);

  void read(const RowBlock& block, std::span<float> weights) const;
  // Weights that are all zero would leave no graph, so it drops them with a warning.
  void finish(Array<float>& weights) const;

 private:
  const Table& table_;
  std::size_t column_;
  DecimalMark mark_;
};

}  // namespace gnntrain
