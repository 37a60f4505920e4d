#include <doctest/doctest.h>

#include "dataset/layouts/layout_fixture.h"
#include "support/numpy_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

// Films and people share the id 1.
struct Films : DataFiles {
  Films() {
    write("config.yaml",
          "data:\n  split: {train: 1, val: 0}\n"
          "  node_types: {person: people.csv, film: {path: films.csv, label: genre}}\n"
          "  edge_types:\n    acts: {path: acts.csv, source_type: person, target_type: film}\n"
          "    follows: {path: follows.csv, source_type: film, target_type: film}\n");
    write("people.csv", "id\nann\n1\n");
    write("films.csv", "id,genre,year\n1,drama,1990\n2,comedy,2000\n3,,2010\n");
    write("acts.csv", "person,film\nann,1\n1,1\n1,3\nann,1\n");
    write("follows.csv", "source,target\n2,1\n");
  }
};

TEST_CASE_FIXTURE(Films, "each node type has its own ids, and one without features gets learned vectors") {
  const Dataset dataset = load();
  CHECK(dataset.labelled_type == 1);
  CHECK(dataset.ids[0][1] == "1");
  CHECK(dataset.features[0].embedding == kDefaultEmbedding);
  CHECK(dataset.features[1].embedding == 0);
  CHECK(neighbors_in(dataset, "acts") == Neighbors{{0, 0, 1}, {}, {1}});
  CHECK(encoding_json(parse_encoding(encoding_json(dataset.encoding), "")) ==
        encoding_json(dataset.encoding));
}

TEST_CASE_FIXTURE(Films, "undirected adds a relation between two types, and edges within one") {
  const Dataset dataset = load({"undirected=true"});
  CHECK(dataset.graph.relations().size() == 3);
  CHECK(neighbors_in(dataset, "acts") == Neighbors{{0, 1}, {}, {1}});
  CHECK(neighbors_in(dataset, "acts_reverse") == Neighbors{{0}, {0, 2}});
  CHECK(neighbors_in(dataset, "follows") == Neighbors{{1}, {0}, {}});
}

TEST_CASE_FIXTURE(Films, "a type without a table has the nodes that its edges name") {
  write("acts.csv", "person,film\nbo,2\ncy,2\nbo,3\n");
  const Dataset dataset = load({"node_types.person={path: [], embedding: 3}"});
  CHECK(dataset.ids[0][1] == "cy");
  CHECK(dataset.features[0].embedding == 3);
  CHECK(neighbors_in(dataset, "acts") == Neighbors{{}, {0, 1}, {0}});
}

TEST_CASE_FIXTURE(Films, "an empty relation gives a warning, and types that do not fit stop the run") {
  write("follows.csv", "source,target\n");
  CHECK(load().graph.edge_count() == 4);
  CHECK(contains(log.text(), "follows.csv: there are no edges"));
  CHECK(contains(config_error({"edge_types.acts.source_type=actor"}), "choose one of person, film"));
  CHECK(contains(config_error({"edge_types.acts.target_type=null"}), "acts.target_type is not set"));
  CHECK(contains(config_error({"nodes=people.csv"}), "both data.nodes and data.node_types"));
  CHECK(contains(data_error({"edge_types.acts.source_type=film", "edge_types.acts.target_type=person"}),
                 "check data.edge_types.acts.source_type"));
  write("people.csv", "id,job\nann,a\n1,b\n");
  CHECK(contains(error_text<ConfigError>([&] { load({"node_types.person.label=job"}); }), "set task.target"));
  CHECK(load_dataset(config({"node_types.person.label=job"}), 0, {"person"}).classes == Names{"a", "b"});
}

TEST_CASE_FIXTURE(DataFiles, "weights follow their edges, and the largest survives a merge") {
  nodes("id,x,label\na,1,cat\nb,2,dog\nc,3,dog\n");
  edges("source;target;w\nc;a;0,5\nb;a;3\nx;a;9\nb;a;2\na;b;1\n");
  const Keys keys = {"edges.weight=w", "edges.unknown_nodes=drop"};
  CHECK(values_of(load(keys).graph.weights()) == std::vector<float>{2, 3, 0.5, 1});
  CHECK(values_of(load({keys[0], keys[1], "undirected=true"}).graph.weights()) ==
        std::vector<float>{3, 0.5, 3, 0.5});
  for (const std::string bad : {"-1", "", "inf", "heavy"}) {
    edges("source,target,w\na,b,1\nb,a," + bad + "\n");
    CHECK(contains(data_error(keys), "edges.csv:3: error: column 'w'"));
  }
  edges("source,target,w\na,b,0\n");
  CHECK(load(keys).graph.weights().empty());
  CHECK(contains(log.text(), "all zero"));
}

