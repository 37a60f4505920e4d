// The defaults for links.
#include <algorithm>

#include "dataset/table_schema.h"
#include "task/links/link_task.h"

namespace gnntrain {
namespace {

// Counts would then see the future, so there is no overlap.
bool splits_times_at_random(const DataConfig& data) {
  if (data.path || (data.split && data.split->by == SplitBy::time)) return false;
  const std::vector<TableSchema::Edges> edges = schema_of(data).edges;
  return std::ranges::any_of(edges, [](const auto& each) { return each.config->time.has_value(); }) &&
         (data.split ||
          std::ranges::none_of(edges, [](const auto& each) { return each.config->split_key(); }));
}

bool lists_edge_features(const DataConfig& data) {
  return !data.path && data.edge_features && std::ranges::any_of(schema_of(data).edges, [](const auto& each) {
    return each.config->has_features();
  });
}

}  // namespace

// Beside the overlap, messages add nothing that validation can see, and cost the most. So only a config that
// speaks of them, or of the edges' features, gets them.
void use_link_recipe(const TaskSettings& settings) {
  ModelConfig& model = settings.model;
  TrainConfig& train = settings.train;
  if (model.has_only_vectors()) unless_set(model.origin, "hidden", model.hidden, 64U);
  const bool draws_neighbors = model.origin.has("aggregator") || model.residual ||
                               settings.sampler.origin.has("fanout") || settings.sampler.origin.has("type") ||
                               !settings.sampler.edge_types.empty() || !settings.eval.is_exact();
  if (model.overlap == false || lists_edge_features(settings.data) || splits_times_at_random(settings.data) ||
      model.origin.has("type") || model.origin.has("layers") || draws_neighbors)
    return;
  model.type = ModelType::mlp;
  model.layers = 1;
  unless_set(model.origin, "hidden", model.hidden, 64U);
  unless_set(train.origin, "lr", train.lr, 0.01);
  unless_set(train.origin, "batch_size", train.batch_size, 2048U);
  if (train.eval_every.when == EvalEvery::When::epochs)
    unless_set(train.origin, "patience", train.patience, 3U);
}

}  // namespace gnntrain
