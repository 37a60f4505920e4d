#include "encode/saved_columns.h"

#include <fmt/core.h>

#include "base/error.h"

namespace gnntrain {

FeaturePart part_as_saved(NodeFeatures values, const PartEncoding& saved, const std::string& file) {
  const Recipe& recipe = saved.recipe;
  if (values.width() != saved.width) {
    throw DataError(
        {file},
        fmt::format("{} {} features, but the model was trained on {}",
                    recipe.columns.empty() ? "there are" : "the column '" + recipe.columns[0] + "' has",
                    values.width(), saved.width),
        "give the features of the training run, or train again");
  }
  if (saved.sparse && values.dense.width > 0) values = {.sparse = to_sparse(values.dense)};
  if (!saved.sparse && values.sparse.width > 0) values = {.dense = to_dense(values.sparse)};
  if (recipe.row_normalized) normalize(values, Normalize::row);
  if (!recipe.mean.empty()) {
    rescale(values,
            {{recipe.mean.begin(), recipe.mean.end()}, {recipe.deviation.begin(), recipe.deviation.end()}});
  }
  return {std::move(values), recipe};
}

const PartEncoding* saved_matrix(const TypeEncoding& saved) {
  for (const PartEncoding& part : saved.parts) {
    if (part.recipe.kind == PartKind::matrix) return &part;
  }
  return nullptr;
}

namespace {

std::size_t find_saved_column(const Table& table, const std::string& name, const std::string& section) {
  if (const auto column = table.find(name)) return *column;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (table.names()[column].empty() && std::to_string(column) == name) return column;
  }
  throw DataError({table.file()},
                  fmt::format("there is no column {}, which the model was trained on", quote(name)),
                  fmt::format("add it under that name, or set {}.path to a table that has it", section));
}

FeatureType type_of(PartKind kind) {
  switch (kind) {
    case PartKind::category:
      return FeatureType::category;
    case PartKind::set:
      return FeatureType::set;
    case PartKind::vector:
      return FeatureType::vector;
    case PartKind::text:
      return FeatureType::text;
    case PartKind::date:
      return FeatureType::date;
    default:
      return FeatureType::number;
  }
}

Missing fill_rule(const Recipe& recipe, const std::string& name, const FeatureTableConfig& config) {
  if (!recipe.fill.empty()) return Missing::mean;
  if (!config.features) return Missing::error;
  for (const auto& [key, feature] : *config.features) {
    if (fold_name(key) == fold_name(name)) return feature.missing;
  }
  return Missing::error;
}

}  // namespace

std::vector<FeatureColumn> find_saved_columns(const Table& table, const TypeEncoding& saved,
                                              const FeatureTableConfig& config, const std::string& section) {
  std::vector<FeatureColumn> columns;
  for (const PartEncoding& part : saved.parts) {
    const Recipe& recipe = part.recipe;
    for (const std::string& name : recipe.columns) {
      const std::size_t index = find_saved_column(table, name, section);
      columns.push_back(
          {.index = index,
           .config = {.type = type_of(recipe.kind),
                      .missing = fill_rule(recipe, name, config),
                      .transform = recipe.log ? Transform::log : Transform::none,
                      .separator = recipe.separator,
                      .buckets = recipe.buckets > 0 ? std::optional(recipe.buckets) : std::nullopt},
           .is_flag = recipe.kind == PartKind::flags,
           .factor = recipe.is_of_format_1 ? table.ticks_per_second(index) : 1});
    }
  }
  return columns;
}

}  // namespace gnntrain
