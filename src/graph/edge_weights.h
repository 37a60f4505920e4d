#pragma once

#include <span>

#include "graph/builder.h"

namespace gnntrain {

// The weight of each edge of `graph`, which was built from `lists`. Those of a repeated edge ascend.
Array<float> place_weights(const Graph& graph, std::span<const EdgeList> lists);

}  // namespace gnntrain
