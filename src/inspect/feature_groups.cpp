#include "inspect/feature_groups.h"

#include <fmt/core.h>

#include <algorithm>

#include "dataset/encoding.h"
#include "io/cell_text.h"

namespace gnntrain {

std::string FeatureGroup::describe() const {
  if (columns.empty()) return "the feature matrix";
  return columns.size() == 1 ? "column " + quote(columns[0]) : "the 0/1 columns together";
}

std::string FeatureGroup::describe(std::size_t feature) const {
  const std::size_t index = feature - first;
  if (columns.size() == width) return "column " + quote(columns[index]);
  if (values.size() == width) return fmt::format("{} in {}", quote(values[index]), describe());
  return fmt::format("element {} of {}", index, describe());
}

std::vector<FeatureGroup> feature_groups(const Dataset& dataset, std::size_t type) {
  return feature_groups(parse_encoding(dataset.encoding, "").types.at(type));
}

std::vector<FeatureGroup> feature_groups(const TypeEncoding& own) {
  std::vector<FeatureGroup> groups;
  for (const PartEncoding& part : own.parts) {
    const Recipe& recipe = part.recipe;
    groups.push_back({recipe.kind, part.first - (part.sparse ? own.embedding : 0), part.width, recipe.columns,
                      recipe.values});
  }
  std::ranges::sort(groups, {}, &FeatureGroup::first);
  return groups;
}

void read_row(const NodeFeatures& features, std::size_t node, std::vector<FeatureValue>& row) {
  row.clear();
  const DenseFeatures& dense = features.dense;
  const SparseFeatures& sparse = features.sparse;
  for (std::size_t column = 0; column < dense.width; ++column) {
    const std::size_t at = node * dense.width + column;
    const float value = dense.halves.empty() ? dense.floats[at] : to_float(dense.halves[at]);
    if (value != 0) row.push_back({column, value});
  }
  if (sparse.width == 0) return;
  for (std::size_t at = sparse.offsets[node]; at < sparse.offsets[node + 1]; ++at) {
    if (sparse.values[at] != 0) row.push_back({dense.width + sparse.columns[at], sparse.values[at]});
  }
}

}  // namespace gnntrain
