// All that differs between tasks. Nothing outside this folder knows whether an example is a node, a link, a
// row or a whole graph. A kind of task is a folder here that defines a TaskKind, and its name in meson.build.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "dataset/cache.h"
#include "dataset/fingerprint.h"
#include "encode/column_change.h"
#include "gather/batch_feed.h"
#include "io/mappings.h"
#include "nn/model.h"
#include "task/leaks.h"
#include "task/metrics/scores.h"
#include "task/prediction_file.h"
#include "task/queries.h"
#include "task/schedule.h"
#include "task/survey.h"
#include "task/task_config.h"
#include "task/train_config.h"
#include "task/trained_on.h"

namespace gnntrain {

class ExampleFile;

inline constexpr const char* kDirectionOfMessages =
    "messages flow from source to target, and data.undirected adds the reverse edges";

// A model's outputs for a fixed list of nodes, as often as they are asked for.
class Inference {
 public:
  virtual ~Inference() = default;

  // Calls `consume(first, outputs)` for the nodes from `first` on, in order.
  virtual void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) = 0;
};

// What a task may ask of a model, with the weights as they are at the time. It must outlive what it makes.
class Predictor {
 public:
  virtual ~Predictor() = default;

  virtual Backend& backend() = 0;
  virtual Parameters& parameters() = 0;
  virtual const ModelConfig& model() const = 0;
  // The examples of a training step, over all ranks.
  virtual std::size_t batch_size() const = 0;

  // Exact or sampled, as eval.fanout says. Exact inference keeps up to `kept_bytes` of its batches.
  virtual std::unique_ptr<Inference> node_outputs(std::size_t type, std::span<const NodeId> nodes,
                                                  ModelOutput output, std::size_t kept_bytes = 0) = 0;
  // Collective. The embeddings of all nodes of a type.
  virtual DeviceArray<float> vectors_of(std::size_t type) = 0;
  // Calls `consume(step, batch, outputs)` for each batch that has examples. With `scores` each samples its
  // own neighbourhood. With `head` it refers to the vectors of all nodes, and the call is collective.
  virtual void score_batches(ModelOutput output, std::uint64_t steps, const NewBatchMaker& new_maker,
                             FunctionRef<void(std::uint64_t, const Batch&, ConstMatrix)> consume) = 0;
};

// Scores one side of the split, as often as it is asked. Collective.
using Evaluator = std::function<Scores()>;

// What sampling and the plans for memory must know of the examples.
struct ExampleTraits {
  std::size_t nodes = 1;         // That each names.
  std::size_t own_bytes = 0;     // That each adds to a batch, beside its nodes.
  bool repeat = true;            // Each is the same in every epoch.
  bool hide_edges = false;       // Some edges are hidden from their batch.
  bool have_times = false;       // Each sees only the edges before it.
  bool have_own_graphs = false;  // So even those that are held out are scored on sampled neighbours.
  bool read_times = false;       // The model is told of those times, even if it reads no edges.
};

struct TrainingBatches {
  NewBatchMaker new_maker;
  // If the examples are read meanwhile. It lasts as long as the makers.
  const StageClock* read_clock = nullptr;
};

struct DataCounts {
  std::size_t nodes = 0;
  std::size_t edges = 0;
  std::size_t features = 0;
  std::optional<std::size_t> classes;
  std::size_t train = 0;
  std::size_t val = 0;
  std::size_t test = 0;
  std::string examples;  // Such as "12 rows", where they are no part of the graph.
  std::string labels;    // Such as "3 classes".
};

// How far a rule without learning gets.
struct Baseline {
  std::string name;
  std::string pointer;  // To its place in the JSON, if it has one of its own.
  std::string title;
  std::optional<Scores> val;
  std::optional<Scores> test;
  bool is_naive = false;  // One of each task is.
};

struct Answers;
struct Guesses;

// One that predicts labels.
struct NaiveRule {
  std::string name;
  std::function<void(Split, const Answers&, Guesses&)> guess;
};

// One example that is to be explained.
struct Subject {
  std::vector<std::pair<std::size_t, NodeId>> nodes;      // That it is or names, each with its type.
  Time time = kNever;                                     // It sees only what came before.
  NodeId row = 0;                                         // Among those that its own columns have.
  std::function<std::vector<float>(Predictor&)> outputs;  // On the data as they are at the time.
  // For a pair, the id of its second node. Its one output is then the score, as `predict` writes it.
  std::optional<std::string> target;
};

// Those of a task, and how they and the model were measured.
struct Baselines {
  using Fact = std::variant<std::nullptr_t, bool, std::size_t, std::string>;

  std::vector<Baseline> rules;
  std::vector<std::pair<std::string, Fact>> protocol;  // By JSON pointer.
  std::string text;                                    // The protocol, for the summary.
};

// A ridge regression from the embeddings to the labels. Its loss is its mean squared error.
struct Probe {
  double penalty = 0;
  std::optional<Scores> val;
  std::optional<Scores> test;
};

