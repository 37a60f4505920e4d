#include "train/experiment.h"

#include <spdlog/spdlog.h>

#include <random>

#include "config/scalars.h"
#include "config/section.h"
#include "dataset/load.h"
#include "dataset/rows/rows.h"
#include "dist/feature_shards.h"
#include "task/problem.h"
#include "train/edge_placement.h"
#include "train/feature_placement.h"
#include "train/graph_checks.h"
#include "train/idle_settings.h"
#include "train/memory_limit.h"
#include "train/projections.h"
#include "train/shard_pushdown.h"

namespace gnntrain {

namespace {

void settle_rows(Experiment& experiment) {
  const TaskConfig& task = experiment.task;
  ModelConfig& model = experiment.model;
  std::optional<RowsConfig>& rows = experiment.data.rows;
  const auto refuse_if = [](bool is_wrong, const Place& place, const char* cause, const char* fix) {
    if (is_wrong) throw ConfigError(place, cause, fix);
  };
  if (rows && !task.origin.has("type")) experiment.task.type = TaskType::row_classification;
  if (rows && !model.origin.has("type")) model.type = ModelType::wide_deep;
  refuse_if(task.is_on_rows() && !rows, task.origin.of("type"), "this task needs data.rows",
            "name the rows' files and label there");
  refuse_if(rows && !task.is_on_rows(), task.origin.of("type"),
            "data.rows is set, but this task is not on rows",
            "set task.type to row_classification or row_regression");
  refuse_if(rows && model.type != ModelType::wide_deep, model.origin.of("type"),
            "the model for streamed rows is wide_deep",
            "set model.type to that, and model.encoder to the layers for the graph");
  refuse_if(!rows && model.type == ModelType::wide_deep, model.origin.of("type"),
            "wide_deep is for streamed rows", "set data.rows, or choose another model");

  if (!rows) return;
  settle(*rows);
  model.has_graph = !rows->nodes.empty();
  refuse_if(rows->threshold && task.regresses(), rows->origin.of("threshold"),
            "data.rows.threshold makes classes, but the task is regression",
            "remove it, or set task.type to row_classification");
  refuse_if(!experiment.train.batch_size, experiment.train.origin.of("batch_size"),
            "streamed rows are never all in one batch", "set train.batch_size to a number");
  refuse_if(experiment.runtime.features == FeaturePlace::device || experiment.runtime.has_cache(),
            experiment.runtime.origin.of("features"),
            "with streamed rows, the nodes' features stay on the host",
            "set runtime.features and runtime.gpu_cache to auto");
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
  settle_rows(experiment);
  const bool for_links = experiment.task.type == TaskType::link_prediction;
  validate(experiment.data, for_links);
  refuse_idle_settings(experiment);

  validate(experiment.model);
  settle(experiment.task);
  if (experiment.model.hops() > 0) validate(sampler, experiment.model.layers);
  if (experiment.model.hops() > 0) validate(experiment.eval, experiment.model.layers);
  validate(experiment.train);
  validate(experiment.runtime);
  validate(experiment.output, experiment.train.eval_every.when != EvalEvery::When::never);
  return experiment;
}

void draw_seed(Experiment& experiment) {
  std::uint64_t seed = std::random_device()();
  ranks().broadcast(std::span(&seed, 1));
  if (!std::exchange(experiment.seed_is_random, false)) return;
  experiment.seed = seed;
  spdlog::info("the seed is {}", seed);
}

DataUse data_use(const Experiment& experiment) {
  const bool for_links = experiment.task.type == TaskType::link_prediction;
  return {.target = experiment.task.target,
          .target_place =
              for_links ? experiment.task.origin.of("target") : experiment.data.origin.of("node_types"),
          .needs_labels = !for_links,
          .numeric_labels = experiment.task.regresses(),
          .log_labels = experiment.task.log_labels,
          .log_place = experiment.task.origin.of("label_transform"),
          .for_links = for_links,
          .draws_by_weight = experiment.sampler.draws_by_weight(),
          .checks_features = experiment.runtime.features != FeaturePlace::sharded || experiment.data.pca};
}

Dataset load_data(const Experiment& experiment, const Past& past, bool needs_labels) {
  DataUse use = data_use(experiment);
  use.saved = past.encoding;
  use.trained_on = past.trained_on;
  use.needs_labels &= needs_labels;
  use.holds_out_links = needs_labels;

  const auto spill = spill_large_tables(experiment);
  Dataset dataset = load_dataset(experiment.data, experiment.seed, use);
  project_features(dataset, experiment, past.encoding, past.resumed);
  if (experiment.runtime.features == FeaturePlace::sharded)
    dataset.shards = FeatureShards::make(dataset.graph, dataset.features);
  return dataset;
}

ModelShape model_shape(const Dataset& dataset) {
  ModelShape shape = {.relations = dataset.graph.relations(),
                      .target = dataset.labelled_type,
                      .outputs = dataset.classes.size()};
  for (const NodeType& type : dataset.graph.types()) {
    const NodeFeatures& features = dataset.features[shape.inputs.size()];
    shape.inputs.push_back(
        {type.name, type.count, features.dense.width, features.sparse.width, features.embedding});
  }
  if (dataset.links) shape.link_source = dataset.links->source_type;
  if (const Rows* rows = dataset.rows.get()) {
    shape.rows = {rows->dense_width(), rows->is_set.size(), rows->categories(), rows->node_types};
    for (const std::size_t type : rows->node_types) {
      if (!shape.link_source || type != shape.target) shape.link_source = type;
    }
  }
  return shape;
}

bool evaluates_in_time(const Experiment& experiment, const Dataset& dataset) {
  return dataset.links && dataset.links->interleaves_times() && experiment.model.hops() > 0;
}

void resolve(Experiment& experiment, const Dataset& dataset, const Backend& backend) {
  resolve(experiment.task, dataset);
  std::vector<std::uint64_t> cutoffs;
  if (dataset.links) cutoffs = experiment.task.links.cutoffs;
  if (has_groups(dataset)) cutoffs = experiment.task.map_cutoffs();
  validate(experiment.output, problem_of(dataset), cutoffs);
  check_graph(experiment, dataset);
  RuntimeConfig& runtime = experiment.runtime;
  runtime.device = backend.name();
  const bool possible = can_push_down(experiment.model, model_shape(dataset));
  if (runtime.pushdown.value_or(false) && !possible) {
    throw ConfigError(
        runtime.origin.of("pushdown"),
        "runtime.pushdown needs a model that reads edges, dense features and no model.input_dropout; its "
        "first layer must sum or average those, which attention, `max` and model.residual do not",
        "set runtime.pushdown to auto");
  }
  if (dataset.shards) {
    runtime.gpu_cache = CacheSize{};
    if (model_shape(dataset).dense_width() == 0)
      spdlog::warn("runtime.features is sharded, but only dense features can be, and there are none");
    if (possible && !runtime.pushdown && ranks().count() > 1)
      runtime.pushdown = pushdown_sends_less(experiment, dataset);
  } else if (const std::optional<GpuInfo> gpu = backend.gpu(); gpu && !dataset.rows) {
    choose_placement(experiment, dataset, *gpu, runtime.pushdown.value_or(possible));
  }
  runtime.pushdown = runtime.pushdown.value_or(possible);
  if (backend.gpu() && !dataset.rows) check_sampling(experiment, dataset);
}

}  // namespace gnntrain
