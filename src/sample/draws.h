// The ways to draw a hop.
#pragma once

#include <vector>

#include "sample/sampled_edges.h"
#include "sample/sampler_config.h"

namespace gnntrain {

// Uniform neighbour sampling (Hamilton et al., NeurIPS 2017), at a cost that depends on the fan-out
// and never on the degree.
//
// Without replacement it is Floyd's method (Bentley, CACM 1987): draw j of k among d is uniform over
// the first d - k + j + 1 positions, and becomes the last of them if it was taken before. Draw j uses
// word j % 4 of random_words(stream, node, j / 4).

// Writes `draw.kept(degree)` positions below `degree`, for one row.
void choose_positions(const Draw& draw, std::size_t row, std::uint32_t degree, std::uint32_t* out);

// Sets everything in `edges` but the weights. The draw has no `order`.
void draw_uniform(const Draw& draw, SampledEdges& edges, Array<EdgeOffset>& scratch);

// Layer-neighbour sampling, LABOR-0 (Balin and Catalyurek, NeurIPS 2023).
//
// Every source has one uniform number r, word 0 of random_words(stream, source), and a node of degree
// d keeps the edges whose source has r < fanout / d. So each node keeps `fanout` edges on average, as
// in uniform sampling, but the nodes of a batch agree on which sources they like. It reads every edge.
struct LaborScratch {
  Array<EdgeOffset> starts;
  std::vector<Array<NodeId>> kept;  // For each task.
};

// Sets everything in `edges` but the weights.
void draw_labor(const Draw& draw, SampledEdges& edges, LaborScratch& scratch);

// Every sampler, over the edges that are neither hidden nor in the future. Only LABOR and a fan-out of `all`
// read a whole row.
//
// Without replacement, a weighted draw is in proportion to the weights of the edges that are left. Where
// those are all zero it is uniform, so a node always gets as many edges as it would from the uniform sampler.

// For each task, the edges that it has chosen.
using RankedScratch = std::vector<Array<EdgeOffset>>;

// Sets everything in `edges`. Their weights are the graph's, or 1.
void draw_ranked(const Draw& draw, SamplerType type, SampledEdges& edges, RankedScratch& scratch);

struct DrawScratch {
  RankedScratch ranked;
  LaborScratch labor;
};

// By the quickest of those that serves the draw.
void draw_edges(const Draw& draw, SamplerType type, SampledEdges& edges, DrawScratch& scratch);

}  // namespace gnntrain
