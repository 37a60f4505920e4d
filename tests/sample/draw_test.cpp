#include <doctest/doctest.h>

#include <map>
#include <set>

#include "base/vector_unit.h"
#include "sample/draws.h"
#include "support/graphs.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

using Rows = std::vector<std::vector<NodeId>>;

// Node n hears from the nodes below degrees[n].
Graph graph_of_degrees(const std::vector<std::uint32_t>& degrees) {
  Edges edges;
  std::size_t nodes = degrees.size();
  for (NodeId node = 0; node < degrees.size(); ++node) {
    for (NodeId source = 0; source < degrees[node]; ++source) edges.emplace_back(source, node);
    nodes = std::max<std::size_t>(nodes, degrees[node]);
  }
  return plain_graph(nodes, edges);
}

Rows rows_of(const SampledEdges& edges) {
  Rows rows;
  for (std::size_t row = 0; row < edges.rows(); ++row) {
    rows.emplace_back(edges.sources.data() + edges.offsets[row],
                      edges.sources.data() + edges.offsets[row + 1]);
  }
  return rows;
}

Rows uniform(const Draw& draw) {
  SampledEdges edges;
  Array<EdgeOffset> scratch;
  draw_uniform(draw, edges, scratch);
  return rows_of(edges);
}

Rows labor(const Draw& draw) {
  SampledEdges edges;
  LaborScratch scratch;
  draw_labor(draw, edges, scratch);
  return rows_of(edges);
}

// What uniform_draw.h says, for a node whose neighbours are their own positions.
std::vector<NodeId> defined_draw(const Draw& draw, NodeId node, std::uint32_t degree) {
  if (draw.fanout == Draw::kAll || degree <= (draw.replace ? 0 : draw.fanout)) return first_nodes(degree);
  std::vector<NodeId> chosen;
  for (std::uint32_t j = 0; j < draw.fanout; ++j) {
    const std::uint32_t bound = draw.replace ? degree : degree - draw.fanout + j + 1;
    const std::uint32_t position = below(random_words(draw.stream, node, j / 4)[j % 4], bound);
    const bool taken = !draw.replace && std::find(chosen.begin(), chosen.end(), position) != chosen.end();
    chosen.push_back(taken ? bound - 1 : position);
  }
  return chosen;
}

RandomKey stream_at(std::uint64_t step) { return random_stream(0, Purpose::neighbors, step); }

}  // namespace

TEST_CASE("every subset of a node's neighbours is drawn equally often, and no edge twice") {
  struct Case {
    std::uint32_t degree;
    std::uint32_t fanout;
    std::size_t subsets;
  };
  for (const Case& each : {Case{4, 2, 6}, {7, 3, 35}, {9, 6, 84}, {131, 130, 131}}) {
    const Graph graph = graph_of_degrees(std::vector(100, each.degree));
    const std::vector<NodeId> nodes = first_nodes(100);
    std::map<std::set<NodeId>, int> counts;
    for (std::uint64_t step = 0; step < 100; ++step) {
      for (const auto& row : uniform({graph.adjacency(0), nodes, each.fanout, false, stream_at(step)})) {
        ++counts[{row.begin(), row.end()}];
      }
    }
    CHECK(fits_equal_chances(counts, each.subsets));
    for (const auto& [subset, count] : counts) CHECK(subset.size() == each.fanout);
  }
}

TEST_CASE("with replacement, every sequence is drawn equally often") {
  const Graph graph = graph_of_degrees(std::vector(5000, 3U));
  std::map<std::vector<NodeId>, int> counts;
  for (const auto& row : uniform({graph.adjacency(0), first_nodes(5000), 4, true, stream_at(0)}))
    ++counts[row];
  CHECK(fits_equal_chances(counts, 81));
}

TEST_CASE("each vector unit makes the draws that are defined") {
  const std::vector<std::uint32_t> degrees = first_nodes(203);
  const Graph graph = graph_of_degrees(degrees);
  for_each_vector_unit([&] {
    for (const std::uint32_t fanout : {1U, 5U, 16U, 128U, 129U, Draw::kAll}) {
      for (const bool replace : {false, true}) {
        INFO(vector_unit(), " fan-out ", fanout, " replace ", replace);
        const Draw draw = {graph.adjacency(0), degrees, fanout, replace, stream_at(fanout)};
        Rows expected;
        for (const NodeId node : degrees) expected.push_back(defined_draw(draw, node, node));
        CHECK((uniform(draw) == expected));
      }
    }
    const Draw draw = {graph.adjacency(0), degrees, 7, false, stream_at(1)};
    Rows expected(degrees.size());
    for (const NodeId node : degrees) {
      for (NodeId source = 0; source < node; ++source) {
        if (random_words(draw.stream, source)[0] * 0x1p-32 < 7.0 / node) expected[node].push_back(source);
      }
    }
    CHECK((labor(draw) == expected));
  });
}

TEST_CASE("labor keeps each edge with the chance fan-out / degree, independently within a node") {
  const Graph graph = graph_of_degrees({4, 4, 8});
  std::map<std::vector<NodeId>, int> subsets;
  std::map<NodeId, int> kept_of_eight;
  int total = 0;
  for (std::uint64_t step = 0; step < 4000; ++step) {
    const Rows rows = labor({graph.adjacency(0), first_nodes(3), 2, false, stream_at(step)});
    REQUIRE(rows[0] == rows[1]);  // Nodes with the same neighbours agree, which is the point of it.
    ++subsets[rows[0]];
    for (const NodeId source : rows[2]) ++kept_of_eight[source];
    total += static_cast<int>(rows[2].size());
  }
  CHECK(fits_equal_chances(subsets, 16));
  CHECK(fits_equal_chances(kept_of_eight, 8));
  CHECK(std::abs(total - 8000) < 4 * std::sqrt(32000 * 0.25 * 0.75));
}

}  // namespace gnntrain::testing
