#include "experiment/sharding.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/number_text.h"
#include "dist/feature_shards.h"
#include "dist/shard_agreement.h"
#include "experiment/memory_limit.h"
#include "gather/edge_shards.h"

namespace gnntrain {
namespace {

struct Obstacle {
  const char* cause;
  const char* fix;
};

std::optional<Obstacle> obstacle_to_sharding(const Experiment& experiment, const Task& task) {
  if (experiment.model.hops() == 0) return std::nullopt;
  if (task.shape().is_closed)
    return Obstacle{"a batch of whole graphs samples nothing", "set runtime.graph to auto"};
  if (experiment.eval.is_exact() && !task.traits().have_own_graphs &&
      experiment.train.eval_every.when != EvalEvery::When::never)
    return Obstacle{"exact evaluation reads every rank's edges", "give eval.fanout a number for each layer"};
  return std::nullopt;
}

// Collective. The ranks of a host map one copy, so they gain only with other hosts, or a limit of their own.
bool chooses_sharded_edges(const Experiment& experiment, const Task& task, const Ranks& ranks) {
  const RuntimeConfig& runtime = experiment.runtime;
  if (ranks.count() == 1 || experiment.model.hops() == 0) return false;
  const MemoryLimit limit = memory_limit(runtime, ranks);
  const std::size_t bytes = edge_bytes(task.dataset().graph);
  const bool is_too_large =
      runtime.memory_limit ? bytes > limit.bytes
                           : ranks.count() > ranks.host_count() && bytes / ranks.host_count() > limit.bytes;
  const bool is_ruled_out =
      runtime.features.value_or(FeaturePlace::sharded) != FeaturePlace::sharded || runtime.has_cache();
  if (ranks.add_up(is_too_large ? 1 : 0) == 0 || ranks.add_up(is_ruled_out ? 1 : 0) > 0) return false;
  const std::optional<Obstacle> obstacle = obstacle_to_sharding(experiment, task);
  if (obstacle) {
    spdlog::warn("the edges take {}, which does not fit, but cannot be sharded: {}; {}", bytes_text(bytes),
                 obstacle->cause, obstacle->fix);
  } else {
    spdlog::info("runtime.graph is sharded: the edges take {}, which does not fit on every host",
                 bytes_text(bytes));
  }
  return !obstacle;
}

}  // namespace

void shard_data(const Experiment& experiment, Task& task, const Ranks& ranks) {
  const RuntimeConfig& runtime = experiment.runtime;
  const bool shards_edges =
      runtime.graph ? runtime.graph == GraphPlace::sharded : chooses_sharded_edges(experiment, task, ranks);
  if (!shards_edges && runtime.features != FeaturePlace::sharded) return;
  Dataset& dataset = task.dataset();
  check_shards_agree(dataset.graph, dataset.features, ranks);
  dataset.shards = FeatureShards::make(dataset.graph, dataset.features, ranks);
  if (shards_edges) EdgeShards::attach(*dataset.shards, dataset.graph);
}

void settle_sharding(Experiment& experiment, const Task& task) {
  RuntimeConfig& runtime = experiment.runtime;
  if (EdgeShards::of(task.dataset()) != nullptr) {
    runtime.graph = GraphPlace::sharded;
    runtime.features = FeaturePlace::sharded;
  }
  if (runtime.graph != GraphPlace::sharded) {
    runtime.graph = GraphPlace::replicated;
  } else if (const std::optional<Obstacle> obstacle = obstacle_to_sharding(experiment, task)) {
    throw ConfigError(runtime.origin.of("graph"),
                      std::string("runtime.graph is sharded, but ") + obstacle->cause, obstacle->fix);
  }
}

}  // namespace gnntrain
