#include "experiment/batch_estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "gather/edge_shards.h"

namespace gnntrain {
namespace {

// With times, a node has a row for each example that reaches it.
double most_rows(const Task& task) {
  constexpr double kUnbounded = 1e12;
  return task.traits().have_times ? kUnbounded : static_cast<double>(task.dataset().graph.node_count());
}

double target_rows(const Experiment& experiment, const Task& task) {
  const std::size_t examples = divide_up(schedule_of(experiment, task).largest_batch(), task.ranks().count());
  return std::min(most_rows(task), static_cast<double>(examples * task.traits().nodes));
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
  if (model.layer() == ModelType::gin && model.has_pygs_gin_mlp && model.norm != Norm::none)
    floats += kWithGradient * hidden;
  if (model.reduction() == Reduction::max) floats += kWithGradient * in;
  if (model.norm != Norm::none) floats += kWithGradient * hidden * (model.residual ? hop.sources : 1);
  if (model.residual) floats += kWithGradient * hidden;
  return floats;
}

// For each edge of a hop: its features in two batches, and the gate of its message.
double edge_floats(const Task& task, double hidden) {
  double floats = 0;
  for (const EdgeFeatures& own : task.dataset().edge_features)
    floats = std::max(floats, 2 * static_cast<double>(own.row_bytes()) / sizeof(float) + hidden / 32);
  return floats;
}

// The sparse columns that the first layer writes out in full.
std::size_t joined_width(const ModelConfig& model, const ModelShape& shape) {
  const bool joins = model.reduction() == Reduction::max && !model.residual && shape.inputs.size() == 1;
  return joins ? shape.inputs[0].sparse_width : 0;
}

std::size_t most_relations_to_a_type(const ModelShape& shape) {
  std::vector<std::size_t> counts(shape.inputs.size());
  for (const Relation& relation : shape.relations) ++counts[relation.target_type];
  return std::ranges::max(counts);
}

}  // namespace

Schedule schedule_of(const Experiment& experiment, const Task& task) {
  // A trained model may be opened without any rows to train on.
  return {std::max<std::size_t>(task.count(Split::train), 1), experiment.train.batch_size, experiment.seed};
}

Sampling training_sampling(const Experiment& experiment, const Task& task, const EdgeWeighting& weighting) {
  const Graph& graph = task.dataset().graph;
  Sampling sampling = {&graph, &weighting, experiment.sampler, {}, experiment.seed};
  sampling.has_times = task.traits().read_times;
  if (experiment.model.hops() == 0) return sampling;
  sampling.has_times = task.traits().have_times;
  const SamplerType type = experiment.sampler.type;
  if (EdgeShards* shards = EdgeShards::of(task.dataset())) {
    const bool is_ordered = RowOrder::is_needed(graph, type, task.traits().hide_edges, sampling.has_times);
    shards->redirect(sampling, is_ordered ? std::optional(type) : std::nullopt);
  } else {
    sampling.order = RowOrder::for_sampler(graph, type, task.traits().hide_edges, sampling.has_times);
  }
  return sampling;
}

TrialBatches::TrialBatches(const Experiment& experiment, const Task& task, BatchPlan plan)
    : weighting_(task.dataset().graph, Reduction::sum),
      gatherer_(task.dataset().graph, task.dataset().features) {
  Sampling sampling = training_sampling(experiment, task, weighting_);
  sampling.plan = std::move(plan);
  sampling.counts_last_hop = !sampling.has_times;
  maker_ = task.training_batches(schedule_of(experiment, task), 0, 0).new_maker(sampling, gatherer_);
}

std::vector<HopShape> estimate_hops(const Experiment& experiment, const Task& task) {
  const double all_nodes = most_rows(task);
  const double degree = static_cast<double>(task.dataset().graph.edge_count()) /
                        static_cast<double>(task.dataset().graph.node_count());
  double nodes = target_rows(experiment, task);
  const bool is_closed = task.shape().is_closed;
  std::vector<HopShape> hops;
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    const double edges =
        std::min(degree, static_cast<double>(experiment.sampler.fanout_at(hop).value_or(UINT64_MAX)));
    // Attention's cheaper order hangs on this, so it allows for nodes that are drawn more than once.
    const double sources = is_closed ? nodes
                           : layer_type(experiment.model).attends
                               ? all_nodes - (all_nodes - nodes) * std::exp(-nodes * edges / all_nodes)
                               : std::min(all_nodes, nodes * (1 + edges));
    constexpr std::uint64_t kShortRow = 64;
    hops.push_back(
        {edges, sources / nodes, experiment.sampler.fanout_at(hop).value_or(UINT64_MAX) <= kShortRow});
    nodes = sources;
  }
  return hops;
}

