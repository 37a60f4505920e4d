#pragma once

#include <string>
#include <vector>

#include "cli/prediction_file.h"

namespace gnntrain {

struct PredictOptions {
  std::vector<std::string> words;
  PredictionFileOptions file;
};

void run_predict(const PredictOptions& options);

}  // namespace gnntrain
