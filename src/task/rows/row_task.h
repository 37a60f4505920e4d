#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "dataset/fingerprint.h"
#include "dataset/stream/rows.h"
#include "task/example_file.h"
#include "task/leaks.h"
#include "task/metrics/scores.h"
#include "task/prediction_file.h"
#include "task/rows/row_batches.h"
#include "task/schedule.h"
#include "task/survey.h"
#include "task/task.h"
#include "task/trained_on.h"

namespace gnntrain {

// For any rows, streamed or not. Notes whether the model has a graph. Throws ConfigError.
void check_rows_config(const TaskConfig& task, const DataConfig& data, ModelConfig& model);

// Rows that the command line names replace all of the run's own. Returns whether there are any.
bool isolate_new_rows(const PredictionOptions& options, std::vector<std::string>& overrides);

// The graph that the rows name nodes of. If they name none, it is one without any.
Dataset load_row_graph(const TaskRequest& request);

// Takes out of that graph every edge between the nodes of a held-out row, and gives `dataset` the rows'
// classes and encoding. Throws ConfigError or DataError.
Rows load_rows(Dataset& dataset, const TaskRequest& request);

// What `check` says of streamed rows. Both read every row.
void survey_streamed_rows(const Rows& rows, Survey& survey);
Leaks find_row_leaks(const Rows& rows);

// A class or a number for each of some streamed rows, which may name nodes of a graph.
class RowTask final : public Task {
 public:
  explicit RowTask(const TaskRequest& request)
      : Task(request, load_row_graph(request)), rows_(load_rows(dataset(), request)) {}

  const Rows& rows() const { return rows_; }

  std::size_t count(Split split) const override { return rows_.count(split); }
  ExampleTraits traits() const override;
  DataCounts counts() const override;
  std::vector<double> class_counts() const override { return rows_.survey.class_counts; }
  std::vector<Metric> ranking_metrics() const override;
  Metric usual_metric() const override {
    return problem() == Problem::two_classes ? Metric::auc : Task::usual_metric();
  }

  ModelShape shape() const override;
  TrainingBatches training_batches(const Schedule& schedule, std::uint64_t first,
                                   std::uint64_t end) const override;

  Evaluator evaluator(Predictor& predictor, Split split, std::size_t /*kept_bytes*/) const override {
    return [this, &predictor, split] { return score(predictor, split); };
  }
  std::string predict(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;
  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override;

  std::vector<NaiveRule> naive_rules() const override;
  Subject subject(Predictor& predictor, const Query& query, const PredictionOptions& options) const override;
  void change_own_column(const std::optional<ColumnChange>& change) override { rows_.change = change; }
  void write_examples(ExampleFile& file) const override;
  void add_training_examples(TrainedOn& trained_on) const override;
  DenseFeatures own_features() const override;
  Fingerprint fingerprint() const override;
  std::vector<std::string> files() const override;
  void check_files_unchanged() const override;

  void survey(Survey& survey) const override { survey_streamed_rows(rows_, survey); }
  Leaks find_leaks() const override { return find_row_leaks(rows_); }
  std::vector<MemoryPart> memory(const MemoryOutline& outline) const override;

 private:
  RowPlan plan(Split split, std::uint64_t steps, std::optional<std::uint64_t> shuffle_seed) const;
  // Collective. Calls `consume` with the outputs for this rank's share of a side's rows in these pieces, in
  // the order of the files.
  void infer(Predictor& predictor, Split split, std::span<const RowPiece> pieces,
             FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume) const;
  Scores score(Predictor& predictor, Split split) const;
  // Throws ConfigError if there is none.
  Split side_to_predict() const;

  Rows rows_;
};

}  // namespace gnntrain
