#include "train/shard_pushdown.h"

#include <spdlog/spdlog.h>

#include <vector>

#include "dist/feature_shards.h"
#include "train/memory_limit.h"
#include "train/training_batches.h"

namespace gnntrain {

bool pushdown_sends_less(const Experiment& experiment, const Dataset& dataset) {
  const Shard& shard = dataset.shards->shard(0);
  TrialBatches trials(experiment, dataset, BatchPlan(experiment.model.hops() + 1));
  const Neighborhood& batch = trials.sample(0);
  const SampledEdges& last = batch.hops.back()[0];
  std::vector<NodeId> sources;
  for (const NodeId place : last.sources) sources.push_back(batch.nodes[0][place]);

  const auto bytes_for = [&](const Wanted& wanted) {
    std::vector<Order> orders = split_by_owner(wanted, shard, ranks().count());
    orders[ranks().index()] = {};
    const std::size_t row_bytes =
        wanted.offsets.empty() ? shard.row_bytes() : shard.own.width * sizeof(float);
    std::size_t bytes = 0;
    for (const Order& order : orders)
      bytes += (order.rows.size() + order.offsets.size() + order.weights.size()) * sizeof(float) +
               order.places.size() * row_bytes;
    return bytes;
  };
  const std::size_t without = ranks().add_up(bytes_for({.nodes = batch.nodes[0]}));
  const std::size_t with = ranks().add_up(bytes_for({.nodes = batch.nodes[0].first(last.rows())}) +
                                          bytes_for({0, sources, last.offsets, last.weights}));
  spdlog::info("runtime.pushdown is {}: a step sends about {} between the ranks with it, and {} without",
               with < without, bytes_text(with), bytes_text(without));
  return with < without;
}

}  // namespace gnntrain
