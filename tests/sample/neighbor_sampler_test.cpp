#include "sample/neighbor_sampler.h"

#include <doctest/doctest.h>

#include <set>

#include "compute/cpu/cpu_backend.h"
#include "gather/feature_gatherer.h"
#include "graph/builder.h"
#include "sample/pack.h"
#include "support/graphs.h"
#include "support/numbers.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

struct Sampled {
  Sampled(Graph whole, std::vector<Fanout> fanout, Reduction reduction = Reduction::mean)
      : graph(std::move(whole)),
        weighting(graph, reduction),
        plan(fanout.size(), {.edges = true, .transposed_edges = true}) {
    plan.emplace_back();
    sampler.emplace(Sampling{&graph, &weighting, {.fanout = std::move(fanout)}, plan});
  }

  const Neighborhood& around(const std::vector<NodeId>& targets, std::uint64_t step = 0,
                             std::size_t type = 0) {
    last = &sampler->sample(type, targets, step);
    return *last;
  }

  // A row's neighbours, as nodes of the graph.
  std::multiset<NodeId> heard(std::size_t level, std::size_t row, std::size_t relation = 0) const {
    const SampledEdges& edges = last->hops[level][relation];
    const std::size_t type = graph.relations()[relation].source_type;
    std::multiset<NodeId> nodes;
    for (std::size_t entry = edges.offsets[row]; entry < edges.offsets[row + 1]; ++entry) {
      REQUIRE(edges.sources[entry] < last->counts[level + 1][type]);
      nodes.insert(last->nodes[type][edges.sources[entry]]);
    }
    return nodes;
  }

  Graph graph;
  EdgeWeighting weighting;
  BatchPlan plan;
  std::optional<NeighborSampler> sampler;
  const Neighborhood* last = nullptr;
};

using Nodes = std::multiset<NodeId>;

}  // namespace

TEST_CASE("messages flow from source to target only") {
  Sampled sampled(plain_graph(2, {{0, 1}}), {5});
  sampled.around({0, 1});
  CHECK(sampled.heard(0, 0).empty());
  CHECK(sampled.heard(0, 1) == Nodes{0});
}

TEST_CASE(
    "with each sampler, a drawn edge knows its row in the list, and a graph that is not asked keeps no ids") {
  Numbers numbers(3);
  std::array<EdgeList, 1> lists;
  EdgeList& list = lists[0];
  for (std::size_t row = 0; row < 300; ++row) {  // Many are repeats.
    list.sources.push_back(low_word(numbers.below(12)));
    list.targets.push_back(low_word(numbers.below(12)));
    list.weights.push_back(static_cast<float>(1 + row % 5));
  }
  CHECK(build_graph({{"node", 12}}, {{"edge", 0, 0}}, lists).ids().empty());
  list.keeps_ids = true;
  const Graph graph = build_graph({{"node", 12}}, {{"edge", 0, 0}}, lists);
  CHECK(std::set(graph.ids().begin(), graph.ids().end()).size() == 300);
  for (const Reduction reduction : {Reduction::mean, Reduction::symmetric_with_loops}) {
    const EdgeWeighting weighting(graph, reduction);
    for (const SamplerType type :
         {SamplerType::uniform, SamplerType::labor, SamplerType::weighted, SamplerType::topk}) {
      for (const Fanout fanout : {Fanout(4), Fanout()}) {
        const SamplerConfig config = {.type = type, .fanout = {fanout}};
        NeighborSampler sampler({.graph = &graph,
                                 .weighting = &weighting,
                                 .config = config,
                                 .plan = {{.edges = true, .edge_ids = true}, {}},
                                 .order = RowOrder::for_sampler(graph, type, false, false)});
        const Neighborhood& drawn = sampler.sample(0, first_nodes(12), 0);
        const SampledEdges& edges = drawn.hops[0][0];
        REQUIRE(edges.ids.size() == edges.sources.size());
        std::set<EdgeId> seen;
        for (NodeId node = 0; node < 12; ++node) {
          for (std::size_t at = edges.offsets[node]; at < edges.offsets[node + 1]; ++at) {
            const EdgeId id = edges.ids[at];
            const NodeId source = drawn.nodes[0][edges.sources[at]];
            CHECK((id == kNoEdge
                       ? source == node
                       : list.sources[id] == source && list.targets[id] == node && seen.insert(id).second));
          }
        }
        CHECK(seen.size() > 24);
      }
    }
  }
}

TEST_CASE("fan-outs apply from the targets outwards, and every edge drawn is in the graph") {
  Sampled sampled(random_dataset({.nodes = 300, .edges = 1800}).graph, {2, 5});
  const std::vector<NodeId> targets = {9, 0, 299, 9, 17};
  const Neighborhood& result = sampled.around(targets);
  CHECK(values_of(result.nodes[0].first(5)) == targets);
  CHECK(sampled.heard(0, 0) == sampled.heard(0, 3));
  for (std::size_t level = 0; level < 2; ++level) {
    REQUIRE(result.hops[level][0].rows() == result.counts[level][0]);
    for (std::size_t row = 0; row < result.counts[level][0]; ++row) {
      const std::span<const NodeId> all = sampled.graph.adjacency(0).neighbors(result.nodes[0][row]);
      const Nodes heard = sampled.heard(level, row);
      CHECK(heard.size() == std::min<std::size_t>(all.size(), level == 0 ? 2 : 5));
      CHECK(std::includes(all.begin(), all.end(), heard.begin(), heard.end()));
    }
  }
  CHECK(std::set(result.nodes[0].begin(), result.nodes[0].end()).size() == result.nodes[0].size() - 1);
}

