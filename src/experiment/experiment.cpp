#include "experiment/experiment.h"

#include <spdlog/spdlog.h>

#include <random>

#include "config/scalars.h"
#include "config/section.h"
#include "experiment/memory_limit.h"
#include "experiment/placement.h"
#include "experiment/projections.h"
#include "experiment/settings_checks.h"
#include "experiment/sharding.h"

namespace gnntrain {

namespace {

void check_streaming(const TrainConfig& train, const RuntimeConfig& runtime) {
  if (!train.batch_size) {
    throw ConfigError(train.origin.of("batch_size"), "streamed rows are never all in one batch",
                      "set train.batch_size to a number");
  }
  if (runtime.features == FeaturePlace::device || runtime.has_cache()) {
    throw ConfigError(runtime.origin.of("features"),
                      "with streamed rows, the nodes' features stay on the host",
                      "set runtime.features and runtime.gpu_cache to auto");
  }
}

}  // namespace

void Experiment::describe(config::Section& section) {
  section.help("A gnntrain experiment.");
  const auto parse_seed = [this](std::string_view text) {
    seed_is_random = text == "random";
    return config::parse_count(seed_is_random ? "0" : text);
  };
  section
      .custom("seed", seed, "a whole number from 0 up, or random", parse_seed,
              [this](std::uint64_t value) { return seed_is_random ? "random" : std::to_string(value); })
      .help(
          "Fixes the initial weights, a random split, the order, the neighbours and dropout. With `random`, "
          "training draws one, and records it in config.yaml and result.json.");
  section.section("data", data);
  section.section("task", task);
  section.section("model", model);
  section.section("sampler", sampler);
  section.section("train", train);
  section.section("eval", eval);
  section.section("runtime", runtime);
  section.section("output", output);
}

Experiment read_experiment(const config::Source& source) {
  Experiment experiment;
  config::read(source, experiment);
  const SamplerConfig& sampler = experiment.sampler;
  if (!experiment.model.origin.has("layers") && sampler.origin.is_list("fanout") && !sampler.fanout.empty()) {
    experiment.model.layers = sampler.fanout.size();
  }
  if (!experiment.output.dir) {
    const std::filesystem::path name =
        source.file == "-" ? "stdin" : std::filesystem::path(source.file).stem();
    experiment.output.dir = std::filesystem::absolute("runs" / name);
  }
  configure_task(experiment.task, experiment.data, experiment.model);
  kind_of(experiment.task)
      .choose_defaults({experiment.data, experiment.task, experiment.model, experiment.sampler,
                        experiment.train, experiment.eval});
  if (kind_of(experiment.task).streams) check_streaming(experiment.train, experiment.runtime);
  refuse_idle_settings(experiment);

  validate(experiment.model);

  if (experiment.model.hops() > 0) validate(sampler, experiment.model.layers);
  if (experiment.model.hops() > 0) validate(experiment.eval, experiment.model.layers);
  validate(experiment.train);
  if (RuntimeConfig& runtime = experiment.runtime; runtime.graph == GraphPlace::sharded && !runtime.features)
    runtime.features = FeaturePlace::sharded;
  validate(experiment.runtime);
  validate(experiment.output, experiment.train.eval_every.when != EvalEvery::When::never);
  return experiment;
}

config::OpenKeys keys_left_to_data(const Experiment& experiment) {
  config::OpenKeys keys;
  for (const std::string& key : kind_of(experiment.task).open_keys(experiment.task))
    keys.push_back("task." + key);
  if (experiment.sampler.follows_data) keys.emplace_back("sampler.fanout");
  if (experiment.train.follows_data) keys.emplace_back("train.epochs");
  return keys;
}

Experiment without_edges(Experiment resolved) {
  ModelConfig& model = resolved.model;
  if (model.hops() == 0 && !model.history && !model.overlap.value_or(false))
    throw ConfigError("--baseline trains the model again without edges, and this one reads none",
                      "leave it out; the naive baseline is always there");
  (model.type == ModelType::wide_deep ? model.encoder : model.type) = ModelType::mlp;
  model.history.reset();
  if (model.overlap) model.overlap = false;
  kind_of(resolved.task).keep_settled(resolved.task, resolved.task);
  resolved.train.refit = false;
  resolved.train.pace.clear();
  resolved.runtime.pushdown.reset();
  resolved.runtime.sampling.reset();
  resolved.output.require.clear();
  return resolved;
}

void draw_seed(Experiment& experiment, const Ranks& ranks) {
  std::uint64_t seed = std::random_device()();
  ranks.broadcast(std::span(&seed, 1));
  if (!std::exchange(experiment.seed_is_random, false)) return;
  experiment.seed = seed;
  spdlog::info("the seed is {}", seed);
}

TaskRequest task_request(const Experiment& experiment, const Ranks& ranks) {
  const TaskConfig& task = experiment.task;
  const bool labels_nodes = kind_of(task).labels_nodes;
  const DataUse use = {
      .target = task.target,
      .target_place = labels_nodes ? experiment.data.origin.of("node_types") : task.origin.of("target"),
      .needs_labels = labels_nodes,
      .numeric_labels = task.meets(config::Need::regression),
      .log_labels = task.log_labels,
      .log_place = task.origin.of("label_transform"),
      .labels_nodes = labels_nodes,
      .draws_by_weight = experiment.sampler.draws_by_weight(),
      .checks_features = experiment.runtime.features != FeaturePlace::sharded || experiment.data.pca,
      .draws_latest = experiment.sampler.type == SamplerType::latest};
  TaskRequest request = {.data = {experiment.data, use},
                         .config = task,
                         .seed = experiment.seed,
                         .ranks = &ranks,
                         .shards_edges = experiment.runtime.graph == GraphPlace::sharded,
                         .model = experiment.model};
  kind_of(task).ask_for_data(request);
  return request;
}

std::unique_ptr<Task> import_task(const Experiment& experiment, const TaskRequest& request) {
  if (experiment.data.split && experiment.data.split->train == 0 && request.data.use.saved == nullptr)
    throw ConfigError(experiment.data.origin.of("split.train"),
                      "data.split.train must be above 0, except for a saved model", "raise it");
  const auto spill = spill_large_tables(experiment.data, experiment.runtime, *request.ranks);
  return kind_of(experiment.task).load(request);
}

std::unique_ptr<Task> load_task(const Experiment& experiment, const TaskRequest& request,
                                const std::filesystem::path& resumed) {
  std::unique_ptr<Task> task = import_task(experiment, request);
  Dataset& dataset = task->dataset();
  project_features(dataset, experiment, task->ranks(), request.data.use.saved, resumed);
  shard_data(experiment, *task, request.holders != nullptr ? *request.holders : task->ranks());
  return task;
}

Experiment resolved(Experiment experiment, const Task& task, const Backend& backend) {
  experiment.task = resolved_config(task);
  settle_epochs(experiment.train, task.count(Split::train));
  validate(experiment.output, task.problem(), task.ranking_metrics());
  return resolved_to_predict(std::move(experiment), task, backend);
}

Experiment resolved_to_predict(Experiment experiment, const Task& task, const Backend& backend) {
  task.settle(experiment.task, experiment.model, experiment.sampler);
  check_graph(experiment, task.dataset());
  settle_sharding(experiment, task);
  RuntimeConfig& runtime = experiment.runtime;
  runtime.device = backend.name();
  if (experiment.train.precision == Precision::bf16 && !backend.has_bf16()) {
    spdlog::warn(
        "train.precision is bf16, but this {}, so the run uses float32",
        backend.gpu() ? "GPU is older than compute capability 8.0" : "CPU has neither AVX512-BF16 nor AMX");
  }
  const bool possible = can_push_down(experiment.model, task.shape());
  if (runtime.pushdown.value_or(false) && !possible) {
    throw ConfigError(
        runtime.origin.of("pushdown"),
        "runtime.pushdown needs a model that reads edges, dense features and no model.input_dropout; its "
        "first layer must sum or average those, which attention, `max` and model.residual do not",
        "set runtime.pushdown to auto");
  }
  const std::optional<GpuInfo> gpu = kind_of(experiment.task).streams ? std::nullopt : backend.gpu();
  if (task.dataset().shards) {
    runtime.gpu_cache = CacheSize{};
    if (task.shape().dense_width() == 0 && runtime.graph != GraphPlace::sharded)
      spdlog::warn("runtime.features is sharded, but only dense features can be, and there are none");
    if (possible && !runtime.pushdown && task.ranks().count() > 1 && task.count(Split::train) > 0)
      runtime.pushdown = pushdown_sends_less(experiment, task);
  } else if (gpu) {
    choose_placement(experiment, task, *gpu, runtime.pushdown.value_or(possible));
  }
  runtime.pushdown = runtime.pushdown.value_or(possible);
  if (gpu) check_sampling(experiment, task);
  return experiment;
}

}  // namespace gnntrain
