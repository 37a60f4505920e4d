#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "cli/job.h"
#include "sample/neighbor_sampler.h"
#include "support/graphs.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

constexpr std::uint64_t kSeeds = 12;

template <class T>
T pick(Numbers& numbers, std::initializer_list<T> choices) {
  return choices.begin()[numbers.below(choices.size())];
}

std::string random_model(Numbers& numbers) {
  return fmt::format(
      "model.type={} model.layers={} model.hidden={} model.heads=2 model.norm={} model.residual={} "
      "model.activation={} ",
      pick(numbers, {"sage", "gcn", "gat", "gatv2", "gin", "rgcn", "mlp"}), 1 + numbers.below(3),
      2 + 2 * numbers.below(9), pick(numbers, {"none", "layer", "batch"}), pick(numbers, {false, true}),
      pick(numbers, {"relu", "elu", "gelu"}));
}

struct Tables {
  explicit Tables(Numbers& numbers) : nodes(20 + numbers.below(30)) {
    for (std::size_t node = 0; node < nodes.size(); ++node)
      nodes[node] = {node, fmt::format("{},k{},c{}", numbers.floats(1)[0], numbers.below(4), node % 3)};
    for (std::size_t edge = 1 + numbers.below(150); edge > 0; --edge)
      edges.emplace_back(numbers.below(nodes.size()), numbers.below(nodes.size()));
  }

  void shuffle(Numbers& numbers) {
    for (std::size_t at = 1; at < nodes.size(); ++at) std::swap(nodes[at], nodes[numbers.below(at + 1)]);
    for (std::size_t at = 1; at < edges.size(); ++at) std::swap(edges[at], edges[numbers.below(at + 1)]);
  }

  // An id is the prefix and the node's number.
  void write(const ScratchFolder& folder, char prefix) const {
    std::string text = "id,size,kind,label\n";
    for (const auto& [node, cells] : nodes) text += fmt::format("{}{},{}\n", prefix, node, cells);
    folder.write("nodes.csv", text);
    text = "source,target\n";
    for (const auto& [source, target] : edges) text += fmt::format("{0}{1},{0}{2}\n", prefix, source, target);
    folder.write("edges.csv", text);
  }

  std::vector<std::pair<std::size_t, std::string>> nodes;
  Edges edges;
};

// Each node's probability of the last class, by its number.
std::vector<double> predicted(const Job& place, std::size_t nodes) {
  const Reply reply = place.run("predict run --scores --out p.csv");
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  std::vector<double> chances(nodes, -1);
  std::istringstream lines(place.read("p.csv"));
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);)
    chances.at(std::stoul(line.substr(1))) = std::stod(line.substr(line.rfind(',') + 1));
  REQUIRE(std::ranges::min(chances) >= 0);
  return chances;
}

}  // namespace

TEST_CASE(
    "any model that is saved loads, and predicts alike after its rows are reordered and its ids renamed") {
  const Job place;
  place.write("tables.yaml",
              "data: {nodes: {path: nodes.csv, id: id, label: label}, edges: edges.csv}\ntrain: {epochs: 3, "
              "lr: 0.03}\n");
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Numbers numbers(seed);
    Tables tables(numbers);
    tables.write(place, 'a');
    const std::string keys = random_model(numbers) + fmt::format("data.undirected={}", seed % 2 == 0);
    INFO("seed ", seed, ": ", keys);
    const nlohmann::json result = place.train(1, "tables.yaml " + keys, "run");
    CHECK(nlohmann::json::parse(place.run("eval run --json").out)["val"] == result["val"]);
    const std::vector<double> before = predicted(place, tables.nodes.size());
    tables.shuffle(numbers);
    tables.write(place, 'z');
    CHECK(worst_error(predicted(place, tables.nodes.size()), before) < 1e-5);
  }
}

TEST_CASE("every sampled edge exists, and without replacement is drawn no more often than the graph has it") {
  std::size_t drawn = 0;
  for (std::uint64_t seed = 0; seed < 10 * kSeeds; ++seed) {
    Numbers numbers(seed);
    const Tables tables(numbers);
    const Graph graph = plain_graph(tables.nodes.size(), tables.edges);
    const EdgeWeighting weighting(graph, Reduction::mean);
    const SamplerType type =
        pick(numbers, {SamplerType::uniform, SamplerType::labor, SamplerType::in_degree});
    const SamplerConfig config = {
        type, {1 + numbers.below(5), 1 + numbers.below(5)}, type != SamplerType::labor && seed % 3 == 0};
    NeighborSampler sampler({.graph = &graph,
                             .weighting = &weighting,
                             .config = config,
                             .plan = BatchPlan(3),
                             .seed = seed,
                             .order = RowOrder::for_sampler(graph, type, false, false)});
    const Neighborhood& batch = sampler.sample(0, first_nodes(1 + numbers.below(20)), seed);
    bool are_real = true;
    for (const std::vector<SampledEdges>& hop : batch.hops) {
      const SampledEdges& edges = hop[0];
      std::map<std::pair<NodeId, NodeId>, std::ptrdiff_t> counts;
      for (std::size_t row = 0; row < edges.rows(); ++row) {
        for (std::size_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at)
          ++counts[{batch.nodes[0][edges.sources[at]], batch.nodes[0][row]}];
      }
      for (const auto& [edge, count] : counts)
        are_real &= std::ranges::count(tables.edges, edge) >= (config.replace ? 1 : count);
      drawn += counts.size();
    }
    CHECK_MESSAGE(are_real, "seed ", seed);
  }
  CHECK(drawn > 1000);
}

TEST_CASE("20,000 steps take no more memory than 2,000") {
  const Job place;
  const auto peak_after = [&](int steps) {
    const nlohmann::json result = place.train(
        1,
        fmt::format("small.yaml train.epochs=100000 train.batch_size=8 train.eval_every=10 "
                    "train.max_steps={} runtime.threads=2 -q",
                    steps),
        "run", "ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0:thread_local_quarantine_size_kb=0");
    CHECK(result["steps"] == steps);
    return result["peak_memory_mb"].get<int>();
  };
  CHECK(peak_after(20'000) <= peak_after(2'000) + 2);
}

}  // namespace gnntrain::testing
