#include "train/step_plan.h"

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "experiment/batch_estimate.h"
#include "experiment/placement.h"

namespace gnntrain {
namespace {

BatchShape trial_shape(const Experiment& experiment, const Task& task) {
  constexpr std::uint64_t kBatches = 2;
  const auto examples = static_cast<double>(schedule_of(experiment, task).largest_batch());
  if (!experiment.model.has_graph) return {{examples}};
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);
  TrialBatches trials(
      experiment, task,
      training_ops(experiment.model, task.shape(), training_options(experiment, task), *backend, parameters)
          .plan);
  BatchShape shape;
  for (std::uint64_t step = 0; step < kBatches; ++step) {
    const Neighborhood& batch = trials.sample(step);
    for (std::size_t level = 0; level < batch.counts.size(); ++level) {
      for (std::size_t type = 0; type < batch.nodes.size(); ++type)
        shape.add_nodes(level, type, batch.counts[level][type]);
    }
    for (std::size_t hop = 0; hop < batch.hops.size(); ++hop) {
      for (std::size_t relation = 0; relation < batch.hops[hop].size(); ++relation)
        shape.add_edges(hop, relation, batch.hops[hop][relation].drawn);
    }
  }
  shape = shape.divided_by(kBatches);
  shape.nodes_by_type[0].push_back(examples);
  shape.drawn_on_device = gpu_would_draw_all(experiment, task);
  return shape;
}

}  // namespace

std::vector<OpLabel> step_ops(const Experiment& experiment, const Task& task) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);
  const ModelShape shape = task.shape();
  const OpList list =
      training_ops(experiment.model, shape, training_options(experiment, task), *backend, parameters);

  std::vector<OpLabel> ops;
  for (const std::unique_ptr<Op>& op : list.ops) {
    OpLabel& label = ops.emplace_back(op->label());
    if (label.kind != OpLabel::Kind::bag) continue;
    const Dataset& dataset = task.dataset();
    label.in = label.type == shape.inputs.size()
                   ? shape.own.words_in_a_row
                   : divide_up(dataset.features[label.type].sparse.values.size(),
                               std::max<std::size_t>(dataset.graph.types()[label.type].count, 1));
  }
  ops.push_back({.kind = OpLabel::Kind::features, .level = list.plan.size() - 1, .out = shape.dense_width()});
  ops.push_back({.kind = OpLabel::Kind::loss, .out = shape.outputs});
  // A step touches few of the rows of a large table.
  std::size_t weights = parameters.count();
  for (const RowGradient& by_row : parameters.row_gradients())
    weights -= by_row.table.rows * by_row.table.cols;
  ops.push_back({.kind = OpLabel::Kind::optimizer, .weights = weights});
  return ops;
}

StepPlan plan_step(const Experiment& experiment, const Task& task) {
  return {step_ops(experiment, task), trial_shape(experiment, task)};
}

}  // namespace gnntrain
