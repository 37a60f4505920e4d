// The ops that make a batch's edges out of an adjacency that the device holds. They give what the producers'
// sampler does, entry for entry and bit for bit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/ops.h"

namespace gnntrain {

// Every in-edge of `nodes`, and last in each row the loop that the reduction adds.
struct ListEdges {
  NeighborDraw draw;  // It keeps all.
  DevicePtr<const std::uint32_t> nodes;
  DevicePtr<const std::uint32_t> places;  // Optional: a source is written as places[source].
  SparseRows shape;                       // Without columns and weights.
  DevicePtr<std::uint32_t> columns;
  DevicePtr<float> weights;

  // For code on the device.
  constexpr void write(std::size_t row, std::size_t entry) const {
    const std::uint32_t node = nodes.address()[row];
    const std::uint32_t degree = draw.degree_of(node);
    const std::uint32_t position = low_word(entry) - shape.offsets.address()[row];
    const std::uint32_t source = position < degree ? draw.source_of(node, position) : node;
    columns.address()[entry] = places ? places.address()[source] : source;
    weights.address()[entry] = position < degree ? draw.weight(node, degree, source) : draw.loop_weight(node);
  }
};

struct LevelSize {
  std::uint32_t nodes = 0;
  std::uint32_t entries = 0;     // Of the hop that led to it.
  std::uint32_t next_edges = 0;  // That its nodes would draw with DrawHop::next_fanout.
};

struct SparseOutput {
  DevicePtr<std::uint32_t> offsets;
  DevicePtr<std::uint32_t> columns;
  DevicePtr<float> weights;
};

// Draws the neighbours of a level. Those that are new join the list of nodes in the order that they were
// drawn in, and the edges lead to places in that list. The sizes are known on the device alone, so one hop
// can follow another without a wait.
struct DrawHop {
  // Of rows and entries together. The next hop's edges can then be counted in 32 bits.
  static constexpr std::size_t kMostSpots = std::size_t{1} << 26;

  NeighborDraw draw;
  std::uint32_t graph_nodes = 0;
  std::size_t most_rows = 0;
  DevicePtr<LevelSize> sizes;  // The level's own is read, and the one after it is written.
  DevicePtr<std::uint32_t> nodes;
  SparseOutput edges;
  SparseOutput transposed;
  DevicePtr<std::uint32_t> order;  // The place among `edges` of each entry of `transposed`.
  std::uint32_t next_fanout = 0;

  constexpr std::size_t most_in_row() const { return draw.fanout + (draw.adds_loop() ? 1 : 0); }
  constexpr std::size_t most_entries() const { return most_rows * most_in_row(); }

  constexpr std::uint32_t next_edges_of(std::uint32_t node) const {
    const NeighborDraw next = {.fanout = next_fanout, .replace = draw.replace};
    return next_fanout == 0 ? 0 : next.kept(draw.degree_of(node));
  }
};

}  // namespace gnntrain
