// A table's columns of times and of weights.
#pragma once

#include <span>
#include <string>

#include "base/array.h"
#include "graph/graph.h"
#include "table/readings.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

// A column of times: numbers or dates, in the coarsest unit that keeps their fractions. The
// table must outlive it. Every fault is a DataError.
class TimeReader {
 public:
  TimeReader(const Table& table, std::size_t column, const TableConfig& config, const std::string& section,
             Readings* readings);

  void read(const RowBlock& block, std::span<Time> times) const;
  Array<Time> read_all() const;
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
// With `prefers_dates`, they do wherever they can.
TimeUnit to_one_unit(std::span<TimeColumn> columns, bool prefers_dates = false);

// Makes the unit a millionth, unless it is finer or the times are too large. So their numbers do not depend
// on whether some other row has a fraction.
TimeUnit to_fine_unit(std::span<TimeColumn> columns, TimeUnit unit);

// How many steps make a second, or one of the user's own unit.
Time steps_in_one(TimeUnit unit);

// A date that can be read in one way only, or a number; none if it cannot be compared with times in `unit`.
std::optional<Time> time_from_text(std::string_view text, TimeUnit unit);

// As a date or a number, with no more decimals than it needs.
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
