// Tables of numbers in a layout's text files. Every fault is a DataError that gives the line.
#pragma once

#include <cstddef>
#include <filesystem>

#include "base/array.h"
#include "dataset/formats/numpy_labels.h"
#include "graph/builder.h"
#include "graph/features.h"
#include "table/table.h"
#include "table/table_views.h"

namespace gnntrain {

SharedTable open_layout_table(const std::filesystem::path& path, bool has_header, char separator);

// One with commas and no header. A comma at the end of every line makes no column.
SharedTable open_bare_table(const std::filesystem::path& path);

// The same for labels. Of several, the last may be missing in every row, and is then kept.
SharedTable open_label_table(const std::filesystem::path& path);

// A bare table that is empty or `width` wide.
SharedTable open_number_columns(const std::filesystem::path& path, std::size_t width);

// Throws unless the file has as many rows as the data set has of `what`.
void check_row_count(const std::string& file, std::size_t found, std::size_t listed, std::string_view what);

// Adds a column of the block to `out`. Each cell must be a whole number, which less `first` is below `limit`.
void append_numbers(const Table& table, const RowBlock& block, std::size_t column, std::size_t limit,
                    Array<std::uint32_t>& out, std::uint32_t first = 0);

// The first two columns, as the sources and the targets of edges between `source_count` and `target_count`
// nodes, which the table numbers from `first`.
EdgeList read_edge_columns(const Table& table, std::size_t source_count, std::size_t target_count,
                           std::uint32_t first = 0);

// A column of class numbers, where a negative or missing one means unlabelled.
ClassLabels read_class_column(const Table& table, std::size_t column);

// A table of nothing but labels: numbers if `numeric`, else flags if it has several columns, else classes.
ClassLabels read_label_table(const Table& table, bool numeric);

// All columns, as finite numbers. The table has at least one.
DenseFeatures read_matrix(const Table& table);

}  // namespace gnntrain
