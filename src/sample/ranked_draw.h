// Every sampler, over the edges that are neither hidden nor in the future. Only LABOR and a fan-out of `all`
// read a whole row.
//
// Without replacement, a weighted draw is in proportion to the weights of the edges that are left. Where
// those are all zero it is uniform, so a node always gets as many edges as it would from the uniform sampler.
#pragma once

#include <vector>

#include "sample/sampled_edges.h"
#include "sample/sampler_config.h"

namespace gnntrain {

// For each task, the edges that it has chosen.
using RankedScratch = std::vector<Array<EdgeOffset>>;

// Sets everything in `edges`. Their weights are the graph's, or 1.
void draw_ranked(const Draw& draw, SamplerType type, SampledEdges& edges, RankedScratch& scratch);

}  // namespace gnntrain
