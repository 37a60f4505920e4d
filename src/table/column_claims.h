#pragma once

#include <set>
#include <string>
#include <vector>

#include "table/column_types.h"

namespace gnntrain {

// Tells the search for the header about a column, unless the key is a position.
void expect_column(TableHints& hints, const std::string& key);

// A key of a config's map is a column's name, or failing that its position.
config::NameOrIndex column_for_key(const Table& table, const std::string& key);
std::optional<std::size_t> find_column_for_key(const Table& table, const std::string& key);

// Gives each column to at most one key, so that a label cannot slip in among the features.
class ColumnClaims {
 public:
  ColumnClaims(const Table& table, const std::string& section)
      : table_(table), section_(section), keys_(table.names().size()) {}

  std::size_t claim(const config::NameOrIndex& given, const std::string& key);
  // A key is no feature unless it is listed as one.
  std::size_t claim_key(const config::NameOrIndex& given, const std::string& key);

  // Untyped, where the config leaves that open.
  std::vector<FeatureColumn> claim_features(const FeatureTableConfig& config);

 private:
  const Table& table_;
  const std::string& section_;
  std::vector<std::string> keys_;
  std::set<std::size_t> id_columns_;
};

}  // namespace gnntrain
