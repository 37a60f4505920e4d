#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/data_config.h"
#include "dataset/fingerprint.h"
#include "nn/model_config.h"
#include "nn/model_shape.h"
#include "task/example_file.h"
#include "task/leaks.h"
#include "task/links/links.h"
#include "task/metrics/scores.h"
#include "task/prediction_file.h"
#include "task/schedule.h"
#include "task/survey.h"
#include "task/task.h"
#include "task/trained_on.h"

namespace gnntrain {

// What `check` says of links, and what a run on them is warned of.
void survey_links(const Dataset& dataset, const Links& links, Survey& survey);
Leaks find_link_leaks(const Dataset& dataset, const Links& links);
void warn_of_links(const Dataset& dataset, const Links& links, const LinkSettings& settings,
                   const ModelConfig& model, const Schedule& schedule);

// Link prediction: which pairs of nodes one relation joins.
class LinkTask final : public Task {
 public:
  explicit LinkTask(const TaskRequest& request);

  const Links& links() const { return *links_; }

  std::size_t count(Split split) const override { return links().on(split).size(); }
  ExampleTraits traits() const override;
  DataCounts counts() const override;
  Problem problem() const override { return Problem::links; }
  std::vector<Metric> ranking_metrics() const override;
  Metric usual_metric() const override;
  void settle(TaskConfig& task, ModelConfig& model, SamplerConfig& sampler) const override;

  ModelShape shape() const override;
  std::optional<PointwiseError> loss_error() const override;
  TrainingBatches training_batches(const Schedule& schedule, std::uint64_t first,
                                   std::uint64_t end) const override;

  void fit_statistics(Parameters& parameters) const override;
  Evaluator validator(Predictor& predictor, std::size_t kept_bytes) const override;

  std::unique_ptr<Task> as_the_test_sees_it() const override;
  Evaluator evaluator(Predictor& predictor, Split split, std::size_t kept_bytes) const override;
  Baselines baselines(const Scores* val, const Scores* test, Metric metric) const override;
  Probe probe(Predictor& predictor, Backend& strict, const DataConfig& data) const override;
  std::string predict(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;
  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;
  Subject subject(Predictor& predictor, const Query& query, const PredictionOptions& options) const override;
  void refresh(const TaskRequest& request) override;

  void write_examples(ExampleFile& file) const override;
  void add_training_examples(TrainedOn& trained_on) const override;
  Fingerprint fingerprint() const override;

  void warn_before_training(const ModelConfig& model, const Schedule& schedule) const override {
    warn_of_links(dataset(), links(), scoring_, model, schedule);
  }
  void survey(Survey& survey) const override { survey_links(dataset(), links(), survey); }
  Leaks find_leaks() const override { return find_link_leaks(dataset(), links()); }
  std::vector<MemoryPart> memory(const MemoryOutline& outline) const override;

 private:
  LinkTask(const LinkTask& task, Dataset dataset);

  Scores score_in_time(Predictor& predictor, Split split) const;

  std::shared_ptr<const Links> links_;
  std::shared_ptr<const Links> all_links_ = links_;  // Also those whose edges `refresh` has found gone.
  Graph whole_graph_ = dataset().graph;
  bool overlaps_;
  bool has_only_vectors_ = false;
  LinkSettings settings_;  // With the negatives that the config left open.
  // Also with the cutoff of the metric that picks the epoch, and with the loss of the whole score.
  LinkSettings scoring_;
  bool is_for_test_ = false;
};

void use_link_recipe(const TaskSettings& settings);

}  // namespace gnntrain
