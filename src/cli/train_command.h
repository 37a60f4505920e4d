#pragma once

#include <string>
#include <vector>

namespace gnntrain {

struct TrainOptions {
  std::vector<std::string> words;  // The config and the KEY=VALUE overrides, in any order.
  std::string warm_start;          // A run folder, or empty.
  bool report_utilization = false;
  bool trace = false;
  bool json = false;
  bool resume = false;
  bool overwrite = false;
  bool print_config = false;
};

void run_train(const TrainOptions& options);

}  // namespace gnntrain
