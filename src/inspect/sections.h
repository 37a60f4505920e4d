// The parts of a first config for a user's tables.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inspect/config_text.h"
#include "inspect/table_profile.h"
#include "inspect/user_files.h"

namespace gnntrain {

// The `data` and `task` sections of a config for a user's tables.
struct GraphOutline {
  std::size_t examples = 0;
  bool has_types = false;
  bool has_links = false;  // Several of nodes or of edges.
};

// Throws DataError if no table has edges between the rows of others, or if there is nothing to predict.
GraphOutline write_data_section(UserFiles files, ConfigText& text);

// The keys of one table in a config.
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

// Whether the table is plainly a list of edges, and so needs no node table to be recognised.
bool is_edge_list(const TableProfile& table);

// As write_data_section, for link prediction on the largest table that can hold edges. Either end may lack a
// node table.
GraphOutline write_link_section(const UserFiles& files, ConfigText& text);

// The last key of `data`, and the task.
void write_link_task(bool has_times, ConfigText& text);

enum class RowsLikeness {
  none,
  possible,  // One table with a label of 0 and 1, which may also hold a graph.
  sure       // Its label speaks of clicks, or its rows have no ids.
};

RowsLikeness judge_as_rows(std::span<const std::filesystem::path> paths);

// A whole config for streamed rows, from the start of the first file. Throws DataError if it has no label.
void write_rows_config(std::span<const std::filesystem::path> paths, ConfigText& text);

}  // namespace gnntrain
