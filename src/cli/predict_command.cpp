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
#include "dataset/input_files.h"
#include "dataset/pair_table.h"
#include "dataset/rows/rows.h"
#include "inspect/config_text.h"
#include "report/number_text.h"
#include "train/learner.h"
#include "train/open_backend.h"
#include "train/run_folder.h"
#include "train/saved_run.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// The run's own files, and those of its data then and now.
std::vector<fs::path> files_to_keep(const fs::path& run, const std::optional<RunRecord>& record,
                                    const DataConfig& data) {
  const SavedFiles saved = find_saved_files(run);
  std::vector<fs::path> files = input_files(data);
  std::ranges::copy(input_files(read_experiment({saved.config.string()}).data), std::back_inserter(files));
  files.insert(files.end(), {saved.config, saved.encoding, saved.model});
  if (record) files.insert(files.end(), record->files.begin(), record->files.end());
  return files;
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

std::vector<float> finite_outputs(Learner& learner, ConstMatrix outputs, const char* what,
                                  std::span<const std::string> ids) {
  std::vector<float> values(outputs.size());
  learner.backend().download(outputs.data.as<const std::byte>(), std::as_writable_bytes(std::span(values)));
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return values;
  throw DataError(fmt::format("the model's output for the {} '{}' is not finite", what,
                              ids[static_cast<std::size_t>(bad - values.begin()) / outputs.cols]),
                  "look for a feature of it or its neighbours that is far larger than any in training");
}

// These two return what the file holds.
std::string write_node_outputs(Learner& learner, const Dataset& dataset,
                               const PredictionFileOptions& options) {
  const std::vector<NodeType>& all = dataset.graph.types();
  std::vector<std::size_t> types = {dataset.labelled_type};
  if (const std::size_t other = model_shape(dataset).link_source.value_or(types[0]); other != types[0])
    types.insert(types.begin(), other);
  std::size_t count = 0;
  for (const std::size_t type : types) count += all[type].count;
  PredictionFile file(options, dataset, count);
  for (const std::size_t type : types) {
    std::vector<NodeId> nodes(all[type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    const ModelOutput output = options.embeddings ? ModelOutput::embeddings : ModelOutput::scores;
    learner.predictor().make_inference(type, nodes, output)->run([&](std::size_t first, ConstMatrix outputs) {
      std::vector<std::string> ids;
      for (const NodeId node : std::span(nodes).subspan(first, outputs.rows))
        ids.push_back(dataset.ids[type][node]);
      std::vector<float> values = finite_outputs(learner, outputs, "node", ids);
      file.add(std::move(ids), values, all.size() > 1 ? all[type].name : "");
    });
  }
  file.commit();
  return fmt::format("the {} of {}", options.embeddings ? "embeddings" : "predictions",
                     counted(count, "node"));
}

std::string write_row_outputs(Learner& learner, const Dataset& dataset,
                              const PredictionFileOptions& options) {
  const Side side = dataset.examples(Side::test) > 0 ? Side::test : Side::val;
  if (dataset.examples(side) == 0)
    throw ConfigError("this run has no held-out rows to predict for", "name some with data.rows.path=FILE");
  PredictionFile file(options, dataset, dataset.examples(side));
  learner.predictor().infer_rows(side, [&](const Batch&, RowNotes& notes, ConstMatrix outputs) {
    std::vector<float> values = finite_outputs(learner, outputs, "row", notes.ids);
    file.add(std::move(notes.ids), values);
  });
  file.commit();
  return "the predictions of " + counted(dataset.examples(side), "row");
}

// Rows that the command line names replace all of the run's own. Returns whether there are any.
bool isolate_new_rows(config::Source& source) {
  for (std::string& given : source.overrides) {
    if (!given.starts_with("data.rows.path=") && !given.starts_with("data.rows.test=")) continue;
    given = "data.rows.path" + given.substr(given.find('='));
    for (const std::string key : {"data.rows.train=", "data.rows.val=", "data.rows.test="}) {
      if (std::ranges::none_of(source.overrides,
                               [&](const std::string& each) { return each.starts_with(key); }))
        source.overrides.push_back(key + "null");
    }
    return true;
  }
  return false;
}

void predict(Experiment& experiment, const TrainedModel& trained, const std::optional<RunRecord>& record,
             const PredictionFileOptions& options) {
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  Dataset dataset = load_for_model(experiment, trained, record, false);
  guard_prediction_files(options, std::vector<fs::path>(dataset.files.begin(), dataset.files.end()));
  const EdgeList pairs = experiment.data.pairs ? read_pairs(experiment.data, dataset) : EdgeList();
  if (!dataset.links && !dataset.rows) {  // The sizes of batches and caches are planned for the training
                                          // nodes, which here are all of them.
    dataset.split.train.resize(dataset.graph.types()[dataset.labelled_type].count);
    std::iota(dataset.split.train.begin(), dataset.split.train.end(), 0);
  }
  experiment.task.class_weights = TaskConfig::Weights();  // They would be worked out from labels.
  resolve(experiment, dataset, *backend);
  Learner learner(experiment, dataset, *backend);
  learner.parameters().values().write(0, weights_from(trained, experiment, dataset, CarryFor::prediction));

  const LinkLoss loss = experiment.task.links.loss;
  std::string content =
      dataset.rows && !options.embeddings    ? write_row_outputs(learner, dataset, options)
      : !dataset.links || options.embeddings ? write_node_outputs(learner, dataset, options)
      : experiment.data.pairs
          ? write_pair_scores(*learner.predictor().make_ranker(), dataset, loss, pairs, options)
          : write_recommendations(*learner.predictor().make_ranker(), dataset, loss, options);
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
  const bool has_new_rows = isolate_new_rows(source);
  Experiment experiment = read_saved_experiment(source);
  if (has_new_rows) experiment.data.split = SplitConfig{0, 0};
  if (options.file.embeddings && !experiment.model.has_graph)
    throw ConfigError("--embeddings gives the vectors of nodes, and this model has no graph", "leave it out");
  const bool for_links = experiment.task.type == TaskType::link_prediction;
  if (for_links) check_link_options(options, experiment.data);
  const std::optional<RunRecord> record = read_record(source.file);
  guard_prediction_files(options.file, files_to_keep(source.file, record, experiment.data));
  if (std::ranges::any_of(source.overrides,
                          [](const std::string& given) { return given.starts_with("output.require"); }))
    spdlog::warn("output.require has no effect: it applies to training and to `gnntrain eval` only");
  PredictionFileOptions file = options.file;
  file.request.top_k = options.top_k.value_or(for_links ? kRecommendations : 1);
  with_threads(experiment.runtime.thread_count(available_cpus()),
               [&] { predict(experiment, trained, record, file); });
}

}  // namespace gnntrain
