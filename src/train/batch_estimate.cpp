#include "train/batch_estimate.h"

#include <algorithm>
#include <cmath>

#include "dataset/rows/rows.h"
#include "train/training_batches.h"

namespace gnntrain {
namespace {

// With times, a node has a row for each example that reaches it.
double most_rows(const Dataset& dataset) {
  constexpr double kUnbounded = 1e12;
  return dataset.links && dataset.links->has_times() ? kUnbounded
                                                     : static_cast<double>(dataset.graph.node_count());
}

double target_rows(const Experiment& experiment, const Dataset& dataset) {
  const std::size_t each = dataset.links  ? 2 + experiment.task.links.negatives
                           : dataset.rows ? dataset.rows->node_types.size()
                                          : 1;
  return std::min(most_rows(dataset),
                  static_cast<double>(
                      divide_up(schedule_of(experiment, dataset).largest_batch(), ranks().count()) * each));
}

// What a layer holds beyond its input, aggregate and output, in floats for each node that it computes.
// `in` is the width of its input.
double extra_floats(const ModelConfig& model, const HopShape& hop, double in) {
  constexpr double kWithGradient = 2.25;  // And with the headroom of both.
  const auto hidden = static_cast<double>(model.hidden);
  const auto heads = static_cast<double>(model.heads);
  double floats = 0;
  if (layer_type(model).attends) {
    floats += 4 * heads * (hop.edges + 1) + kWithGradient * std::max(hop.sources * hidden, heads * in);
  }
  if (model.layer() == ModelType::gin) floats += kWithGradient * (in + hidden);
  if (model.reduction() == Reduction::max) floats += kWithGradient * in;
  if (model.norm != Norm::none) floats += kWithGradient * hidden * (model.residual ? hop.sources : 1);
  if (model.residual) floats += kWithGradient * hidden;
  return floats;
}

// The sparse columns that the first layer writes out in full.
std::size_t joined_width(const ModelConfig& model, const ModelShape& shape) {
  const bool joins = model.reduction() == Reduction::max && !model.residual && shape.inputs.size() == 1;
  return joins ? shape.inputs[0].sparse_width : 0;
}

}  // namespace

std::vector<HopShape> estimate_hops(const Experiment& experiment, const Dataset& dataset) {
  const double all_nodes = most_rows(dataset);
  const double degree =
      static_cast<double>(dataset.graph.edge_count()) / static_cast<double>(dataset.graph.node_count());
  double nodes = target_rows(experiment, dataset);
  std::vector<HopShape> hops;
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    const double edges =
        std::min(degree, static_cast<double>(experiment.sampler.fanout_at(hop).value_or(UINT64_MAX)));
    // Attention's cheaper order hangs on this, so it allows for nodes that are drawn more than once.
    const double sources = layer_type(experiment.model).attends
                               ? all_nodes - (all_nodes - nodes) * std::exp(-nodes * edges / all_nodes)
                               : std::min(all_nodes, nodes * (1 + edges));
    hops.push_back({edges, sources / nodes});
    nodes = sources;
  }
  return hops;
}

TrainingOptions training_options(const Experiment& experiment, const Dataset& dataset) {
  return {.hops = estimate_hops(experiment, dataset),
          .pushdown = experiment.runtime.pushdown.value_or(false),
          .sparse_rows = experiment.train.sparse_rows,
          .joins_inputs = experiment.runtime.device.value_or("cpu") != "cpu" &&
                          experiment.runtime.features == FeaturePlace::device};
}

std::size_t estimate_working_bytes(const Experiment& experiment, const Dataset& dataset, bool pushdown) {
  // A layer's input, aggregate and output, their gradients, and the headroom of each.
  constexpr double kMatricesInALayer = 7;
  const ModelShape shape = model_shape(dataset);
  const auto hidden = static_cast<double>(experiment.model.hidden);
  const auto width = static_cast<double>(shape.dense_width() + joined_width(experiment.model, shape));
  double nodes = target_rows(experiment, dataset);
  double inner_nodes = nodes;
  double floats = 0;
  const std::vector<HopShape> hops = estimate_hops(experiment, dataset);
  for (const HopShape& hop : hops) {
    const double in = &hop == &hops.back() && !experiment.model.residual ? width : hidden;
    floats += nodes * (hidden * kMatricesInALayer + extra_floats(experiment.model, hop, in));
    inner_nodes = nodes;
    nodes *= hop.sources;
  }
  floats += pushdown ? 5 * inner_nodes * width : nodes * (2 * width + 2 * hidden);
  return static_cast<std::size_t>(floats) * sizeof(float);
}

std::size_t estimate_evaluation_bytes(const Experiment& experiment, const Dataset& dataset) {
  if (experiment.train.eval_every.when == EvalEvery::When::never) return 0;
  const ModelConfig& model = experiment.model;
  // A residual block reads both its input and that input's norm.
  const std::size_t tables = std::min<std::size_t>(model.hops(), 2) * (model.residual ? 2 : 1);
  const std::size_t width =
      (tables + (dataset.links ? 1 : 0)) * model.hidden + joined_width(model, model_shape(dataset));
  return dataset.graph.node_count() * width * sizeof(float);
}

bool batches_repeat(const Experiment& experiment, const Dataset& dataset) {
  if (dataset.links || dataset.rows) return false;
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    if (!experiment.sampler.takes_all(hop)) return false;
  }
  return schedule_of(experiment, dataset).steps_per_epoch() == 1;
}

bool can_reduce_once(const Experiment& experiment, const Dataset& dataset) {
  const std::size_t hops = experiment.model.hops();
  return hops > 0 && !dataset.links && !dataset.shards && !experiment.sampler.fanout_at(hops - 1) &&
         !batches_repeat(experiment, dataset);
}

}  // namespace gnntrain
