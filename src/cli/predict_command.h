#pragma once

#include <string>
#include <vector>

#include "cli/prediction_file.h"

namespace gnntrain {

struct PredictOptions {
  std::vector<std::string> words;
  PredictionFileOptions file;
  std::optional<std::size_t> top_k;  // Its default depends on the task.
  std::string pairs;
};

void run_predict(const PredictOptions& options);

}  // namespace gnntrain
