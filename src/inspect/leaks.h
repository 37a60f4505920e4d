// Signs that the scores on some data would be too good to hold for new examples.
#pragma once

#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace gnntrain {

struct Leaks {
  std::string sought;              // Completes "looked for ...".
  std::vector<std::string> found;  // A sentence for each.
};

Leaks find_leaks(const Dataset& dataset);

}  // namespace gnntrain
