#include "dataset/layouts/layout_fixture.h"

namespace gnntrain::testing {
namespace {

struct EdgeFiles : LayoutFiles {
  EdgeFiles() { write("config.yaml", "data: {path: set, split: {train: 1, val: 0}}\n"); }

  const std::string kBanner = "%%MatrixMarket matrix coordinate pattern general\n";
};

TEST_CASE_FIXTURE(EdgeFiles, "a SNAP list takes the labels beside it, and a one-hot feature for each node") {
  write("set/g.txt", "# Directed graph: \"g\r\n50\t7\r\n\r\n# more edges\r\n7 9");
  write("set/g2-labels.txt", "1 1\n");
  CHECK(contains(data_error(), "3 nodes and 2 edges has no labels"));
  write("set/g-team-labels.txt", "9 1\n50 0\n3 1\n");
  const Dataset dataset = load();
  CHECK(neighbors_of(dataset) == Neighbors{{}, {0}, {1}, {}});
  CHECK(values_of(dataset.labels) == std::vector{0, kUnlabelled, 1, 1});
  CHECK(features_of(dataset)[2] == std::vector<float>{0, 0, 1, 0});
  CHECK(id_of(0) == "50");

  write("set/g.txt", "# Undirected graph: g\n50 7\n");
  CHECK(load({path_key("set/g.txt")}).graph.edge_count() == 2);
  CHECK(contains(error_with("set/g.txt", "1 2\n3\n"), "g.txt:2: error: expected 2 values, but found 1"));
  CHECK(contains(error_with("set/g.txt", "from to\n1 2\n"), "'from' is not a node's number"));
  write("set/other.txt", "1 2\n");
  CHECK(contains(data_error(), "there are 2 graphs here"));
}

TEST_CASE_FIXTURE(EdgeFiles,
                  "the labels beside an edge list may be flags, and have ids that are written as floats") {
  write("set/g.txt", "1 2\n2 3\n");
  write("set/g-labels.txt", "3\t1,0,1\n1\t0,1,1\n");
  CHECK(load().targets.kind == LabelKind::flags);
  CHECK(values_of(load().targets.flags) == std::vector<std::uint8_t>{0, 1, 1, 0, 0, 0, 1, 0, 1});
  write("set/g-labels.txt", "3.0 0\n1.000000e+00 1\n");
  CHECK(values_of(load().labels) == std::vector{1, kUnlabelled, 0});
}

TEST_CASE_FIXTURE(EdgeFiles, "a Matrix Market file counts from 1, and is undirected if symmetric") {
  write("set/set.mtx", "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 2\n2 1 .5\n2 2 1\n");
  write("set/set_coord.mtx", "%%MatrixMarket matrix array real general\n");
  write("set/set.node_labels", "1,5\n3,6\n");
  CHECK(neighbors_of(load()) == Neighbors{{1}, {0, 1}, {}});
  CHECK(values_of(load().labels) == std::vector{0, kUnlabelled, 1});
  CHECK(id_of(2) == "3");
  write("set/set.mtx", kBanner + "3 3 1\n2 1\n");
  CHECK(neighbors_of(load()) == Neighbors{{1}, {}, {}});

  CHECK(contains(error_with("set/set.mtx", kBanner + "3 3 2\n2 1\n"), "1 entries, but 2 are announced"));
  CHECK(contains(error_with("set/set.mtx", kBanner + "3 3 1\n0 1\n"), "set.mtx:3: error: '0' is not a node"));
  CHECK(contains(error_with("set/set.mtx", kBanner + "3 4 0\n"), "the matrix is 3 by 4"));
  CHECK(contains(error_with("set/set.mtx", kBanner), "expected the numbers of rows"));
  CHECK(contains(error_with("set/set.node_labels", "0,5\n1,6\n"), "the id '0' is no node"));
  CHECK(contains(data_error({path_key("set/set_coord.mtx")}), "does not announce a sparse matrix"));
}

}  // namespace
}  // namespace gnntrain::testing
