// The `data` and `task` sections of a config for a user's tables.
#pragma once

#include <cstddef>

#include "inspect/config_text.h"
#include "inspect/user_files.h"

namespace gnntrain {

struct GraphOutline {
  std::size_t examples = 0;
  bool has_types = false;
  bool has_links = false;  // Several of nodes or of edges.
};

// Throws DataError if no table has edges between the rows of others, or if there is nothing to predict.
GraphOutline write_data_section(UserFiles files, ConfigText& text);

}  // namespace gnntrain
