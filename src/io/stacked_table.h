#pragma once

#include <memory>
#include <vector>

#include "io/table.h"

namespace gnntrain {

// The rows of the parts, of which there is at least one, in order. It has every column that any part has,
// matched by name, with empty cells where a part lacks it.
std::unique_ptr<Table> stack_tables(std::vector<std::unique_ptr<Table>> parts);

}  // namespace gnntrain
