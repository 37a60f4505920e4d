#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/link_files.h"

namespace gnntrain::testing {
namespace {

IdPairs edges_of(const LinkTask& task, std::size_t relation = 0) {
  const Dataset& dataset = task.dataset();
  const Relation& ends = dataset.graph.relations()[relation];
  IdPairs pairs;
  for (NodeId node = 0; node < dataset.graph.types()[ends.target_type].count; ++node) {
    for (const NodeId source : dataset.graph.adjacency(relation).neighbors(node))
      pairs.emplace(dataset.ids[ends.source_type][source], dataset.ids[ends.target_type][node]);
  }
  std::erase_if(pairs, [&](const auto& pair) {
    return ends.source_type == ends.target_type && pair.first == pair.second;
  });
  return pairs;
}

IdPairs reversed(const IdPairs& pairs) {
  IdPairs result;
  for (const auto& [source, target] : pairs) result.emplace(target, source);
  return result;
}

IdPairs both_ways(IdPairs pairs) {
  pairs.merge(reversed(pairs));
  return pairs;
}

std::vector<Time> times_of(const LinkFiles& files, const std::string& rows, LinkFiles::Keys keys = {}) {
  files.edges(rows, ",when");
  keys.insert(keys.end(), {"data.edges.time=when", "data.split={train: 1, val: 0}"});
  const LinkTask task = files.load(keys);
  return {task.links().train.times.begin(), task.links().train.times.end()};
}

}  // namespace

TEST_CASE(
    "reversed and repeated copies of a pair are on one side, and only training links stay in the graph") {
  const LinkFiles files;
  files.edges(random_rows(25, 600), ",time");
  for (const char* key : {"data.undirected=false", "data.undirected=true"}) {
    const LinkTask task = files.load({key});
    std::map<std::pair<std::string, std::string>, Split> sides;
    for (const Split side : {Split::train, Split::val, Split::test}) {
      CHECK(ids_of(task, side).size() == task.count(side));
      CHECK(task.count(side) > 20);
      for (const auto& pair : both_ways(ids_of(task, side))) CHECK(sides.emplace(pair, side).second);
    }
    const IdPairs trained = ids_of(task, Split::train);
    CHECK((edges_of(task) == (task.links().undirected ? both_ways(trained) : trained)));
  }
}

TEST_CASE("a symmetric list counts as undirected, and a self loop is no link") {
  const LinkFiles files;
  files.edges("a,b\nb,a\nb,c\nc,b\nc,b\nc,c\n");
  const LinkTask symmetric = files.load({"data.split={train: 1, val: 0}"});
  CHECK(symmetric.links().undirected);
  CHECK(symmetric.count(Split::train) == 2);
  CHECK(symmetric.links().stored_edges == 6);
  CHECK(std::ranges::equal(symmetric.links().trained.of(1), std::array{0U, 2U}));
  files.edges("a,b\nb,a\nb,c\n");
  CHECK_FALSE(files.load({"data.split={train: 1, val: 0}"}).links().undirected);
}

TEST_CASE("a link keeps its side when rows are added before it, and may change it with the seed") {
  const LinkFiles files;
  files.edges(random_rows(40, 200), ",time");
  const IdPairs before = ids_of(files.load(), Split::test);
  CHECK((before != ids_of(files.load({"seed=1"}), Split::test)));
  files.edges("new,n39,0\nn17,other,0\n" + random_rows(40, 200), ",time");
  CHECK(std::ranges::includes(ids_of(files.load(), Split::test), before));
}

TEST_CASE(
    "an edge type that repeats the links is held out with them, and one that overlaps them by chance is "
    "not") {
  const LinkFiles files;
  files.edges(random_rows(30, 300), ",time");
  std::string viewed = "source,target\n";
  for (int at = 0; at < 900; at += 2) viewed += fmt::format("n{},n{}\n", at / 30, at % 30);
  files.write("viewed.csv", viewed);
  files.write("links.yaml", R"(
task: {type: link_prediction, target: bought}
data:
  cache: false
  undirected: true
  edge_types:
    bought: {path: edges.csv, source_type: user, target_type: item}
    bought_by: {path: edges.csv, source: target, target: source, source_type: item, target_type: user}
    viewed: {path: viewed.csv, source_type: user, target_type: item}
)");
  const LinkTask task = files.load();
  const IdPairs trained = ids_of(task, Split::train);
  CHECK(task.links().supervision.size() == 4);
  for (const std::size_t relation : {0U, 3U}) CHECK((edges_of(task, relation) == trained));
  for (const std::size_t relation : {1U, 2U}) CHECK((edges_of(task, relation) == reversed(trained)));
  CHECK(edges_of(task, 4).size() == 450);
  CHECK(contains(error_text<ConfigError>([&] { files.load({"task.target=null"}); }),
                 "set task.target to one of bought"));
  CHECK(contains(error_text<ConfigError>([&] { files.load({"task.target=user"}); }), "no edge type"));
}

TEST_CASE(
    "a split by time keeps equal times together, goes by a pair's first edge, and leaves no later edge of "
    "any type") {
  const LinkFiles files;
  files.edges("a,b,1\na,c,2\nb,c,3\nb,d,3\nc,d,7\nd,e,8\na,b,9\n", ",time");
  files.write("met.csv", "source,target,time\na,e,2\nb,e,3\n");
  files.write("links.yaml", R"(
task: {type: link_prediction, target: knows}
data:
  cache: false
  split: {by: time, train: 0.5, val: 0.3}
  edge_types: {knows: {path: edges.csv, time: time}, met: {path: met.csv, time: time}}
)");
  const LinkTask task = files.load();
  CHECK((ids_of(task, Split::train) == IdPairs{{"a", "b"}, {"a", "c"}}));
  CHECK((ids_of(task, Split::val) == IdPairs{{"b", "c"}, {"b", "d"}, {"c", "d"}}));
  CHECK((ids_of(task, Split::test) == IdPairs{{"d", "e"}}));
  CHECK(task.dataset().graph.edge_count() == 3);
  CHECK(std::ranges::max(task.dataset().graph.times()) == 2);
  CHECK(contains(error_text<ConfigError>([&] { files.load({"data.edge_types.knows.time=null"}); }),
                 "the links have no times"));
  files.edges("a,b,1\na,c,1\n", ",time");
  CHECK(contains(error_text<DataError>([&] { files.load(); }), "links of one time stay together"));
}

TEST_CASE("times are numbers or dates, and anything else is refused with its place") {
  const LinkFiles files;
  using Times = std::vector<Time>;
  CHECK(times_of(files, "a,b,9223372036854775807\na,c,-3\na,d,17\n") == Times{INT64_MAX, -3, 17});
  CHECK(times_of(files, "a,b,0.25\na,c,-3\na,d,17.9\n") == Times{25, -300, 1790});
  CHECK(
      times_of(files,
               "a,b,1970-01-02\na,c,2024-03-05T14:30:07Z\na,d,2024-03-05 16:30:07+02:00\na,e,5 Mar 2024\n") ==
      Times{86'400, 1'709'649'007, 1'709'649'007, 1'709'596'800});
  CHECK(times_of(files, "a,b,01/02/1970\na,c,01/13/1970\n") == Times{86'400, 1'036'800});
  CHECK(times_of(files, "a,b,01/02/1970\n", {"data.edges.date_order=dmy"}) == Times{2'678'400});
  const auto refusal = [&](const std::string& rows) {
    return error_text<DataError>([&] { times_of(files, rows); });
  };
  CHECK(contains(refusal("a,b,01/02/1970\n"), "set data.edges.date_order"));
  CHECK(contains(refusal("a,b,1\na,c,\n"), "edges.csv:3"));
  CHECK(contains(refusal("a,b,1\na,c,99999999999999999999\n"), "no time"));
  CHECK(contains(refusal("a,b,2024-03-05\na,c,17\n"), "no date"));
}

TEST_CASE("of merged edges the earliest counts, and a repeated edge keeps each weight with its time") {
  const LinkFiles files;
  files.edges("a,b,5,9\nb,a,2,1\na,b,3,4\n", ",time,weight");
  const LinkFiles::Keys keys = {"data.edges.time=time", "data.edges.weight=weight",
                                "data.split={train: 1, val: 0}"};
  const Graph listed = files.load(keys).dataset().graph;
  CHECK(std::ranges::equal(listed.times(), std::array{2, 3, 5}));
  CHECK(std::ranges::equal(listed.weights(), std::array{1, 4, 9}));
  const Graph merged = files.load({keys[0], keys[1], keys[2], "data.undirected=true"}).dataset().graph;
  CHECK(std::ranges::equal(merged.times(), std::array{2, 2}));
  CHECK(std::ranges::equal(merged.weights(), std::array{1, 1}));
}

TEST_CASE("the cache keeps times, and graph-learn's weights are read for a sampler that goes by them") {
  const LinkFiles files;
  files.write("gl/node_table", "id:int64\n1\n2\n3\n");
  files.write("gl/edge_table",
              "src_id:int64\tdst_id:int64\tweight:float\ttimestamp:int64\n1\t2\t0.5\t7\n1\t3\t2\t8\n");
  files.write(
      "links.yaml",
      "data: {path: gl, cache_dir: cache, split: {train: 1, val: 0}}\ntask: {type: link_prediction}\n");
  CHECK(files.load().dataset().graph.weights().empty());
  for (int time = 0; time < 2; ++time) {
    const Graph graph = files.load({"sampler.type=weighted"}).dataset().graph;
    CHECK(std::ranges::equal(graph.weights(), std::array{0.5, 2.0}));
    CHECK(std::ranges::equal(graph.times(), std::array{7, 8}));
  }
  CHECK(contains(files.log.text(), "mapped from the cache"));
}

}  // namespace gnntrain::testing
