// The whole config of a run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "config/config.h"
#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "nn/model.h"
#include "sample/sampler_config.h"
#include "task/task_config.h"
#include "train/eval_config.h"
#include "train/output_config.h"
#include "train/runtime_config.h"
#include "train/train_config.h"

namespace gnntrain {

struct Experiment {
  std::uint64_t seed = 0;
  DataConfig data;
  TaskConfig task;
  ModelConfig model;
  SamplerConfig sampler;
  TrainConfig train;
  EvalConfig eval;
  RuntimeConfig runtime;
  OutputConfig output;
  bool seed_is_random = false;  // Until `draw_seed`.

  void describe(config::Section& section);
};

// Reads a config, fills in the defaults that depend on other keys, and checks all that can be checked
// without the data. Throws ConfigError.
Experiment read_experiment(const config::Source& source);

// Collective. Replaces `seed: random` by a number.
void draw_seed(Experiment& experiment);

struct DataUse;
struct Encoding;

// What training asks of the data.
DataUse data_use(const Experiment& experiment);

struct TrainedOn;

// What earlier runs mean for the data. Any part may be missing.
struct Past {
  const Encoding* encoding = nullptr;     // A trained model's, which is applied and not fitted.
  const TrainedOn* trained_on = nullptr;  // None of these is held out.
  std::filesystem::path resumed;  // The folder of a run that goes on, which has the principal components.
};

// The experiment's data. For a trained model, labels, or a split of the links, may be done without. With
// sharded features it is collective.
Dataset load_data(const Experiment& experiment, const Past& past = {}, bool needs_labels = true);

ModelShape model_shape(const Dataset& dataset);

// Whether each held-out link is scored on the graph as it was at its time, over sampled neighbours.
bool evaluates_in_time(const Experiment& experiment, const Dataset& dataset);

// Replaces each `auto` that can change rounding by its choice. Throws ConfigError for a setting that the
// data rule out.
void resolve(Experiment& experiment, const Dataset& dataset, const Backend& backend);

}  // namespace gnntrain
