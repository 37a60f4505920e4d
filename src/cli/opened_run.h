// A finished run, opened to be scored or applied.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "infer/model.h"
#include "run/run_record.h"
#include "task/decision.h"

namespace gnntrain {

// A refitted model has trained on all of its own data, so for those its held-out run stands in.
config::Source run_to_score(config::Source source);

// Call `load` within the thread budget, and then `bind`.
struct OpenedRun {
  explicit OpenedRun(const config::Source& source);
  OpenedRun(const OpenedRun&) = delete;
  OpenedRun& operator=(const OpenedRun&) = delete;

  // Imports the data, and resolves the experiment. `backend` must outlive this.
  void load(TaskRequest asked, Backend& backend);
  void bind(Backend& backend);

  // The saved one, unless the settings now ask for another, which is then fitted on `val`.
  Decision decision_for(const std::optional<Scores>& val) const;

  std::filesystem::path folder;
  TrainedModel trained;
  Experiment experiment;
  std::optional<RunRecord> record;
  Decision decision;  // As it was saved.
  TaskRequest request;
  std::unique_ptr<Task> task;
  std::unique_ptr<Model> model;
};

// For `predict` and `explain --id`: completes the overrides, and returns whether they name other examples
// than the run's own. Throws ConfigError for options that do not fit the run.
bool prepare_to_predict(config::Source& source, const PredictionOptions& options);

}  // namespace gnntrain