TrainingOptions training_options(const Experiment& experiment, const Task& task) {
  const bool on_gpu = experiment.runtime.device.value_or("cpu") != "cpu";
  return {.hops = estimate_hops(experiment, task),
          .pushdown = experiment.runtime.pushdown.value_or(false),
          .sparse_rows = experiment.train.sparse_rows,
          .joins_inputs = on_gpu && experiment.runtime.features == FeaturePlace::device,
          .joins_layers = on_gpu,
          .bf16 = experiment.train.precision == Precision::bf16};
}

std::size_t estimate_working_bytes(const Experiment& experiment, const Task& task, bool pushdown) {
  // A layer's input, aggregate and output, their gradients, and the headroom of each.
  constexpr double kMatricesInALayer = 7;
  const ModelShape shape = task.shape();
  const auto hidden = static_cast<double>(experiment.model.hidden);
  const auto width = static_cast<double>(shape.dense_width() + joined_width(experiment.model, shape));
  double nodes = target_rows(experiment, task);
  double inner_nodes = nodes;
  double floats = 0;
  const std::vector<HopShape> hops = estimate_hops(experiment, task);
  for (const HopShape& hop : hops) {
    const double in = &hop == &hops.back() && !experiment.model.residual ? width : hidden;
    floats += nodes * (hidden * kMatricesInALayer + extra_floats(experiment.model, hop, in));
    floats += nodes * hop.edges * edge_floats(task, hidden);
    inner_nodes = nodes;
    nodes *= hop.sources;
  }
  const std::vector<bool> reducible = reducible_relations(experiment.model, shape);
  if (pushdown)
    floats += 2.5 * inner_nodes * width * static_cast<double>(1 + most_relations_to_a_type(shape));
  if (!pushdown || std::ranges::count(reducible, false) > 0) floats += nodes * (2 * width + 2 * hidden);
  return static_cast<std::size_t>(floats) * sizeof(float);
}

std::size_t estimate_evaluation_bytes(const Experiment& experiment, const Task& task) {
  if (experiment.train.eval_every.when == EvalEvery::When::never) return 0;
  const ModelConfig& model = experiment.model;
  // A residual block reads both its input and that input's norm.
  const std::size_t tables = std::min<std::size_t>(model.hops(), 2) * (model.residual ? 2 : 1);
  const std::size_t width = (tables + (task.shape().vector_types.empty() ? 0 : 1)) * model.hidden +
                            joined_width(model, task.shape());
  return task.dataset().graph.node_count() * width * sizeof(float);
}

bool batches_repeat(const Experiment& experiment, const Task& task) {
  if (!task.traits().repeat) return false;
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    if (!experiment.sampler.takes_all(hop)) return false;
  }
  return schedule_of(experiment, task).steps_per_epoch() == 1;
}

bool can_reduce_once(const Experiment& experiment, const Task& task) {
  const std::size_t hops = experiment.model.hops();
  return hops > 0 && !task.traits().hide_edges && !task.dataset().shards &&
         task.dataset().edge_features.empty() && experiment.sampler.takes_all(hops - 1) &&
         !batches_repeat(experiment, task);
}

std::size_t reduced_once_bytes(const Experiment& experiment, const Task& task) {
  if (!can_reduce_once(experiment, task)) return 0;
  const ModelShape shape = task.shape();
  const std::vector<bool> reducible = reducible_relations(experiment.model, shape);
  std::size_t floats = 0;
  for (std::size_t index = 0; index < reducible.size(); ++index) {
    const Relation& relation = shape.relations[index];
    if (reducible[index])
      floats += shape.inputs[relation.target_type].nodes * shape.inputs[relation.source_type].dense_width;
  }
  return floats * sizeof(float);
}

}  // namespace gnntrain
