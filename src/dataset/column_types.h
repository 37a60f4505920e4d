// Settles what the config leaves open about feature columns, by reading all of their cells.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dataset/encoding.h"
#include "dataset/readings.h"
#include "dataset/table_config.h"
#include "io/table.h"

namespace gnntrain {

struct FeatureColumn {
  std::size_t index = 0;
  FeatureConfig config;
  DecimalMark mark = DecimalMark::point;
  DateOrder date_order = DateOrder::day_first;
  bool is_flag = false;                 // It was left to be typed, and holds only 0 and 1.
  const PartEncoding* saved = nullptr;  // To be applied, where nothing is to be fitted.
};

// Returns the columns with a definite type, decimal mark and date order, and logs the types that it chose.
// Of those left to be typed, it leaves out the empty and unusable ones and those of names or free text.
// Throws DataError where the cells can be read in two ways. `section` is the table's dotted key.
std::vector<FeatureColumn> type_columns(const Table& table, std::vector<FeatureColumn> columns,
                                        const FeatureTableConfig& config, const std::string& section,
                                        Readings* readings = nullptr);

}  // namespace gnntrain
