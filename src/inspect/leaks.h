// Signs that the scores on some data would be too good to hold for new nodes.
#pragma once

#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace gnntrain {

// A sentence for each.
std::vector<std::string> find_leaks(const Dataset& dataset);

}  // namespace gnntrain
