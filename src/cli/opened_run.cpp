#include "cli/opened_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/error.h"
#include "run/decision_file.h"
#include "run/rank_agreement.h"
#include "run/run_folder.h"

namespace gnntrain {

config::Source run_to_score(config::Source source) {
  find_saved_files(source.file);
  const std::optional<std::filesystem::path> held_out = held_out_run(source.file);
  const auto names_data = [](const std::string& given) {
    return given.starts_with("data") && !given.starts_with("data.cache");
  };
  if (!held_out || std::ranges::any_of(source.overrides, names_data)) return source;
  spdlog::info("this run is refitted, so the scores are those of the model in {}", held_out->string());
  source.file = held_out->string();
  return source;
}

OpenedRun::OpenedRun(const config::Source& source)
    : folder(source.file),
      trained(read_trained_model(folder)),
      experiment(read_saved_experiment(source)),
      record(read_record(folder)),
      decision(read_decision(folder, trained.encoding.classes.size())) {}

void OpenedRun::load(TaskRequest asked, Backend& backend) {
  request = std::move(asked);
  task = load_for_model(experiment, request, trained.encoding, record);
  if (task->ranks().count() > 1) check_ranks_agree(task->ranks(), task->fingerprint());
  check_ranks_agree(task->ranks(), &trained);
  experiment = request.predicts ? resolved_to_predict(experiment, *task, backend)
                                : resolved(experiment, *task, backend);
}

void OpenedRun::bind(Backend& backend) { model = Model::load(trained, experiment, *task, backend); }

Decision OpenedRun::decision_for(const std::optional<Scores>& val) const {
  if (decision.suffices_for(*task)) return decision_as_asked(*task, decision);
  check_decision(*task, true);
  return fit_decision(*task, val);
}

bool prepare_to_predict(config::Source& source, const PredictionOptions& options) {
  const Experiment saved = read_experiment({find_saved_files(source.file).config.string()});
  const TaskKind& kind = kind_of(saved.task);
  const bool examples_are_new = kind.before_predicting(options, source.overrides);
  if (options.at && !kind.makes_examples(saved.data))
    throw ConfigError("--at is the time of a forecast, and this run has no data.forecast",
                      "leave it out; rows and nodes with times are predicted as of their own");
  return examples_are_new;
}

}  // namespace gnntrain
