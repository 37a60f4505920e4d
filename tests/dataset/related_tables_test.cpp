#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "config/config.h"
#include "dataset/formats/layout_files.h"
#include "dataset/layouts/layout_fixture.h"
#include "dataset/table_schema.h"
#include "doctor/operands.h"
#include "support/sqlite.h"

namespace gnntrain::testing {
namespace {

struct Sales : DataFiles {
  Sales() {
    write("config.yaml", R"(data:
  split: {train: 1, val: 0}
  node_types:
    customer: {path: customers.csv, id: id, label: label}
    line: {path: lines.csv, id: none, foreign_keys: {buyer: customer}}
)");
    write("customers.csv", "id,member,label\n7,1,a\n8,0,b\n9,1,a\n");
    write("lines.csv",
          "buyer,paid,day,state\n8,1,2024-01-05,sent\n,0,2024-02-05,lost\n7.0,1,2024-03-05,sent\n8,0,2024-04-"
          "05,open\n");
  }

  // The rows of the file that these conditions keep.
  Names kept(const std::string& where) const {
    const Dataset dataset = load({"node_types.line.features=[]", "node_types.line.where=" + where});
    Names rows;
    for (NodeId line = 0; line < dataset.graph.types()[1].count; ++line) rows.push_back(dataset.ids[1][line]);
    return rows;
  }

