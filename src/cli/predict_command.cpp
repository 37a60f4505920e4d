#include "cli/predict_command.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/cpu_limits.h"
#include "base/parallel.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/link_predictions.h"
#include "dataset/pair_table.h"
#include "dataset/table_schema.h"
#include "inspect/config_text.h"
#include "io/table_files.h"
#include "report/number_text.h"
#include "train/learner.h"
#include "train/open_backend.h"
#include "train/saved_run.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> input_files(const DataConfig& data) {
  std::vector<fs::path> files;
  const auto add = [&](const TableConfig& table) {
    if (table.path.empty()) return;
    for (const fs::path& file : table_files(table.path)) files.push_back(file);
  };
  if (data.pairs) add(*data.pairs);
  if (data.path) {
    files.push_back(*data.path);
    for (const char* name : {"x.npy", "y.npy", "edge_index.npy"}) files.push_back(*data.path / name);
    return files;
  }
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

void check_link_options(const PredictOptions& options, const DataConfig& data) {
  if (options.file.request.all_scores)
    throw ConfigError("--scores is for classes, and this model predicts links", "use --top-k, or --pairs");
  if (is_matrix_file(options.file) && !options.file.embeddings) {
    throw ConfigError({options.file.path.string()}, "a .npy file cannot hold pairs of ids",
                      "end --out in .csv, .tsv or .parquet, or add --embeddings");
  }
  if (data.pairs && (options.top_k || options.file.embeddings)) {
    throw ConfigError("pairs to score are given, and so is --top-k or --embeddings", "ask for one at a time");
  }
}

// Returns what the file holds.
std::string write_node_outputs(Learner& learner, const Dataset& dataset,
                               const PredictionFileOptions& options) {
  std::vector<std::size_t> types = {dataset.labelled_type};
  if (dataset.links && !dataset.links->is_within_type())
    types.insert(types.begin(), dataset.links->source_type);
  PredictionFile file(options, dataset, types);
  std::vector<float> values;
  std::size_t count = 0;
  for (const std::size_t type : types) {
    std::vector<NodeId> nodes(dataset.graph.types()[type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    count += nodes.size();
    const ModelOutput output = options.embeddings ? ModelOutput::embeddings : ModelOutput::scores;
    learner.make_inference(type, nodes, output)->run([&](std::size_t first, ConstMatrix outputs) {
      values.resize(outputs.size());
      learner.backend().download(outputs.data.as<const std::byte>(),
                                 std::as_writable_bytes(std::span(values)));
      const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
      if (bad != values.end()) {
        const NodeId node = nodes[first + static_cast<std::size_t>(bad - values.begin()) / outputs.cols];
        throw DataError(
            fmt::format("the model's output for the node '{}' is not finite", dataset.ids[type][node]),
            "look for a feature of it or its neighbours that is far larger than any in training");
      }
      file.add(values, outputs.cols);
    });
  }
  file.commit();
  return fmt::format("the {} of {}", options.embeddings ? "embeddings" : "predictions",
                     counted(count, "node"));
}

void predict(Experiment& experiment, const TrainedModel& trained, const PredictionFileOptions& options) {
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  Dataset dataset = load_data(experiment, &trained.encoding, false);
  const EdgeList pairs = experiment.data.pairs ? read_pairs(experiment.data, dataset) : EdgeList();
  if (!dataset.links) {
    // The sizes of batches and caches are planned for the training nodes, which here are all of them.
    dataset.split.train.resize(dataset.graph.types()[dataset.labelled_type].count);
    std::iota(dataset.split.train.begin(), dataset.split.train.end(), 0);
  }
  experiment.task.class_weights = TaskConfig::Weights();  // They would be worked out from labels.
  resolve(experiment, dataset, *backend);
  Learner learner(experiment, dataset, *backend);
  learner.parameters().values().write(0, weights_from(trained, experiment, dataset, CarryFor::prediction));

  const LinkLoss loss = experiment.task.links.loss;
  std::string content = !dataset.links || options.embeddings ? write_node_outputs(learner, dataset, options)
                        : experiment.data.pairs
                            ? write_pair_scores(*learner.make_ranker(), dataset, loss, pairs, options)
                            : write_recommendations(*learner.make_ranker(), dataset, loss, options);
  content[0] = static_cast<char>(std::toupper(content[0]));
  print_result(fmt::format("{} are in {}.\n", content, options.path.string()));
}

}  // namespace

void run_predict(const PredictOptions& options) {
  constexpr std::size_t kRecommendations = 10;
  check_file_options(options.file);
  config::Source source = source_of(options.words, "run folder");
  if (!options.pairs.empty()) source.overrides.push_back("data.pairs.path=" + yaml_text(options.pairs));
  const TrainedModel trained = read_trained_model(source.file);
  Experiment experiment = read_saved_experiment(source);
  const bool for_links = experiment.task.type == TaskType::link_prediction;
  if (for_links) check_link_options(options, experiment.data);
  protect_inputs(experiment.data, options.file.path);
  PredictionFileOptions file = options.file;
  file.request.top_k = options.top_k.value_or(for_links ? kRecommendations : 1);
  with_threads(experiment.runtime.thread_count(available_cpus()),
               [&] { predict(experiment, trained, file); });
}

}  // namespace gnntrain
