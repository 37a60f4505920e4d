// The `data` section: where the graph comes from, and how its features and split are prepared.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "config/origin.h"
#include "dataset/stream/rows_config.h"
#include "dataset/timed/forecast_config.h"
#include "encode/encoding.h"
#include "encode/normalize.h"
#include "table/table_config.h"

namespace gnntrain {

enum class FeatureDtype { float32, float16 };

enum class SplitBy { random, time };

// Shares of the labelled nodes, or of the links. The rest is for testing. With `index`, they do not apply.
struct SplitConfig {
  double train = 0.6;
  double val = 0.2;
  std::optional<std::uint64_t> index;  // Which of the data's own splits to use.
  SplitBy by = SplitBy::random;
  std::optional<std::string> val_from;  // These two take the place of shares.
  std::optional<std::string> test_from;
  bool per_source = false;

  void describe(config::Section& section);
};

struct DataConfig {
  std::optional<std::filesystem::path> path;
  std::optional<bool> undirected;  // Empty: what the layout says.
  Normalize normalize = Normalize::none;
  FeatureDtype feature_dtype = FeatureDtype::float32;
  std::optional<std::uint64_t> pca;  // Applied once the data set is loaded.
  std::optional<SplitConfig> split;  // Empty: the data's own split, or else a SplitConfig's defaults.
  std::optional<NodeTableConfig> nodes;
  std::optional<EdgeTableConfig> edges;
  std::optional<std::vector<std::pair<std::string, NodeTableConfig>>> node_types;
  std::optional<std::vector<std::pair<std::string, EdgeTypeConfig>>> edge_types;
  std::optional<PairTableConfig> pairs;  // No part of the graph.
  bool cache = true;
  std::optional<std::filesystem::path> cache_dir;  // Empty: under XDG_CACHE_HOME.
  config::Origin origin;
  std::optional<RowsConfig> rows;
  std::optional<ForecastConfig> forecast;
  std::optional<GraphTableConfig> graphs;
  bool edge_features = true;

  void describe(config::Section& section);
  bool has_graph() const { return path || nodes || edges || node_types || edge_types; }
  // For streamed rows, what is left without them.
  DataConfig graph() const;
};

// Checks the keys against each other, without reading any data. Throws ConfigError.
void validate(const DataConfig& data, bool labels_nodes = true);

// What link prediction needs of the edges that it predicts: those of the graph, or every row of their table.
enum class LinkUse { none, edges, rows };

// What the rest of a run asks of its data.
struct DataUse {
  // The node or edge type to predict for. Empty: the only one that could be.
  std::optional<std::string> target;
  Place target_place;
  const Encoding* saved = nullptr;  // A trained model's, to be applied instead of fitting one.
  bool needs_labels = true;         // Otherwise labels and split may be missing, and are not returned.
  bool numeric_labels = false;      // For regression.
  bool log_labels = false;
  Place log_place;
  bool labels_nodes = true;      // False where the examples lie elsewhere, as then is `needs_labels`.
  bool draws_by_weight = false;  // Only then are a layout's edge weights read.
  bool checks_features = true;   // Otherwise a matrix that is used where it lies is not read.
  bool as_of = false;  // The examples are nodes, rows or a forecast with times, and see what is before those.
  bool draws_latest = false;   // Edges of one time then keep the order of their table.
  bool resumes = false;        // Training goes on with the saved encoding.
  bool trains_on_all = false;  // No example is held out, though the config has a split.
  LinkUse links = LinkUse::none;
  bool reads_sides = true;       // Of links, from their table's column.
  std::size_t only_vectors = 0;  // Above 0, each node has a learned vector of this width, and no features.
  bool whole_graphs = false;     // The labels and the split are of graphs.
};

// All that the readers go by.
struct DataRequest : DataConfig {
  DataUse use;

  std::span<const std::string> trained_classes() const {
    return use.saved == nullptr ? std::span<const std::string>() : use.saved->classes;
  }

  // Null unless there is a saved encoding. Throws DataError if that has no such type.
  const TypeEncoding* saved_type(const std::string& name) const {
    return use.saved == nullptr ? nullptr : &use.saved->type(name);
  }

  // A saved encoding says which relations have features. The one relation of a plain graph needs no name.
  const TypeEncoding* saved_edges(const std::string& relation) const {
    return use.saved == nullptr ? nullptr : use.saved->edges_of(relation);
  }
  bool reads_edge_features(const std::string& relation) const {
    return edge_features && (use.saved == nullptr || saved_edges(relation) != nullptr);
  }
};

}  // namespace gnntrain
