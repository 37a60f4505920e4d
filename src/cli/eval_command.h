#pragma once

#include <string>
#include <vector>

namespace gnntrain {

struct EvalOptions {
  std::vector<std::string> words;  // The run folder and the KEY=VALUE overrides, in any order.
  bool json = false;
  bool probe = false;
};

void run_eval(const EvalOptions& options);

}  // namespace gnntrain
