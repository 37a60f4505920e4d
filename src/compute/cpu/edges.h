// The CPU's versions of the ops on a resident adjacency. A run on the CPU has the faster sampler of sample/.
#pragma once

#include <array>
#include <cstdint>

#include "compute/edge_ops.h"

namespace gnntrain::cpu {

// One node's drawn edges, and then the loop that the reduction adds.
struct DrawnRow {
  DrawnRow(const NeighborDraw& draw, std::uint32_t node);

  std::uint32_t count = 0;
  std::array<std::uint32_t, NeighborDraw::kMostFanout + 1> sources = {};
  std::array<float, NeighborDraw::kMostFanout + 1> weights = {};
};

void run(const ListEdges& op);
void run(const DrawHop& op);

}  // namespace gnntrain::cpu
