#include <algorithm>
#include <cmath>
#include <vector>

#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

struct State {
  double weight = 0;
  double first = 0;
  double second = 0;
};

// In the paper's own terms.
State ftrl(const OptimizerStep& op, State before, double gradient) {
  const double old_root = std::sqrt(before.second + 0.1);
  const double root = std::sqrt(before.second + 0.1 + gradient * gradient);
  const double old_z = before.first - before.weight * old_root / op.learning_rate;
  const double z = old_z + gradient - (root - old_root) * before.weight / op.learning_rate;
  const double weight = std::abs(z) <= op.l1 ? 0 : -(z - std::copysign(op.l1, z)) * op.learning_rate / root;
  return {weight, z + weight * root / op.learning_rate, before.second + gradient * gradient};
}

State updated(const OptimizerStep& op, State before, double gradient) {
  auto [weight, first, second] = before;
  const double rate = op.learning_rate;
  if (op.type != OptimizerType::adamw) gradient += op.weight_decay * weight;
  switch (op.type) {
    case OptimizerType::sgd:
      first = op.momentum * first + gradient;
      return {weight - rate * first, first, second};
    case OptimizerType::rmsprop:
      second = 0.99 * second + 0.01 * gradient * gradient;
      return {weight - rate * gradient / (std::sqrt(second) + 1e-8), first, second};
    case OptimizerType::adagrad:
      second += gradient * gradient;
      return {weight - rate * gradient / (std::sqrt(second) + 1e-10), first, second};
    case OptimizerType::ftrl:
      return ftrl(op, before, gradient);
    case OptimizerType::adamw:
      weight -= rate * op.weight_decay * weight;
      break;
    case OptimizerType::adam:
      break;
  }
  first = 0.9 * first + 0.1 * gradient;
  second = 0.999 * second + 0.001 * gradient * gradient;
  const auto step = static_cast<double>(op.step);
  return {weight - rate * first / (1 - std::pow(0.9, step)) /
                       (std::sqrt(second / (1 - std::pow(0.999, step))) + 1e-8),
          first, second};
}

}  // namespace

void optimizer_case(Trial& trial, OptimizerType type, bool by_row) {
  const std::size_t count = trial.shape.rows * trial.shape.out;
  const Operand weights = trial.random(1, count);
  const Operand gradients = trial.random(1, count);
  const Operand first = trial.random(1, count);
  OptimizerStep op = {type,
                      0.1,
                      0.05,
                      0.8,
                      3,
                      count,
                      weights.device.data,
                      gradients.device.data,
                      first.device.data,
                      trial.upload(std::vector(count, 0.25F)),
                      1.5};
  // Every other row, from the last one back.
  const std::size_t cols = trial.shape.out;
  std::vector<std::uint32_t> rows(divide_up(trial.shape.rows, 2));
  for (std::size_t at = 0; at < rows.size(); ++at) rows[at] = low_word(trial.shape.rows - 1 - 2 * at);
  if (by_row) {
    op.rows = trial.upload(rows);
    op.cols = cols;
    op.count = rows.size() * cols;
  }
  trial.backend.run(op);
  Doubles new_weights;
  Doubles new_first;
  Doubles new_second;
  for (std::size_t at = 0; at < count; ++at) {
    const std::size_t from_last = trial.shape.rows - 1 - at / cols;
    State state = {weights.host[at], first.host[at], 0.25};
    if (!by_row || from_last % 2 == 0)
      state = updated(op, state, gradients.host[by_row ? from_last / 2 * cols + at % cols : at]);
    new_weights.push_back(state.weight);
    new_first.push_back(state.first);
    new_second.push_back(state.second);
  }
  trial.expect("weights", op.weights, new_weights);
  trial.expect("first moments", op.first_moments, new_first);
  trial.expect("second moments", op.second_moments, new_second);
}

}  // namespace gnntrain
