#pragma once

#include <string>
#include <vector>

namespace gnntrain {

// Warns of classes whose names differ only in case, outer spaces or a closing full stop.
void warn_of_look_alikes(const std::vector<std::string>& classes);

}  // namespace gnntrain
