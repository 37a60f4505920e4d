// The graph that a user's tables are taken to be.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inspect/column_roles.h"
#include "inspect/keys.h"
#include "inspect/starter_config.h"
#include "inspect/user_files.h"

namespace gnntrain {

struct NodeGuess {
  std::string name;
  std::optional<std::size_t> table;  // Empty: the nodes are those that the edges name.
  TableKeys keys;
  std::map<std::size_t, std::string> left_out;  // Columns that could be features, and why they are none.
  std::optional<std::filesystem::path> feature_file;
  std::optional<std::size_t> time;  // A column of times, or a foreign key to rows that have them.
};

struct EdgeGuess {
  std::string name;
  std::size_t table = 0;
  std::array<std::size_t, 2> ends = {};  // The columns of the source and the target.
  std::array<std::string, 2> types;
  std::optional<std::size_t> time;
  std::vector<std::pair<std::size_t, std::string>> where;  // A column, and its condition.
  UnknownNodes unknown_nodes = UnknownNodes::error;
  // The links' own split: the files for each key of their table, or a column.
  std::map<std::string, std::vector<std::filesystem::path>> sides;
  std::optional<std::size_t> split;
  double repeated_share = 0;  // Of the rows, those whose pair another row has already.
  double reversed_share = 0;  // Of the pairs, those that are listed the other way too.

  // A list of undirected edges has either none of them both ways, or all, but for a few faults.
  bool is_directed() const { return reversed_share > 0.02 && reversed_share < 0.98; }
  bool has_own_split() const { return !sides.empty() || split; }
};

struct LabelChoice {
  std::size_t table = 0;
  std::size_t column = 0;
  LabelGuess guess;
  bool is_given = false;
  std::vector<std::string> others;  // The next best, each with its content.
};

struct ForecastChoice {
  std::string subject;  // A node type.
  std::string from;     // A node type or an edge type.
  std::string window;
  std::size_t table = 0;              // Of `from`.
  std::optional<std::size_t> column;  // Of that table, if it names subjects that have no table.
};

struct Schema {
  std::vector<NodeGuess> nodes;
  std::vector<EdgeGuess> edges;
  std::optional<LabelChoice>
      label;  // Without either of these, the links of the first edge type are predicted.
  std::optional<ForecastChoice> forecast;
  bool has_times = false;  // The nodes, or the forecast's examples, are predicted as of a time.
  std::size_t reach = 1;   // The most edges between the labelled table and another.
  bool is_settled = true;  // If not, only doubtful keys lead to the labelled table.
};

// Both add to the files' notes what the user should check, and throw DataError if there is nothing to
// predict.

// For the nodes of the table with the `label`, which is guessed if it is empty.
Schema node_schema(UserFiles& files, Keys keys, const std::string& label);

// For the nodes and the timed table that `options.forecast` names. Also throws ConfigError.
Schema forecast_schema(UserFiles& files, Keys keys, const StarterOptions& options);

// For the links of the largest table that can hold edges. Either end may lack a node table.
Schema link_schema(UserFiles& files, const Keys& keys);

// Whether the table is plainly a list of edges, and so needs no node table to be recognised.
bool is_edge_list(const TableProfile& table);

}  // namespace gnntrain
