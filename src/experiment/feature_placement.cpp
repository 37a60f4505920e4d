#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/number_text.h"
#include "dist/shard_messages.h"
#include "experiment/batch_estimate.h"
#include "experiment/placement.h"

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

std::size_t resident_bytes(const Experiment& experiment, const Task& task, bool pushdown) {
  const FeatureTable table = host_table(task.dataset().features[0].dense);
  const bool has_second_table = pushdown && can_reduce_once(experiment, task);
  return table.rows * (table.row_bytes() + (has_second_table ? table.width * sizeof(float) : 0));
}

FeaturePlace choose_place(const Experiment& experiment, const Task& task, const GpuInfo& gpu, bool pushdown) {
  const std::size_t bytes = resident_bytes(experiment, task, pushdown);
  const std::size_t room = room_on(gpu, experiment, task, pushdown);
  spdlog::info("runtime.features is {}: they take {}, and the GPU has {} to spare",
               bytes <= room ? "device" : "host", bytes_text(bytes), bytes_text(room));
  return bytes <= room ? FeaturePlace::device : FeaturePlace::host;
}

// The bytes of a cache for features on the host: all the room there is, unless pushdown sends less.
std::size_t choose_cache(const Experiment& experiment, const Task& task, const GpuInfo& gpu,
                         bool may_push_down) {
  if (may_push_down && (experiment.runtime.pushdown || can_reduce_once(experiment, task))) return 0;
  const FeatureTable table = host_table(task.dataset().features[0].dense);
  std::size_t room = room_on(gpu, experiment, task, false);
  if (const std::size_t evaluation = estimate_evaluation_bytes(experiment, task); evaluation <= room / 2)
    room -= evaluation;
  const std::size_t rows = std::min(table.rows, room / table.row_bytes());
  if (rows == 0 || batches_repeat(experiment, task)) return 0;
  if (may_push_down) {
    if (task.count(Split::train) == 0) return 0;
    const HotRows hot = find_hot_rows(experiment, task, rows);
    const auto row_bytes = static_cast<double>(table.row_bytes());
    // A row has an id and a place, and an edge a source and a weight.
    const double with_cache = hot.rows_missed * row_bytes + 8 * (hot.rows_read + hot.last_edges);
    const double with_pushdown =
        hot.inner_rows * (row_bytes + static_cast<double>(table.width * sizeof(float)));
    spdlog::info("runtime.gpu_cache is {}: a batch sends about {} with a cache, and {} with pushdown",
                 with_cache < with_pushdown ? "on" : "off", bytes_text(static_cast<std::size_t>(with_cache)),
                 bytes_text(static_cast<std::size_t>(with_pushdown)));
    if (with_cache >= with_pushdown) return 0;
  }
  return rows * table.row_bytes();
}

void fill_cache(FeatureStore& store, Backend& backend, const Experiment& experiment, const Task& task) {
  const FeatureTable table = host_table(task.dataset().features[0].dense);
  const std::size_t rows = experiment.runtime.gpu_cache.value_or(CacheSize{}).rows_of(table);
  if (rows == 0) {
    store.hold_rows(backend, {});
    if (experiment.runtime.has_cache())
      spdlog::warn("runtime.gpu_cache is too small for one row, and only turns pushdown off");
    return;
  }
  if (rows == table.rows)
    spdlog::info("the cache holds every row; runtime.features=device would spare the CPU more");
  const HotRows hot = find_hot_rows(experiment, task, rows);
  store.hold_rows(backend, hot.nodes);
  if (hot.rows_read == 0) return;
  spdlog::info(
      "the GPU caches {} of {} feature rows ({}), which are about {:.0f}% of those that a batch reads", rows,
      table.rows, bytes_text(rows * table.row_bytes()), 100 * (1 - hot.rows_missed / hot.rows_read));
}

}  // namespace

// A fifth is left for batches in flight and for what the estimate misses.
std::size_t room_on(const GpuInfo& gpu, const Experiment& experiment, const Task& task, bool pushdown) {
  const std::size_t usable = gpu.free_bytes / 5 * 4;
  return usable - std::min(usable, estimate_working_bytes(experiment, task, pushdown));
}

