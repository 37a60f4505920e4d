// A class, several labels or a number for each example with a time.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/number_text.h"
#include "task/held_labels.h"
#include "task/nodes/node_task.h"
#include "task/timed/timed_task.h"

namespace gnntrain {

namespace {

constexpr std::size_t kScoredAtOnce = 512;

void list_named_nodes(const TimedExamples& examples, std::span<const NodeId> listed, HeadRows& rows) {
  rows.nodes.resize(examples.nodes.size());
  for (const NodeId example : listed) {
    rows.times.push_back(examples.times[example]);
    for (std::size_t role = 0; role < examples.nodes.size(); ++role)
      rows.nodes[role].push_back(examples.nodes[role][example]);
  }
}

void warn_if_labels_are_alike(const Dataset& dataset, Split side, const char* name) {
  const std::vector<NodeId>& examples = dataset.split.on(side);
  const auto is_like_first = [&](NodeId example) {
    return label_of(dataset, example) == label_of(dataset, examples[0]);
  };
  if (examples.size() > 1 && std::ranges::all_of(examples, is_like_first))
    spdlog::warn(
        "all {} examples of the {} have one label, so its scores say nothing; check that the tables cover "
        "its time",
        grouped(examples.size()), name);
}

class LabelledBatchMaker final : public TimedBatchMaker {
 public:
  using TimedBatchMaker::TimedBatchMaker;

 private:
  void list_rows(std::uint64_t /*step*/, HeadRows& rows) override {
    list_named_nodes(all(), examples(), rows);
  }

  void add_own(Batch& batch) override { add_rows(features_, batch); }

  FeatureStore features_{all().features};
};

class LabelledTask final : public TimedTask {
 public:
  LabelledTask(const TaskRequest& request, Dataset imported) : TimedTask(request, std::move(imported), {}) {
    constexpr std::size_t kFittedExamples = 4096;
    HeadRows rows;
    list_named_nodes(examples(), training_sample(kFittedExamples), rows);
    fit_inputs(rows);
    warn_if_labels_are_alike(dataset(), Split::val, "validation");
    warn_if_labels_are_alike(dataset(), Split::test, "test");
  }

  std::vector<double> class_counts() const override { return count_classes(dataset()); }
  Metric usual_metric() const override {
    return problem() == Problem::two_classes ? Metric::auc : Task::usual_metric();
  }

  Evaluator evaluator(Predictor& predictor, Split split, std::size_t /*kept_bytes*/) const override {
    return [this, &predictor, split] {
      const ExampleSteps steps = ExampleSteps::held_out(*this, split, kScoredAtOnce);
      return score_steps(*this, predictor, split, steps, new_maker(examples(), steps));
    };
  }

  std::string predict(Predictor& predictor, const DataConfig& /*data*/,
                      const PredictionOptions& options) const override {
    const TimedExamples asked = examples_to_predict(options);
    std::vector<NodeId> listed(asked.times.size());
    std::iota(listed.begin(), listed.end(), 0);
    std::erase_if(listed, [&](NodeId example) { return asked.times[example] == kNever; });
    const ExampleSteps steps = {.listed = listed, .have_labels = false, .batch_size = kScoredAtOnce};
    write_steps(*this, predictor, options, steps, new_maker(asked, steps),
                [&](NodeId example) { return example_id(dataset(), asked, example); });
    return "the predictions of " + counted(listed.size(), "example");
  }

  void write_examples(ExampleFile& file) const override {
    write_labelled(
        dataset(), cell_names(), [&](NodeId example) { return cells_of(example); }, file);
  }

  void survey(Survey& survey) const override {
    survey_labels(dataset(), "example", survey);
    TimedTask::survey(survey);
  }

 private:
  NewBatchMaker new_maker(const TimedExamples& all, const ExampleSteps& steps) const override {
    return [this, &all, steps](const Sampling& sampling, const FeatureGatherer& gatherer) {
      return std::make_unique<LabelledBatchMaker>(*this, inputs(), all, steps, sampling, gatherer);
    };
  }
};

}  // namespace

std::unique_ptr<Task> make_labelled_task(const TaskRequest& request, Dataset dataset) {
  return std::make_unique<LabelledTask>(request, std::move(dataset));
}

}  // namespace gnntrain
