// Guesses what each column of a node table is for, from its name and its cells.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "inspect/table_profile.h"

namespace gnntrain {

struct LabelGuess {
  double score = 0;  // The higher, the likelier that this is the column to predict.
  bool is_regression = false;
  bool is_skewed = false;
  bool is_named_so = false;
  std::string content;  // Such as "4 classes".
};

// Nothing if the column cannot be predicted. One that the user has chosen need not look like a label.
std::optional<LabelGuess> guess_label(const TableProfile& table, std::size_t index, bool is_chosen = false);

// The column that the user names as TABLE.COLUMN or COLUMN: its table, and its place there. Throws
// ConfigError if there is none or more than one, and DataError if it cannot be predicted.
std::pair<std::size_t, std::size_t> find_label(std::span<const TableProfile> tables, const std::string& name);

bool is_split(const ColumnProfile& column);

struct FeatureGuess {
  std::optional<FeatureConfig> config;  // Empty: leave the column out.
  std::string remark;
  bool suits_auto = false;   // `features: auto` would do no harm with this column.
  bool is_dirty = false;     // It is left out for a few cells that are unlike the rest.
  bool is_rare_id = false;   // It is left out as an id with a few rows for each value.
  bool is_occasion = false;  // It is left out as the id of a basket or the like, which never comes again.
};

FeatureGuess guess_feature(const TableProfile& table, std::size_t index);

}  // namespace gnntrain