HotRows find_hot_rows(const Experiment& experiment, const Task& task, std::size_t count) {
  // Another seed, or the run's first steps would be those that the cache was made for.
  Experiment reseeded = experiment;
  reseeded.seed = ~experiment.seed;
  const Graph& graph = task.dataset().graph;
  Array<std::uint8_t> reads(graph.node_count());
  if (task.count(Split::train) == 0)
    return {hottest(graph.adjacency(0), reads, std::min(count, reads.size()))};
  TrialBatches trials(reseeded, task, BatchPlan(experiment.model.hops() + 1));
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

bool pushdown_sends_less(const Experiment& experiment, const Task& task) {
  const Shard& shard = task.dataset().shards->shard(0);
  TrialBatches trials(experiment, task, BatchPlan(experiment.model.hops() + 1));
  const Neighborhood& batch = trials.sample(0);
  const SampledEdges& last = batch.hops.back()[0];
  std::vector<NodeId> sources;
  for (const NodeId place : last.sources) sources.push_back(batch.nodes[0][place]);

  const auto bytes_for = [&](const Wanted& wanted) {
    std::vector<Order> orders = split_by_owner(wanted, shard, task.ranks().count());
    orders[task.ranks().index()] = {};
    const std::size_t row_bytes =
        wanted.offsets.empty() ? shard.row_bytes() : shard.own.width * sizeof(float);
    std::size_t bytes = 0;
    for (const Order& order : orders)
      bytes += (order.rows.size() + order.offsets.size() + order.weights.size()) * sizeof(float) +
               order.places.size() * row_bytes;
    return bytes;
  };
  const std::size_t without = task.ranks().add_up(bytes_for({.nodes = batch.nodes[0]}));
  const std::size_t with = task.ranks().add_up(bytes_for({.nodes = batch.nodes[0].first(last.rows())}) +
                                               bytes_for({0, sources, last.offsets, last.weights}));
  spdlog::info("runtime.pushdown is {}: a step sends about {} between the ranks with it, and {} without",
               with < without, bytes_text(with), bytes_text(without));
  return with < without;
}

void choose_placement(Experiment& experiment, const Task& task, const GpuInfo& gpu, bool may_push_down) {
  RuntimeConfig& runtime = experiment.runtime;
  if (task.shape().dense_width() == 0 || !task.dataset().graph.is_plain()) {
    spdlog::info("runtime.features is host: {}",
                 task.dataset().graph.is_plain()
                     ? "there are no dense features to keep on the GPU"
                     : "the features of a graph with several types travel with each batch");
    runtime.features = FeaturePlace::host;
    runtime.gpu_cache = CacheSize{};
    return;
  }
  if (!runtime.features) {
    runtime.features =
        runtime.has_cache() ? FeaturePlace::host : choose_place(experiment, task, gpu, may_push_down);
  }
  if (!runtime.gpu_cache) {
    const bool on_host = runtime.features == FeaturePlace::host;
    runtime.gpu_cache = CacheSize{on_host ? choose_cache(experiment, task, gpu, may_push_down) : 0};
  }
  if (runtime.has_cache()) runtime.pushdown = false;
}

bool features_fit(const Experiment& experiment, const Task& task, const GpuInfo& gpu) {
  const bool pushdown = can_push_down(experiment.model, task.shape());
  const std::size_t bytes = resident_bytes(experiment, task, pushdown);
  return task.dataset().graph.is_plain() && bytes > 0 && bytes <= room_on(gpu, experiment, task, pushdown);
}

void place_features(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment,
                    const Task& task) {
  if (task.shape().dense_width() == 0) return;
  if (experiment.runtime.features != FeaturePlace::device)
    return fill_cache(gatherer.store(0), backend, experiment, task);
  gatherer.store(0).hold_all_rows(backend);
  if (gatherer.has_reduced_all()) gatherer.hold_reduced(backend);
}

}  // namespace gnntrain