TEST_CASE_FIXTURE(LayoutFiles, "OGB's CSV and binary files with several types give one graph") {
  const auto check = [&] {
    const Dataset dataset = load({"undirected=true"});
    CHECK(dataset.graph.types()[dataset.labelled_type].name == "paper");
    CHECK(neighbors_in(dataset, "writes") == Neighbors{{0}, {}, {0, 1}});
    CHECK(neighbors_in(dataset, "writes_reverse") == Neighbors{{0, 2}, {2}});
    CHECK(neighbors_in(dataset, "cites") == Neighbors{{1}, {0}, {}});
    CHECK(dataset.features[0].embedding == kDefaultEmbedding);
    CHECK(values_of(dataset.features[1].dense.floats) == std::vector<float>{1, 2, 3});
    CHECK(dataset.split.test == Nodes{2});
  };
  write("set/split/time/paper/train.csv", "0\n");
  write("set/split/time/paper/valid.csv", "1\n");
  write("set/split/time/paper/test.csv", "2\n");
  write("set/raw/num-node-dict.csv", "author,paper\n2,3\n");
  write("set/raw/triplet-type-list.csv", "author,writes,paper\npaper,cites,paper\n");
  write("set/raw/relations/author___writes___paper/edge.csv", "0,0\n0,2\n1,2\n");
  write("set/raw/relations/paper___cites___paper/edge.csv", "1,0\n");
  write("set/raw/node-feat/paper/node-feat.csv", "1\n2\n3\n");
  write("set/raw/node-label/paper/node-label.csv", "0\n1\n1\n");
  check();
  CHECK(contains(error_with("set/raw/relations/author___writes___paper/edge.csv", "2,0\n"), "edge.csv:1"));
  CHECK(contains(error_with("set/raw/triplet-type-list.csv", "editor,edits,paper\n"), "does not join"));

  std::filesystem::remove_all(*this / "set/raw");
  write("set/raw/num_nodes_dict.npz", npz({{"author", npy_integers({2})}, {"paper", npy_integers({3})}}));
  write("set/raw/edge_index_dict.npz",
        npz({{"author___writes___paper", npy_integers({0, 0, 1, 0, 2, 2}, {2, 3})},
             {"paper___cites___paper", npy_integers({1, 0}, {2, 1})}}));
  write("set/raw/node_feat.npz", npz({{"paper", npy_floats({1, 2, 3}, {3, 1})}}));
  write("set/raw/node-label.npz", npz({{"paper", npy_floats({0, 1, 1}, {3, 1})}}));
  check();
  CHECK(contains(error_with("set/raw/edge_index_dict.npz",
                            npz({{"author___writes___paper", npy_integers({2, 0}, {2, 1})}})),
                 "have 2 and 3 nodes"));
}

TEST_CASE_FIXTURE(DataFiles, "a saved encoding gives every kind of column the features that it had") {
  const std::string header = "id,label,n,day,flag,colour,tags,code,v\n";
  const std::string rows = "a,cat,1,2024-01-01,1,red,x|y,p,0 0 0 2\nb,dog,,2024-03-01,0,blue,y,q,0 0 0 0\n";
  const Keys keys = {
      "normalize=standard",
      "nodes.features={n: {type: number, missing: mean, transform: log}, day: date, flag: auto, "
      "colour: category, tags: set, code: {type: category, buckets: 4}, v: vector}"};
  nodes(header + rows + "c,dog,9,2025-01-01,0,red,z,r,0 3 0 0\n");
  const Dataset trained = load(keys);
  const Encoding saved = parse_encoding(encoding_json(trained.encoding), "");
  // Fitted afresh, this would have other means, vocabularies and classes, and dense flags and vectors.
  nodes(header + rows + "d,ant,500,1999-01-01,1,amber,w|y,s,1 1 1 1\n");
  const Dataset applied = load_dataset(config(keys), 0, {.saved = &saved});
  CHECK(encoding_json(applied.encoding) == encoding_json(trained.encoding));
  for (const std::size_t node : {0, 1}) CHECK(features_of(applied)[node] == features_of(trained)[node]);
  CHECK(values_of(applied.labels) == std::vector{0, 1, 2});
  CHECK(contains(log.text(), "does not have the class 'ant'"));
}

}  // namespace
}  // namespace gnntrain::testing
