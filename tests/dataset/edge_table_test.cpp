#include <doctest/doctest.h>

#include "support/data_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

using Neighbors = std::vector<std::vector<NodeId>>;

struct ThreeNodes : DataFiles {
  ThreeNodes() { nodes("id,x,colour,label\na,1,red,cat\nb,0,red,dog\nc,1,red,cat\n"); }
};

TEST_CASE_FIXTURE(ThreeNodes, "edges stay as given, unless undirected reverses and merges them") {
  edges("source,target\na,b\na,b\nc,c\n");
  CHECK(neighbors_of(load()) == Neighbors{{}, {0, 0}, {2}});
  CHECK(neighbors_of(load({"undirected=true"})) == Neighbors{{1}, {0}, {2}});
  CHECK(neighbors_of(load({"edges.source=target", "edges.target=0"})) == Neighbors{{1, 1}, {}, {2}});
}

TEST_CASE_FIXTURE(ThreeNodes, "an edge to an unlisted node stops with file, line, id and count") {
  edges("source,target\na,b\nb,x\ny,x\n");
  const std::string error = data_error();
  CHECK(contains(error, "edges.csv:3: error: column 'target' has the id 'x'"));
  CHECK(contains(error, "2 of 3 edges"));
  CHECK(contains(error, "data.edges.unknown_nodes"));
}

TEST_CASE_FIXTURE(ThreeNodes, "on request an edge to an unlisted node is dropped") {
  edges("source,target\nb,x\na,b\n,c\nb,c\n");
  CHECK(neighbors_of(load({"edges.unknown_nodes=drop"})) == Neighbors{{}, {0}, {1}});
  CHECK(contains(log.text(), "dropped 2 of 4 edges"));
}

TEST_CASE_FIXTURE(ThreeNodes, "on request an unlisted node is added, with no label and zero features") {
  edges("source,target\nb,x\ny,x\n");
  const Dataset dataset = load({"edges.unknown_nodes=add"});
  CHECK(neighbors_of(dataset) == Neighbors{{}, {}, {}, {1, 4}, {}});
  CHECK(features_of(dataset) == Matrix{{1, 1}, {0, 1}, {1, 1}, {0, 0}, {0, 0}});
  CHECK(values_of(dataset.labels) == std::vector{0, 1, 0, kUnlabelled, kUnlabelled});
  edges("source,target\nb,x\ny,\n");
  CHECK(contains(data_error({"edges.unknown_nodes=add"}), "edges.csv:3: error: column 'target' has no id"));
}

TEST_CASE_FIXTURE(ThreeNodes, "an empty edge table warns and gives a graph without edges") {
  SUBCASE("a header alone") { edges("package,dependency\n"); }
  SUBCASE("no bytes") { edges(""); }
  CHECK(neighbors_of(load()) == Neighbors{{}, {}, {}});
  CHECK(contains(log.text(), "edges.csv: there are no edges"));
}

TEST_CASE_FIXTURE(ThreeNodes, "an edge table's first row is a header only if it names no node") {
  for (const char* header : {"", "citing cited\n", "# Directed graph\n# FromNodeId ToNodeId\n"}) {
    CAPTURE(header);
    edges(std::string(header) + "a b\nb c\n");
    CHECK(neighbors_of(load()) == Neighbors{{}, {0}, {1}});
  }
  edges("a x\nb c\n");
  CHECK(contains(data_error(), "edges.csv:1: error: column 1 has the id 'x'"));
  edges("x y\nb c\n");
  CHECK(contains(data_error({"edges.unknown_nodes=add"}), "set data.edges.header"));
}

TEST_CASE_FIXTURE(ThreeNodes, "default edge columns that the header contradicts stop") {
  edges("target,source\na,b\n");
  CHECK(contains(data_error(), "though the header has 'source' and 'target'"));
  edges(",citing,cited\n0,a,b\n");
  CHECK(contains(data_error(), "seems to hold row numbers"));
  CHECK(neighbors_of(load({"edges.source=citing", "edges.target=cited"})) == Neighbors{{}, {0}, {}});
}

TEST_CASE_FIXTURE(ThreeNodes, "a list of edge files is one table") {
  edges("a,b\n");
  write("more.tsv", "b\tc\n");
  DataConfig data = config();
  data.edges->path.push_back(*this / "more.tsv");
  CHECK(neighbors_of(load_dataset(data, 0)) == Neighbors{{}, {0}, {1}});
}

}  // namespace
}  // namespace gnntrain::testing
