#include "train/hot_rows.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "train/training_batches.h"

namespace gnntrain {
namespace {

constexpr std::uint64_t kBatchesToChoose = 16;
constexpr std::uint64_t kBatchesToJudge = 4;

std::vector<NodeId> hottest(const Adjacency& adjacency, const Array<std::uint8_t>& reads, std::size_t count) {
  std::vector<NodeId> nodes(reads.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto heat = [&](NodeId node) { return std::tuple(reads[node], adjacency.degree(node), node); };
  std::nth_element(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(count), nodes.end(),
                   [&](NodeId a, NodeId b) { return heat(a) > heat(b); });
  nodes.resize(count);
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace

HotRows find_hot_rows(const Experiment& experiment, const Dataset& dataset, std::size_t count) {
  // Another seed, or the run's first steps would be those that the cache was made for.
  Experiment reseeded = experiment;
  reseeded.seed = ~experiment.seed;
  const Graph& graph = dataset.graph;
  TrialBatches trials(std::move(reseeded), dataset, BatchPlan(experiment.model.hops() + 1));

  Array<std::uint8_t> reads(graph.node_count());
  for (std::uint64_t step = 0; step < kBatchesToChoose; ++step) {
    for (const NodeId node : trials.sample(step).nodes[0]) reads[node] += reads[node] < UINT8_MAX ? 1 : 0;
  }
  HotRows hot = {hottest(graph.adjacency(0), reads, std::min(count, reads.size()))};

  std::vector<bool> is_hot(reads.size());
  for (const NodeId node : hot.nodes) is_hot[node] = true;
  const auto add = [](double& mean, auto amount) { mean += static_cast<double>(amount) / kBatchesToJudge; };
  for (std::uint64_t step = 0; step < kBatchesToJudge; ++step) {
    const Neighborhood& batch = trials.sample(kBatchesToChoose + step);
    const std::span<const NodeId> nodes = batch.nodes[0];
    add(hot.rows_read, nodes.size());
    add(hot.rows_missed,
        std::count_if(nodes.begin(), nodes.end(), [&](NodeId node) { return !is_hot[node]; }));
    if (batch.hops.empty()) continue;
    add(hot.inner_rows, batch.hops.back()[0].rows());
    add(hot.last_edges, batch.hops.back()[0].drawn);
  }
  return hot;
}

}  // namespace gnntrain