  DataConfig config(const Keys& keys = {}) const {
    DataConfig data = DataFiles::config(keys);
    add_foreign_keys(data);
    validate(data);
    return data;
  }
  Dataset load(const Keys& keys = {}) const { return load_dataset(config(keys), 0); }
  std::string data_error(const Keys& keys = {}) const {
    return error_text<DataError>([&] { load(keys); });
  }
  std::string config_error(const Keys& keys) const {
    return error_text<ConfigError>([&] { config(keys); });
  }
};

Names columns_of(const Dataset& dataset, std::size_t type) {
  Names names;
  for (const PartEncoding& part : dataset.encoding.types[type].parts)
    std::ranges::copy(part.recipe.columns, std::back_inserter(names));
  std::ranges::sort(names);
  return names;
}

TEST_CASE_FIXTURE(Sales, "a foreign key makes an edge type and its reverse, and an empty cell no edge") {
  const Dataset dataset = load();
  CHECK(neighbors_in(dataset, "line_buyer") == Neighbors{{2}, {0, 3}, {}});
  CHECK(neighbors_in(dataset, "line_buyer_reverse") == Neighbors{{1}, {}, {0}, {1}});
  CHECK(dataset.graph.edge_count() == 6);
  CHECK(columns_of(dataset, 1) == Names{"day", "paid", "state"});
  CHECK(load({"undirected=true"}).graph.edge_count() == 6);
  CHECK(columns_of(load({"node_types.line.features={buyer: category}"}), 1) == Names{"buyer"});
}

TEST_CASE_FIXTURE(Sales, "a foreign key that names no row is an error, unless it is dropped or added") {
  write("lines.csv", "buyer,paid\n8,1\n5,0\n");
  const std::string error = data_error();
  CHECK((contains(error, "lines.csv:3") && contains(error, "data.node_types.line.unknown_nodes")));
  CHECK(neighbors_in(load({"node_types.line.unknown_nodes=drop"}), "line_buyer") == Neighbors{{}, {0}, {}});
  CHECK(neighbors_in(load({"node_types.line.unknown_nodes=add"}), "line_buyer") ==
        Neighbors{{}, {0}, {}, {1}});
}

TEST_CASE_FIXTURE(Sales, "a foreign key is not the label, and names a type that has ids") {
  CHECK(contains(data_error({"node_types.customer.foreign_keys={label: customer}"}), "is both"));
  CHECK(contains(config_error({"node_types.line.foreign_keys={buyer: client}"}), "no node type"));
  CHECK(contains(config_error({"node_types.line.foreign_keys={buyer: line}"}), "have no ids"));
}

TEST_CASE_FIXTURE(Sales, "`where` keeps rows by bounds and by values, and they keep their numbers") {
  CHECK(kept(R"({paid: "> 0"})") == Names{"0", "2"});
  CHECK(kept(R"({day: [">= 2024-02-05", "< 2024-04-05"]})") == Names{"1", "2"});
  CHECK(kept("{state: [lost, open]}") == Names{"1", "3"});
  CHECK(kept(R"({state: "!= lost", paid: 0})") == Names{"3"});
  CHECK(kept("{buyer: 7}") == Names{"2"});
  CHECK(neighbors_in(load({"node_types.line.where={state: sent}"}), "line_buyer") == Neighbors{{1}, {0}, {}});
  CHECK(contains(data_error({"node_types.line.where={state: Sent}"}), "none of the 4 rows"));
  CHECK(contains(data_error({R"(node_types.line.where={state: "> 1"})"}), "lines.csv:2"));
  CHECK(contains(config_error({R"(node_types.line.where={paid: "> much"})"}), "no number or date"));
}

TEST_CASE_FIXTURE(Sales, "a joined table adds columns by id, and the label may be among them") {
  const std::string join = "node_types.customer.join=[" +
                           write("more.csv", "id,member,segment\n9,0,y\n7,1,x\n4,1,x\n").string() + "]";
  const Dataset dataset = load(
      {join, "node_types.customer.label=segment", "node_types.customer.features={more_member: category}"});
  CHECK(values_of(dataset.labels) == std::vector{0, kUnlabelled, 1});
  CHECK(dataset.encoding.types[0].parts[0].recipe.values == Names{"0", "1", ""});
  CHECK(contains(log.text(), "1 of its 3 rows are left out"));
  write("more.csv", "id,segment\n9,y\n9,x\n");
  CHECK(contains(data_error({join}), "more.csv:3"));
  write("more.csv", "id,segment\nx9,y\n");
  CHECK(contains(data_error({join}), "none of its ids"));
}

TEST_CASE_FIXTURE(DataFiles, "`reverse` keeps the direction of edges within one type") {
  nodes("id,label\na,x\nb,y\n");
  edges("source,target\na,b\n");
  const Dataset dataset = load(
      {"edges=null", "edge_types={cites: {path: " + (*this / "edges.csv").string() + ", reverse: cited}}"});
  CHECK(neighbors_in(dataset, "cites") == Neighbors{{}, {0}});
  CHECK(neighbors_in(dataset, "cited") == Neighbors{{1}, {}});
}

TEST_CASE_FIXTURE(DataFiles,
                  "a table or a view of an SQLite file reads as its CSV does, and the file stays as it is") {
  const std::filesystem::path file = write("db/a b?.sqlite", "");
  run_sqlite(file, R"(PRAGMA journal_mode = WAL;
    CREATE TABLE "my nodes" (id, size, code, label);
    INSERT INTO "my nodes" VALUES (9007199254740993, 0.5, x'00ff', 'a'), (2, 2, 'red', NULL), ('c', 7.0, NULL, 'b');
    CREATE VIEW pairs AS SELECT id AS source, 2 AS target FROM "my nodes";)");
  const std::string bytes = read("db/a b?.sqlite");
  const Keys keys = {"nodes.path=" + file.string(), "edges.path=" + file.string(), "edges.table=pairs",
                     "nodes.table=my nodes"};
  nodes("id,size,code,label\n9007199254740993,0.5,00ff,a\n2,2,red,\nc,7,,b\n");
  const Dataset dataset = load(keys);
  CHECK(features_of(dataset) == features_of(load()));
  CHECK(dataset.ids[0][0] == "9007199254740993");
  CHECK(neighbors_of(dataset) == Neighbors{{}, {0, 1, 2}, {}});
  CHECK(read("db/a b?.sqlite") == bytes);
  CHECK(list_folder(*this / "db").size() == 1);
  CHECK(contains(data_error({keys[0]}), "data.nodes.table to one of my nodes, pairs"));
  write("db/a b?.sqlite", bytes.substr(0, 200));
  CHECK(contains(data_error(keys), "SQLite cannot read"));
}

TEST_CASE_FIXTURE(DataFiles, "GraphML gives nodes with their attributes, and edges in its own direction") {
  const std::string file = write("g.graphml", R"(<?xml version="1.0"?><graphml>
    <key id="k" for="node" attr.name="label" attr.type="string"><default>x</default></key>
    <key id="f" for="node" attr.name="flag" attr.type="boolean"/>
    <graph edgedefault="undirected">
      <node id="a&amp;b"><data key="f">true</data></node>
      <node id="c"><data key="k">y</data><data key="f">false</data></node>
      <edge source="c" target="a&amp;b"/>
    </graph></graphml>)")
                               .string();
  const Dataset dataset = load({"nodes.path=" + file, "edges.path=" + file});
  CHECK(dataset.ids[0][0] == "a&b");
  CHECK(dataset.classes == Names{"x", "y"});
  CHECK(features_of(dataset) == Matrix{{1}, {0}});
  CHECK(neighbors_of(dataset) == Neighbors{{1}, {0}});
  write("g.graphml", "<graphml>\n<graph>\n</graphml>");
  CHECK(contains(data_error({"nodes.path=" + file}), "g.graphml:3"));
}

TEST_CASE_FIXTURE(DataFiles, "the folders of partitions give columns") {
  write("parts/land=C%C3%B4te/part-0.csv", "id,label\na,x\n");
  write("parts/land=__HIVE_DEFAULT_PARTITION__/part-0.csv", "id,label\nb,y\n");
  write("parts/_metadata", "?");
  const Keys keys = {"nodes.path=" + (*this / "parts").string()};
  CHECK(load(keys).encoding.types[0].parts.at(0).recipe.values == Names{"", "Côte"});
  write("parts/_delta_log/0.json", "{}");
  CHECK(contains(data_error(keys), "Delta Lake"));
}

TEST_CASE_FIXTURE(DataFiles, "a format that gnntrain does not read is refused by its name") {
  using namespace std::string_view_literals;
  for (const auto& [name, text, format] :
       {std::tuple{"g.xml", "<?xml version=\"1.0\"?><gexf>"sv, "GEXF"},
        {"g.gml", "graph [\n node [ id 1 ]\n]"sv, "GML"},
        {"g.net", "*Vertices 3\n"sv, "Pajek"},
        {"g.json", R"({"directed": false, "multigraph": false, "nodes": []})"sv, "node-link"},
        {"g.ttl", "@prefix a: <b> .\n"sv, "triples"},
        {"t.avro", "Obj\1\0"sv, "Avro"}}) {
    CHECK(contains(data_error({"nodes.path=" + write(name, text).string()}), format));
  }
}

TEST_CASE_FIXTURE(DataFiles, "edges may be lists, or have double colons or networkx's attributes") {
  nodes("id,label\n1,x\n2,y\n3,x\n");
  const Neighbors expected = {{}, {0}, {0, 1}};
  edges("1 2 3\n2 3\n3\n");
  CHECK(neighbors_of(load({"edges.lists=true"})) == expected);
  for (const char* text : {"1::2::5\n1::3::4\n2::3::1\n", "1 2 {'a': 1, 'b': 2}\n1 3 {}\n2 3 {'a': 1}\n"}) {
    edges(text);
    CHECK(neighbors_of(load()) == expected);
  }
}

}  // namespace
}  // namespace gnntrain::testing
