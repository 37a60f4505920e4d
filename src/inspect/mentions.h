// The evidence that a column of one table holds the ids of another.
#pragma once

#include <vector>

#include "inspect/table_roles.h"

namespace gnntrain {

inline constexpr double kLeastKnown = 0.5;  // Of the ids in a column of edges.

// The share of a column's distinct values that are among `ids`.
double share_in(const ColumnProfile& column, const ColumnProfile& ids);

// These three go by the columns' names.
bool names_source(const ColumnProfile& column);
bool names_target(const ColumnProfile& column);
bool names_an_end(const TableProfile& table, std::size_t column);

// The columns that could be a node table's ids.
std::vector<std::size_t> keys_of(const TableProfile& table);

// A column that may name the rows of another table.
struct Mention {
  std::size_t column = 0;
  NodeRole nodes;
  double score = 0;
  bool is_named_so = false;
};

std::vector<Mention> mentions_in(const std::vector<TableProfile>& tables, std::size_t index);

}  // namespace gnntrain
