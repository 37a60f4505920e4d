// The sections `data.nodes` and `data.edges`, and the entries of `data.node_types` and `data.edge_types`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/binding.h"
#include "config/origin.h"
#include "config/section.h"
#include "io/cell_text.h"
#include "table/date_text.h"
#include "table/formats/text_layout.h"

namespace gnntrain {

enum class FeatureType { automatic, number, category, set, vector, date, text };
// As a config spells it.
constexpr std::string_view name_of(FeatureType type) {
  return std::array{
      "auto", "number", "category", "set", "vector", "date", "text"}[static_cast<std::size_t>(type)];
}

// Whether its features stand for words or values, and are sparse.
constexpr bool has_words(FeatureType type) {
  return type == FeatureType::category || type == FeatureType::set || type == FeatureType::text;
}

enum class Missing { error, mean, zero };
enum class Transform { none, log };

struct FeatureConfig {
  FeatureType type = FeatureType::automatic;
  Missing missing = Missing::error;
  Transform transform = Transform::none;
  std::string separator = "|";
  std::optional<std::uint64_t> buckets;

  void describe(config::Section& section);
};

// What every table has.
struct TableConfig {
  std::vector<std::filesystem::path> path;
  TextFormat format;
  std::vector<std::pair<std::string, std::vector<std::string>>> where;  // A column, and its conditions.
  std::optional<DecimalMark> decimal;                                   // Empty: detect.
  std::optional<DateOrder> date_order;                                  // Empty: detect.
  config::Origin origin;

  void describe_files(config::Section& section);
  void describe_format(config::Section& section);
  void describe_cells(config::Section& section);
};

inline constexpr std::size_t kDefaultEmbedding = 64;

enum class IdType { automatic, text };

enum class UnknownNodes { error, drop, add };

// A table with labels and features.
struct FeatureTableConfig : TableConfig {
  std::optional<std::vector<std::pair<std::string, FeatureConfig>>> features;  // Empty: all other columns.
  std::optional<std::vector<std::string>> unlabelled;                          // Empty: the usual words.

  void describe_features(config::Section& section);
  void describe_unlabelled(config::Section& section);

  // For a table whose columns are features only if the config says so.
  void describe_listed_features(config::Section& section);
  bool has_features() const { return !features || !features->empty(); }
};

struct JoinConfig : TableConfig {
  std::optional<config::NameOrIndex> id;  // Empty: as in the node table.

  void describe(config::Section& section);
};

struct NodeTableConfig : FeatureTableConfig {
  std::optional<config::NameOrIndex> id = 0;  // Empty: the rows' numbers.
  std::vector<JoinConfig> join;
  std::vector<std::pair<std::string, std::string>> foreign_keys;  // A column, and its type of node.
  UnknownNodes unknown_nodes = UnknownNodes::error;
  IdType id_type = IdType::automatic;
  std::vector<config::NameOrIndex> label;  // Several for multi-label.
  std::optional<config::NameOrIndex> split;
  std::optional<config::NameOrIndex> time;
  std::optional<std::filesystem::path> feature_file;
  std::optional<std::uint64_t> embedding;  // Empty: kDefaultEmbedding if there are no features.
  std::optional<config::NameOrIndex> graph;

  void describe(config::Section& section);
  void describe_labels(config::Section& section);
};

// It has only the keys of the ids, labels, split and features.
struct GraphTableConfig : NodeTableConfig {
  GraphTableConfig() { features.emplace(); }

  void describe(config::Section& section);
};

struct EdgeTableConfig : FeatureTableConfig {
  EdgeTableConfig() { features.emplace(); }

  config::NameOrIndex source = 0;
  config::NameOrIndex target = 1;
  std::optional<config::NameOrIndex> weight;
  std::optional<config::NameOrIndex> time;
  std::optional<config::NameOrIndex> graph;
  UnknownNodes unknown_nodes = UnknownNodes::error;
  // The user's own split of the links: more files, or a column.
  std::vector<std::filesystem::path> val;
  std::vector<std::filesystem::path> test;
  std::optional<config::NameOrIndex> split;

  void describe(config::Section& section);
  // The first of those three keys that is set, or null.
  const char* split_key() const {
    return !val.empty() ? "val" : !test.empty() ? "test" : split ? "split" : nullptr;
  }
};

struct EdgeTypeConfig : EdgeTableConfig {
  std::optional<std::string> source_type;  // Either may be left out if there is one node type.
  std::optional<std::string> target_type;
  std::optional<std::string> reverse;

  void describe(config::Section& section);
};

// Pairs of nodes to score. It has only the keys that find them.
struct PairTableConfig : EdgeTableConfig {
  void describe(config::Section& section);
};

// `section` is the table's dotted key, for messages. All throw ConfigError.
void validate_reading(const TableConfig& table, std::string_view section);
void validate_features(const FeatureTableConfig& table, std::string_view section);
void validate(const NodeTableConfig& nodes, std::string_view section);
void validate(const EdgeTableConfig& edges, std::string_view section);

}  // namespace gnntrain
