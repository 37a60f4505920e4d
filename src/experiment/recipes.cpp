#include "experiment/recipes.h"

#include <algorithm>
#include <utility>

#include "dataset/table_schema.h"

namespace gnntrain {

namespace {

void choose_model(ModelConfig& model) {
  const config::Origin& given = model.origin;
  unless_set(given, "type", model.type, ModelType::rgcn);
  unless_set(given, "hidden", model.hidden, 32U);
  unless_set(given, "deep", model.deep, std::vector<std::uint64_t>{128, 128});
  unless_set(given, "dropout", model.dropout, 0.3);
  unless_set(given, "time_encoding", model.time_encoding, true);
  unless_set(given, "history", model.history, std::vector<std::string>{"auto"});
}

void choose_sampler(SamplerConfig& sampler, std::size_t layers) {
  if (!sampler.replace) unless_set(sampler.origin, "type", sampler.type, SamplerType::latest);
  sampler.follows_data = !sampler.origin.has("fanout");
  if (!sampler.follows_data) return;
  sampler.fanout.assign(layers, 2);
  sampler.fanout[0] = 8;
}

void choose_training(TrainConfig& train, bool ranks) {
  const config::Origin& given = train.origin;
  unless_set(given, "epochs", train.epochs, ranks ? 2U : 6U);
  train.follows_data = !given.has("epochs");

  unless_set(given, "batch_size", train.batch_size, ranks ? 32U : 128U);
  unless_set(given, "optimizer", train.optimizer, OptimizerType::adamw);
  unless_set(given, "lr", train.lr, 0.002);
  unless_set(given, "lr_schedule", train.lr_schedule, RateDecay::cosine);
  if (train.optimizer == OptimizerType::adamw) unless_set(given, "weight_decay", train.weight_decay, 0.01);
}

// An edge from a timed row has that row's time, and may lead to a later one.
void check_sampler_sees_no_future(const Experiment& experiment) {
  if (experiment.sampler.type != SamplerType::in_degree || experiment.model.hops() == 0) return;
  for (const auto& [name, section, config] : schema_of(experiment.data).nodes) {
    if (!config->time) continue;
    throw ConfigError(experiment.sampler.origin.of("type"),
                      "in_degree would count the rows that come after an example",
                      "set sampler.type to latest or uniform");
  }
}

// Counts would then see the future, so there is no overlap.
bool splits_times_at_random(const DataConfig& data) {
  if (data.path || (data.split && data.split->by == SplitBy::time)) return false;
  const std::vector<TableSchema::Edges> edges = schema_of(data).edges;
  return std::ranges::any_of(edges, [](const auto& each) { return each.config->time.has_value(); }) &&
         (data.split ||
          std::ranges::none_of(edges, [](const auto& each) { return each.config->split_key(); }));
}

}  // namespace

void use_timed_recipe(Experiment& experiment) {
  choose_model(experiment.model);
  choose_sampler(experiment.sampler, experiment.model.layers);
  choose_training(experiment.train, experiment.task.meets(config::Need::ranking));
  check_sampler_sees_no_future(experiment);
}

// Beside the overlap, messages add nothing that validation can see, and cost the most. So only a config that
// speaks of them gets them.
void use_link_recipe(Experiment& experiment) {
  ModelConfig& model = experiment.model;
  TrainConfig& train = experiment.train;
  if (model.has_only_vectors()) unless_set(model.origin, "hidden", model.hidden, 64U);
  const bool draws_neighbors = model.origin.has("aggregator") || model.residual ||
                               experiment.sampler.origin.has("fanout") ||
                               experiment.sampler.origin.has("type") ||
                               !experiment.sampler.edge_types.empty() || !experiment.eval.is_exact();
  if (model.overlap == false || splits_times_at_random(experiment.data) || model.origin.has("type") ||
      model.origin.has("layers") || draws_neighbors)
    return;
  model.type = ModelType::mlp;
  model.layers = 1;
  unless_set(model.origin, "hidden", model.hidden, 64U);
  unless_set(train.origin, "lr", train.lr, 0.01);
  unless_set(train.origin, "batch_size", train.batch_size, 2048U);
  if (train.eval_every.when == EvalEvery::When::epochs)
    unless_set(train.origin, "patience", train.patience, 3U);
}

void settle_epochs(TrainConfig& train, std::size_t examples) {
  constexpr std::uint64_t kFewestSteps = 300;
  constexpr std::uint64_t kMostEpochs = 100;
  if (!std::exchange(train.follows_data, false) || examples == 0) return;
  const std::uint64_t steps = divide_up(examples, train.batch_size.value_or(examples));
  train.epochs = std::clamp(divide_up(kFewestSteps, steps), train.epochs, kMostEpochs);
}

}  // namespace gnntrain
