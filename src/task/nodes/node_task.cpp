#include "task/nodes/node_task.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <bit>
#include <functional>

#include "dataset/import.h"
#include "task/example_file.h"
#include "task/example_steps.h"

namespace gnntrain {
namespace {

std::int64_t node_key(const Dataset& dataset, NodeId node) {
  const std::string id = dataset.ids[dataset.labelled_type][node];
  return std::bit_cast<std::int64_t>(XXH3_64bits(id.data(), id.size()));
}

bool reaches_training_node(const Dataset& dataset, std::size_t relation) {
  if (dataset.graph.relations()[relation].target_type != dataset.labelled_type) return false;
  const Adjacency adjacency = dataset.graph.adjacency(relation);
  return std::ranges::any_of(dataset.split.train, [&](NodeId node) { return adjacency.degree(node) > 0; });
}

class NodeBatchMaker final : public ExampleBatchMaker {
 public:
  using ExampleBatchMaker::ExampleBatchMaker;

  const Neighborhood& sample(std::uint64_t step) override {
    take_examples(step);
    return sampler().sample(dataset().labelled_type, examples(), step);
  }

 private:
  void add_examples(Batch& batch) override { add_labels(dataset(), examples(), batch); }
};

// The labels stay on the device from one evaluation to the next.
class NodeEvaluator {
 public:
  NodeEvaluator(const Task& task, Predictor& predictor, std::span<const NodeId> nodes,
                std::span<const NodeId> own, std::size_t kept_bytes)
      : inference_(
            predictor.node_outputs(task.dataset().labelled_type, own, ModelOutput::scores, kept_bytes)),
        answers_(answers_of(task, nodes)),
        tally_(predictor.backend(), task, own.size()),
        labels_(predictor.backend()),
        targets_(predictor.backend()) {
    Answers answers = answers_of(task, own);
    for (std::int32_t& label : answers.labels)
      label = std::min(label, static_cast<std::int32_t>(answers.width) - 1);
    labels_.upload(answers.labels);
    targets_.upload(answers.targets);
  }

  Scores run() {
    inference_->run([&](std::size_t first, ConstMatrix outputs) {
      const bool has_classes = targets_.size() == 0;
      tally_.add(outputs, labels_.data() + (has_classes ? first : 0),
                 targets_.data() + (has_classes ? 0 : first * outputs.cols));
    });
    return tally_.finish(answers_);
  }

 private:
  std::unique_ptr<Inference> inference_;
  Answers answers_;
  LabelTally tally_;
  DeviceArray<std::int32_t> labels_;
  DeviceArray<float> targets_;
};

class NodeTask final : public Task {
 public:
  using Task::Task;

  std::size_t count(Split split) const override { return dataset().split.on(split).size(); }

  std::vector<double> class_counts() const override { return count_classes(dataset()); }

  TrainingBatches training_batches(const Schedule& schedule, std::uint64_t /*first*/,
                                   std::uint64_t /*end*/) const override {
    const ExampleSteps steps = {.listed = dataset().split.train, .schedule = schedule};
    return {[this, steps](const Sampling& sampling, const FeatureGatherer& gatherer) {
      return std::make_unique<NodeBatchMaker>(*this, steps, sampling, gatherer);
    }};
  }

  Evaluator evaluator(Predictor& predictor, Split split, std::size_t kept_bytes) const override {
    return std::bind_front(&NodeEvaluator::run,
                           std::make_shared<NodeEvaluator>(*this, predictor, dataset().split.on(split),
                                                           own_share(split), kept_bytes));
  }

  Probe probe(Predictor& predictor, Backend& strict, const DataConfig& /*data*/) const override {
    return run_probe(*this, predictor, strict);
  }

  std::string predict(Predictor& predictor, const DataConfig& /*data*/,
                      const PredictionOptions& options) const override {
    return write_node_outputs(*this, predictor, options);
  }

  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& /*options*/) const override {
    return node_responder(*this, predictor, data);
  }

