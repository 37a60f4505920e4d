#include <algorithm>

#include "linalg/ridge.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

// Of the typical penalty. The heavier wins a tie.
constexpr std::array kPenalties = {10.0, 1.0, 0.1, 1e-2, 1e-3, 1e-4};
constexpr double kPenaltyWithoutValidation = 1e-2;

std::vector<float> targets_of(const Answers& answers) {
  if (answers.problem == Problem::regression) return answers.targets;
  std::vector<float> targets(answers.labels.size() * answers.width, -1);
  for (std::size_t row = 0; row < answers.labels.size(); ++row) {
    if (const auto label = static_cast<std::size_t>(answers.labels[row]); label < answers.width)
      targets[row * answers.width + label] = 1;
  }
  for (const float flag : answers.targets) targets.push_back(flag < 0 ? 0 : 2 * flag - 1);
  return targets;
}

Scores score(const Answers& answers, std::span<const float> outputs) {
  std::vector<std::int32_t> predictions;
  for (std::size_t row = 0; row < answers.labels.size(); ++row) {
    const std::span<const float> own = outputs.subspan(row * answers.width, answers.width);
    predictions.push_back(static_cast<std::int32_t>(std::ranges::max_element(own) - own.begin()));
  }
  const std::vector<float> targets = targets_of(answers);
  double squares = 0;
  for (std::size_t at = 0; at < targets.size(); ++at) squares += std::pow(outputs[at] - targets[at], 2);
  return {squares / static_cast<double>(targets.size()), answers.score(predictions, outputs)};
}

DenseFeatures node_embeddings(Predictor& predictor, std::size_t type, std::span<const NodeId> nodes) {
  constexpr float kLargest = 1e14F;  // Sums of their squares must fit in a float.
  std::size_t width = 0;
  Array<float> values;
  predictor.node_outputs(type, nodes, ModelOutput::embeddings)->run([&](std::size_t first, ConstMatrix rows) {
    if (first == 0) values = Array<float>(nodes.size() * (width = rows.cols));
    std::ranges::copy(predictor.backend().download_all(rows.data, rows.size()), &values[first * width]);
  });
  if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < kLargest; }))
    throw DataError("some embeddings are too large for a probe",
                    "look for a feature that is far larger than any in training");
  return {width, std::move(values)};
}

}  // namespace

Probe run_probe(const Task& task, Predictor& predictor, Backend& backend) {
  const Dataset& dataset = task.dataset();
  const Metric metric = resolved_config(task).metric.value();
  const auto embeddings_of = [&](std::span<const NodeId> nodes) {
    return node_embeddings(predictor, dataset.labelled_type, nodes);
  };
  const SplitIds& split = dataset.split;
  if (split.train.empty()) {
    throw DataError("the probe has no training nodes to be fitted on", "label some, or set data.split.train");
  }
  const Ridge ridge(backend, embeddings_of(split.train), targets_of(answers_of(task, split.train)));
  Probe probe = {kPenaltyWithoutValidation * ridge.typical_penalty()};
  if (!split.val.empty()) {
    const DenseFeatures embeddings = embeddings_of(split.val);
    const Answers answers = answers_of(task, split.val);
    for (const double share : kPenalties) {
      const double penalty = share * ridge.typical_penalty();
      Scores scores = score(answers, ridge.predict(embeddings, penalty));
      if (!probe.val || scores.beats(*probe.val, metric)) probe = {penalty, std::move(scores)};
    }
  }
  if (!split.test.empty())
    probe.test = score(answers_of(task, split.test), ridge.predict(embeddings_of(split.test), probe.penalty));
  return probe;
}

}  // namespace gnntrain
