#pragma once

#include <cmath>

#include "compute/ops.h"

namespace gnntrain {

// The numbers of an OptimizerStep that are the same for every weight.
struct OptimizerRates {
  float decay = 0;   // Of the weight, added to its gradient.
  float shrink = 1;  // What decoupled decay leaves of the weight.
  float first_kept = 0;
  float first_added = 1;
  float step = 0;    // The learning rate, with Adam's correction of the first moment.
  float unbias = 1;  // Adam's correction of the second moment's root.
  float second_kept = static_cast<float>(kAdamBeta2);
  float second_added = static_cast<float>(1 - kAdamBeta2);
  float epsilon = static_cast<float>(kAdamEpsilon);
};

inline OptimizerRates optimizer_rates(const OptimizerStep& op) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  if (op.type == OptimizerType::sgd) {
    return {.decay = narrow(op.weight_decay),
            .first_kept = narrow(op.momentum),
            .step = narrow(op.learning_rate)};
  }
  if (op.type == OptimizerType::rmsprop)
    return {.decay = narrow(op.weight_decay),
            .step = narrow(op.learning_rate),
            .second_kept = 0.99F,
            .second_added = 0.01F};
  if (op.type == OptimizerType::adagrad || op.type == OptimizerType::ftrl) {
    return {.decay = narrow(op.weight_decay),
            .step = narrow(op.learning_rate),
            .second_kept = 1,
            .second_added = 1,
            .epsilon = 1e-10F};
  }
  const bool decoupled = op.type == OptimizerType::adamw;
  const auto step = static_cast<double>(op.step);
  return {.decay = narrow(decoupled ? 0 : op.weight_decay),
          .shrink = narrow(decoupled ? 1 - op.learning_rate * op.weight_decay : 1),
          .first_kept = narrow(kAdamBeta1),
          .first_added = narrow(1 - kAdamBeta1),
          .step = narrow(op.learning_rate / (1 - std::pow(kAdamBeta1, step))),
          .unbias = narrow(1 / std::sqrt(1 - std::pow(kAdamBeta2, step)))};
}

}  // namespace gnntrain
