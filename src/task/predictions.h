// What a model's outputs say, in the user's terms.
#pragma once

#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "io/output_column.h"

namespace gnntrain {

struct PredictionRequest {
  std::size_t top_k = 1;    // The likeliest classes to list.
  bool all_scores = false;  // Add a column for each class.
};

// Turns rows of the model's outputs into the probability of each class or label, or into numbers in the
// label's units.
void to_scores(const Dataset& dataset, std::span<float> outputs);

// `prediction` and `score` for those rows, then `prediction_2` and so on. Of equal scores, the first class
// wins. Multi-label has the set of likely labels, unless more than the top one are asked for. Regression has
// only `prediction`, and throws ConfigError if more is asked for.
std::vector<OutputColumn> prediction_columns(const Dataset& dataset, std::span<const float> scores,
                                             const PredictionRequest& request);

}  // namespace gnntrain
