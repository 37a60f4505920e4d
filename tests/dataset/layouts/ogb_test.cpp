#include <limits>

#include "dataset/layouts/layout_fixture.h"
#include "support/archive_files.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

struct Ogb : LayoutFiles {
  Ogb() {
    for (const ArchiveMember& file : files) write(file.name, file.content);
  }

  std::vector<ArchiveMember> files = {{"set/raw/edge.csv", "0,1\n1,2\n"},
                                      {"set/raw/num-node-list.csv", "4\n"},
                                      {"set/raw/num-edge-list.csv", "2\n"},
                                      {"set/raw/node-feat.csv", "1,2\n3,4\n5,6\n7,-8e-1\n"},
                                      {"set/raw/node-label.csv", "5\n2.0\nnan\n5\n"},
                                      {"set/split/time/train.csv", "1\n0\n"},
                                      {"set/split/time/valid.csv", "2\n"},
                                      {"set/split/time/test.csv", "3\n"}};
};

void check_graph(const Dataset& dataset) {
  CHECK(neighbors_of(dataset) == Neighbors{{}, {0}, {1}, {}});
  CHECK(features_of(dataset) == Matrix{{1, 2}, {3, 4}, {5, 6}, {7, -0.8F}});
  CHECK(dataset.classes == Names{"2", "5"});
  CHECK(values_of(dataset.labels) == std::vector{1, 0, kUnlabelled, 1});
  CHECK(dataset.split.train == Nodes{0, 1});
  CHECK(dataset.split.val.empty());
  CHECK(dataset.split.test == Nodes{3});
}

TEST_CASE_FIXTURE(Ogb, "OGB's CSV and binary files give one graph") {
  check_graph(load());
  std::filesystem::remove_all(*this / "set/raw");
  write("set/raw/data.npz", npz({{"edge_index", npy_integers({0, 1, 1, 2}, {2, 2})},
                                 {"num_nodes_list", npy_integers({4})},
                                 {"node_feat", npy_floats({1, 2, 3, 4, 5, 6, 7, -0.8F}, {4, 2})}}));
  const float unlabelled = std::numeric_limits<float>::quiet_NaN();
  write("set/raw/node-label.npz", npz({{"node_label", npy_floats({5, 2, unlabelled, 5}, {4, 1})}}));
  check_graph(load());
}

TEST_CASE_FIXTURE(Ogb, "OGB's labels may be rows of flags, or numbers") {
  write("set/raw/node-label.csv", "1,1\n0,1\nnan,nan\n0,0\n");
  const Dataset flagged = load();
  CHECK(values_of(flagged.targets.flags) == std::vector<std::uint8_t>{1, 1, 0, 1, 0, 0, 0, 0});
  CHECK(flagged.split.val.empty());
  write("set/raw/node-label.csv", "-1.5\n2.5\n0\n7\n");
  const Dataset numbered = load_dataset(config(), 0, {.numeric_labels = true});
  CHECK(values_of(numbered.targets.numbers) == std::vector{-1.5, 2.5, 0.0, 7.0});
  CHECK(numbered.split.val == Nodes{2});
}

TEST_CASE_FIXTURE(Ogb, "OGB's labels are not read where none are needed") {
  for (const char* labels : {"nan\nnan\nnan\nnan\n", "0.5\n1\n2\n3\n"}) {
    write("set/raw/node-label.csv", labels);
    CHECK(read_layout({config(), {.needs_labels = false}}).graph.edge_count() == 2);
  }
}

TEST_CASE_FIXTURE(Ogb, "a layout is found inside an archive, and its faults name the member") {
  files.push_back({"README.txt", "Words."});
  files.push_back({"__MACOSX/set/._raw", ""});
  write("set.zip", archive_bytes(ArchiveKind::zip, files));
  check_graph(load({path_key("set.zip")}));
  files[0].content = "0,1\n1,4\n";
  const std::string path = write("set.tar.gz", archive_bytes(ArchiveKind::tar_gz, files));
  CHECK(
      contains(data_error({path_key("set.tar.gz")}), path + "/set/raw/edge.csv:2: error: column 1 has '4'"));
}

TEST_CASE_FIXTURE(Ogb, "ogbn-products gains its reverse edges, unless the config says otherwise") {
  std::filesystem::rename(*this / "set/split/time", *this / "set/split/sales_ranking");
  CHECK(load().graph.edge_count() == 4);
  CHECK(load({"undirected=false"}).graph.edge_count() == 2);
}

TEST_CASE_FIXTURE(Ogb, "a pickled split stops only the run that needs it") {
  write("set/split/z/split_dict.pt", "pickle");
  check_graph(load());
  CHECK(contains(data_error({"split={index: 1}"}), "this split is a pickle"));
  CHECK(contains(data_error({"split={index: 2}"}), "choose from 0 to 1"));
  std::filesystem::remove_all(*this / "set/split/time");
  CHECK(load({"split={train: 1, val: 0}"}).split.train == Nodes{0, 1, 3});
}

TEST_CASE_FIXTURE(Ogb, "faults in OGB's files stop at their place") {
  CHECK(contains(error_with("set/raw/edge.csv", "0,1\n"), "1 rows, but the data set lists 2 edges"));
  CHECK(contains(error_with("set/raw/edge.csv", "0,1\n1.5,2\n"), "edge.csv:2: error: column 0 has '1.5'"));
  CHECK(contains(error_with("set/raw/node-feat.csv", "1,2\n3,inf\n"), "node-feat.csv:2: error: column 1"));
  CHECK(contains(error_with("set/raw/node-feat.csv", ""), "0 rows, but the data set lists 4 nodes"));
  CHECK(contains(error_with("set/raw/node-label.csv", "0\n0.5\n"), "'0.5', which is not a class number"));
  CHECK(contains(error_with("set/raw/node-label.csv", ""), "no node has a label"));
  CHECK(contains(error_with("set/split/time/test.csv", "3\n1\n"),
                 "test.csv:2: error: the node '1' is in both"));
  CHECK(contains(error_with("set/split/time/train.csv", ""), "the training split has no labelled node"));
}

TEST_CASE_FIXTURE(Ogb, "OGB's sets for other tasks are refused") {
  CHECK(contains(error_with("set/raw/num-node-list.csv", "2\n2\n"), "several graphs"));
  CHECK(contains(error_with("set/raw/node-label.csv", "0,1\n1,3\n"), "is neither 0 nor 1"));
  std::filesystem::remove(*this / "set/raw/node-label.csv");
  CHECK(contains(data_error(), "4 nodes and 2 edges has no labels"));
}

}  // namespace
}  // namespace gnntrain::testing
