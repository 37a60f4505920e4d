#include <doctest/doctest.h>

#include "support/data_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

using Neighbors = std::vector<std::vector<NodeId>>;
using Names = std::vector<std::string>;

TEST_CASE_FIXTURE(DataFiles, "huge integer ids make one node each") {
  nodes("id,x,label\n5,1,a\n1000000000000,0,b\n9223372036854775807,1,a\n");
  edges("source,target\n9223372036854775807,5\n5,1000000000000\n");
  CHECK(neighbors_of(load()) == Neighbors{{2}, {0}, {}});
}

TEST_CASE_FIXTURE(DataFiles, "one very long id among many short ones costs only its own length") {
  // Padding every id to this length would take 400 GB.
  const std::string long_id(4'000'000, 'x');
  std::string text = "id,x,label\n";
  for (int node = 0; node < 100'000; ++node) text += std::to_string(node) + ",1,a\n";
  nodes(text + long_id + ",0,b\n");
  edges("source,target\n" + long_id + ",7\n");
  CHECK(neighbors_of(load()).at(7) == std::vector<NodeId>{100'000});
}

TEST_CASE_FIXTURE(DataFiles, "007, 7 and NA are three ids") {
  nodes("id,x,label\n007,1,a\n7,0,b\nNA,1,a\n");
  edges("source,target\n007,7\nNA,007\n");
  CHECK(neighbors_of(load()) == Neighbors{{2}, {0}, {}});
}

TEST_CASE_FIXTURE(DataFiles, "a null, float or repeated id stops with its line") {
  nodes("id,x,label\n1,1,a\n,0,b\n");
  CHECK(contains(data_error(), "nodes.csv:3: error: column 'id' has no id"));
  nodes("id,x,label\n1,1,a\n2.0,0,b\n");
  CHECK(contains(data_error(), "nodes.csv:3: error: the id '2.0' in column 'id' is a floating-point number"));
  nodes("id,x,label\n1,1,a\n2,0,b\n1,0,b\n");
  const std::string error = data_error();
  CHECK(contains(error, "nodes.csv:4: error: the id '1' in column 'id' is repeated"));
  CHECK(contains(error, "nodes.csv:2"));
}

TEST_CASE_FIXTURE(DataFiles, "ids with a point are fine among names, or when declared as text") {
  nodes("id,x,label\n4.3,1,a\nvim,0,b\n");
  CHECK(load().graph.node_count() == 2);
  nodes("id,x,label\n1706.0221,1,a\n1706.02210,0,b\n");
  CHECK(load({"nodes.id_type=text"}).graph.node_count() == 2);
}

TEST_CASE_FIXTURE(DataFiles, "an unlabelled node is a neighbour with features, on no side of the split") {
  nodes("id,x,label,side\na,0,cat,train\nb,1,,train\nc,0,dog,Validation\nd,0,cat,test\ne,0,cat,\n");
  edges("source,target\nb,a\n");
  const Dataset dataset = load({"nodes.split=side", "split=auto"});
  CHECK(values_of(dataset.labels) == std::vector{0, kUnlabelled, 1, 0, 0});
  CHECK(neighbors_of(dataset)[0] == std::vector<NodeId>{1});
  CHECK(features_of(dataset)[1] == std::vector{1.0F});
  CHECK(dataset.split.train == std::vector<NodeId>{0});
  CHECK(dataset.split.val == std::vector<NodeId>{2});
  CHECK(dataset.split.test == std::vector<NodeId>{3});
  CHECK(load({"nodes.split=side"}).split.train == std::vector<NodeId>{0, 2, 3, 4});
}

TEST_CASE_FIXTURE(DataFiles, "classes are sorted, numbers by value, and NA among numbers is no class") {
  nodes("id,x,label\na,1,10\nb,0,NA\nc,1,9\n");
  const Dataset dataset = load();
  CHECK(dataset.classes == Names{"9", "10"});
  CHECK(values_of(dataset.labels) == std::vector{1, kUnlabelled, 0});
}

TEST_CASE_FIXTURE(DataFiles, "doubtful class names are kept, with a warning") {
  nodes("id,x,label\na,1,eu\nb,0,None\nc,1,EU\n");
  CHECK(load().classes == Names{"EU", "None", "eu"});
  CHECK(contains(log.text(), "'None' is taken as a class"));
  CHECK(contains(log.text(), "'EU' and 'eu' in column 'label' are taken as different values"));
}

TEST_CASE_FIXTURE(DataFiles, "an empty training split or an unknown side stops") {
  nodes("id,x,label,side\na,1,,train\nb,0,dog,test\n");
  CHECK(contains(data_error({"nodes.split=side"}), "the training split is empty"));
  CHECK(contains(data_error({"split.train=1e-9"}), "the training split is empty"));
  nodes("id,x,label,side\na,1,cat,train\nb,0,dog,holdout\n");
  CHECK(contains(data_error({"nodes.split=side"}), "nodes.csv:3: error: column 'side' has 'holdout'"));
}

TEST_CASE_FIXTURE(DataFiles, "a node table without rows, labels or features stops") {
  for (const char* text : {"", "id,x,label\n"}) {
    nodes(text);
    CHECK(contains(data_error(), "the node table has no rows"));
  }
  nodes("id,x,label\na,1,\n");
  CHECK(contains(data_error(), "no node has a label"));
  nodes("id,label\na,cat\nb,dog\n");
  CHECK(contains(data_error({"nodes.embedding=0"}), "the nodes have no features"));
}

TEST_CASE_FIXTURE(DataFiles, "the label cannot also be a feature") {
  nodes("id,x,label\na,1,cat\n");
  CHECK(contains(data_error({"nodes.features={label: category}"}),
                 "column 'label' is both data.nodes.label and data.nodes.features.label"));
}

TEST_CASE_FIXTURE(DataFiles, "row numbers that pandas wrote are neither ids nor features") {
  nodes(",id,x,label\n0,1,1,a\n1,0,0,b\n");
  CHECK(contains(data_error(), "though the header has 'id'"));
  CHECK(features_of(load({"nodes.id=id"})) == Matrix{{1}, {0}});
}

TEST_CASE_FIXTURE(DataFiles, "with columns by position, the node table's header is detected or asked for") {
  for (const char* header : {"", "paper score topic\n", "id 0 label\n"}) {
    CAPTURE(header);
    nodes(std::string(header) + "p 1 a\nq 0 b\nr 1 b\n");
    CHECK(features_of(load({"nodes.label=-1", "nodes.features={1: auto}"})) == Matrix{{1}, {0}, {1}});
  }
  nodes("p red a\nq blue b\n");
  CHECK(contains(data_error({"nodes.label=-1"}), "set data.nodes.header to true or false"));
  CHECK(load({"nodes.label=-1", "nodes.header=false"}).graph.node_count() == 2);
}

}  // namespace
}  // namespace gnntrain::testing
