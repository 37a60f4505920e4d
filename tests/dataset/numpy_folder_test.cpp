#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "base/parallel.h"
#include "dataset/formats/numpy_edges.h"
#include "dataset/formats/readers.h"
#include "dataset/import.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/numpy_files.h"
#include "support/scratch_folder.h"
#include "support/test_data.h"
#include "support/values.h"

namespace gnntrain {
namespace {

using testing::contains;
using testing::npy;
using testing::npy_floats;
using testing::npy_integers;
using testing::values_of;
using Nodes = std::vector<NodeId>;
using Labels = std::vector<std::int32_t>;

// The path 0 -> 1 -> 2 -> 3, with no split.
class PathFolder : public testing::ScratchFolder {
 public:
  PathFolder() {
    write("edge_index.npy", npy_integers({0, 1, 2, 1, 2, 3}, {2, 3}));
    write("x.npy", npy_floats({1, 2, 3, 4}, {4, 1}));
    write("y.npy", npy_integers({0, 1, 0, 1}));
  }

  Dataset load(bool undirected = false) const {
    return import_data({{.path = path(), .undirected = undirected}});
  }

  Dataset load_with(std::string_view name, std::string_view bytes) const {
    write(name, bytes);
    return load();
  }

  std::string refusal() const {
    return testing::error_text<DataError>([&] { load(); });
  }

