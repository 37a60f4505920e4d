#include "compute/cpu/edges.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <vector>

namespace gnntrain::cpu {
namespace {

// `rows` has the row of each entry.
void transpose(const DrawHop& op, const std::vector<std::uint32_t>& rows, std::uint32_t width) {
  const std::uint32_t* columns = op.edges.columns.address();
  std::uint32_t* offsets = op.transposed.offsets.address();
  std::fill_n(offsets, width + 1, 0);
  for (std::size_t entry = 0; entry < rows.size(); ++entry) ++offsets[columns[entry] + 1];
  std::partial_sum(offsets, offsets + width + 1, offsets);
  std::vector<std::uint32_t> cursors(offsets, offsets + width);
  for (std::uint32_t entry = 0; entry < rows.size(); ++entry) {
    const std::uint32_t to = cursors[columns[entry]]++;
    op.transposed.columns.address()[to] = rows[entry];
    op.transposed.weights.address()[to] = op.edges.weights.address()[entry];
    op.order.address()[to] = entry;
  }
}

}  // namespace

DrawnRow::DrawnRow(const NeighborDraw& draw, std::uint32_t node) {
  const std::uint32_t degree = draw.degree_of(node);
  std::array<std::uint32_t, NeighborDraw::kMostFanout> positions = {};
  count = draw.kept(degree);
  for (std::uint32_t j = 0; j < count; ++j) {
    const std::uint32_t last = draw.last_position(degree, j);
    const std::uint32_t drawn = below(random_words(draw.stream, node, j / 4)[j % 4], last + 1);
    const bool repeats = !draw.replace && std::count(positions.begin(), positions.begin() + j, drawn) > 0;
    positions[j] = draw.keeps_all(degree) ? j : repeats ? last : drawn;
    sources[j] = draw.source_of(node, positions[j]);
    weights[j] = draw.weight(node, degree, sources[j]);
  }
  if (!draw.adds_loop()) return;
  sources[count] = node;
  weights[count++] = draw.loop_weight(node);
}

void run(const ListEdges& op) {
  const std::uint32_t* offsets = op.shape.offsets.address();
  for (std::size_t row = 0; row < op.shape.rows; ++row) {
    for (std::uint32_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) op.write(row, entry);
  }
}

void run(const DrawHop& op) {
  const std::uint32_t rows = op.sizes.address()->nodes;
  std::uint32_t* nodes = op.nodes.address();
  std::unordered_map<std::uint32_t, std::uint32_t> places;
  for (std::uint32_t row = 0; row < rows; ++row) places.emplace(nodes[row], row);

  LevelSize next = {.nodes = rows};
  std::vector<std::uint32_t> entry_rows;
  op.edges.offsets.address()[0] = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const DrawnRow drawn(op.draw, nodes[row]);
    for (std::uint32_t j = 0; j < drawn.count; ++j) {
      const auto [place, is_new] = places.emplace(drawn.sources[j], next.nodes);
      if (is_new) nodes[next.nodes++] = drawn.sources[j];
      op.edges.columns.address()[next.entries] = place->second;
      op.edges.weights.address()[next.entries++] = drawn.weights[j];
      entry_rows.push_back(row);
    }
    op.edges.offsets.address()[row + 1] = next.entries;
  }
  for (std::uint32_t place = 0; place < next.nodes; ++place)
    next.next_edges += op.next_edges_of(nodes[place]);
  transpose(op, entry_rows, next.nodes);
  op.sizes.address()[1] = next;
}

}  // namespace gnntrain::cpu
