// Leads from a node type's features back to the user's columns.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "dataset/encoding.h"
#include "dataset/feature_part.h"

namespace gnntrain {

// The features [first, first + width) of a type, counting its dense ones first.
struct FeatureGroup {
  PartKind kind = PartKind::matrix;
  std::size_t first = 0;
  std::size_t width = 0;
  std::vector<std::string> columns;
  std::vector<std::string> values;  // What each feature of a category or set stands for.

  // Such as "column 'size'", and for one of its features "'red' in column 'color'".
  std::string describe() const;
  std::string describe(std::size_t feature) const;
};

// In ascending order of `first`.
std::vector<FeatureGroup> feature_groups(const Dataset& dataset, std::size_t type);
std::vector<FeatureGroup> feature_groups(const TypeEncoding& own);

struct FeatureValue {
  std::size_t feature = 0;
  float value = 0;
};

// Replaces `row` by the node's values that are not zero, in ascending order of feature.
void read_row(const NodeFeatures& features, std::size_t node, std::vector<FeatureValue>& row);

}  // namespace gnntrain