  std::string refusal_with(std::string_view name, std::string_view bytes) const {
    write(name, bytes);
    return refusal();
  }
};

Nodes neighbors(const Dataset& dataset, NodeId node) {
  return values_of(dataset.graph.adjacency(0).neighbors(node));
}

TEST_CASE("a NumPy folder gives its graph, features and labels, and no split unless it has one") {
  const PathFolder folder;
  CHECK(is_numpy_folder(folder.path()));
  CHECK_FALSE(is_numpy_folder(folder / "x.npy"));
  const Dataset dataset = folder.load();
  CHECK(neighbors(dataset, 0).empty());
  CHECK(neighbors(dataset, 1) == Nodes{0});
  CHECK(values_of(dataset.features.at(0).dense.floats) == std::vector<float>{1, 2, 3, 4});
  CHECK(values_of(dataset.labels) == Labels{0, 1, 0, 1});
  CHECK(dataset.split.train.empty());
  CHECK(neighbors(folder.load(true), 1) == Nodes{0, 2});
}

TEST_CASE("a folder's float32 features are mapped, not copied") {
  const PathFolder folder;
  const Dataset dataset = folder.load();
  std::fstream(folder / "x.npy", std::ios::in | std::ios::out).seekp(-4, std::ios::end).write("\0\0\0\0", 4);
  CHECK(dataset.features[0].dense.floats.back() == 0);
}

TEST_CASE("edges may be rows or columns, in either order and of any integer type") {
  for (const std::string& bytes : {npy<std::int32_t>("<i4", {0, 1, 1, 2, 2, 3}, {3, 2}),
                                   npy<std::uint8_t>("|u1", {0, 1, 1, 2, 2, 3}, {2, 3}, true),
                                   npy<std::int16_t>("<i2", {0, 1, 2, 1, 2, 3}, {3, 2}, true)}) {
    const Dataset dataset = PathFolder().load_with("edge_index.npy", bytes);
    CHECK(dataset.graph.edge_count() == 3);
    for (const NodeId node : {1U, 2U, 3U}) CHECK(neighbors(dataset, node) == Nodes{node - 1});
  }
}

TEST_CASE("edges that are not pairs of integers are refused") {
  const PathFolder folder;
  CHECK(contains(folder.refusal_with("edge_index.npy", npy_floats({0, 1}, {2, 1})), "edges are float32"));
  CHECK(contains(folder.refusal_with("edge_index.npy", npy_integers({0, 1, 2}, {1, 3})),
                 "int64 of shape [1, 3]"));
}

TEST_CASE("a NumPy edge to an unlisted node stops with file, row, id and count") {
  const PathFolder folder;
  CHECK(contains(folder.refusal_with("edge_index.npy", npy_integers({0, 1, 9, 1, 4, 9}, {2, 3})),
                 "edge_index.npy: error: edge 1 has the target 4, but the nodes are 0 to 3 "
                 "(edges with an unknown node: 2 of 3)"));
  CHECK(contains(folder.refusal_with("edge_index.npy", npy<std::int32_t>("<i4", {0, 1, 1, 2, -1, 3}, {3, 2})),
                 "edge 2 has the source -1"));
  CHECK(contains(folder.refusal_with("edge_index.npy", npy_integers({0, std::int64_t{1} << 32}, {2, 1})),
                 "edge 0 has the target 4294967296"));
}

TEST_CASE("the first bad edge of a long list is reported for any number of threads") {
  std::vector<std::int64_t> ids(400'000);
  ids[150'000] = ids[200'000 + 32'000] = ids[32'768] = 7;
  const PathFolder folder;
  folder.write("edge_index.npy", npy_integers(ids, {2, 200'000}));
  for (const std::size_t threads : {1U, 5U}) {
    with_threads(threads, [&] {
      CHECK(contains(folder.refusal(), "edge 32000 has the target 7"));
      CHECK(contains(folder.refusal(), "3 of 200000"));
    });
  }
}

TEST_CASE("the last of over 2^32 edges is read from its file") {
  constexpr std::size_t kEdges = (std::size_t{1} << 32) + 5;
  const testing::ScratchFolder folder;
  const auto path =
      folder.write("edges.npy", format_npy_header("|u1", std::array<std::size_t, 2>{kEdges, 2}));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + 2 * kEdges - 2);
  std::ofstream(path, std::ios::app) << "\2\3";
  const NumpyEdges edges(NpyArray(path), 4, false);
  Nodes ends(2);
  edges.read(edges.size() - 1, {ends.data(), 1}, {ends.data() + 1, 1});
  CHECK(ends == Nodes{2, 3});
}

TEST_CASE("a NumPy folder without edges warns and loads") {
  const testing::LogCapture log;
  CHECK(PathFolder().load_with("edge_index.npy", npy<double>("<f8", {})).graph.node_count() == 4);
  CHECK(contains(log.text(), "edge_index.npy: there are no edges"));
}

TEST_CASE("classes are the labels that occur, in numeric order") {
  const Dataset dataset =
      PathFolder().load_with("y.npy", npy_integers({10, 9, 1'000'000'000'000, 9}, {4, 1}));
  CHECK(dataset.classes == std::vector<std::string>{"9", "10", "1000000000000"});
  CHECK(values_of(dataset.labels) == Labels{1, 0, 2, 0});
}

TEST_CASE("a node labelled NaN or -1 stays a neighbour and leaves the split") {
  for (const std::string& labels : {npy_floats({0, NAN, 1, -0.0F}), npy_integers({0, -1, 1, 0})}) {
    const PathFolder folder;
    folder.write("train_idx.npy", npy_integers({2, 1, 0}));
    const testing::LogCapture log;
    const Dataset dataset = folder.load_with("y.npy", labels);
    CHECK(values_of(dataset.labels) == Labels{0, kUnlabelled, 1, 0});
    CHECK(dataset.classes == std::vector<std::string>{"0", "1"});
    CHECK(neighbors(dataset, 2) == Nodes{1});
    CHECK(dataset.split.train == Nodes{0, 2});
    CHECK(contains(log.text(), "train_idx.npy: left out 1 of its nodes"));
  }
}

TEST_CASE("labels that are neither classes nor flags are refused") {
  const PathFolder folder;
  CHECK(contains(folder.refusal_with("y.npy", npy_floats({0, 1, 0.5, 1})), "y.npy: error: row 2 is 0.5"));
  CHECK(contains(folder.refusal_with("y.npy", npy_integers({0, 1, 1, 0, 0, 2, 1, 0}, {4, 2})),
                 "2 in row 2, column 1 is neither 0 nor 1"));
  CHECK(contains(folder.refusal_with("y.npy", npy_integers({-1, -1, -1, -1})), "no node has a label"));
  CHECK(contains(folder.refusal_with("y.npy", npy_integers({0, 1, 0})), "4 rows of features, but 3 labels"));
}

TEST_CASE("a side of the split may be a list, a boolean mask or a mask of integers") {
  const PathFolder folder;
  folder.write("train_idx.npy", npy_integers({3, 0, 3}, {1, 3}));
  folder.write("valid_mask.npy", npy<std::uint8_t>("|b1", {0, 1, 0, 0}));
  folder.write("test_mask.npy", npy_integers({0, 0, 1, 0}));
  const testing::LogCapture log;
  const SplitIds split = folder.load().split;
  CHECK(split.train == Nodes{0, 3});
  CHECK(split.val == Nodes{1});
  CHECK(split.test == Nodes{2});
  CHECK(contains(log.text(), "train_idx.npy: 1 entries repeat a node"));
}

TEST_CASE("a NumPy folder's training split may be neither missing nor empty beside the other sides") {
  const PathFolder folder;
  CHECK(contains(folder.refusal_with("test_idx.npy", npy_integers({3})), "the split has no train_idx.npy"));
  CHECK(contains(folder.refusal_with("train_idx.npy", npy<double>("<f8", {})),
                 "train_idx.npy: error: the training split has no labelled node"));
}

TEST_CASE("a split that overlaps, leaves the graph or has the wrong shape is refused") {
  const PathFolder folder;
  folder.write("train_idx.npy", npy_integers({0, 2}));
  CHECK(contains(folder.refusal_with("val_idx.npy", npy_integers({1, 2})),
                 "row 1 names node 2, which is also in " + (folder / "train_idx.npy").string()));
  CHECK(contains(folder.refusal_with("val_idx.npy", npy_integers({1, 4})),
                 "row 1 is 4, but the nodes are 0 to 3"));
  CHECK(
      contains(folder.refusal_with("val_idx.npy", npy<std::uint8_t>("|b1", {0, 1})), "a mask of 4 booleans"));
  CHECK(contains(folder.refusal_with("val_idx.npy", npy_floats({1})), "float32 of shape [1]"));
}

TEST_CASE("a missing, ambiguous or dangling file of a NumPy folder is named") {
  const PathFolder folder;
  CHECK(contains(folder.refusal_with("x.npz", ""), "both x.npy and x.npz are here"));
  std::filesystem::remove(folder / "x.npz");
  std::filesystem::create_symlink("elsewhere", folder / "train_idx.npy");
  CHECK(contains(folder.refusal(), "train_idx.npy: error: cannot read"));
  std::filesystem::remove(folder / "x.npy");
  CHECK(contains(folder.refusal(), "neither x.npy nor x.npz"));
  std::filesystem::remove(folder / "y.npy");
  CHECK(contains(folder.refusal(), "y.npy: error: cannot read"));
}

TEST_CASE("the Planetoid folders load with their published sizes" * testing::needs_test_data()) {
  using Sizes = std::array<std::size_t, 8>;
  const auto sizes = [](const std::string& name) {
    const Dataset dataset =
        import_data({{.path = testing::test_data("datasets/" + name), .undirected = true}});
    return Sizes{dataset.graph.node_count(),
                 dataset.graph.edge_count(),
                 dataset.features[0].sparse.width,
                 dataset.classes.size(),
                 dataset.split.train.size(),
                 dataset.split.val.size(),
                 dataset.split.test.size(),
                 static_cast<std::size_t>(std::ranges::count(dataset.labels, kUnlabelled))};
  };
  CHECK(sizes("cora") == Sizes{2708, 10556, 1433, 7, 140, 500, 1000, 0});
  CHECK(sizes("citeseer") == Sizes{3327, 9104, 3703, 6, 120, 500, 1000, 15});
  CHECK(sizes("pubmed") == Sizes{19717, 88648, 500, 3, 60, 500, 1000, 0});
}

}  // namespace
}  // namespace gnntrain