TEST_CASE("a node's draw depends on the step and the hop, but not on its batch") {
  Sampled sampled(random_dataset({.nodes = 300, .edges = 3000}).graph, {5, 5});
  sampled.around({0});
  const Nodes first = sampled.heard(0, 0);
  CHECK(sampled.heard(1, 0) != first);
  sampled.around({0}, 1);
  CHECK(sampled.heard(0, 0) != first);
  sampled.around({4, 8, 0});
  CHECK(sampled.heard(0, 2) == first);
}

TEST_CASE("with two node types, each has its own rows and each relation its own block and fan-out") {
  constexpr std::size_t kUser = 0;
  constexpr std::size_t kFilm = 1;
  const EdgeList lists[] = {edge_list({{3, 0}, {1, 0}, {2, 1}}), edge_list({{0, 3}, {2, 3}, {1, 2}}),
                            edge_list({{1, 0}, {2, 0}, {2, 1}})};
  Sampled sampled(
      build_graph({{"user", 3}, {"film", 4}},
                  {{"watched_by", kFilm, kUser}, {"watched", kUser, kFilm}, {"follows", kUser, kUser}},
                  lists),
      {2, 2});
  const Neighborhood& result = sampled.around({0}, 0, kUser);
  CHECK(result.counts == std::vector<std::vector<std::size_t>>{{1, 0}, {3, 2}, {3, 3}});
  CHECK(values_of(result.nodes[kFilm]) == std::vector<NodeId>{1, 3, 2});
  CHECK(sampled.heard(0, 0, 0) == Nodes{1, 3});
  CHECK(sampled.heard(0, 0, 2) == Nodes{1, 2});
  CHECK(result.hops[0][1].rows() == 0);
  CHECK(sampled.heard(1, 1, 1) == Nodes{0, 2});

  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Batch batch(*backend);
  Array<float> scratch;
  sampled.plan.back().dense = true;
  pack_structure(sampled.graph, sampled.plan, result, batch);
  FeatureGatherer(sampled.graph,
                  {{.dense = {1, shared<float>({0, 1, 2})}}, {.dense = {1, shared<float>({10, 11, 12, 13})}}})
      .gather(sampled.plan, result, batch, scratch);
  CHECK(values_of(batch.buffer.host(batch.types[kFilm].dense.floats)) == std::vector<float>{11, 13, 12});
  const SparseSlices& by_film = batch.blocks[1][0].transposed;
  CHECK(values_of(batch.buffer.host(by_film.offsets)) == std::vector<std::uint32_t>{0, 1, 2, 3});
  CHECK(values_of(batch.buffer.host(by_film.columns)) == std::vector<std::uint32_t>{0, 0, 1});
  CHECK(values_of(batch.buffer.host(by_film.weights)) == std::vector<float>{0.5, 0.5, 1});
}

TEST_CASE("symmetric weights of a sample are those of the whole row on average") {
  const Graph graph =
      plain_graph(6, {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {2, 1}, {3, 1}, {4, 2}});
  const auto mean_weights = [&](Fanout fanout, int steps) {
    Sampled sampled(graph, {fanout}, Reduction::symmetric_with_loops);
    std::vector<double> weights(6);
    for (int step = 0; step < steps; ++step) {
      const Neighborhood& result = sampled.around({0}, static_cast<std::uint64_t>(step));
      const SampledEdges& edges = result.hops[0][0];
      REQUIRE(edges.drawn == fanout.value_or(6));
      for (std::size_t entry = 0; entry < edges.sources.size(); ++entry) {
        weights[result.nodes[0][edges.sources[entry]]] += edges.weights[entry] / static_cast<double>(steps);
      }
    }
    return weights;
  };
  const double lone = 1 / std::sqrt(6);
  const std::vector<double> exact = {1.0 / 6, 1 / std::sqrt(18), 1 / std::sqrt(12), lone, lone, lone};
  CHECK(worst_error(mean_weights({}, 1), exact) < 1e-7);
  CHECK(worst_error(mean_weights(2, 20'000), exact) < 4 * lone * std::sqrt(2.0 / 20'000));
}

TEST_CASE("a large hop that is only counted has the right number of edges on average") {
  const Graph graph = random_dataset({.nodes = 30'000, .edges = 150'000}).graph;
  const EdgeWeighting weighting(graph, Reduction::mean);
  const auto edges_over_steps = [&](bool counted) {
    NeighborSampler sampler({&graph, &weighting, {.fanout = {5}}, {{.reduced = true}}, 0, counted});
    std::size_t edges = 0;
    for (std::uint64_t step = 0; step < 7; ++step)
      edges += sampler.sample(0, first_nodes(30'000), step).hops[0][0].drawn;
    return edges;
  };
  CHECK(edges_over_steps(true) == edges_over_steps(false));
}

}  // namespace gnntrain::testing
