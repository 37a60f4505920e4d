#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/limits.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/opened_run.h"
#include "cli/predict_on_demand.h"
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
  PredictionOptions file = options.file;
  const bool is_live = file.path == kStandardStream;
  if (is_live && options.ids.empty())
    throw ConfigError("`--out -` answers the lines of --ids", "add `--ids -`, or name a file to write");
  if (!is_live) check_file_options(file);
  const auto guard = [&](std::vector<fs::path> inputs) {
    if (!options.ids.empty()) inputs.emplace_back(options.ids);
    if (!is_live) guard_prediction_files(file, inputs);
  };
  config::Source source = source_of(options.words, "run folder");
  if (!options.pairs.empty())
    source.overrides.push_back("data.pairs.path=" + config::text_yaml(options.pairs));
  const bool examples_are_new = prepare_to_predict(source, file);
  std::unique_ptr<Backend> backend;
  OpenedRun run(source);
  const Experiment& experiment = run.experiment;
  if (file.embeddings && !experiment.model.has_graph)
    throw ConfigError("--embeddings gives the vectors of nodes, and this model has no graph", "leave it out");
  guard(files_to_keep(source.file, run.record, experiment.data));
  if (std::ranges::any_of(source.overrides,
                          [](const std::string& each) { return each.starts_with("output.require"); }))
    spdlog::warn("output.require has no effect: it applies to training and to `gnntrain eval` only");

  with_threads(experiment.runtime.thread_count(available_cpus()), [&] {
    backend = open_backend(experiment.runtime, experiment.train.precision);
    TaskRequest request = task_request(experiment);
    request.predicts = true;
    request.examples_are_new = examples_are_new;
    run.load(request, *backend);
    const std::vector<std::string> files = run.task->files();
    guard({files.begin(), files.end()});
    file.decision = decision_as_asked(*run.task, run.decision);
    run.bind(*backend);
    Scorer scorer(*run.model);
    if (is_live) return answer_lines(run.task->responder(scorer, experiment.data, file), options.ids, file);
    std::string content =
        options.ids.empty()
            ? run.task->predict(scorer, experiment.data, file)
            : predict_listed(run.task->responder(scorer, experiment.data, file), options.ids, file);
    content[0] = static_cast<char>(std::toupper(content[0]));
    print_result(fmt::format("{} are in {}.\n", content, file.path.string()));
  });
}

}  // namespace gnntrain