  Subject subject(Predictor& /*predictor*/, const Query& query,
                  const PredictionOptions& /*options*/) const override {
    allow_only(query, {});
    const std::size_t type = dataset().labelled_type;
    const NodeId node = index_nodes(*this, type).find(query.id);
    return {.nodes = {{type, node}}, .outputs = [type, node](Predictor& predictor) {
              std::vector<float> outputs;
              predictor.node_outputs(type, {&node, 1}, ModelOutput::scores)
                  ->run([&](std::size_t, ConstMatrix row) {
                    outputs = predictor.backend().download_all(row.data, row.size());
                  });
              return outputs;
            }};
  }

  void write_examples(ExampleFile& file) const override {
    write_labelled(
        dataset(), {"id"},
        [&](NodeId node) { return std::vector{dataset().ids[dataset().labelled_type][node]}; }, file);
  }

  void add_training_examples(TrainedOn& trained_on) const override {
    Array<std::int64_t> keys;
    for (const NodeId node : dataset().split.train) keys.push_back(node_key(dataset(), node));
    trained_on.add_keys(std::move(keys));
  }

  void refuse_leaking_edges(const DataConfig& data) const override {
    check_labels_are_no_edges(dataset(), data);
  }

  void warn_before_training(const ModelConfig& model, const Schedule& /*schedule*/) const override {
    if (model.hops() == 0) return;
    for (std::size_t relation = 0; relation < dataset().graph.relations().size(); ++relation) {
      if (reaches_training_node(dataset(), relation)) return;
    }
    spdlog::warn("no edge reaches a training node, so the model learns from their own features alone; {}",
                 kDirectionOfMessages);
  }

  void survey(Survey& survey) const override { survey_labels(dataset(), "node", survey); }
  Leaks find_leaks() const override { return find_node_leaks(dataset()); }

  std::vector<MemoryPart> memory(const MemoryOutline& outline) const override {
    const std::size_t test = outline.exact_bytes(own_share(Split::test), false);
    return {{"evaluation",
             std::max(outline.exact_bytes(own_share(Split::val), true),
                      test - std::min(test, outline.step_bytes)),
             "sample it with eval.fanout, or lower model.hidden"}};
  }

 private:
  std::span<const NodeId> own_share(Split split) const {
    return ranks().share(count(split)).of(std::span(dataset().split.on(split)));
  }
};

void configure_nodes(TaskConfig& /*task*/, DataConfig& data, ModelConfig& /*model*/) {
  if (!data.split || data.split->by != SplitBy::time) return;
  throw ConfigError(data.origin.of("split.by"), "data.split.by is time, but the labelled nodes have no times",
                    "name their column in the `time` of the node table");
}

}  // namespace

std::unique_ptr<Task> make_node_task(const TaskRequest& request, Dataset dataset) {
  if (request.trained_on != nullptr)
    leave_out_seen(dataset.split, "nodes",
                   [&](NodeId node) { return request.trained_on->has(node_key(dataset, node)); });
  return std::make_unique<NodeTask>(request, std::move(dataset));
}

std::unique_ptr<Task> load_node_task(const TaskRequest& request) {
  const DataRequest& data = request.data;
  Dataset dataset = import_cached(data, request.check).dataset;
  const NodeIds& ids = dataset.ids[dataset.labelled_type];
  complete_labels(dataset, request, "node", [&](NodeId node) { return ids[node]; });
  return make_node_task(request, std::move(dataset));
}

extern const TaskKind nodes_task = {
    .types = {{"node_classification", {config::Need::classification, config::Need::nodes_or_links}},
              {"node_regression", {config::Need::regression, config::Need::nodes_or_links}}},
    .summary =
        "`node_classification` learns one class or several 0/1 labels for each node, by cross-entropy. "
        "`node_regression` learns a number, standardised on the training nodes, by task.loss.",
    .labels_nodes = true,
    .configure = configure_nodes,
    .load = load_node_task};

}  // namespace gnntrain
