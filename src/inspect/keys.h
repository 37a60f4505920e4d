// Finds the tables' keys and foreign keys: by what a database declares, then by names, and then by values.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inspect/table_profile.h"

namespace gnntrain {

enum class Certainty {
  doubt,  // It is not used until the user says so.
  guess,  // It is used, as the table could serve for nothing else.
  sure
};

// A column that holds another table's ids, or its own table's.
struct Reference {
  std::size_t table = 0;
  std::size_t column = 0;
  std::size_t target = 0;
  std::size_t key = 0;
  Certainty certainty = Certainty::doubt;
  const char* evidence = "";
  bool is_named = false;  // Or declared.
  double score = 0;

  bool holds() const { return certainty != Certainty::doubt; }
};

struct TableKeys {
  std::optional<std::size_t> id;
  std::vector<Reference> references;  // At most one for each column, in their order.
  bool is_target = false;             // Of a reference from another table, or from itself.

  const Reference* of(std::size_t column) const;
};

struct Keys {
  std::vector<TableKeys> tables;
  std::vector<std::string> notes;
};

// The time is linear in the tables and in their columns.
Keys find_keys(std::span<const TableProfile> tables);

// Whether the column, going by its table alone, is an end of an edge: it is named so, or it is one of the
// first two in a narrow table that has no key.
bool looks_like_end(const TableProfile& table, std::size_t column);

}  // namespace gnntrain
