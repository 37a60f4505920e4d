#include "dataset/synthetic.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/parallel.h"
#include "dataset/formats/readers.h"
#include "dataset/import.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace gnntrain {
namespace {

using doctest::Approx;
using testing::contains;
using testing::ScratchFolder;

Dataset generate(const SyntheticGraph& graph) {
  const ScratchFolder folder;
  write_synthetic(graph, 0, folder / "graph");
  return import_data({{.path = folder / "graph"}});
}

bool is_simple_and_symmetric(const Graph& graph) {
  const Adjacency adjacency = graph.adjacency(0);
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    const std::span<const NodeId> row = adjacency.neighbors(node);
    if (std::ranges::adjacent_find(row, std::greater_equal()) != row.end()) return false;
    for (const NodeId other : row) {
      if (other == node || !std::ranges::binary_search(adjacency.neighbors(other), node)) return false;
    }
  }
  return true;
}

TEST_CASE("a synthetic graph has exactly the sizes asked for, and no repeat or self loop") {
  for (const SyntheticGraph& graph : {SyntheticGraph{20'000, 100'000, 7, 5}, SyntheticGraph{40, 780, 1, 2},
                                      SyntheticGraph{10, 0, 4, 10}, SyntheticGraph{5, 2, 3, 2}}) {
    CAPTURE(graph.nodes);
    const Dataset dataset = generate(graph);
    CHECK(dataset.graph.node_count() == graph.nodes);
    CHECK(dataset.graph.edge_count() == graph.edges);
    CHECK(dataset.features[0].dense.width == graph.features);
    CHECK(dataset.split.train.size() == graph.nodes * 3 / 5);
    CHECK(dataset.split.val.size() == graph.nodes / 5);
    CHECK(dataset.split.test.size() == graph.nodes / 5);
    CHECK(is_simple_and_symmetric(dataset.graph));
  }
}

TEST_CASE("a synthetic graph's bytes depend on the seed and not on the number of threads") {
  const SyntheticGraph graph = {40'000, 200'000, 5, 4};
  const ScratchFolder folder;
  with_threads(1, [&] { write_synthetic(graph, 1, folder / "serial"); });
  with_threads(5, [&] { write_synthetic(graph, 1, folder / "threaded"); });
  write_synthetic(graph, 2, folder / "other");
  for (const std::string name : {"edge_index", "x", "y", "train_idx", "val_idx", "test_idx"}) {
    CAPTURE(name);
    const std::string serial = folder.read("serial/" + name + ".npy");
    CHECK((serial == folder.read("threaded/" + name + ".npy")));
    CHECK((serial != folder.read("other/" + name + ".npy")));
  }
}

// The figures are those of the same model when NumPy draws it.
TEST_CASE("arxiv-like has the degrees, classes and signal of its recipe") {
  const SyntheticPreset& preset = synthetic_presets().front();
  REQUIRE(preset.name == "arxiv-like");
  const Dataset dataset = generate(preset.graph);
  const Adjacency adjacency = dataset.graph.adjacency(0);
  const DenseFeatures& dense = dataset.features[0].dense;
  std::vector<std::size_t> degrees;
  std::vector<double> sums(dense.width);
  double alike = 0;
  double members = 0;
  double squares = 0;
  for (NodeId node = 0; node < preset.graph.nodes; ++node) {
    degrees.push_back(adjacency.degree(node));
    for (const NodeId other : adjacency.neighbors(node))
      alike += dataset.labels[other] == dataset.labels[node];
    if (dataset.labels[node] != 0) continue;
    ++members;
    for (std::size_t column = 0; column < dense.width; ++column) {
      sums[column] += dense.floats[node * dense.width + column];
      squares += std::pow(dense.floats[node * dense.width + column], 2);
    }
  }
  double signal = 0;
  for (const double sum : sums) signal = std::hypot(signal, sum / members);
  std::ranges::sort(degrees);
  CHECK(dataset.classes.size() == 40);
  CHECK(dataset.split.train.size() == 91'445);
  CHECK(degrees[degrees.size() / 2] == 7);
  CHECK(degrees[degrees.size() * 99 / 100] == Approx(103).epsilon(0.04));
  CHECK(members == Approx(0.089 * 169'343).epsilon(0.03));
  CHECK(alike == Approx(0.541 * 2'315'598).epsilon(0.02));
  CHECK(signal == Approx(1.47).epsilon(0.02));
  CHECK(squares / members == Approx(128 + 1.6 * 1.6).epsilon(0.01));
}

TEST_CASE("impossible sizes are refused before anything is written") {
  const ScratchFolder folder;
  const auto refusal = [&](const SyntheticGraph& graph) {
    return testing::error_text<ConfigError>([&] { write_synthetic(graph, 0, folder / "graph"); });
  };
  CHECK(contains(refusal({1, 0, 1, 2}), "nodes cannot be 1"));
  CHECK(contains(refusal({std::size_t{1} << 32, 0, 1, 2}), "nodes cannot be 4294967296"));
  CHECK(contains(refusal({10, 0, 0, 2}), "features cannot be 0"));
  CHECK(contains(refusal({10, 0, 1, 11}), "ask for 2 to 10 classes"));
  CHECK(contains(refusal({10, 46, 1, 2}), "at most 44 edges"));
  CHECK(contains(refusal({10, 7, 1, 2}), "cannot be odd"));
  CHECK(contains(refusal({10, 0, 1, 2, 0.9, 0.2}), "add up to at most 1"));
  CHECK(contains(refusal({10, 0, 1, 2, 0.01, 0.2}), "a node to train on"));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a synthetic graph that could not be finished does not open") {
  const ScratchFolder folder;
  folder.write("edge_index.npy", "of an earlier graph");
  folder.write("y.npy/in the way", "");
  CHECK_THROWS_AS(write_synthetic({10, 4, 1, 2}, 0, folder.path()), ResourceError);
  CHECK_FALSE(is_numpy_folder(folder.path()));
}

}  // namespace
}  // namespace gnntrain
