#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/limits.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "config/scalars.h"
#include "dataset/input_files.h"
#include "experiment/open_backend.h"
#include "infer/scorer.h"
#include "inspect/config_text.h"
#include "run/run_folder.h"
#include "run/saved_run.h"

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

}  // namespace

void run_predict(const PredictOptions& options) {
  const PredictionOptions& file = options.file;
  check_file_options(file);
  config::Source source = source_of(options.words, "run folder");
  if (!options.pairs.empty())
    source.overrides.push_back("data.pairs.path=" + config::text_yaml(options.pairs));
  TrainedModel trained = read_trained_model(source.file);
  const TaskKind& kind = kind_of(read_experiment({find_saved_files(source.file).config.string()}).task);
  const bool examples_are_new = kind.before_predicting(file, source.overrides);
  const Experiment given = read_saved_experiment(source);
  if (file.at && !given.data.forecast)
    throw ConfigError("--at is the time of a forecast, and this run has no data.forecast",
                      "leave it out; rows and nodes with times are predicted as of their own");
  if (file.embeddings && !given.model.has_graph)
    throw ConfigError("--embeddings gives the vectors of nodes, and this model has no graph", "leave it out");
  const std::optional<RunRecord> record = read_record(source.file);
  guard_prediction_files(file, files_to_keep(source.file, record, given.data));
  if (std::ranges::any_of(source.overrides,
                          [](const std::string& each) { return each.starts_with("output.require"); }))
    spdlog::warn("output.require has no effect: it applies to training and to `gnntrain eval` only");

  with_threads(given.runtime.thread_count(available_cpus()), [&] {
    const std::unique_ptr<Backend> backend = open_backend(given.runtime, given.train.precision);
    TaskRequest request = task_request(given);
    request.predicts = true;
    request.examples_are_new = examples_are_new;
    const std::unique_ptr<const Task> task = load_for_model(given, request, trained.encoding, record);
    const std::vector<std::string> files = task->files();
    guard_prediction_files(file, std::vector<fs::path>(files.begin(), files.end()));
    const Experiment experiment = resolved_to_predict(given, *task, *backend);
    const std::unique_ptr<Model> model = Model::load(trained, experiment, *task, *backend);
    Scorer scorer(*model);
    std::string content = task->predict(scorer, experiment.data, file);
    content[0] = static_cast<char>(std::toupper(content[0]));
    print_result(fmt::format("{} are in {}.\n", content, file.path.string()));
  });
}

}  // namespace gnntrain
