#pragma once

#include <filesystem>
#include <span>

#include "inspect/config_text.h"

namespace gnntrain {

enum class RowsLikeness {
  none,
  possible,  // One table with a label of 0 and 1, which may also hold a graph.
  sure       // Its label speaks of clicks, or its rows have no ids.
};

RowsLikeness judge_as_rows(std::span<const std::filesystem::path> paths);

// A whole config for streamed rows, from the start of the first file. Throws DataError if it has no label.
void write_rows_config(std::span<const std::filesystem::path> paths, ConfigText& text);

}  // namespace gnntrain
