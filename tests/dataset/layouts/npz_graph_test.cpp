#include "dataset/layouts/layout_fixture.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

std::string pickled() { return npy<char>("|O", {'x'}); }

NpzMembers benchmark(const std::string& adj, const std::string& attr) {
  return {{adj + "data", npy_floats({1, 1})},
          {adj + "indices", npy_integers({1, 2})},
          {adj + "indptr", npy_integers({0, 2, 2, 2})},
          {adj + "shape", npy_integers({3, 3})},
          {attr + "data", npy_floats({7})},
          {attr + "indices", npy_integers({1})},
          {attr + "indptr", npy_integers({0, 0, 1, 1})},
          {attr + "shape", npy_integers({3, 2})},
          {"labels", npy_integers({2, 0, 2})},
          {"metadata", pickled()}};
}

TEST_CASE_FIXTURE(LayoutFiles, "gnn-benchmark's files load under both spellings, with their names") {
  for (NpzMembers members : {benchmark("adj_", "attr_"), benchmark("adj_matrix.", "attr_matrix.")}) {
    members.emplace_back("class_names", npy<char>("|S1", {'a', 'b', 'c'}));
    members.emplace_back("node_names", npy<char>("|S1", {'x', 'y', 'z'}));
    write("set/g.npz", npz(members));
    const Dataset dataset = load({"split={train: 1, val: 0}"});
    CHECK(neighbors_of(dataset) == Neighbors{{}, {0}, {0}});
    CHECK(features_of(dataset) == Matrix{{0, 0}, {0, 7}, {0, 0}});
    CHECK(dataset.classes == Names{"a", "c"});
    CHECK(id_of(2) == "z");
    CHECK(contains(data_error({"split={index: 0}"}), "no split of its own"));
  }
}

TEST_CASE_FIXTURE(LayoutFiles, "gnn-benchmark's features become dense unless they are mostly zero") {
  NpzMembers members = benchmark("adj_", "attr_");
  members[5].second = npy_integers({0});
  members[7].second = npy_integers({3, 1});
  write("set/g.npz", npz(members));
  CHECK(values_of(read_layout({config()}).types[0].features.at(0).values.dense.floats) ==
        std::vector<float>{0, 7, 0});
}

TEST_CASE_FIXTURE(LayoutFiles, "pickled names are passed over, and pickled labels stop") {
  NpzMembers members = benchmark("adj_", "attr_");
  members.emplace_back("node_names", pickled());
  write("set/g.npz", npz(members));
  CHECK(id_of(2) == "2");
  members[8].second = pickled();
  CHECK(contains(error_with("set/g.npz", npz(members)), "g.npz[labels]: error"));
}

TEST_CASE_FIXTURE(LayoutFiles, "a heterophilous file is undirected, and data.split.index picks its masks") {
  using Mask = std::vector<char>;
  write("set/g.npz", npz({{"node_features", npy_floats({1, 2, 3}, {3, 1})},
                          {"node_labels", npy_integers({0, 1, 0})},
                          {"edges", npy_integers({0, 1, 2, 0}, {2, 2})},
                          {"train_masks", npy("|b1", Mask{1, 0, 0, 1, 0, 0}, {2, 3}, true)},
                          {"val_masks", npy("|b1", Mask{0, 1, 0, 0, 0, 1}, {2, 3})},
                          {"test_masks", npy("|b1", Mask{0, 0, 1, 1, 0, 0}, {2, 3})}}));
  CHECK(neighbors_of(load()) == Neighbors{{1, 2}, {0}, {0}});
  CHECK(neighbors_of(load({"undirected=false"})) == Neighbors{{2}, {0}, {}});
  CHECK(load().split.train == Nodes{0});
  CHECK(contains(data_error({"split={index: 2}"}), "this data has 2 splits"));
  CHECK(contains(config_error({"split={index: 1, train: 0.5}"}), "both an index and shares"));

  write("config.yaml", resolved({"split={index: 1}"}));
  const SplitIds split = load().split;
  CHECK(Neighbors{split.train, split.val, split.test} == Neighbors{{1}, {2}, {0}});
}

}  // namespace
}  // namespace gnntrain::testing
