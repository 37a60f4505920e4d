#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "io/table.h"
#include "io/text_layout.h"

namespace gnntrain {

// Opens delimited text files as one table. Empty files are passed over. If the first file has a header,
// each must have one with the same names, in any order. Besides the first file's text, a scan holds
// that of a few files at a time, which are expanded side by side.
std::unique_ptr<Table> open_text_table(std::vector<std::filesystem::path> files, const TextFormat& format,
                                       const TableHints& hints);

}  // namespace gnntrain
