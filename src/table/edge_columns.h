// The columns of an edge table's times and weights.
#pragma once

#include <span>
#include <string>

#include "base/array.h"
#include "graph/graph.h"
#include "table/readings.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

// The column of an edge table's times: numbers or dates, in the coarsest unit that keeps their fractions. The
// table must outlive it. Every fault is a DataError.
class TimeReader {
 public:
  TimeReader(const Table& table, std::size_t column, const TableConfig& config, const std::string& section,
             Readings* readings);

  void read(const RowBlock& block, std::span<Time> times) const;
  TimeUnit unit() const { return unit_; }

 private:
  const Table& table_;
  std::size_t column_;
  TimeUnit unit_;
  DateOrder order_ = DateOrder::day_first;
};

// The times of one table. `section` is its dotted key.
struct TimeColumn {
  std::span<Time> times;
  TimeUnit unit;
  std::string section;
};

// Brings them all to the unit that it returns. Where their forms differ, numbers may stand for dates, as
// 20240305 and the seconds or milliseconds since 1970 do. Throws DataError if they cannot be compared.
TimeUnit to_one_unit(std::span<TimeColumn> columns);

// As a date or a number.
std::string time_text(Time time, TimeUnit unit);

// The column of an edge table's weights. The table must outlive it. Every fault is a DataError.
class WeightReader {
 public:
  WeightReader(const Table& table, std::size_t column, const TableConfig& config, const std::string& section,
               Readings* readings);

  void read(const RowBlock& block, std::span<float> weights) const;
  // Weights that are all zero would leave no graph, so it drops them with a warning.
  void finish(Array<float>& weights) const;

 private:
  const Table& table_;
  std::size_t column_;
  DecimalMark mark_;
};

}  // namespace gnntrain
