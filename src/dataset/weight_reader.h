#pragma once

#include <span>
#include <vector>

#include "base/array.h"
#include "dataset/readings.h"
#include "io/table.h"

namespace gnntrain {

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
