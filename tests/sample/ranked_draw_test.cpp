#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "sample/neighbor_sampler.h"
#include "support/graphs.h"
#include "support/numbers.h"
#include "support/page_watch.h"
#include "task/links/link_examples.h"

namespace gnntrain::testing {
namespace {

using Sources = std::vector<NodeId>;

struct Edge {
  NodeId source = 0;
  NodeId target = 0;
  float weight = 1;
  Time time = 0;
};

Graph graph_of(std::size_t nodes, const std::vector<Edge>& edges, bool with_weights,
               bool with_times = false) {
  EdgeList list;
  for (const Edge& edge : edges) {
    list.sources.push_back(edge.source);
    list.targets.push_back(edge.target);
    if (with_weights) list.weights.push_back(edge.weight);
    if (with_times) list.times.push_back(edge.time);
  }
  return build_graph({{"node", nodes}}, {{"edge"}}, std::span(&list, 1));
}

// Samples one node at a time, as a task on links would.
struct Rig {
  Rig(Graph given, const SamplerConfig& config, Reduction reduction = Reduction::sum, std::size_t hops = 1)
      : graph(std::move(given)),
        weighting(graph, reduction),
        order(RowOrder::for_sampler(graph, config.type, true, !graph.times().empty())),
        sampler({&graph, &weighting, config, BatchPlan(hops + 1), 0, false, !graph.times().empty(), order}) {}

  const Neighborhood& sample(NodeId node, std::uint64_t step, const Edges& hidden = {},
                             Time time = INT64_MAX) {
    sampler.begin();
    for (const auto& [source, target] : hidden) sampler.hide(0, source, target);
    sampler.add_targets(0, {&node, 1}, time);
    return sampler.draw(step);
  }

  Sources draw(NodeId node, std::uint64_t step, const Edges& hidden = {}, Time time = INT64_MAX) {
    const Neighborhood& drawn = sample(node, step, hidden, time);
    Sources sources;
    for (const NodeId place : drawn.hops[0][0].sources) sources.push_back(drawn.nodes[0][place]);
    return sources;
  }

