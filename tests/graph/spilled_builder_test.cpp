#include "graph/spilled_builder.h"

#include <doctest/doctest.h>

#include <array>
#include <numeric>

#include "base/parallel.h"
#include "io/mapped_pages.h"
#include "support/disk_folder.h"
#include "support/log_capture.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

enum Trait : unsigned { kUndirected = 1, kMerged = 2, kWeights = 4, kTimes = 8, kIds = 16, kRows = 32 };

// Most edges lead to node 1, and many repeat with the same time or weight. Zero has both signs, which compare
// equal and differ in their bits.
EdgeList hub_list(std::size_t sources, std::size_t targets, std::size_t count, unsigned traits) {
  constexpr std::array kSomeWeights = {0.0F, -0.0F, 0.5F, 2.0F};
  Numbers numbers(count + traits);
  EdgeList list = {.undirected = (traits & kUndirected) != 0,
                   .merges_repeats = (traits & kMerged) != 0,
                   .keeps_ids = (traits & kIds) != 0};
  for (std::size_t edge = 0; edge < count; ++edge) {
    list.sources.push_back(numbers.below(edge % 2 == 0 ? sources : 5));
    list.targets.push_back(edge % 4 == 0 ? numbers.below(targets - 1) : 1);
    if ((traits & kWeights) != 0) list.weights.push_back(kSomeWeights.at(numbers.below(kSomeWeights.size())));
    if ((traits & kTimes) != 0) list.times.push_back(Time{numbers.below(5)} - 2);
    if ((traits & kRows) != 0) list.rows.push_back(numbers.below(count));
  }
  return list;
}

void check_same_bits(const Graph& one, const Graph& other) {
  const auto same = []<class T>(const SharedArray<T>& a, const SharedArray<T>& b) {
    return bytes_of<T>(a) == bytes_of<T>(b);
  };
  CHECK(same(one.offsets(), other.offsets()));
  CHECK(same(one.sources(), other.sources()));
  CHECK(same(one.weights(), other.weights()));
  CHECK(same(one.times(), other.times()));
  CHECK(same(one.ids(), other.ids()));
}

void check_spilled(const std::vector<NodeType>& types, const std::vector<Relation>& relations,
                   std::span<const EdgeList> lists, std::size_t limit) {
  const DiskFolder folder;
  const LogCapture log;
  const Graph expected = build_graph(types, relations, lists);
  REQUIRE_FALSE(is_on_disk(bytes_of<EdgeOffset>(expected.offsets())));
  for (const std::size_t threads : {1U, 3U}) {
    CAPTURE(threads);
    const SpillScope scope(folder.path(), {.share = {limit}, .most = {}});
    with_threads(threads, [&] {
      const Graph graph = build_graph(types, relations, lists);
      CHECK(is_on_disk(bytes_of<EdgeOffset>(graph.offsets())));
      check_same_bits(graph, expected);
    });
  }
}

TEST_CASE("a spilled graph has every bit of the one that is built in memory") {
  for (unsigned traits = 0; traits < 2 * kRows; ++traits) {
    if ((traits & kRows) != 0 && (traits & kIds) == 0) continue;
    CAPTURE(traits);
    // With room for so few edges, the runs are merged in several rounds.
    check_spilled({{"node", 700}}, {{"edge"}}, std::array{hub_list(700, 700, 12'001, traits)}, 32 << 10);
  }
}

TEST_CASE("runs that are too long for the cache are sorted alike, with many nodes or few") {
  for (const std::size_t nodes : {6U, 300'000U}) {
    for (const unsigned traits : {0U, kUndirected | kWeights, kWeights | kTimes | kIds}) {
      CAPTURE(nodes);
      CAPTURE(traits);
      check_spilled({{"node", nodes}}, {{"edge"}}, std::array{hub_list(nodes, nodes, 400'000, traits)},
                    4 << 20);
    }
  }
}

TEST_CASE("spilled relations are interleaved as in memory, though only some have values or edges") {
  const std::vector<NodeType> types = {{"user", 900}, {"alone", 3}, {"item", 70}, {"none", 0}};
  const std::vector<Relation> relations = {{"buys", 0, 2},  {"knows", 0, 0}, {"empty", 1, 2},
                                           {"sells", 2, 0}, {"like", 2, 2},  {"nowhere", 0, 3}};
  for (const unsigned traits : {0U, 0U | kWeights, kTimes | kIds}) {
    CAPTURE(traits);
    const std::array lists = {hub_list(900, 70, 9'000, traits | kMerged),
                              hub_list(900, 900, 7'000, kUndirected),
                              EdgeList(),
                              hub_list(70, 900, 1, 0),
                              hub_list(70, 70, 5'000, traits),
                              EdgeList()};
    check_spilled(types, relations, lists, 64 << 10);
  }
}

TEST_CASE("edges that are in order already, or all the same, are spilled alike") {
  EdgeList ordered;
  EdgeList same = {.keeps_ids = true};
  for (NodeId edge = 0; edge < 30'000; ++edge) {
    ordered.sources.push_back(edge % 100);
    ordered.targets.push_back(edge / 100);
    same.sources.push_back(299);
    same.targets.push_back(299);
  }
  for (const EdgeList* list : {&ordered, &same})
    check_spilled({{"node", 300}}, {{"edge"}}, {list, 1}, 64 << 10);
}

TEST_CASE("a graph that fits the limit is built in memory") {
  const DiskFolder folder;
  const SpillScope scope(folder.path(), {{std::size_t{1} << 30}});
  const Graph graph =
      build_graph({{"node", 700}}, {{"edge"}}, std::array{hub_list(700, 700, 50'000, kWeights)});
  CHECK_FALSE(is_on_disk(bytes_of<NodeId>(graph.sources())));
  CHECK_FALSE(SpillScope::has_spilled());
}

TEST_CASE("a look-up in order asks for each id once, ascending, and answers in the order of the ids") {
  const DiskFolder folder;
  Numbers numbers(3);
  std::vector<std::uint64_t> ids(20'000);
  for (std::uint64_t& id : ids) id = std::uint64_t{numbers.below(9'000)} << 24;
  std::vector<std::uint64_t> asked;
  const Array<std::uint64_t> values = look_up_in_order(
      ids, [&](std::uint64_t id) { return ~asked.emplace_back(id); }, {folder.path(), 16 << 10});
  CHECK(std::ranges::equal(values, ids, {}, {}, [](std::uint64_t id) { return ~id; }));
  CHECK(std::ranges::adjacent_find(asked, std::greater_equal()) == asked.end());
}

}  // namespace
}  // namespace gnntrain::testing
