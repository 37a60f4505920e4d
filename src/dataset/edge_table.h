#pragma once

#include <string>

#include "graph/builder.h"
#include "table/readings.h"
#include "table/string_index.h"
#include "table/table_config.h"
#include "table/table_views.h"

namespace gnntrain {

// The nodes at one end of a table's edges. They gain those that only the edges name, if they have no table of
// their own or the config says `unknown_nodes: add`.
struct EdgeEnd {
  StringIndex& ids;
  bool has_table = true;
};

SharedTable open_edge_table(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                            const std::string& section);

// The edges in the table's order. `section` is the config's dotted key, for messages. `opened` gets the
// table. Every fault is a DataError.
EdgeList read_edge_table(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                         const std::string& section, Readings* readings = nullptr,
                         SharedTable* opened = nullptr);

// An edge from each row of a node `table` whose cell in the config's target column is not empty. `section` is
// that of the node table.
EdgeList read_foreign_key(const Table& table, const EdgeTableConfig& config, const EdgeEnd& rows,
                          const EdgeEnd& targets, const std::string& section, Readings* readings);

inline EdgeList read_edge_table(const EdgeTableConfig& config, StringIndex& ids, const std::string& section) {
  return read_edge_table(config, {ids}, {ids}, section);
}

}  // namespace gnntrain
