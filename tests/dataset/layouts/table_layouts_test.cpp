#include "dataset/layouts/layout_fixture.h"

namespace gnntrain::testing {
namespace {

struct GraphLearn : LayoutFiles {
  GraphLearn() {
    write("set/node_table", kHeader + "70\t1\t3\t1:2\n9223372036854775807\t1\t4\t3:4\n5\t1\t-1\t5:6.5\n");
    write("set/edge_table", "src_id: int64\tdst_id: int64\tweight: double\n70\t5\t0.0\n");
    write("set/train_table", "id:int64\tweight:float\n9223372036854775807\t1.0\n");
    write("set/test_table", "id:int64\n70\n");
  }

  const std::string kHeader = "a:int64\tb:float\tc:int32\td:string\n";
};

TEST_CASE_FIXTURE(GraphLearn, "graph-learn's columns go by their types, and a source hears its destination") {
  const Dataset dataset = load();
  CHECK(neighbors_of(dataset) == Neighbors{{2}, {}, {}});
  CHECK(features_of(dataset) == Matrix{{1, 2}, {3, 4}, {5, 6.5}});
  CHECK(values_of(dataset.labels) == std::vector{0, 1, kUnlabelled});
  CHECK(dataset.split.train == Nodes{1});
  CHECK(dataset.split.test == Nodes{0});
  CHECK(id_of(1) == "9223372036854775807");
  CHECK(contains(log.text(), "' is ignored"));
}

TEST_CASE_FIXTURE(GraphLearn, "faults in graph-learn's tables stop at their place") {
  const auto node_error = [&](const char* rows) { return error_with("set/node_table", kHeader + rows); };
  CHECK(contains(node_error("1\t1\t0\t1:2\n2\t1\t0\t1\n"), "node_table:3: error: this row has 1 attributes"));
  CHECK(contains(node_error("1\t1\t0\t1:red\n"), "attribute 1 is 'red'"));
  CHECK(contains(node_error("1\t1\t0\t1,234\n"), "attribute 0 is '1,234'"));
  CHECK(contains(error_with("set/node_table", ""), "not those of a node table"));
  CHECK(contains(error_with("set/train_table", "70\n"), "'70', which is not name:type"));
  CHECK(contains(error_with("set/test_table", "id:int64\n6\n"), "test_table:2: error: the id '6'"));
  CHECK(contains(error_with("set/edge_table", "s:int64\td:int64\n70\t6\n"), "not data.path"));
}

struct Dgl : LayoutFiles {
  Dgl() {
    write("set/meta.yaml",
          "dataset_name: d\nseparator: '|'\nnode_data:\n- {file_name: n.csv, node_id_field: key}\n"
          "edge_data:\n- {file_name: e.csv, src_id_field: a, dst_id_field: b}\n");
    write("set/n.csv",
          "|key|age|label|train_mask|test_mask|feat\n0|x|30|1|True|False|1,234\n1|y|40|0|0|1|\"[2, 3]\"\n");
    write("set/e.csv", "b|a\nx|y\n");
  }
};

TEST_CASE_FIXTURE(Dgl, "meta.yaml gives the files, separator and id columns of a DGL data set") {
  const Dataset dataset = load();
  CHECK(neighbors_of(dataset) == Neighbors{{1}, {}});
  CHECK(features_of(dataset) == Matrix{{1, 234}, {2, 3}});
  CHECK(dataset.split.train == Nodes{0});
  CHECK(dataset.split.test == Nodes{1});
  CHECK(id_of(1) == "y");
  CHECK(contains(log.text(), "column 'age' is ignored"));
}

TEST_CASE_FIXTURE(Dgl, "without feat, a DGL data set's other columns are the features, but never its masks") {
  write("set/n.csv", "key|age|label|train_mask\nx|30|1|1\ny|40|0|0\n");
  CHECK(features_of(load()) == Matrix{{-1}, {1}});
}

TEST_CASE_FIXTURE(Dgl, "faults in a DGL data set stop at their place") {
  CHECK(contains(error_with("set/meta.yaml", "a: [\n"), "cannot read this YAML"));
  CHECK(contains(error_with("set/meta.yaml", "words"), "no list node_data"));
  CHECK(contains(error_with("set/meta.yaml", "node_data: [{file_name: a}, {file_name: b}]"), "2 types"));
  CHECK(contains(error_with("set/n.csv", "key,label,feat\nx,1,1\n"), "separator in meta.yaml"));
  CHECK(contains(error_with("set/n.csv", "key|label|feat\nx|1|1\ny|#REF!|2\n"), "not a class number"));
  CHECK(contains(error_with("set/n.csv", "key|feat\nx|1\n"), "no column 'label'"));
  CHECK(contains(error_with("set/n.csv", "key|graph_id|label\nx|0|1\ny|1|1\n"), "n.csv:3: error: this data"));
  CHECK(contains(error_with("set/n.csv", "key|label|feat|train_mask\nx|1|1|2\n"), "write True or False"));
}

}  // namespace
}  // namespace gnntrain::testing
