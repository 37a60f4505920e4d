// The `data` section: where the graph comes from, and how its features and split are prepared.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "config/origin.h"
#include "dataset/normalize.h"
#include "dataset/rows/rows_config.h"
#include "dataset/table_config.h"

namespace gnntrain {

enum class FeatureDtype { float32, float16 };

enum class SplitBy { random, time };

// Shares of the labelled nodes, or of the links. The rest is for testing. With `index`, they do not apply.
struct SplitConfig {
  double train = 0.6;
  double val = 0.2;
  std::optional<std::uint64_t> index;  // Which of the data's own splits to use.
  SplitBy by = SplitBy::random;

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

  void describe(config::Section& section);
  bool has_graph() const { return path || nodes || edges || node_types || edge_types; }
  // For streamed rows, what is left without them.
  DataConfig graph() const;
};

// Checks the keys against each other, without reading any data. Throws ConfigError.
void validate(const DataConfig& data, bool for_links = false);

}  // namespace gnntrain
