// Once features are sharded each rank hashes only its own rows, so a host with other rows would go unnoticed.
#pragma once

#include <span>

#include "dist/ranks.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

// Collective, before the dense features are cut. Throws DataError on every rank unless all have the same
// shapes, and the same values in a sample of about 4 MB of each type, which is all of a smaller table. A host
// may lack the rows that it does not own, and have zeros or values that are not finite in their place.
void check_shards_agree(const Graph& graph, std::span<const NodeFeatures> features, const Ranks& ranks);

}  // namespace gnntrain
