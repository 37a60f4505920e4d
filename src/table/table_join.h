// A node table with the columns of others, matched by id.
#pragma once

#include <string>

#include "table/table_config.h"
#include "table/table_views.h"

namespace gnntrain {

// What comes before the name of a joined column if the node table has that name too.
std::string join_prefix(const TableConfig& joined);

// With its `join` and its `where`. Joined tables are held in memory. With `only_hinted`, one that has none of
// the columns in `hints` is passed over, as one of labels is by a prediction. Every fault is a DataError.
SharedTable open_node_table(const NodeTableConfig& config, TableHints hints, bool only_hinted = false);

}  // namespace gnntrain