struct MemoryPart {
  std::string name;
  std::size_t bytes = 0;
  std::string remedy;  // What makes it smaller, if anything does.
};

// What a task needs to know, to plan its share of a run's memory.
struct MemoryOutline {
  std::uint64_t examples = 0;  // That this rank trains on, over all steps.
  std::size_t step_bytes = 0;  // Held during validation, and free for the test.
  std::size_t vector_width = 0;
  bool evaluates = false;
  // What exact inference holds on the host for some nodes of the target type, or for all nodes; or else 0.
  std::function<std::size_t(std::optional<std::span<const NodeId>>, bool keeps_batches)> exact_bytes;
};

struct TaskRequest {
  DataRequest data;
  TaskConfig config;
  std::uint64_t seed = 0;
  const Ranks* ranks = &kOneRank;
  const Ranks* holders = nullptr;         // Of sharded data, if one of them takes all the examples.
  const TrainedOn* trained_on = nullptr;  // Of the weights at hand. None of these examples is held out.
  bool predicts = false;                  // There are then neither labels nor a split to go by.
  bool examples_are_new = false;          // As `TaskKind::before_predicting` has found.
  bool shards_edges = false;              // So what the task makes of all the edges should lie on the disk.
  CacheCheck check = CacheCheck::header;
  ModelConfig model;
  std::string trained_until;  // As TimeEncoding has it, of another model that is scored on the same examples.
};

// The examples, and the data that a model may see of them. It must outlive what it makes.
class Task {
 public:
  Task(const TaskRequest& request, Dataset dataset)
      : dataset_(std::move(dataset)), config_(request.config), seed_(request.seed), ranks_(request.ranks) {}
  Task(const Task& task, Dataset dataset)
      : dataset_(std::move(dataset)), config_(task.config_), seed_(task.seed_), ranks_(task.ranks_) {}
  virtual ~Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  // Its graph lacks the edges that would give a held-out example away.
  const Dataset& dataset() const { return dataset_; }
  Dataset& dataset() { return dataset_; }
  const TaskConfig& config() const { return config_; }
  std::uint64_t seed() const { return seed_; }
  const Ranks& ranks() const { return *ranks_; }

  // The examples and their labels.
  virtual std::size_t count(Split split) const = 0;
  virtual ExampleTraits traits() const { return {}; }
  virtual DataCounts counts() const;
  virtual Problem problem() const;
  // How many training examples have each class, or each of several labels. Empty without any.
  virtual std::vector<double> class_counts() const { return {}; }
  // The metrics with a cutoff that are measured.
  virtual std::vector<Metric> ranking_metrics() const { return {}; }
  // The one that picks the epoch, unless the config says.
  virtual Metric usual_metric() const;

  // Fills in the settings that were left to the data.
  virtual void settle(TaskConfig& /*task*/, ModelConfig& /*model*/, SamplerConfig& /*sampler*/) const {}

  // Training. The error is none for cross-entropy over a batch's `labels`.
  virtual ModelShape shape() const;
  virtual std::optional<PointwiseError> loss_error() const;
  // For the steps from `first` to before `end`.
  virtual TrainingBatches training_batches(const Schedule& schedule, std::uint64_t first,
                                           std::uint64_t end) const = 0;

  // Sets the model's statistics that are fitted to the training examples before the first step.
  virtual void fit_statistics(Parameters& /*parameters*/) const {}
  // Scores validation in training. It may also choose some of the model's statistics, which are then kept
  // with the epoch.
  virtual Evaluator validator(Predictor& predictor, std::size_t kept_bytes) const {
    return evaluator(predictor, Split::val, kept_bytes);
  }

  // The same task with another graph, if the test sees more of it than training does.
  virtual std::unique_ptr<Task> as_the_test_sees_it() const { return nullptr; }
  // Scoring. Exact inference may keep `kept_bytes` from one call to the next.
  virtual Evaluator evaluator(Predictor& predictor, Split split, std::size_t kept_bytes) const = 0;
  // Collective. They are chosen by `metric`, and scored on the sides for which the model has scores.
  virtual Baselines baselines(const Scores* val, const Scores* test, Metric metric) const;
  virtual std::vector<NaiveRule> naive_rules() const;
  // `strict` has strict matrix products. Throws ConfigError if no nodes have labels.
  virtual Probe probe(Predictor& predictor, Backend& strict, const DataConfig& data) const;
  // Writes the file, and returns what it holds, such as "the scores of 12 pairs".
  virtual std::string predict(Predictor& predictor, const DataConfig& data,
                              const PredictionOptions& options) const = 0;
  // For the same predictions, a few at a time. Throws ConfigError where examples cannot be found by id.
  virtual Responder responder(Predictor& predictor, const DataConfig& data,
                              const PredictionOptions& options) const = 0;

  // Every example, with its label and its side of the split.
  virtual void write_examples(ExampleFile& file) const = 0;

