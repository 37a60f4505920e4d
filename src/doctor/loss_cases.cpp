#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

// One for each column.
std::vector<float> loss_weights(Trial& trial, bool weighted) {
  std::vector<float> weights = trial.numbers.floats(trial.shape.out);
  for (float& weight : weights) weight = weighted ? 2 + 2 * weight : 1;
  return weights;
}

void expect_totals(Trial& trial, DevicePtr<LossTotals> totals, const Doubles& expected) {
  const LossTotals sums = trial.download(totals, 1)[0];
  trial.comparisons.push_back({"totals",
                               {sums.loss, static_cast<double>(sums.rows), static_cast<double>(sums.correct),
                                static_cast<double>(sums.first_bad_step)},
                               expected});
}

// `losses` and `slopes` are those of each output. The gradient is compared at the scale of the slopes.
void run_pointwise(Trial& trial, PointwiseLoss op, const Doubles& losses, const Doubles& slopes) {
  const auto [rows, in, cols] = trial.shape;
  op.totals = trial.upload(std::vector{LossTotals{1, 2, 3}});
  op.gradient = trial.random(rows, cols).device.data;
  op.other_rows = op.positive_weights ? in : 0;
  trial.backend.run(op);
  trial.expect("gradient", op.gradient, slopes);
  for (double& value : trial.comparisons.back().actual)
    value *= static_cast<double>((rows + op.other_rows) * cols);
  double total = 1;
  for (const double loss : losses) total += loss / static_cast<double>(cols);
  expect_totals(trial, op.totals, {total, 2.0 + static_cast<double>(rows), 3, 0});
}

}  // namespace

void softmax_case(Trial& trial, bool weighted) {
  const auto [rows, in, classes] = trial.shape;
  const Operand logits = trial.random(rows, classes, static_cast<float>(in));  // Some would overflow exp.
  const std::vector<float> weights = loss_weights(trial, weighted);
  const std::size_t other_rows = weighted ? 3 : 0;
  std::vector<std::int32_t> labels;
  Doubles gradient;
  Doubles best;
  Doubles totals = {1, 2.0 + static_cast<double>(rows), 3, 0};
  for (std::size_t row = 0; row < rows; ++row) {
    const float* values = logits.host.data() + row * classes;
    const std::uint32_t label = trial.numbers.below(classes);
    const float* largest = std::max_element(values, values + classes);
    double sum = 0;
    for (std::size_t col = 0; col < classes; ++col) sum += std::exp(logits.at(row, col) - *largest);
    for (std::size_t col = 0; col < classes; ++col) {
      gradient.push_back(weights[label] * (std::exp(logits.at(row, col) - *largest) / sum - (col == label)) /
                         static_cast<double>(rows + other_rows));
    }
    labels.push_back(static_cast<std::int32_t>(label));
    best.push_back(static_cast<double>(largest - values));
    totals[0] += weights[label] * (std::log(sum) + *largest - values[label]);
    totals[2] += largest == values + label ? 1 : 0;
  }
  const SoftmaxLoss op = {logits.device,
                          trial.upload(labels),
                          7,
                          trial.upload(std::vector{LossTotals{1, 2, 3}}),
                          trial.random(rows, classes).device.data,
                          trial.upload(labels),
                          weighted ? trial.upload(weights) : DevicePtr<float>(),
                          other_rows};
  trial.backend.run(op);
  trial.expect("gradient", op.gradient, gradient);
  trial.expect("predictions", op.predictions, best);
  expect_totals(trial, op.totals, totals);
}

void sigmoid_case(Trial& trial, bool weighted) {
  const auto [rows, in, cols] = trial.shape;
  const Operand outputs = trial.random(rows, cols, static_cast<float>(in));  // Some would overflow exp.
  const std::vector<float> weights = loss_weights(trial, weighted);
  std::vector<float> targets;
  Doubles losses;
  Doubles slopes;
  for (const double output : outputs.host) {
    const double weight = weights[targets.size() % cols];
    const bool one = targets.emplace_back(static_cast<float>(trial.numbers.below(2))) == 1;
    const double chance = 1 / (1 + std::exp(-output));
    losses.push_back(one ? weight * std::log1p(std::exp(-output)) : std::log1p(std::exp(output)));
    slopes.push_back(one ? weight * (chance - 1) : chance);
  }
  // Every other row lacks its last targets, and the rest count for them.
  for (std::size_t at = 0; at < targets.size(); ++at) {
    const std::size_t known = at / cols % 2 == 0 ? cols : divide_up(cols, 2);
    const double scale = at % cols < known ? static_cast<double>(cols) / static_cast<double>(known) : 0;
    if (scale == 0) targets[at] = -1;
    losses[at] *= scale;
    slopes[at] *= scale;
  }
  run_pointwise(trial,
                {.error = PointwiseError::sigmoid,
                 .outputs = outputs.device,
                 .targets = trial.upload(targets),
                 .positive_weights = weighted ? trial.upload(weights) : DevicePtr<float>()},
                losses, slopes);
}

void distance_case(Trial& trial, PointwiseError error) {
  const Operand outputs = trial.random(trial.shape.rows, trial.shape.out, 3);
  const Operand targets = trial.random(trial.shape.rows, trial.shape.out);
  Doubles losses;
  Doubles slopes;
  for (std::size_t at = 0; at < outputs.host.size(); ++at) {
    const double difference = static_cast<double>(outputs.host[at]) - targets.host[at];
    const bool is_huber = error == PointwiseError::huber;
    if (error == PointwiseError::squared || (is_huber && std::abs(difference) <= 1)) {
      losses.push_back(difference * difference * (is_huber ? 0.5 : 1));
      slopes.push_back(difference * (is_huber ? 1 : 2));
    } else {
      losses.push_back(std::abs(difference) - (is_huber ? 0.5 : 0));
      slopes.push_back(difference == 0 ? 0 : std::copysign(1, difference));
    }
  }
  run_pointwise(trial, {.error = error, .outputs = outputs.device, .targets = targets.device.data}, losses,
                slopes);
}

// The first gradients are within the limit, and the squares of the last overflow a float.
void clip_case(Trial& trial) {
  const std::size_t count = trial.shape.rows * trial.shape.out;
  const double limit = std::sqrt(static_cast<double>(count));
  for (const float size : {0.9F, 5.0F, 1e25F}) {
    const Operand gradients = trial.random(1, count, size);
    trial.backend.run(ClipGradients{limit, count, gradients.device.data});
    Doubles clipped(gradients.host.begin(), gradients.host.end());
    double squares = 0;
    for (const double value : clipped) squares += value * value;
    for (double& value : clipped) value *= std::min(1.0, limit / (std::sqrt(squares) + 1e-6));
    trial.expect("gradients", gradients.device.data, clipped);
  }
}

}  // namespace gnntrain
