// Whether a table's first row is a header, for a config that gives every column by position.
// `rows` are the table's first few, all of one width.
#pragma once

#include <span>

#include "dataset/edge_table.h"
#include "table/table_config.h"

namespace gnntrain {

FirstRow judge_node_row(std::span<const TextRow> rows);

FirstRow judge_edge_row(std::span<const TextRow> rows, const EdgeTableConfig& config, const EdgeEnd& sources,
                        const EdgeEnd& targets);

}  // namespace gnntrain
