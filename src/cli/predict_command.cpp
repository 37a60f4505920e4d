#include "cli/predict_command.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/cpu_limits.h"
#include "base/parallel.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dataset/table_schema.h"
#include "io/table_files.h"
#include "report/number_text.h"
#include "train/learner.h"
#include "train/open_backend.h"
#include "train/saved_run.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> input_files(const DataConfig& data) {
  if (data.path) {
    std::vector<fs::path> files = {*data.path};
    for (const char* name : {"x.npy", "y.npy", "edge_index.npy"}) files.push_back(*data.path / name);
    return files;
  }
  std::vector<fs::path> files;
  const auto add = [&](const TableConfig& table) {
    if (table.path.empty()) return;
    for (const fs::path& file : table_files(table.path)) files.push_back(file);
  };
  const TableSchema schema = schema_of(data);
  for (const TableSchema::Nodes& nodes : schema.nodes) {
    add(*nodes.config);
    if (nodes.config->feature_file) files.push_back(*nodes.config->feature_file);
  }
  for (const TableSchema::Edges& edges : schema.edges) add(*edges.config);
  return files;
}

void protect_inputs(const DataConfig& data, const fs::path& out) {
  for (const fs::path& file : input_files(data)) {
    if (std::error_code ignored; !fs::equivalent(file, out, ignored)) continue;
    throw ConfigError({out.string()}, "the predictions would replace this file, which is part of the data",
                      "choose another --out");
  }
}

void predict(Experiment& experiment, const TrainedModel& trained, const PredictionFileOptions& options) {
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  Dataset dataset = load_data(experiment, &trained.encoding, false);
  // The sizes of batches and caches are planned for the training nodes, which here are all of them.
  std::vector<NodeId>& nodes = dataset.split.train;
  nodes.resize(dataset.graph.types()[dataset.labelled_type].count);
  std::iota(nodes.begin(), nodes.end(), 0);
  experiment.task.class_weights = TaskConfig::Weights();  // They would be worked out from labels.
  resolve(experiment, dataset, *backend);
  Learner learner(experiment, dataset, *backend);
  learner.parameters().values().write(0, weights_from(trained, experiment, dataset, CarryFor::prediction));

  PredictionFile file(options, dataset);
  std::vector<float> values;
  const ModelOutput output = options.embeddings ? ModelOutput::embeddings : ModelOutput::scores;
  learner.make_inference(nodes, output)->run([&](std::size_t first, ConstMatrix outputs) {
    values.resize(outputs.size());
    backend->download(outputs.data.as<const std::byte>(), std::as_writable_bytes(std::span(values)));
    const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
    if (bad != values.end()) {
      const NodeId node = nodes[first + static_cast<std::size_t>(bad - values.begin()) / outputs.cols];
      throw DataError(fmt::format("the model's output for the node '{}' is not finite",
                                  dataset.ids[dataset.labelled_type][node]),
                      "look for a feature of it or its neighbours that is far larger than any in training");
    }
    file.add(values, outputs.cols);
  });
  file.commit();
  print_result(fmt::format("The {} of {} are in {}.\n", options.embeddings ? "embeddings" : "predictions",
                           counted(nodes.size(), "node"), options.path.string()));
}

}  // namespace

void run_predict(const PredictOptions& options) {
  check_file_options(options.file);
  const config::Source source = source_of(options.words, "run folder");
  const TrainedModel trained = read_trained_model(source.file);
  Experiment experiment = read_saved_experiment(source);
  protect_inputs(experiment.data, options.file.path);
  with_threads(experiment.runtime.thread_count(available_cpus()),
               [&] { predict(experiment, trained, options.file); });
}

}  // namespace gnntrain
