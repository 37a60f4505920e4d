// The commands that look at data and train nothing.
#pragma once

#include <string>
#include <vector>

#include "inspect/starter_config.h"

namespace gnntrain {

void run_init(const std::vector<std::string>& paths, StarterTask task);

// `words` are the config and the KEY=VALUE overrides, in any order.
void run_check(const std::vector<std::string>& words);
void run_prepare(const std::vector<std::string>& words);

}  // namespace gnntrain
