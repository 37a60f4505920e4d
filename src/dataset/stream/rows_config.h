// The section `data.rows`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "table/table_config.h"

namespace gnntrain {

// Bytes, or rows.
struct BufferSize {
  std::uint64_t amount = std::uint64_t{256} << 20;
  bool is_bytes = true;
};

// It has either `path`, which data.split divides, or files for each side.
struct RowsConfig : FeatureTableConfig {
  std::vector<std::filesystem::path> train;
  std::vector<std::filesystem::path> val;
  std::vector<std::filesystem::path> test;
  std::optional<config::NameOrIndex> label;
  std::optional<double> threshold;
  std::optional<config::NameOrIndex> group;
  std::optional<config::NameOrIndex> id;
  std::optional<config::NameOrIndex> time;
  std::optional<std::string> window;
  std::optional<config::NameOrIndex> split;
  std::vector<std::pair<std::string, std::string>> nodes;  // A column, and its type of node.
  BufferSize shuffle_buffer;
  std::uint64_t parts_per_chunk = 4;

  void describe(config::Section& section);
};

// After reading: a gap in a number is filled with the mean, unless the config says otherwise. Throws
// ConfigError.
void fill_defaults(RowsConfig& rows);

}  // namespace gnntrain
