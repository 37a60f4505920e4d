// A class, several labels or a number for each example with a time.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/number_text.h"
#include "task/held_labels.h"
#include "task/naive.h"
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

// For each example, the latest of the same node whose label was known before its time, or kNoNode.
std::vector<NodeId> last_known(const Dataset& dataset, std::size_t role, Time window) {
  const TimedExamples& examples = dataset.timed.examples;
  const SharedArray<NodeId>& nodes = examples.nodes[role];
  std::vector<std::tuple<NodeId, Time, NodeId>> order;
  for (NodeId example = 0; example < examples.times.size(); ++example) {
    if (nodes[example] != kNoNode && dataset.labels[example] != kUnlabelled &&
        examples.times[example] != kNever)
      order.emplace_back(nodes[example], examples.times[example], example);
  }
  std::ranges::sort(order);
  std::vector<NodeId> earlier(examples.times.size(), kNoNode);
  auto unknown = order.begin();
  for (const auto& [node, time, example] : order) {
    while (get<0>(*unknown) < node || later_by(get<1>(*unknown), std::max<Time>(window, 1)) <= time)
      ++unknown;
    if (unknown != order.begin() && get<0>(unknown[-1]) == node) earlier[example] = get<2>(unknown[-1]);
  }
  return earlier;
}

// For a forecast of two classes: the longer a node has been idle, the likelier is the class `of_idle`, which
// is predicted after a whole window.
NaiveRule recency_rule(const Dataset& dataset, Time window, std::int32_t of_idle) {
  return {"the time since the node's last row",
          [&dataset, window, of_idle](Split side, const Answers&, Guesses& guesses) {
            const Events& events = dataset.timed.events;
            for (const NodeId example : dataset.split.on(side)) {
              const NodeId owner = dataset.timed.examples.nodes[0][example];
              const Time time = dataset.timed.examples.times[example];
              std::size_t end = events.place_of(owner, time);
              while (end > events.offsets[owner] && events.counts[end - 1] == 0) --end;
              const Time last = end > events.offsets[owner] ? events.times[end - 1] : events.first;
              const auto windows = static_cast<float>(span_between(last, time) / static_cast<double>(window));
              guesses.predictions.push_back(windows > 1 ? of_idle : 1 - of_idle);
              guesses.outputs.insert(guesses.outputs.end(),
                                     {of_idle == 0 ? windows : 1, of_idle == 0 ? 1 : windows});
            }
          }};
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
      const std::vector<NodeId>& listed = dataset().split.on(split);
      Answers answers = answers_of(*this, listed);
      answers.lots = lots_of(listed);
      for (const NodeId example : listed) answers.times.push_back(examples().times[example]);
      return score_steps(*this, predictor, std::move(answers), steps, new_maker(examples(), steps));
    };
  }

  std::vector<NaiveRule> naive_rules() const override {
    std::vector<NaiveRule> rules = Task::naive_rules();
    const NaiveRule constant = rules.back();
    for (std::size_t role = 0; role < examples().nodes.size() && problem() != Problem::multi_label; ++role) {
      const std::string owner = node_columns().empty() ? "node" : "node in column " + node_columns()[role];
      rules.push_back(earlier_label_rule(*this, "the last known label of the " + owner,
                                         last_known(dataset(), role, window()), constant));
    }
    if (problem() == Problem::two_classes && !dataset().timed.events.offsets.empty()) {
      for (const std::int32_t of_idle : {0, 1}) rules.push_back(recency_rule(dataset(), window(), of_idle));
    }
    return rules;
  }

  Subject subject(Predictor& /*predictor*/, const Query& query,
                  const PredictionOptions& options) const override {
    allow_only(query, {"at"});
    Asked asked = examples_to_predict(std::array{finder(options)(query)});
    Subject subject = subject_of(asked);
    subject.outputs = [this, asked](Predictor& predictor) mutable {
      asked.all.features = examples().features;
      return outputs_of_one(
          predictor, new_maker(asked.all, {.listed = asked.listed, .have_labels = false, .batch_size = 1}));
    };
    return subject;
  }

  std::string predict(Predictor& predictor, const DataConfig& /*data*/,
                      const PredictionOptions& options) const override {
    return write(predictor, examples_to_predict(options), options);
  }

  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& options) const override {
    return {id_columns(data),
            [find = finder(options)](const Query& query) {
              allow_only(query, {"at"});
              return find(query);
            },
            [this, &predictor](std::span<const Pick> picks, const PredictionOptions& given) {
              return write(predictor, examples_to_predict(picks), given);
            }};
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
  std::string write(Predictor& predictor, const Asked& asked, const PredictionOptions& options) const {
    const ExampleSteps steps = {.listed = asked.listed, .have_labels = false, .batch_size = kScoredAtOnce};
    write_steps(*this, predictor, options, steps, new_maker(asked.all, steps),
                [&](NodeId example) { return example_id(dataset(), asked.all, example); });
    return "the predictions of " + counted(asked.listed.size(), "example");
  }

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
