// Opens a table in each format that it may have.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/formats/record_scanner.h"
#include "table/formats/text_layout.h"
#include "table/table.h"

namespace gnntrain {

// Opens delimited text files as one table. Empty files are passed over. If the first file has a header,
// each must have one with the same names, in any order. Besides the first file's text, a scan holds
// that of a few files at a time, which are expanded side by side.
std::unique_ptr<Table> open_text_table(std::vector<std::filesystem::path> files, const TextFormat& format,
                                       const TableHints& hints);

// Tables of JSON records.

// Reads files of JSON Lines, or of one array of objects, into memory as one table. Its columns are the keys
// in the order in which they first appear; a key that a row lacks is null there. `section` is the config
// section of `format`, for messages.
std::unique_ptr<Table> open_json_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section);

// Opens Parquet or Feather files, which have the same columns in any order, as one table. A column is
// decoded only if its cells are asked for. The line of a `place` is the row in its file, counted from 1.
std::unique_ptr<Table> open_columnar_table(std::vector<std::filesystem::path> files);

// The rows of the parts, of which there is at least one, in order. It has every column that any part has,
// matched by name, with empty cells where a part lacks it.
std::unique_ptr<Table> stack_tables(std::vector<std::unique_ptr<Table>> parts);

}  // namespace gnntrain
