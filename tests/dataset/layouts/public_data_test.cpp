#include "dataset/layouts/layout_fixture.h"
#include "support/test_data.h"

namespace gnntrain::testing {
namespace {

DataConfig at(const std::string& name) { return {.path = test_data("datasets/" + name), .undirected = true}; }

TEST_CASE("Cora is the same data set in NumPy's, OGB's and DGL's layout" * needs_test_data()) {
  const Dataset expected = load_dataset(at("cora"), 0);
  for (const char* name : {"cora-ogb", "cora-dgl-csv"}) {
    const Dataset dataset = load_dataset(at(name), 0);
    CHECK(neighbors_of(dataset) == neighbors_of(expected));
    CHECK(features_of(dataset) == features_of(expected));
    CHECK(values_of(dataset.labels) == values_of(expected.labels));
    CHECK(dataset.split.train == expected.split.train);
    CHECK(dataset.split.val == expected.split.val);
    CHECK(dataset.split.test == expected.split.test);
  }
}

TEST_CASE("published files have their published sizes" * needs_test_data()) {
  const LogCapture log;
  struct Sizes {
    const char* name;
    std::size_t nodes, edges, features, classes;
  };
  for (const Sizes& expected : {Sizes{"cora-graphlearn", 2708, 10556, 1433, 7},
                                {"cora-gnn-benchmark/cora.npz", 2708, 10556, 1433, 7},
                                {"cora-ml", 2995, 16316, 2879, 7},
                                {"amazon-photo/amazon_co_buy_photo.zip", 7650, 238163, 745, 8},
                                {"tolokers", 11758, 1038000, 10, 2},
                                {"minesweeper", 10000, 78804, 7, 2},
                                {"chameleon-filtered", 890, 17708, 2325, 5},
                                {"snap-email-eu-core", 1005, 32770, 0, 42},
                                {"snap-ca-grqc", 5242, 28980, 0, 0},
                                {"matrix-market/karate.mtx", 34, 156, 0, 0},
                                {"matrix-market/netscience.mtx", 1589, 5484, 0, 0}}) {
    INFO(std::string(expected.name));
    const StoredGraph stored = read_layout({at(expected.name)});
    CHECK(stored.graph.node_count() == expected.nodes);
    CHECK(stored.graph.edge_count() == expected.edges);
    CHECK((stored.types[0].features.empty() ? 0 : stored.types[0].features[0].values.width()) ==
          expected.features);
    CHECK(stored.classes.size() == expected.classes);
  }
  CHECK(contains(error_text<DataError>([] { read_layout({at("ogbg-molbace")}); }), "several graphs"));
}

}  // namespace
}  // namespace gnntrain::testing
