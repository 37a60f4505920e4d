#include "graph/builder.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"
#include "support/values.h"

namespace gnntrain {
namespace {

using Edges = std::vector<std::pair<NodeId, NodeId>>;  // Sources and targets.
using Rows = std::vector<std::vector<NodeId>>;

EdgeList list_of(const Edges& edges, bool undirected = false) {
  EdgeList list{.undirected = undirected};
  for (const auto& [source, target] : edges) {
    list.sources.push_back(source);
    list.targets.push_back(target);
  }
  return list;
}

Rows rows_of(const Graph& graph, std::size_t relation = 0) {
  Rows rows(graph.types()[graph.relations()[relation].target_type].count);
  const Adjacency adjacency = graph.adjacency(relation);
  for (NodeId node = 0; node < rows.size(); ++node)
    rows[node] = testing::values_of(adjacency.neighbors(node));
  return rows;
}

Rows build(std::size_t nodes, const Edges& edges, bool undirected = false) {
  return rows_of(build_graph({{"node", nodes}}, {{"edge", 0, 0}}, std::array{list_of(edges, undirected)}));
}

Rows build_plainly(std::size_t nodes, const Edges& edges, bool undirected) {
  Rows rows(nodes);
  for (const auto& [source, target] : edges) {
    rows[target].push_back(source);
    if (undirected) rows[source].push_back(target);
  }
  for (std::vector<NodeId>& row : rows) {
    std::sort(row.begin(), row.end());
    if (undirected) row.erase(std::unique(row.begin(), row.end()), row.end());
  }
  return rows;
}

// Node 1 is a hub, and the first and the last node are isolated.
Edges random_edges(std::uint32_t nodes, std::uint32_t count) {
  Edges edges;
  for (std::uint32_t edge = 0; edge < count; ++edge) {
    const RandomWords words = random_words({1, 2}, edge);
    edges.emplace_back(1 + below(words[0], nodes - 2), edge % 3 == 0 ? 1 : 1 + below(words[1], nodes - 2));
  }
  return edges;
}

void check_against_plain_sort(std::size_t nodes, const Edges& edges) {
  for (const bool undirected : {false, true}) {
    const Rows expected = build_plainly(nodes, edges, undirected);
    for (const std::size_t threads : {1U, 5U}) {
      CAPTURE(undirected);
      CAPTURE(threads);
      with_threads(threads, [&] { CHECK(build(nodes, edges, undirected) == expected); });
    }
  }
}

TEST_CASE("a directed edge is heard only by its target, and repeats count") {
  CHECK(build(4, {{2, 1}, {0, 1}, {2, 1}, {3, 3}}) == Rows{{}, {0, 2, 2}, {}, {3}});
}

TEST_CASE("undirected edges gain their reverses, and repeats and self loops count once") {
  CHECK(build(4, {{2, 1}, {0, 1}, {1, 2}, {3, 3}}, true) == Rows{{1}, {0, 2}, {1}, {3}});
}

TEST_CASE("a graph may have no edges or no nodes") {
  CHECK(build(2, {}, true) == Rows{{}, {}});
  CHECK(build(0, {}).empty());
}

TEST_CASE("a cycle, whose in-degrees equal its out-degrees, is not taken for symmetric") {
  CHECK(build(3, {{0, 1}, {1, 2}, {2, 0}}) == Rows{{2}, {0}, {1}});
}

TEST_CASE("edges in any order give the rows of a plain sort, for any number of threads") {
  for (const std::uint32_t nodes : {300U, 140'000U}) {
    for (const bool symmetric : {false, true}) {
      CAPTURE(nodes);
      CAPTURE(symmetric);
      Edges edges = random_edges(nodes, 70'000);
      if (symmetric) {
        for (const auto& [source, target] : Edges(edges)) edges.emplace_back(target, source);
      }
      check_against_plain_sort(nodes, edges);
      std::ranges::stable_sort(edges, {}, &Edges::value_type::first);
      check_against_plain_sort(nodes, edges);
      std::ranges::sort(edges);
      edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
      check_against_plain_sort(nodes, edges);
      std::ranges::stable_sort(edges, {}, &Edges::value_type::second);
      check_against_plain_sort(nodes, edges);
    }
  }
}

TEST_CASE("one edge out of order is noticed on the border between two tasks") {
  for (const NodeId border : {1U << 13, 1U << 15}) {
    Edges by_row;
    Edges in_row;
    for (NodeId node = 0; node < 40'000; ++node) {
      by_row.emplace_back(0, node);
      in_row.emplace_back(node, 0);
    }
    for (Edges* edges : {&by_row, &in_row}) {
      std::swap((*edges)[border - 1], (*edges)[border]);
      check_against_plain_sort(40'000, *edges);
    }
  }
}

TEST_CASE("relations between two node types keep their own rows") {
  const std::array lists = {list_of({{1, 2}, {0, 2}, {0, 0}}), list_of({{2, 1}}), list_of({}),
                            list_of({{0, 1}}, true)};
  const Graph graph =
      build_graph({{"user", 2}, {"film", 3}},
                  {{"rates", 0, 1}, {"rated", 1, 0}, {"owns", 0, 1}, {"sequel", 1, 1}}, lists);
  CHECK(graph.node_count() == 5);
  CHECK(graph.edge_count() == 6);
  CHECK(rows_of(graph, 0) == Rows{{0}, {}, {0, 1}});
  CHECK(rows_of(graph, 1) == Rows{{}, {2}});
  CHECK(rows_of(graph, 2) == Rows{{}, {}, {}});
  CHECK(rows_of(graph, 3) == Rows{{1}, {0}, {}});
}

TEST_CASE("the builder refuses an id beyond its type and an undirected relation between two types") {
  CHECK_THROWS_AS(build(2, {{0, 2}}), std::logic_error);
  CHECK_THROWS_AS(build(2, {{2, 0}}), std::logic_error);
  CHECK_THROWS_AS(build_graph({{"a", 2}, {"b", 2}}, {{"edge", 0, 1}}, std::array{list_of({{0, 1}}, true)}),
                  std::logic_error);
}

TEST_CASE("a graph refuses a relation with a type that it lacks") {
  CHECK_NOTHROW(Graph({{"a", 1}}, {{"edge", 0, 0}}, Array<EdgeOffset>(2), {}));
  CHECK_THROWS_AS(Graph({{"a", 1}}, {{"edge", 1, 0}}, Array<EdgeOffset>(2), {}), std::logic_error);
  CHECK_THROWS_AS(Graph({{"a", 1}}, {{"edge", 0, 1}}, Array<EdgeOffset>(2), {}), std::logic_error);
}

}  // namespace
}  // namespace gnntrain
