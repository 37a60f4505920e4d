#include <doctest/doctest.h>
#include <fmt/core.h>

#include <map>
#include <random>

#include "base/parallel.h"
#include "support/data_files.h"
#include "support/values.h"
#include "table/id_finder.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kNodes = 20'000;
constexpr std::size_t kThreadCounts[] = {1, 2, 5};

struct LongTables : DataFiles {
  LongTables() {
    std::string text = "id,label,size,color\n";
    for (std::size_t node = 0; node < kNodes; ++node)
      text += fmt::format("{},{},{}.5,c{}\n", 3 * node, node % 3, node % 77, node % 11);
    nodes(text);
  }

  // Every 9,001st edge starts at a node of its own that is not listed. `replaced` are other lines, by row.
  void write_edges(const std::map<std::size_t, std::string>& replaced = {}) {
    std::mt19937 random(2);
    std::string text = "source,target,weight\n";
    expected.assign(kNodes, {});
    for (std::size_t row = 0; row < 100'000; ++row) {
      const auto source = static_cast<NodeId>(random() % kNodes);
      const std::size_t target = random() % kNodes;
      const bool is_known = row % 9001 != 9000;
      if (is_known) expected[target].push_back(source);
      text += replaced.contains(row)
                  ? replaced.at(row)
                  : fmt::format("{},{},{}\n", is_known ? std::size_t{3} * source : 3 * row + 1, 3 * target,
                                source + 1);
    }
    for (std::vector<NodeId>& row : expected) std::ranges::sort(row);
    edges(text);
  }

  std::vector<std::vector<NodeId>> expected;
};

TEST_CASE_FIXTURE(LongTables,
                  "dropped edges leave the others and their weights as they are, on any number of threads") {
  write_edges();
  std::optional<Matrix> features;
  for (const std::size_t threads : kThreadCounts) {
    with_threads(threads, [&] {
      const Dataset dataset = load({"cache=false", "edges.unknown_nodes=drop", "edges.weight=weight"});
      CHECK((neighbors_of(dataset) == expected));
      CHECK(std::ranges::equal(dataset.graph.weights(), dataset.graph.sources(), {}, {},
                               [](NodeId source) { return static_cast<float>(source + 1); }));
      if (!features) features = features_of(dataset);
      CHECK((features_of(dataset) == *features));
    });
  }
  CHECK(
      contains(log.text(), "edges.csv:9002: the id '27001' is not in the node table; dropped 11 of 100000"));
}

TEST_CASE_FIXTURE(LongTables, "added nodes are numbered as the edges name them, on any number of threads") {
  write_edges();
  for (const std::size_t threads : kThreadCounts) {
    with_threads(threads, [&] {
      const Dataset dataset = load({"cache=false", "edges.unknown_nodes=add"});
      REQUIRE(dataset.graph.node_count() == kNodes + 11);
      for (NodeId added = 0; added < 11; ++added)
        CHECK(dataset.ids[0][kNodes + added] == std::to_string(3 * (9001 * added + 9000) + 1));
    });
  }
}

TEST_CASE_FIXTURE(LongTables, "the first fault of an edge table is reported, on any number of threads") {
  write_edges({{20'000, "0,,1\n"}, {30'000, "0,0,-1\n"}});
  for (const std::size_t threads : kThreadCounts) {
    with_threads(threads, [&] { CHECK(contains(data_error({"edges.weight=weight"}), "edges.csv:20002")); });
  }
}

TEST_CASE("ids of every length are told apart, by the index and by the finder") {
  std::vector<std::string> ids = {"", std::string(1, '\0'), std::string(2, '\0')};
  for (std::size_t size = 1; size < 20; ++size) {
    ids.emplace_back(size, '1');
    for (std::size_t at = 0; at < size; ++at) {
      for (const char other : {'0', '9', ':', 'A', '\xB1'}) ids.emplace_back(size, '1')[at] = other;
    }
  }
  const std::vector<std::string_view> views(ids.begin(), ids.end());
  std::vector<std::uint32_t> numbers(ids.size());
  StringIndex all;
  all.add(views, numbers);
  CHECK(all.size() == ids.size());
  all.find(views, numbers);
  for (std::uint32_t i = 0; i < ids.size(); ++i) CHECK(numbers[i] == i);

  for (const std::uint64_t first : {0ULL, 900ULL, 11'111'000ULL, 99'999'900ULL, 1'111'111'111'111'000ULL}) {
    StringIndex close;
    for (std::uint64_t id = first + 300; id > first; --id) close.add(std::to_string(id));
    const IdFinder finder(close);
    close.add("A");
    finder.find(views, numbers);
    for (std::size_t i = 0; i < ids.size(); ++i) CHECK(numbers[i] == close.find(views[i]));
  }
}

TEST_CASE_FIXTURE(DataFiles, "with absent_columns, a file may lack the labels") {
  write("parts/a.csv", "id,label,size\na,x,1\nb,y,2\n");
  write("parts/b.csv", "size,id\n3,c\n");
  const std::string path = "nodes.path=" + (*this / "parts").string();
  CHECK(contains(data_error({path, "nodes.id=id"}), "absent_columns"));
  const Keys keys = {path, "nodes.id=id", "nodes.absent_columns=empty"};
  CHECK(values_of(load(keys).labels) == std::vector{0, 1, kUnlabelled});
  CHECK(features_of(load(keys))[2][0] > features_of(load(keys))[1][0]);
  write("parts/b.csv", "size,id\n3,c\n4,a\n");
  CHECK(contains(data_error(keys), "b.csv:3"));
}

}  // namespace
}  // namespace gnntrain::testing
