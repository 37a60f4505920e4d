// The columns that Hive, Spark, DuckDB and pandas keep in the names of folders, as in country=de/.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "table/table_views.h"

namespace gnntrain {

// The names of those whose value differs among the files, or that are `wanted`.
std::vector<std::string> partition_columns(std::span<const std::filesystem::path> files,
                                           std::span<const std::string> wanted = {});

// The table of one file, with those of `columns` that it lacks.
SharedTable with_partitions(SharedTable table, const std::filesystem::path& file,
                            std::span<const std::string> columns);

// The folder above the file's partitions; the file's own folder if it has none.
std::filesystem::path above_partitions(const std::filesystem::path& file);

}  // namespace gnntrain