  // Explaining. Throws as Responder::find does. Without a target, a ranking's best is taken.
  virtual Subject subject(Predictor& predictor, const Query& query,
                          const PredictionOptions& options) const = 0;
  // Until the next call, the examples' own columns are as they were imported but for this.
  virtual void change_own_column(const std::optional<ColumnChange>& /*change*/) {}
  // Works out again whatever follows from the data set's edges and features, which have changed since
  // `request` loaded it for a saved model.
  virtual void refresh(const TaskRequest& /*request*/) {}

  // What a run remembers.
  virtual void add_training_examples(TrainedOn& trained_on) const = 0;
  // Those of some examples, if they have vectors of their own, by which new data are judged.
  virtual DenseFeatures own_features() const { return {}; }
  virtual Fingerprint fingerprint() const { return fingerprint_of(dataset_); }
  virtual std::vector<std::string> files() const { return dataset_.files; }
  // Throws a DataError that names a file which has changed, if the data are still read from it.
  virtual void check_files_unchanged() const { check_mapped_files(); }

  // Checks and plans. Throws ConfigError if the edges are the labels.
  virtual void refuse_leaking_edges(const DataConfig& /*data*/) const {}
  virtual void warn_before_training(const ModelConfig& /*model*/, const Schedule& /*schedule*/) const {}
  virtual void survey(Survey& survey) const = 0;
  virtual Leaks find_leaks() const = 0;
  virtual std::vector<MemoryPart> memory(const MemoryOutline& outline) const = 0;

 private:
  Dataset dataset_;
  TaskConfig config_;
  std::uint64_t seed_;
  const Ranks* ranks_;
};

// That of a model whose last layer gives the classes of the labelled nodes.
ModelShape shape_of(const Dataset& dataset);

// Imports the graph, and says where it is now cached; nothing if it is not.
std::string prepare_graph(const TaskRequest& request);

// The sections of a config that a kind of task has defaults for.
struct TaskSettings {
  const DataConfig& data;
  const TaskConfig& task;
  ModelConfig& model;
  SamplerConfig& sampler;
  TrainConfig& train;
  const EvalConfig& eval;
};

struct TaskKind {
  // Each value of task.type, and the needs of config keys that it meets: with `classification`, say,
  // task.class_weights applies, and with `nodes_or_links` the keys of a model that is a GNN alone.
  std::vector<std::pair<std::string_view, std::vector<config::Need>>> types;
  const char* summary = "";   // For the manual.
  bool labels_nodes = false;  // The files must give the nodes labels.
  bool streams = false;       // Its examples are never held whole.
  bool edges_are_examples =
      false;  // So data.undirected changes the examples, and not just the model's inputs.
  // It makes its own examples, for the time that `--at` names, so no file can list new ones.
  bool (*makes_examples)(const DataConfig& data) = [](const DataConfig&) { return false; };
  // The key of `data` that is set and is for this kind alone, if there is one.
  const char* (*own_key)(const DataConfig& data) = [](const DataConfig&) -> const char* { return nullptr; };
  // The type that goes with that key, unless the config gives one.
  std::string_view (*implied_type)(const DataConfig& data) = nullptr;

  // Of the kinds that have the config's type, the last that serves it is taken.
  bool (*serves)(const DataConfig& data, const TaskConfig& task) = [](const DataConfig&, const TaskConfig&) {
    return true;
  };

  // Before any data are read: fills in defaults, and throws ConfigError for settings that do not fit.
  void (*configure)(TaskConfig& task, DataConfig& data, ModelConfig& model) = [](TaskConfig&, DataConfig&,
                                                                                 ModelConfig&) {};
  // After that: gives the keys that the config leaves open their values. It may throw ConfigError too.
  void (*choose_defaults)(const TaskSettings& settings) = [](const TaskSettings&) {};

  // The keys of `task` that the config leaves to the data. For a run that goes on, `keep_settled` gives them
  // the values that it began with.
  std::vector<std::string> (*open_keys)(const TaskConfig& task) = [](const TaskConfig&) {
    return std::vector<std::string>();
  };
  void (*keep_settled)(TaskConfig& task, const TaskConfig& began) = [](TaskConfig&, const TaskConfig&) {};

  // Adds what the task asks of the readers.
  void (*ask_for_data)(TaskRequest& request) = [](TaskRequest&) {};
  // Throws ConfigError for options that do not fit. Returns whether the overrides, which it may add to, name
  // other examples than the run's own.
  bool (*before_predicting)(const PredictionOptions& options, std::vector<std::string>& overrides) =
      [](const PredictionOptions&, std::vector<std::string>&) { return false; };
  std::unique_ptr<Task> (*load)(const TaskRequest& request) = nullptr;
  std::string (*prepare)(const TaskRequest& request) = prepare_graph;
};

const TaskKind& kind_of(const TaskConfig& task);

// These three throw ConfigError for a setting that the labels rule out. The first chooses the metric and the
// positive class where they are open, and checks every setting.
TaskConfig resolved_config(const Task& examples);
// For two classes.
std::size_t positive_class(const Task& examples);
// One for each output, or none at all. Those of classes are scaled to a mean of 1 over the training examples.
std::vector<float> loss_weights(const Task& examples);

}  // namespace gnntrain
