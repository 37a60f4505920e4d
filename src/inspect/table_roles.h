// Tells node tables from edge tables, and finds their ids, by the values that their columns share. Whole
// numbers from 0 overlap whatever they mean, so the names of columns and files count too.
#pragma once

#include <cstddef>
#include <vector>

#include "inspect/table_profile.h"

namespace gnntrain {

struct NodeRole {
  std::size_t table = 0;
  std::size_t id = 0;
};

struct EndRole {
  std::size_t column = 0;
  std::size_t nodes = 0;  // Which of the node roles it names.
};

// Its table may be a node table too, with a column that names nodes of another.
struct EdgeRole {
  std::size_t table = 0;
  EndRole source;
  EndRole target;
};

struct TableRoles {
  std::vector<NodeRole> nodes;
  std::vector<EdgeRole> edges;
};

// First joins tables whose ids one column of another table names alike. Some tables may get no role.
TableRoles find_roles(std::vector<TableProfile>& tables);

}  // namespace gnntrain
