#pragma once

#include <optional>
#include <span>
#include <string>

#include "dataset/readings.h"
#include "dataset/table_config.h"
#include "graph/graph.h"
#include "io/table.h"

namespace gnntrain {

// The column of an edge table's times: numbers, which are rounded down, or dates, which count as whole
// seconds since 1970. The table must outlive it. Every fault is a DataError.
class TimeReader {
 public:
  TimeReader(const Table& table, std::size_t column, std::optional<DateOrder> order,
             const std::string& section, Readings* readings);

  void read(const RowBlock& block, std::span<Time> times) const;

 private:
  const Table& table_;
  std::size_t column_;
  std::optional<DateOrder> dates_;  // Empty for numbers.
};

}  // namespace gnntrain
