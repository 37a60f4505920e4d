#pragma once

#include <cstdint>

#include "dataset/data_request.h"
#include "dataset/dataset.h"

namespace gnntrain {

// Sets `dataset.links`, and takes out of its graph all that would give the held-out ones away; in a split by
// time, also every edge that is no earlier than they are.
//
// In a random split, a pair's side is one draw that is keyed by the seed and the text of its ids, whichever
// comes first. Throws ConfigError if the split does not fit the data, and DataError if no link is for
// training.
void split_links(Dataset& dataset, const DataRequest& data, std::uint64_t seed);

}  // namespace gnntrain
