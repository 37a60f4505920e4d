#pragma once

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "graph/builder.h"

namespace gnntrain {

// The pairs of `data.pairs`, in the table's order, as nodes of a data set for link prediction. Every fault is
// a DataError.
EdgeList read_pairs(const DataConfig& data, const Dataset& dataset);

}  // namespace gnntrain
