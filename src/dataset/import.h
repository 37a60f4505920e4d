#pragma once

#include "dataset/data_request.h"
#include "dataset/dataset.h"

namespace gnntrain {

// Reads and prepares what the request names. Nothing in the result depends on a seed or on the number of
// threads: its split is the data's own, or else empty. Throws ConfigError as `validate` does, and DataError
// for a fault in the data.
Dataset import_data(const DataRequest& data);

}  // namespace gnntrain
