#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "encode/encoding.h"
#include "table/readings.h"
#include "table/string_index.h"
#include "table/table_config.h"
#include "table/table_views.h"

namespace gnntrain {

// Nodes are numbered by their rows.
struct NodeTable {
  StringIndex ids;
  Array<std::int32_t> labels;
  std::vector<std::string> classes;
  SplitIds split;                     // Empty without a split column.
  std::vector<FeaturePart> features;  // They depend on neither labels nor split.
  Targets targets;
  SharedTable table;  // That they were read from.
};

struct NodeReading {
  Normalize normalize = Normalize::none;
  bool with_labels = true;  // And the split. Otherwise their columns are only kept out of the features.
  const TypeEncoding* saved = nullptr;
  bool numeric_labels = false;
  Readings* readings = nullptr;
  bool may_be_empty = false;  // Needs `saved`.
  std::span<const std::string> trained_classes;
};

// `config` must be valid; `section` is its dotted key, for messages. Every fault is a DataError.
NodeTable read_node_table(const NodeTableConfig& config, const NodeReading& reading,
                          const std::string& section);

}  // namespace gnntrain
