#include "dataset/saved_part.h"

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

}  // namespace gnntrain
