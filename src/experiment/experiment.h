// The whole config of a run.
#pragma once

#include <cstdint>
#include <filesystem>

#include "config/config.h"
#include "dataset/data_config.h"
#include "experiment/output_config.h"
#include "experiment/runtime_config.h"
#include "sample/sampler_config.h"
#include "task/task.h"
#include "task/task_config.h"
#include "task/train_config.h"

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

// Those that hold only a stand-in until the experiment is resolved.
config::OpenKeys keys_left_to_data(const Experiment& experiment);

// The same model without messages, histories or counts of neighbours. Throws ConfigError if it has none.
Experiment without_edges(Experiment resolved);

// Collective. Replaces `seed: random` by a number.
void draw_seed(Experiment& experiment, const Ranks& ranks);

// What the experiment asks of its data, for a new model.
TaskRequest task_request(const Experiment& experiment, const Ranks& ranks = kOneRank);

// The examples and their data as the files have them.
std::unique_ptr<Task> import_task(const Experiment& experiment, const TaskRequest& request);

// The same as the model reads them: with principal components, and sharded, which is collective. `resumed` is
// the folder of a run that goes on.
std::unique_ptr<Task> load_task(const Experiment& experiment, const TaskRequest& request,
                                const std::filesystem::path& resumed = {});

// The experiment with each `auto` that can change rounding replaced by its choice. Throws ConfigError for a
// setting that the data rule out.
Experiment resolved(Experiment experiment, const Task& task, const Backend& backend);
// The same, for a model that only predicts: nothing that depends on labels is chosen or checked.
Experiment resolved_to_predict(Experiment experiment, const Task& task, const Backend& backend);

}  // namespace gnntrain
