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

// Adds a column of the block to `out`. Each cell must be a whole number below `limit`.
void append_numbers(const Table& table, const RowBlock& block, std::size_t column, std::size_t limit,
                    Array<std::uint32_t>& out);

// The first two columns, as the sources and the targets of edges between `source_count` and `target_count`
// nodes.
EdgeList read_edge_columns(const Table& table, std::size_t source_count, std::size_t target_count);

// A column of class numbers, where a negative or missing one means unlabelled.
ClassLabels read_class_column(const Table& table, std::size_t column);

// A table of nothing but labels: numbers if `numeric`, else flags if it has several columns, else classes.
ClassLabels read_label_table(const Table& table, bool numeric);

// All columns, as finite numbers. The table has at least one.
DenseFeatures read_matrix(const Table& table);

}  // namespace gnntrain
