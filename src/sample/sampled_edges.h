#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/array.h"
#include "compute/ops.h"
#include "graph/graph.h"

namespace gnntrain {

inline constexpr EdgeId kNoEdge = UINT64_MAX;

// The in-edges chosen for a list of nodes in one relation, as CSR with a row for each of the nodes.
struct SampledEdges {
  Array<std::uint32_t> offsets;
  Array<NodeId> sources;  // Nodes of the graph at first; places in a list of nodes once relabelled.
  Array<float> weights;
  Array<EdgeId> ids;  // Beside `sources`, if they were asked for. A loop that a model adds has kNoEdge.
  Array<Time> times;  // Beside `ids`, where the nodes have times.
  Array<std::uint32_t> degrees;      // Of each row in the whole graph, as far as the draw may see it.
  std::size_t drawn = 0;             // Edges of the graph, so without the self loops that a model adds.
  std::optional<RandomKey> undrawn;  // If the edges were only counted, the stream that would draw them.

  std::size_t rows() const { return degrees.size(); }

  // For the CPU's kernels.
  SparseRows on_host() const;

  // Turns the row lengths in offsets[1..] into offsets, leaving `spare` more places at the end of
  // each row, and makes room for the sources. Throws ResourceError beyond 32 bits.
  void lay_out(std::size_t spare);
};

class HiddenEdges;
struct RowOrder;

// What symmetric weights need to know of rows of the graph that lie with other ranks. The edges' own weights
// are then in SampledEdges::weights.
struct FetchedRows {
  Array<float> loops;  // The weight of each row's self loop, if the graph has weights.
  // With times, the inverse roots of the degrees of each row's node and of each entry's source.
  Array<float> row_roots;
  Array<float> source_roots;
};

// What to draw, and from where.
struct Draw {
  static constexpr std::uint32_t kAll = NeighborDraw::kAll;

  Adjacency adjacency;
  std::span<const NodeId> nodes;
  std::uint32_t fanout = kAll;
  bool replace = false;
  RandomKey stream;
  std::size_t spare = 0;  // Places left unset at the end of each row.
  bool lists_ids = false;
  const RowOrder* order = nullptr;
  const HiddenEdges* hidden = nullptr;
  // If there are any, each node sees only the edges before its own. They need `order`.
  std::span<const Time> times;
  // For degrees, which count the edges of every relation: those that are hidden in each, if there are
  // several,
  const HiddenEdges* all_hidden = nullptr;
  // and EdgeWeighting::inverse_roots without them, if they have been worked out.
  std::span<const float> inverse_roots;
  const FetchedRows* fetched = nullptr;  // If there are any, weighing reads no row of the adjacency.

  RandomWords words(std::size_t row, std::uint32_t index) const {
    return random_words(stream, nodes[row], index,
                        times.empty() ? 0 : static_cast<std::uint64_t>(times[row]));
  }

  // The number of edges that a node gets, exactly or on average.
  std::uint32_t kept(std::uint32_t degree) const {
    return degree > fanout || (replace && degree > 0 && fanout != kAll) ? fanout : degree;
  }
};

// Sets `edges.degrees`, without the hidden edges, sizes `edges.offsets`, and notes where each row starts in
// the adjacency.
void find_rows(const Draw& draw, SampledEdges& edges, Array<EdgeOffset>& starts);

}  // namespace gnntrain
