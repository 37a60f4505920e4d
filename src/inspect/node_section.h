// The keys of one table in a config.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "inspect/config_text.h"
#include "inspect/table_profile.h"

namespace gnntrain {

struct NodeColumns {
  std::size_t id = 0;
  std::optional<std::size_t> label;
  std::string label_remark;
  std::vector<std::string> other_labels;
  std::vector<std::size_t> references;  // Those that are read as edges.
  std::optional<std::filesystem::path> feature_file;
  bool is_for_links = false;
};

// How a config refers to a column: by its name if that is its alone, and otherwise by its position.
std::string column_yaml(const TableProfile& table, std::size_t column);

std::string feature_yaml(const FeatureConfig& config);
// A glob for the numbered parts of a table, so that later parts are read too.
std::optional<std::filesystem::path> glob_for(const std::vector<std::filesystem::path>& files);

// The keys that every table has.
void write_files(const TableProfile& table, std::size_t depth, ConfigText& text);

void write_node_table(const TableProfile& table, const NodeColumns& columns, std::size_t depth,
                      ConfigText& text);

}  // namespace gnntrain
