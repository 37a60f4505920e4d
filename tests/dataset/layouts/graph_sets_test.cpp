// The layouts of many graphs, and the edge features of layouts.
#include "dataset/layouts/layout_fixture.h"
#include "experiment/experiment.h"
#include "graph/builder.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

struct GraphSets : LayoutFiles {
  Dataset graphs(const std::string& task = "graph_classification") const {
    write("graphs.yaml",
          "data: {path: set, cache: false, undirected: false, split: {train: 1, val: 0}}\ntask: {type: " +
              task + "}\n");
    const Experiment experiment = read_experiment({(*this / "graphs.yaml").string()});
    return import_task(experiment, task_request(experiment))->dataset();
  }

  std::string refusal(std::string_view name, std::string_view content) const {
    const std::string good = read(name);
    write(name, content);
    const std::string text = error_text<DataError>([&] { graphs(); });
    write(name, good);
    return text;
  }
};

// The row of features of each edge, in the graph's order.
Matrix edge_rows(const Dataset& dataset) {
  const NodeFeatures& values = dataset.edge_features.at(0).values;
  const EdgeList none;
  const Matrix rows = features_of(
      {.graph = build_graph({{"edge", std::ranges::max(dataset.graph.ids()) + 1}}, {{"none"}}, {&none, 1}),
       .features = {values}});
  Matrix ordered;
  for (const EdgeId id : dataset.graph.ids()) ordered.push_back(rows.at(id));
  return ordered;
}

// A path of three nodes, a node by itself, and a pair.
void check_three_graphs(const Dataset& dataset) {
  CHECK(neighbors_of(dataset) == Neighbors{{}, {0}, {1}, {}, {5}, {}});
  CHECK(values_of(dataset.graphs.members.at(0).offsets) == Nodes{0, 3, 4, 6});
  CHECK(features_of(dataset) == Matrix{{1, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}, {1, 0}});
  CHECK(edge_rows(dataset) == Matrix{{1, 0}, {0, 1}, {1, 0}});
  CHECK(values_of(dataset.labels) == std::vector{1, 0, 1});
}

}  // namespace

TEST_CASE_FIXTURE(GraphSets, "a TU folder gives its graphs, with labels as categories") {
  write("set/Toy_A.txt", "6, 5\n2, 3\n1, 2\n");
  write("set/Toy_edge_labels.txt", "0\n7\n0\n");
  write("set/Toy_graph_indicator.txt", "1\n1\n1\n2\n3\n3\n");
  write("set/Toy_graph_labels.txt", "1\n-1\n1\n");
  write("set/Toy_node_labels.txt", "3\n8\n3\n3\n8\n3\n");
  check_three_graphs(graphs());
  CHECK(graphs().classes == Names{"-1", "1"});
  write("set/Toy_graph_attributes.txt", "0.5\n1.5\n4\n");
  CHECK(values_of(graphs("graph_regression").targets.numbers) == std::vector{0.5, 1.5, 4.0});

  CHECK(contains(refusal("set/Toy_A.txt", "6, 5\n2, 3\n1, 4\n"), "graph"));
  CHECK(contains(refusal("set/Toy_A.txt", "6, 5\n2, 3\n0, 1\n"), "Toy_A.txt"));
  CHECK(contains(refusal("set/Toy_edge_labels.txt", "0\n7\n"), "Toy_edge_labels.txt"));
  CHECK(contains(refusal("set/Toy_graph_labels.txt", "1\n-1\n"), "Toy_graph_labels.txt"));
  CHECK(contains(data_error(), "graph_classification"));
}

TEST_CASE_FIXTURE(GraphSets, "among a TU folder's class numbers, NaN is no label and a word is a fault") {
  write("set/Toy_A.txt", "");
  write("set/Toy_graph_indicator.txt", "1\n2\n3\n4\n");
  write("set/Toy_graph_labels.txt", "1\nNaN\n-1\nn/a\n");
  CHECK(values_of(graphs().labels) == std::vector{1, kUnlabelled, 0, kUnlabelled});
  CHECK(contains(log.text(), "Toy_A.txt: there are no edges"));
  CHECK(contains(refusal("set/Toy_graph_labels.txt", "1\nx 1\n-1\n1\n"),
                 "Toy_graph_labels.txt:2: error: 'x 1'"));
  write("set/Toy_graph_labels.txt", "yes\nno\nnan\nno\n");
  CHECK(graphs().classes == Names{"no", "yes"});
}

TEST_CASE_FIXTURE(GraphSets, "a comma at the end of every line of a layout's file makes no column") {
  write("set/raw/edge.csv", "1,2,\n0,1,\n1,0,\n");
  write("set/raw/edge-feat.csv", "7,\n0,\n0,\n");
  write("set/raw/num-node-list.csv", "3,\n1,\n2,\n");
  write("set/raw/num-edge-list.csv", "2,\n0,\n1,\n");
  write("set/raw/node-feat.csv", "3,\n8,\n3,\n3,\n8,\n3,\n");
  write("set/raw/graph-label.csv", "1,\n0,\n1,\n");
  check_three_graphs(graphs());
  write("set/raw/graph-label.csv", "1,1,\n0,1,\n1,0,\n");
  CHECK(graphs().classes.size() == 3);
}

TEST_CASE_FIXTURE(GraphSets, "OGB's graphs number their nodes each from 0, and may lack some labels") {
  write("set/raw/edge.csv", "1,2\n0,1\n1,0\n");
  write("set/raw/edge-feat.csv", "7\n0\n0\n");
  write("set/raw/num-node-list.csv", "3\n1\n2\n");
  write("set/raw/num-edge-list.csv", "2\n0\n1\n");
  write("set/raw/node-feat.csv", "3\n8\n3\n3\n8\n3\n");
  write("set/raw/graph-label.csv", "1\n0\n1\n");
  check_three_graphs(graphs());
  CHECK(contains(refusal("set/raw/edge.csv", "1,2\n0,1\n2,0\n"), "edge.csv"));
  CHECK(contains(refusal("set/raw/num-edge-list.csv", "2\n0\n2\n"), "edge"));

  write("set/raw/graph-label.csv", "1,\n0,1\nnan,0\n");
  CHECK(values_of(graphs().targets.flags) == std::vector<std::uint8_t>{1, kNoFlag, 0, 1, kNoFlag, 0});
}

TEST_CASE_FIXTURE(GraphSets,
                  "a NumPy folder's edge_attr.npy has a row for each edge, which its reverse shares") {
  write("set/edge_index.npy", npy_integers({2, 0, 1, 1}, {2, 2}));
  write("set/x.npy", npy_floats({1, 2, 3}, {3, 1}));
  write("set/y.npy", npy_integers({0, 1, 0}));
  write("set/edge_attr.npy", npy_floats({5, 6, 7, 8}, {2, 2}));
  CHECK(edge_rows(load()) == Matrix{{7, 8}, {5, 6}});
  CHECK(edge_rows(load({"undirected=true"})) == Matrix{{7, 8}, {7, 8}, {5, 6}, {5, 6}});
  CHECK(load({"edge_features=false"}).edge_features.empty());
  CHECK(contains(error_with("set/edge_attr.npy", npy_floats({5, 6, 7}, {3, 1})), "edge_attr.npy"));
}

}  // namespace gnntrain::testing
