#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dataset/dataset.h"
#include "encode/encoding.h"
#include "table/column_types.h"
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
  std::size_t rows = 0;
  Array<Time> times;  // Empty without a column of its own for them.
  TimeUnit time_unit;
  std::vector<FeatureColumn> columns;  // Those that `finish_timed_table` is still to encode.
};

struct NodeReading {
  Normalize normalize = Normalize::none;
  bool with_labels = true;  // And the split. Otherwise their columns are only kept out of the features.
  const TypeEncoding* saved = nullptr;
  bool numeric_labels = false;
  Readings* readings = nullptr;
  bool may_be_empty = false;  // Needs `saved`.
  std::span<const std::string> trained_classes;
  bool are_examples = false;  // A head reads their columns, so 0/1 columns are numbers like any other.
  bool has_ids_within_graphs = false;
  // Further columns that are no features, each with the key that names it.
  std::vector<std::pair<config::NameOrIndex, std::string>> other_columns;
};

// `config` must be valid; `section` is its dotted key, for messages. Every fault is a DataError. A table with
// a `time` gets no features of its columns yet.
NodeTable read_node_table(const NodeTableConfig& config, const NodeReading& reading,
                          const std::string& section);

// Gives such a table its features. Unless they are saved ones, they are fitted on the rows whose `times` are
// before `cut`.
void finish_timed_table(NodeTable& nodes, const NodeTableConfig& config, const NodeReading& reading,
                        const std::string& section, std::span<const Time> times, Time cut);

// The foreign key that the table's `time` names, if it names one.
const std::pair<std::string, std::string>* inherits_time(const NodeTableConfig& config);

// For rows that have neither features nor a learned vector.
FeaturePart constant_part(std::size_t rows);

}  // namespace gnntrain
