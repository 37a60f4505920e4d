#pragma once

#include <string>
#include <vector>

#include "dataset/column_types.h"

namespace gnntrain {

// The columns that a model was trained on, found by name in a new table and typed as they were. Of `config`,
// only the fill rules count. Throws DataError if one is missing.
std::vector<FeatureColumn> find_saved_columns(const Table& table, const TypeEncoding& saved,
                                              const FeatureTableConfig& config, const std::string& section);

}  // namespace gnntrain
