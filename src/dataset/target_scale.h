#pragma once

#include "dataset/data_request.h"
#include "dataset/dataset.h"

namespace gnntrain {

// For numeric labels, once the split is known. Standardises them on the training nodes, or as the request's
// saved encoding says, and notes that in the data set's. Throws DataError for a number that has no logarithm.
void scale_targets(Dataset& dataset, const DataRequest& data);

}  // namespace gnntrain
