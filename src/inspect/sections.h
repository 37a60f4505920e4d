// Writes the parts of a first config for a user's tables.
#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/column_roles.h"
#include "inspect/config_text.h"
#include "inspect/schema.h"
#include "inspect/starter_config.h"
#include "inspect/user_files.h"
#include "table/formats/text_layout.h"

namespace gnntrain {

// How a config refers to a column, as a value and as a key.
std::string column_yaml(const TableProfile& table, std::size_t column);
std::string column_key_yaml(const TableProfile& table, std::size_t column);

// `key` with the files, or with a glob for them, so that later parts are read too.
void write_paths(std::string_view key, const std::vector<std::filesystem::path>& files, std::size_t depth,
                 ConfigText& text, std::string_view remark = {});
void write_format(const TextFormat& format, std::size_t depth, ConfigText& text);

// `decimal` and `date_order`, if one of these columns can be read in two ways.
void write_readings(const TableProfile& table, std::span<const std::size_t> columns, std::size_t depth,
                    ConfigText& text);

// An entry of `features`, or a comment that says why there is none.
void write_feature(const TableProfile& table, std::size_t column, const FeatureGuess& guess,
                   std::size_t depth, ConfigText& text);

// `features` for a table of edges or of whole graphs, from the columns that are not `taken`. With `advice`,
// they are only offered in a comment. Returns those that are listed.
std::vector<std::size_t> write_listed_features(const TableProfile& table, const std::set<std::size_t>& taken,
                                               const char* advice, std::size_t depth, ConfigText& text);

// A whole config, if the tables are those of many graphs with a label each; returns whether they are. Throws
// DataError if they are not, though the options say so.
bool write_whole_graphs(const UserFiles& files, const StarterOptions& options, ConfigText& text);
void write_graph_task(bool is_regression, ConfigText& text);

// A whole config, if the table has columns that are named as a source and a target; returns whether it has.
bool write_labelled_edges(const TableProfile& table, const std::string& label_name, ConfigText& text);

struct GraphOutline {
  std::size_t examples = 0;
  bool has_types = false;  // Several of nodes or of edges.
  bool has_links = false;
  std::size_t reach = 1;
  bool has_times = false;
  bool splits_by_time = false;
};

// The sections `data` and `task`, after the files' notes.
GraphOutline write_graph(UserFiles& files, Schema schema, ConfigText& text);

// The last key of `data`, and the task.
void write_link_task(bool has_times, bool has_own_split, ConfigText& text);

// The section `train` of a config whose split is by time.
void write_refit(ConfigText& text);

enum class RowsLikeness {
  none,
  possible,  // One table with a label of 0 and 1, which may also hold a graph.
  sure       // Its label speaks of clicks, or its rows have no ids.
};

RowsLikeness judge_as_rows(std::span<const std::filesystem::path> paths, const StarterOptions& options);

// A whole config for streamed rows. Throws DataError if they have no label.
void write_rows_config(std::span<const std::filesystem::path> paths, const StarterOptions& options,
                       ConfigText& text);

}  // namespace gnntrain
