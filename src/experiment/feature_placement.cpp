#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/number_text.h"
#include "dist/feature_shards.h"
#include "dist/shard_messages.h"
#include "experiment/batch_estimate.h"
#include "experiment/placement.h"

namespace gnntrain {
namespace {

constexpr std::uint64_t kBatchesToChoose = 16;
constexpr std::uint64_t kBatchesToJudge = 4;

using Reads = Array<std::uint8_t>;  // For each node of a type, by how many batches.

std::size_t row_bytes_of(const Task& task, std::size_t type) {
  return host_table(task.dataset().features[type].dense).row_bytes();
}

std::size_t dense_bytes(const Task& task) {
  std::size_t bytes = 0;
  for (const NodeFeatures& features : task.dataset().features)
    bytes += host_table(features.dense).rows * host_table(features.dense).row_bytes();
  return bytes;
}

// How many of each type's rows to keep. Those that are read equally often get equal parts of what room is
// left.
std::vector<std::size_t> share_cache(const Task& task, const std::vector<Reads>& reads, std::size_t bytes) {
  std::vector<std::array<std::size_t, UINT8_MAX + 1>> counts(reads.size());
  for (std::size_t type = 0; type < reads.size(); ++type) {
    for (const std::uint8_t heat : reads[type]) ++counts[type][heat];
  }
  std::vector<std::size_t> rows(reads.size());
  for (std::size_t heat = UINT8_MAX + 1; heat-- > 0;) {
    std::size_t wanted = 0;
    for (std::size_t type = 0; type < reads.size(); ++type)
      wanted += counts[type][heat] * row_bytes_of(task, type);
    const std::size_t given = std::min(wanted, bytes);
    for (std::size_t type = 0; type < reads.size() && wanted > 0; ++type)
      rows[type] += static_cast<std::size_t>(static_cast<double>(counts[type][heat]) *
                                             static_cast<double>(given) / static_cast<double>(wanted));
    bytes -= given;
  }
  return rows;
}

std::vector<NodeId> hottest(const Graph& graph, std::size_t type, const Reads& reads, std::size_t count) {
  std::vector<Adjacency> reaching;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    if (graph.relations()[relation].target_type == type) reaching.push_back(graph.adjacency(relation));
  }
  const auto heat = [&](NodeId node) {
    std::size_t degree = 0;
    for (const Adjacency& adjacency : reaching) degree += adjacency.degree(node);
    return std::tuple(reads[node], degree, node);
  };
  std::vector<NodeId> nodes(reads.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  count = std::min(count, nodes.size());
  std::nth_element(nodes.begin(), nodes.begin() + static_cast<std::ptrdiff_t>(count), nodes.end(),
                   [&](NodeId a, NodeId b) { return heat(a) > heat(b); });
  nodes.resize(count);
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

// Adds one of the batches that judge the choice. A row has an id and a place, and an edge a source and a
// weight.
void judge_by(const Neighborhood& batch, const Task& task, const std::vector<bool>& reducible, HotRows& hot) {
  constexpr std::size_t kIndexBytes = 8;
  const auto add = [](double& mean, std::size_t amount) {
    mean += static_cast<double>(amount) / kBatchesToJudge;
  };
  const std::span<const Relation> relations = task.dataset().graph.relations();
  std::vector<std::size_t> rows_with_pushdown =
      batch.counts[batch.hops.size() - (batch.hops.empty() ? 0 : 1)];
  for (std::size_t index = 0; index < relations.size() && !batch.hops.empty(); ++index) {
    const SampledEdges& edges = batch.hops.back()[index];
    const std::size_t source = relations[index].source_type;
    add(hot.bytes_with_cache, kIndexBytes * edges.drawn);
    add(hot.bytes_with_pushdown,
        reducible[index] ? edges.rows() * task.dataset().features[source].dense.width * sizeof(float)
                         : kIndexBytes * edges.drawn);
    if (!reducible[index]) rows_with_pushdown[source] = batch.nodes[source].size();
  }
  for (std::size_t type = 0; type < batch.nodes.size(); ++type) {
    if (row_bytes_of(task, type) == 0) continue;
    const auto missed = static_cast<std::size_t>(std::ranges::count_if(
        batch.nodes[type], [&](NodeId node) { return !std::ranges::binary_search(hot.nodes[type], node); }));
    add(hot.rows_read, batch.nodes[type].size());
    add(hot.rows_missed, missed);
    add(hot.bytes_with_cache, missed * row_bytes_of(task, type) + kIndexBytes * batch.nodes[type].size());
    add(hot.bytes_with_pushdown, rows_with_pushdown[type] * row_bytes_of(task, type));
  }
}

std::size_t resident_bytes(const Experiment& experiment, const Task& task, bool pushdown) {
  return dense_bytes(task) + (pushdown ? reduced_once_bytes(experiment, task) : 0);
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
  std::size_t room = room_on(gpu, experiment, task, false);
  if (const std::size_t evaluation = estimate_evaluation_bytes(experiment, task); evaluation <= room / 2)
    room -= evaluation;
  const std::size_t bytes = std::min(dense_bytes(task), room);
  if (bytes < task.shape().dense_width() * sizeof(float) || batches_repeat(experiment, task)) return 0;
  if (!may_push_down) return bytes;
  if (task.count(Split::train) == 0) return 0;
  const HotRows hot = find_hot_rows(experiment, task, bytes);
  const bool sends_less = hot.bytes_with_cache < hot.bytes_with_pushdown;
  spdlog::info("runtime.gpu_cache is {}: a batch sends about {} with a cache, and {} with pushdown",
               sends_less ? "on" : "off", bytes_text(static_cast<std::size_t>(hot.bytes_with_cache)),
               bytes_text(static_cast<std::size_t>(hot.bytes_with_pushdown)));
  return sends_less ? bytes : 0;
}

void fill_cache(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment, const Task& task) {
  const std::size_t types = task.dataset().features.size();
  const std::size_t bytes = experiment.runtime.gpu_cache.value_or(CacheSize{}).bytes_of(dense_bytes(task));
  const HotRows hot =
      bytes == 0 ? HotRows{std::vector<std::vector<NodeId>>(types)} : find_hot_rows(experiment, task, bytes);
  std::size_t rows = 0;
  std::size_t all_rows = 0;
  for (std::size_t type = 0; type < types; ++type) {
    if (row_bytes_of(task, type) == 0) continue;
    gatherer.store(type).hold_rows(backend, hot.nodes[type]);
    rows += hot.nodes[type].size();
    all_rows += task.dataset().graph.types()[type].count;
  }
  if (rows == 0 && experiment.runtime.has_cache())
    spdlog::warn("runtime.gpu_cache is too small for one row, and only turns pushdown off");
  if (rows == all_rows)
    spdlog::info("the cache holds every row; runtime.features=device would spare the CPU more");
  if (rows == 0 || hot.rows_read == 0) return;
  spdlog::info(
      "the GPU caches {} of {} feature rows ({}), which are about {:.0f}% of those that a batch reads", rows,
      all_rows, bytes_text(bytes), 100 * (1 - hot.rows_missed / hot.rows_read));
}

}  // namespace

// A fifth is left for batches in flight and for what the estimate misses.
std::size_t room_on(const GpuInfo& gpu, const Experiment& experiment, const Task& task, bool pushdown) {
  const std::size_t usable = gpu.free_bytes / 5 * 4;
  return usable - std::min(usable, estimate_working_bytes(experiment, task, pushdown));
}

HotRows find_hot_rows(const Experiment& experiment, const Task& task, std::size_t bytes) {
  // Another seed, or the run's first steps would be those that the cache was made for.
  Experiment reseeded = experiment;
  reseeded.seed = ~experiment.seed;
  const Graph& graph = task.dataset().graph;
  std::vector<Reads> reads;
  for (const NodeFeatures& features : task.dataset().features)
    reads.emplace_back(host_table(features.dense).rows);
  std::optional<TrialBatches> trials;
  if (task.count(Split::train) > 0) trials.emplace(reseeded, task, BatchPlan(experiment.model.hops() + 1));
  for (std::uint64_t step = 0; trials && step < kBatchesToChoose; ++step) {
    const Neighborhood& batch = trials->sample(step);
    for (std::size_t type = 0; type < reads.size(); ++type) {
      if (reads[type].empty()) continue;
      for (const NodeId node : batch.nodes[type]) reads[type][node] += reads[type][node] < UINT8_MAX ? 1 : 0;
    }
  }
  HotRows hot;
  const std::vector<std::size_t> counts = share_cache(task, reads, bytes);
  for (std::size_t type = 0; type < reads.size(); ++type)
    hot.nodes.push_back(hottest(graph, type, reads[type], counts[type]));
  for (std::uint64_t step = 0; trials && step < kBatchesToJudge; ++step)
    judge_by(trials->sample(kBatchesToChoose + step), task,
             reducible_relations(experiment.model, task.shape()), hot);
  return hot;
}

bool pushdown_sends_less(const Experiment& experiment, const Task& task) {
  const auto bytes_for = [&](const Wanted& wanted) {
    const Shard& shard = task.dataset().shards->shard(wanted.type);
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
  TrialBatches trials(experiment, task, BatchPlan(experiment.model.hops() + 1));
  const Neighborhood& batch = trials.sample(0);
  const std::vector<bool> reducible = reducible_relations(experiment.model, task.shape());
  // The other types send the same either way.
  std::vector<bool> is_counted(batch.nodes.size());
  std::size_t own_without = 0;
  std::size_t own_with = 0;
  for (std::size_t index = 0; index < reducible.size(); ++index) {
    if (!reducible[index]) continue;
    const std::size_t type = task.dataset().graph.relations()[index].source_type;
    const std::span<const NodeId> nodes = batch.nodes[type];
    const SampledEdges& last = batch.hops.back()[index];
    std::vector<NodeId> sources;
    for (const NodeId place : last.sources) sources.push_back(nodes[place]);
    own_with += bytes_for({type, sources, last.offsets, last.weights});
    if (is_counted[type]) continue;
    is_counted[type] = true;
    own_without += bytes_for({type, nodes});
    own_with += bytes_for({type, nodes.first(batch.counts[batch.hops.size() - 1][type])});
  }
  const std::size_t without = task.ranks().add_up(own_without);
  const std::size_t with = task.ranks().add_up(own_with);
  spdlog::info("runtime.pushdown is {}: a step sends about {} between the ranks with it, and {} without",
               with < without, bytes_text(with), bytes_text(without));
  return with < without;
}

void choose_placement(Experiment& experiment, const Task& task, const GpuInfo& gpu, bool may_push_down) {
  RuntimeConfig& runtime = experiment.runtime;
  if (task.shape().dense_width() == 0) {
    spdlog::info("runtime.features is host: there are no dense features to keep on the GPU");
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
  return bytes > 0 && bytes <= room_on(gpu, experiment, task, pushdown);
}

void place_features(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment,
                    const Task& task) {
  if (task.shape().dense_width() == 0) return;
  if (experiment.runtime.features != FeaturePlace::device)
    return fill_cache(gatherer, backend, experiment, task);
  gatherer.hold_features(backend);
}

}  // namespace gnntrain