  std::map<Sources, int> count_draws(const Edges& hidden = {}, Time time = INT64_MAX) {
    std::map<Sources, int> counts;
    for (std::uint64_t step = 0; step < 12'000; ++step) ++counts[draw(0, step, hidden, time)];
    return counts;
  }

  Graph graph;
  EdgeWeighting weighting;
  std::shared_ptr<const RowOrder> order;
  NeighborSampler sampler;
};

// Of a sequence of draws in proportion to `masses`, which are by source.
auto chances_by(const std::map<NodeId, double>& masses, bool replace) {
  return [=](const Sources& sources) {
    std::map<NodeId, double> left = masses;
    double chance = 1;
    for (const NodeId source : sources) {
      double total = 0;
      for (const auto& [each, mass] : left) total += mass;
      chance *= left[source] / total;
      if (!replace) left.erase(source);
    }
    return chance;
  };
}

// Node 0 hears from 1 to 6.
const std::vector<Edge> kStar = {{1, 0, 3, 10}, {2, 0, 9, 60}, {3, 0, 1, 30},
                                 {4, 0, 0, 20}, {5, 0, 2, 50}, {6, 0, 5, 40}};

constexpr std::array kAllTypes = {SamplerType::uniform, SamplerType::labor, SamplerType::weighted,
                                  SamplerType::topk, SamplerType::in_degree};

// Every edge and weight of a neighbourhood, by the graph's own nodes.
std::multiset<std::tuple<std::size_t, NodeId, NodeId, long>> edges_in(const Neighborhood& drawn) {
  std::multiset<std::tuple<std::size_t, NodeId, NodeId, long>> all;
  for (std::size_t hop = 0; hop < drawn.hops.size(); ++hop) {
    const SampledEdges& edges = drawn.hops[hop][0];
    for (std::size_t row = 0; row < edges.rows(); ++row) {
      for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
        all.emplace(hop, drawn.nodes[0][edges.sources[entry]], drawn.nodes[0][row],
                    std::lround(edges.weights[entry] * 1e4));
      }
    }
  }
  return all;
}

// With repeats and self loops. The weights are whole, so that their sums are exact.
std::vector<Edge> random_edges() {
  std::vector<Edge> edges;
  for (std::uint32_t index = 0; index < 200; ++index) {
    const RandomWords words = random_words({}, index);
    edges.push_back({below(words[0], 15), below(words[1], 15), static_cast<float>(1 + below(words[2], 9)),
                     below(words[3], 100)});
  }
  return edges;
}

}  // namespace

TEST_CASE("weighted draws have their exact distribution, with and without replacement") {
  for (const bool replace : {false, true}) {
    const SamplerConfig config = {SamplerType::weighted, {2}, replace};
    Rig plain(graph_of(7, kStar, true), config);
    CHECK(fits_chances(plain.count_draws(), replace ? 25 : 20,
                       chances_by({{1, 3}, {2, 9}, {3, 1}, {5, 2}, {6, 5}}, replace)));
    CHECK(fits_chances(plain.count_draws({{1, 0}, {2, 0}}), replace ? 9 : 6,
                       chances_by({{3, 1}, {5, 2}, {6, 5}}, replace)));
    Rig timed(graph_of(7, kStar, true, true), config);
    CHECK(fits_chances(timed.count_draws({{3, 0}}, 60), replace ? 9 : 6,
                       chances_by({{1, 3}, {5, 2}, {6, 5}}, replace)));
  }
}

TEST_CASE("equal weights reach every neighbour equally, and weights of zero come last") {
  Rig equal(graph_of(4, {{1, 0, 2}, {2, 0, 2}, {3, 0, 2}}, true), {SamplerType::weighted, {1}, true});
  CHECK(fits_equal_chances(equal.count_draws(), 3));
  Rig zeros(graph_of(5, {{1, 0, 0}, {2, 0, 7}, {3, 0, 0}, {4, 0, 0}}, true), {SamplerType::weighted, {2}});
  const std::map<Sources, int> counts = zeros.count_draws();
  CHECK(fits_equal_chances(counts, 3));
  for (const auto& [sources, count] : counts) CHECK(sources[0] == 2);
}

TEST_CASE("a huge weight does not round the small ones away") {
  Rig rig(graph_of(4, {{1, 0, 1e30F}, {2, 0, 1e-6F}, {3, 0, 3e-6F}}, true), {SamplerType::weighted, {2}});
  CHECK(fits_chances(rig.count_draws(), 2, [](const Sources& sources) {
    return sources == Sources{1, 3} ? 0.75 : 0.25;
  }));
}

TEST_CASE("in_degree draws in proportion to the nodes that have a neighbour, counting no later edge") {
  const std::vector<Edge> edges = {{1, 0, 1, 5}, {2, 0, 1, 5}, {3, 0, 1, 5}, {2, 1, 1, 1},
                                   {3, 1, 1, 1}, {3, 2, 1, 9}, {3, 4, 1, 9}};
  for (const bool replace : {false, true}) {
    const SamplerConfig config = {SamplerType::in_degree, {2}, replace};
    CHECK(fits_chances(Rig(graph_of(5, edges, false), config).count_draws(), replace ? 9 : 6,
                       chances_by({{1, 1}, {2, 2}, {3, 4}}, replace)));
    CHECK(fits_chances(Rig(graph_of(5, edges, false, true), config).count_draws({}, 6), replace ? 9 : 6,
                       chances_by({{1, 1}, {2, 2}, {3, 2}}, replace)));
  }
}

TEST_CASE("topk takes the heaviest edges, or with times the latest, and `all` takes every one") {
  Rig heaviest(graph_of(7, kStar, true), {SamplerType::topk, {3}});
  CHECK(heaviest.draw(0, 0) == Sources{2, 6, 1});
  CHECK(heaviest.draw(0, 1, {{6, 0}}) == Sources{2, 1, 5});
  CHECK(Rig(graph_of(7, kStar, true, true), {SamplerType::topk, {2}}).draw(0, 0, {}, 50) == Sources{6, 3});
  for (const SamplerType type : kAllTypes) {
    CHECK(std::ranges::is_permutation(Rig(graph_of(7, kStar, true), {type, {Fanout()}}).draw(0, 0, {{3, 0}}),
                                      Sources{1, 2, 4, 5, 6}));
  }
}

TEST_CASE(
    "uniform draws are even over the edges that are visible, and a node still gets its fan-out of them") {
  for (const bool with_times : {false, true}) {
    const Graph graph = graph_of(7, kStar, false, with_times);
    const Edges hidden = with_times ? Edges{{1, 0}} : Edges{{1, 0}, {2, 0}};
    std::map<std::set<NodeId>, int> subsets;
    for (const auto& [sources, count] : Rig(graph, {.fanout = {2}}).count_draws(hidden, 60)) {
      CHECK(std::ranges::min(sources) >= 3);
      subsets[{sources.begin(), sources.end()}] += count;
    }
    CHECK(fits_equal_chances(subsets, 6));
    CHECK(fits_equal_chances(Rig(graph, {.fanout = {2}, .replace = true}).count_draws(hidden, 60), 16));
    for (const std::uint64_t fanout : {3U, 4U, 5U, 200U})
      CHECK(Rig(graph, {.fanout = {fanout}}).draw(0, 0, hidden, 60).size() ==
            std::min<std::size_t>(fanout, 4));
  }
}

TEST_CASE("hiding edges is the same as removing them, down to GCN's degrees") {
  const std::vector<Edge> edges = random_edges();
  Edges hidden;
  for (const Edge& edge : std::span(edges).first(40)) {
    if (edge.source != edge.target) hidden.emplace_back(edge.source, edge.target);
  }
  std::vector<Edge> others = edges;
  std::erase_if(others, [&](const Edge& edge) {
    return std::ranges::count(hidden, std::pair(edge.source, edge.target)) > 0;
  });
  for (const auto& [type, with_weights] : {std::pair{SamplerType::uniform, false},
                                           {SamplerType::labor, false},
                                           {SamplerType::uniform, true},
                                           {SamplerType::weighted, true},
                                           {SamplerType::topk, true}}) {
    for (const Reduction reduction :
         {Reduction::mean, Reduction::symmetric, Reduction::symmetric_with_loops}) {
      Rig whole(graph_of(15, edges, with_weights), {type, {4}}, reduction, 2);
      Rig less(graph_of(15, others, with_weights), {type, {4}}, reduction, 2);
      for (NodeId node = 0; node < 15; ++node)
        CHECK((edges_in(whole.sample(node, node, hidden)) == edges_in(less.sample(node, node))));
    }
  }
}

TEST_CASE("at a time, every hop is as it would be if no edge came then or later") {
  const std::vector<Edge> edges = random_edges();
  const Time time = edges[0].time;
  std::vector<Edge> past = edges;
  std::erase_if(past, [&](const Edge& edge) { return edge.time >= time; });
  REQUIRE(past.size() > 30);
  for (const SamplerType type : kAllTypes) {
    Rig whole(graph_of(15, edges, true, true), {type, {3}}, Reduction::symmetric_with_loops, 3);
    Rig less(graph_of(15, past, true, true), {type, {3}}, Reduction::symmetric_with_loops, 3);
    for (NodeId node = 0; node < 15; ++node)
      CHECK((edges_in(whole.sample(node, 0, {}, time)) == edges_in(less.sample(node, 0, {}, time))));
  }
  Rig timed(graph_of(15, edges, true, true), {.fanout = {Fanout()}}, Reduction::symmetric_with_loops, 2);
  Rig untimed(graph_of(15, past, true), {.fanout = {Fanout()}}, Reduction::symmetric_with_loops, 2);
  CHECK((edges_in(timed.sample(0, 0, {}, time)) == edges_in(untimed.sample(0, 0))));
}

TEST_CASE("one node at two times has two neighbourhoods, and times keep all 64 bits") {
  constexpr Time kLate = INT64_MAX - 5;
  Rig rig(graph_of(3, {{1, 0, 1, kLate}, {2, 0, 1, kLate + 1}}, false, true), {});
  Sources rows = {0, 0, 0};
  rig.sampler.begin();
  rig.sampler.add_targets(0, std::span(rows).first(2), kLate + 1);
  rig.sampler.add_targets(0, std::span(rows).last(1), kLate + 2);
  CHECK(rows == Sources{0, 0, 1});
  const Neighborhood& drawn = rig.sampler.draw(0);
  CHECK(std::ranges::equal(drawn.hops[0][0].degrees, std::array{1U, 2U}));
  CHECK(std::ranges::equal(drawn.nodes[0], Sources{0, 0, 1, 1, 2}));
}

TEST_CASE("no draw, exclusion or negative reads much of a node with ten million neighbours") {
  constexpr NodeId kDegree = 10'000'000;
  constexpr std::size_t kFanout = 10;
  // A search of 24 steps for each draw; the time takes one in two arrays, and the hidden edge one in four.
  // Each array has ten thousand pages or more.
  constexpr std::size_t kMostPages = (kFanout + 6) * 24;
  Array<NodeId> sources(kDegree);
  Array<float> weights(kDegree);
  Array<Time> times(kDegree);
  std::iota(sources.begin(), sources.end(), 1);
  std::iota(times.begin(), times.end(), 0);
  std::ranges::fill(weights, 2.0F);
  const Graph graph({{"hub", 1}, {"other", kDegree + 9}}, {{"edge", 1, 0}}, shared<EdgeOffset>({0, kDegree}),
                    std::move(sources), std::move(weights), std::move(times));
  const EdgeWeighting weighting(graph, Reduction::mean);
  const auto order = std::make_shared<const RowOrder>(graph, SamplerType::in_degree);
  const auto bytes = [](const auto& values) {
    return std::as_bytes(std::span(values.data(), values.size()));
  };
  const std::vector<std::span<const std::byte>> arrays = {
      bytes(graph.sources()),  bytes(graph.weights()),    bytes(graph.times()),
      bytes(order->positions), bytes(order->weight_sums), bytes(order->degree_sums)};
  for (const auto& [type, has_times] : {std::pair{SamplerType::uniform, false},
                                        {SamplerType::uniform, true},
                                        {SamplerType::weighted, true},
                                        {SamplerType::topk, true},
                                        {SamplerType::in_degree, true}}) {
    NeighborSampler sampler({&graph,
                             &weighting,
                             {type, {kFanout}},
                             BatchPlan(2),
                             0,
                             false,
                             has_times,
                             has_times ? order : nullptr});
    const PageWatch watch(arrays);
    NodeId hub = 0;
    sampler.begin();
    sampler.hide(0, kDegree / 3, hub);
    sampler.add_targets(0, {&hub, 1}, kDegree / 2);
    CHECK(sampler.draw(0).hops[0][0].drawn == kFanout);
    CHECK(PageWatch::pages() > 0);
    CHECK(PageWatch::pages() < kMostPages);
  }
  Links links = {.sources = graph.types()[0],
                 .targets = graph.types()[1],
                 .target_type = 1,
                 .trained = {graph.offsets(), graph.sources()}};
  links.train.pairs.push_back({0, 1});
  LinkExamples examples;
  const PageWatch watch(arrays);
  draw_training_examples(links, {.negatives = kFanout}, 0, 0, std::array{0U}, examples);
  CHECK(PageWatch::pages() < kMostPages);
  for (const NodeId negative : examples.targets_of(0).subspan(1))
    CHECK((negative == 0 || negative > kDegree));
}

}  // namespace gnntrain::testing
