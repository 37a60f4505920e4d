// Files to a Dataset.
#pragma once

#include <string_view>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "encode/encoding.h"

namespace gnntrain {

// Of a class in new data that a trained model lacks.
void warn_of_new_class(std::string_view name);

// Reads and prepares what the request names. Nothing in the result depends on a seed or on the number of
// threads: its split is the data's own, or else empty. Throws ConfigError as `validate` does, and DataError
// for a fault in the data.
Dataset import_data(const DataRequest& data);

}  // namespace gnntrain
