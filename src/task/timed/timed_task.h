// Examples that are predicted as of a time: nodes, rows, or those that a forecast makes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/timed/forecast.h"
#include "task/task.h"
#include "task/timed/timed_batches.h"
#include "task/timed/timed_inputs.h"

namespace gnntrain {

// As `id` has it in a file of predictions.
std::string example_id(const Dataset& dataset, const TimedExamples& examples, NodeId example);

// What labels and rankings share.
class TimedTask : public Task {
 public:
  std::size_t count(Split split) const override { return dataset().split.on(split).size(); }
  ExampleTraits traits() const override;
  DataCounts counts() const override;
  void settle(TaskConfig& task, ModelConfig& model, SamplerConfig& sampler) const override;
  ModelShape shape() const override;
  TrainingBatches training_batches(const Schedule& schedule, std::uint64_t first,
                                   std::uint64_t end) const override;
  void add_training_examples(TrainedOn& trained_on) const override;
  void refuse_leaking_edges(const DataConfig& data) const override;
  void survey(Survey& survey) const override;
  Leaks find_leaks() const override;
  std::vector<MemoryPart> memory(const MemoryOutline& outline) const override;
  void change_own_column(const std::optional<ColumnChange>& change) override;
  void refresh(const TaskRequest& request) override;

 protected:
  // A head's rows name the examples' nodes, and then those of `more_roles`.
  TimedTask(const TaskRequest& request, Dataset imported, const std::vector<std::size_t>& more_roles);

  // For the derived constructor, with the rows of some of `training_sample()`.
  void fit_inputs(const HeadRows& rows);
  std::vector<NodeId> training_sample(std::size_t most) const;

  const TimedExamples& examples() const { return dataset().timed.examples; }
  const TimedInputs& inputs() const { return *inputs_; }
  const Forecast& forecast() const { return forecast_.value(); }
  Time window() const { return window_; }
  const std::vector<std::string>& node_columns() const { return node_columns_; }

  // Those of one node are drawn together.
  std::vector<Lot> lots_of(std::span<const NodeId> listed) const;

  virtual NewBatchMaker new_maker(const TimedExamples& examples, const ExampleSteps& steps) const = 0;

  // Some of `all`, in the order in which they are to be written.
  struct Asked {
    TimedExamples all;
    std::vector<NodeId> listed;
  };

  // All examples; for a forecast, those at the time that is asked for. Throws ConfigError or DataError.
  Asked examples_to_predict(const PredictionOptions& options) const;
  Asked examples_to_predict(std::span<const Pick> picks) const;
  // As Responder::find, but for any target.
  std::function<Pick(const Query&)> finder(const PredictionOptions& options) const;
  std::vector<std::string> id_columns(const DataConfig& data) const;
  // All but its outputs.
  static Subject subject_of(const Asked& one);

  // For Task::write_examples: the id, the nodes that a row names, and the time.
  std::vector<std::string> cell_names() const;
  std::vector<std::string> cells_of(NodeId example) const;

 private:
  std::int64_t key_of(NodeId example) const;
  Time forecast_time(const PredictionOptions& options) const;
  // Says so if the model knows too much of that time, or too little, and returns whether it does.
  bool warn_of_time(Time time) const;
  Pick find_own_example(const IdIndex& ids, const Query& query) const;

  std::optional<ForecastConfig> forecast_config_;
  std::optional<Forecast> forecast_;
  std::vector<std::string> node_columns_;  // Of data.rows.
  Time window_;
  std::unique_ptr<TimedInputs> inputs_;
  NodeFeatures own_columns_;  // As they were imported.
};

// Throws ConfigError for a setting that would see the future.
void use_timed_recipe(const TaskSettings& settings);

// Both take a data set that was imported for the request.
std::unique_ptr<Task> make_labelled_task(const TaskRequest& request, Dataset dataset);
std::unique_ptr<Task> make_ranking_task(const TaskRequest& request, Dataset dataset);

// Throws ConfigError if the rows would see their own edges, or those of later rows.
void refuse_own_edges(const Dataset& dataset, const DataConfig& data);

// What `check` says of examples with times.
void survey_times(const Dataset& dataset, Survey& survey);
Leaks find_timed_leaks(const Dataset& dataset, bool has_labels);

}  // namespace gnntrain
