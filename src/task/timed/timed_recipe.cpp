// The defaults for examples with times.
#include "base/error.h"
#include "dataset/table_schema.h"
#include "task/timed/timed_task.h"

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
void check_sampler_sees_no_future(const TaskSettings& settings) {
  if (settings.sampler.type != SamplerType::in_degree || settings.model.hops() == 0) return;
  for (const auto& [name, section, config] : schema_of(settings.data).nodes) {
    if (!config->time) continue;
    throw ConfigError(settings.sampler.origin.of("type"),
                      "in_degree would count the rows that come after an example",
                      "set sampler.type to latest or uniform");
  }
}

}  // namespace

void use_timed_recipe(const TaskSettings& settings) {
  choose_model(settings.model);
  choose_sampler(settings.sampler, settings.model.layers);
  choose_training(settings.train, settings.task.meets(config::Need::ranking));
  check_sampler_sees_no_future(settings);
}

}  // namespace gnntrain
