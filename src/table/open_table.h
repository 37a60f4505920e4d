// From a table's config to its files and columns.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "table/formats/formats.h"
#include "table/formats/text_layout.h"
#include "table/table.h"
#include "table/table_config.h"
#include "table/table_views.h"

namespace gnntrain {

// Opens files of any format as one table, with the columns that their folders name. Their content tells the
// format, which must be the same for all that are not empty.
SharedTable open_table_files(std::span<const std::filesystem::path> files, const TextFormat& format,
                             const TableHints& hints);

// The rows of the config's files that meet its conditions.
SharedTable open_table(const TableConfig& config, TableHints hints);

// Those of a database or a GraphML file; none for a file that is one table.
std::vector<StoredTable> list_tables(const std::filesystem::path& file);

// Tells the search for the header about a column that is given by name.
void expect_column(TableHints& hints, const config::NameOrIndex& column);

// Throws a DataError that blames `section`.`key` if there is no such column.
std::size_t find_column(const Table& table, const config::NameOrIndex& column, std::string_view section,
                        std::string_view key);

// Whether this is what pandas or R write for row numbers: a first column without a name of its own, or
// the unnamed index in a Parquet file.
bool is_row_number_column(const Table& table, std::size_t column);

}  // namespace gnntrain
