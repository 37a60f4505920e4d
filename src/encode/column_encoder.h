// Turns the typed columns of a table that is held whole into features. Statistics are taken over all rows, or
// over those that the caller marks, so labels play no part.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "encode/encoding.h"
#include "encode/feature_part.h"
#include "table/column_types.h"
#include "table/table.h"
#include "table/table_views.h"

namespace gnntrain {

// It is given all blocks in order, and then finished once. Every fault is a DataError.
class ColumnEncoder {
 public:
  virtual ~ColumnEncoder() = default;

  virtual void add(const RowBlock& block) = 0;
  virtual FeaturePart finish() = 0;
};

// One for each column in order, but for the flags, which share the last. With `saved`, the columns are
// those of find_saved_columns, and nothing is fitted.
std::vector<std::unique_ptr<ColumnEncoder>> make_encoders(const Table& table,
                                                          std::span<const FeatureColumn> columns,
                                                          Normalize normalize, const std::string& section,
                                                          const TypeEncoding* saved);

// The features of all of a table's rows, with scaling and vocabularies that are fitted on the marked ones
// alone. A column that has no value in those is left out, with a warning.
std::vector<FeaturePart> encode_by_marked_rows(const SharedTable& table, std::vector<FeatureColumn> columns,
                                               std::span<const std::uint8_t> marks, Normalize normalize,
                                               const std::string& section);

// Those of the encoders, once they have seen the table.
std::vector<FeaturePart> encode_table(const Table& table,
                                      std::span<const std::unique_ptr<ColumnEncoder>> encoders);

}  // namespace gnntrain
