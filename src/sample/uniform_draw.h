// Uniform neighbour sampling (Hamilton et al., NeurIPS 2017), at a cost that depends on the fan-out
// and never on the degree.
//
// Without replacement it is Floyd's method (Bentley, CACM 1987): draw j of k among d is uniform over
// the first d - k + j + 1 positions, and becomes the last of them if it was taken before. Draw j uses
// word j % 4 of random_words(stream, node, j / 4).
#pragma once

#include "sample/sampled_edges.h"

namespace gnntrain {

// Writes `draw.kept(degree)` positions below `degree`, for one row.
void choose_positions(const Draw& draw, std::size_t row, std::uint32_t degree, std::uint32_t* out);

// Sets everything in `edges` but the weights. The draw has no `order`.
void draw_uniform(const Draw& draw, SampledEdges& edges, Array<EdgeOffset>& scratch);

}  // namespace gnntrain
