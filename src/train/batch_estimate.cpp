#include "train/batch_estimate.h"

#include <algorithm>

#include "task/schedule.h"

namespace gnntrain {
namespace {

Schedule schedule_of(const Experiment& experiment, const Dataset& dataset) {
  return {dataset.split.train.size(), experiment.train.batch_size, experiment.seed};
}

}  // namespace

std::vector<HopShape> estimate_hops(const Experiment& experiment, const Dataset& dataset) {
  const auto all_nodes = static_cast<double>(dataset.graph.node_count());
  const double degree = static_cast<double>(dataset.graph.edge_count()) / all_nodes;
  auto nodes = static_cast<double>(schedule_of(experiment, dataset).largest_batch());
  std::vector<HopShape> hops;
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    const double edges =
        std::min(degree, static_cast<double>(experiment.sampler.fanout_at(hop).value_or(UINT64_MAX)));
    const double sources = std::min(all_nodes, nodes * (1 + edges));
    hops.push_back({edges, sources / nodes});
    nodes = sources;
  }
  return hops;
}

TrainingOptions training_options(const Experiment& experiment, const Dataset& dataset) {
  return {.hops = estimate_hops(experiment, dataset),
          .pushdown = experiment.runtime.pushdown.value_or(false)};
}

std::size_t estimate_working_bytes(const Experiment& experiment, const Dataset& dataset, bool pushdown) {
  // A layer's input, aggregate and output, their gradients, and the headroom of each.
  constexpr double kMatricesInALayer = 7;
  const auto hidden = static_cast<double>(experiment.model.hidden);
  const auto width = static_cast<double>(model_shape(dataset).dense_width());
  auto nodes = static_cast<double>(schedule_of(experiment, dataset).largest_batch());
  double inner_nodes = nodes;
  double floats = 0;
  for (const HopShape& hop : estimate_hops(experiment, dataset)) {
    floats += nodes * hidden * kMatricesInALayer;
    inner_nodes = nodes;
    nodes *= hop.sources;
  }
  floats += pushdown ? 3 * inner_nodes * width : nodes * (2 * width + 2 * hidden);
  return static_cast<std::size_t>(floats) * sizeof(float);
}

std::size_t estimate_evaluation_bytes(const Experiment& experiment, const Dataset& dataset) {
  if (experiment.train.eval_every.when == EvalEvery::When::never) return 0;
  const std::size_t tables = std::min<std::size_t>(experiment.model.hops(), 2);
  return tables * dataset.graph.node_count() * experiment.model.hidden * sizeof(float);
}

bool batches_repeat(const Experiment& experiment, const Dataset& dataset) {
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    if (!experiment.sampler.takes_all(hop)) return false;
  }
  return schedule_of(experiment, dataset).steps_per_epoch() == 1;
}

bool can_reduce_once(const Experiment& experiment, const Dataset& dataset) {
  const std::size_t hops = experiment.model.hops();
  return hops > 0 && !experiment.sampler.fanout_at(hops - 1) && !batches_repeat(experiment, dataset);
}

}  // namespace gnntrain
