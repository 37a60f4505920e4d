#pragma once

#include <string>
#include <vector>

#include "encode/encoding.h"
#include "table/column_types.h"

namespace gnntrain {

// The columns that a model was trained on, found by name in a new table and typed as they were. Of `config`,
// only the fill rules count. Throws DataError if one is missing.
std::vector<FeatureColumn> find_saved_columns(const Table& table, const TypeEncoding& saved,
                                              const FeatureTableConfig& config, const std::string& section);

// Makes of new values the part that a model was trained on: dense or sparse as that was, and scaled by the
// same amounts. Throws a DataError about `file` if they have another width.
FeaturePart part_as_saved(NodeFeatures values, const PartEncoding& saved, const std::string& file);

// The part of `saved` that came from a matrix and not from columns; null if there is none.
const PartEncoding* saved_matrix(const TypeEncoding& saved);

}  // namespace gnntrain
