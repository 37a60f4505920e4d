// The settings of a task and of its optimizer, through whole runs.
#include <doctest/doctest.h>

#include <algorithm>

#include "doctor/numbers.h"
#include "support/backends.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/log_capture.h"
#include "support/training_run.h"
#include "task/nodes/node_task.h"

namespace gnntrain::testing {
namespace {

// Every tenth node is rare, whatever its features.
Dataset lopsided() {
  Dataset dataset = random_dataset({.nodes = 400, .edges = 1200, .classes = 2});
  std::vector<std::int32_t> labels(400);
  for (std::size_t at = 0; at < dataset.split.train.size(); at += 10) labels[dataset.split.train[at]] = 1;
  for (std::size_t at = 0; at < dataset.split.val.size(); at += 10) labels[dataset.split.val[at]] = 1;
  dataset.labels = shared(labels);
  dataset.classes = {"common", "rare"};
  return dataset;
}

// The first feature, or whether each of the first three is positive.
Dataset with_targets(LabelKind kind) {
  Dataset dataset = random_dataset({.nodes = 400, .edges = 1200});
  std::vector<std::uint8_t> flags;
  std::vector<double> numbers;
  for (std::size_t node = 0; node < 400; ++node) {
    const float* row = &dataset.features[0].dense.floats[node * 5];
    numbers.push_back(50 + 10 * row[0]);
    for (std::size_t col = 0; col < 3; ++col) flags.push_back(row[col] > 0 ? 1 : 0);
  }
  dataset.labels = shared(std::vector<std::int32_t>(400));
  dataset.classes.resize(kind == LabelKind::flags ? 3 : 1);
  dataset.targets = {kind, shared(flags), shared(numbers), {false, 50, 10}};
  return dataset;
}

std::string refusal(const TaskConfig& config, const Dataset& dataset) {
  return error_text<ConfigError>([&] { resolved_config(*make_node_task({.config = config}, dataset)); });
}

std::vector<float> weights_of(const TaskConfig& config, const Dataset& dataset) {
  return loss_weights(*make_node_task({.config = config}, dataset));
}

}  // namespace

TEST_CASE("class weights have a mean of 1 over the training nodes") {
  Dataset dataset = lopsided();
  dataset.split.train.resize(20);
  CHECK(weights_of({}, dataset).empty());
  CHECK(weights_of({.class_weights = std::nullopt}, dataset) == std::vector{20.0F / 36, 5.0F});
  CHECK(weights_of({.class_weights = {{{"rare", 11}}}}, dataset) == std::vector{0.5F, 5.5F});
}

TEST_CASE("a task's settings must fit the labels") {
  const Dataset three = random_dataset({.classes = 3});
  CHECK(contains(refusal({.metric = Metric::auc}, three), "use one of accuracy, f1_macro, f1_micro, loss"));
  CHECK(contains(refusal({.positive_class = "1"}, three), "exactly two classes"));
  CHECK(contains(refusal({.metric = Metric::rmse}, lopsided()), "does not apply to two classes"));
  CHECK(contains(refusal({.positive_class = "rar"}, lopsided()), "did you mean rare?"));
  CHECK(contains(refusal({.class_weights = {{{"other", 2}}}}, lopsided()), "`other`, which is no class"));
  CHECK(contains(refusal({.class_weights = {{{"common", 0}, {"rare", 0}}}}, lopsided()), "a weight of 0"));
}

TEST_CASE("a heavy class is predicted, and an AUC without it is undefined") {
  Experiment experiment = small_experiment();
  CHECK(Run(experiment, lopsided()).epochs.back().val.value()[Metric::accuracy] > 0.8);
  experiment.task.class_weights = {{{"rare", 1000}}};
  const Run run(experiment, lopsided());
  CHECK(run.epochs.back().val.value()[Metric::accuracy] < 0.3);
  CHECK(run.epochs.back().val.value()[Metric::auc].has_value());
  CHECK_FALSE(run.outcome.test.value()[Metric::auc].has_value());
}

TEST_CASE("numbers and several labels are learned, alike on any threads and on a GPU" * uses_gpu()) {
  const LogCapture quiet;
  for (const auto& [kind, metric] :
       {std::pair{LabelKind::number, Metric::r2}, {LabelKind::flags, Metric::auc}}) {
    const Dataset dataset = with_targets(kind);
    Experiment experiment = small_experiment();
    experiment.train.clip_norm = 0.5;
    if (kind == LabelKind::flags) experiment.task.class_weights.reset();
    const Run run(experiment, dataset);
    CHECK(run.outcome.test.value()[metric] > 0.8);
    CHECK_FALSE(run.outcome.best.train.accuracy.has_value());
    CHECK((Run(experiment, dataset, 5).model() == run.model()));

    experiment.train.max_steps = 5;
    const double loss = Run(experiment, dataset).outcome.test.value().loss;
    for_each_gpu([&](Backend& gpu) {
      CHECK(Run(experiment, dataset, 2, &gpu).outcome.test.value().loss ==
            doctest::Approx(loss).epsilon(1e-4));
    });
  }
}

TEST_CASE("a balanced label's ones weigh as much as its zeros") {
  Dataset dataset = with_targets(LabelKind::flags);
  dataset.split.train = {0, 1, 2};
  dataset.targets.flags = shared(std::vector<std::uint8_t>{1, 1, 0, 0, 1, 0, 0, 0, 0});
  CHECK(weights_of({.class_weights = std::nullopt}, dataset) == std::vector{2.0F, 0.5F, 1.0F});
}

TEST_CASE("a probe reads out labels that are linear in the embeddings, and no others") {
  const auto test_score = [](const Dataset& dataset, Metric metric) {
    // Without layers, a node's embedding would be its features.
    struct Features final : Predictor {
      struct Rows final : Inference {
        void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) override {
          consume(0, {DevicePtr<const float>(values.data()), values.size() / 5, 5});
        }
        std::vector<float> values;
      };
      std::unique_ptr<Inference> node_outputs(std::size_t /*type*/, std::span<const NodeId> nodes,
                                              ModelOutput /*output*/, std::size_t /*kept_bytes*/) override {
        auto rows = std::make_unique<Rows>();
        for (const NodeId node : nodes)
          std::ranges::copy(all.subspan(node * std::size_t{5}, 5), std::back_inserter(rows->values));
        return rows;
      }
      Backend& backend() override { return *cpu; }
      Parameters& parameters() override { throw std::logic_error("a probe has no use for the weights"); }
      const ModelConfig& model() const override { throw std::logic_error("nor for the model"); }
      std::size_t batch_size() const override { throw std::logic_error("nor for batches"); }
      DeviceArray<float> vectors_of(std::size_t /*type*/) override {
        throw std::logic_error("nor for all nodes");
      }
      void score_batches(ModelOutput /*output*/, std::uint64_t /*steps*/, const NewBatchMaker& /*new_maker*/,
                         FunctionRef<void(std::uint64_t, const Batch&, ConstMatrix)> /*consume*/) override {
        throw std::logic_error("nor for batches");
      }

      std::span<const float> all;
      std::unique_ptr<Backend> cpu = make_cpu_backend();
    } features;
    features.all = dataset.features[0].dense.floats.subspan(0);
    return run_probe(*make_node_task({.config = {.metric = metric}}, dataset), features, *features.cpu)
        .test.value()[metric];
  };
  CHECK(test_score(with_targets(LabelKind::number), Metric::r2) > 0.9999);
  CHECK(test_score(with_targets(LabelKind::flags), Metric::f1_micro) > 0.9);
  Dataset classes = random_dataset({.nodes = 400});
  CHECK(test_score(classes, Metric::accuracy) > 0.6);
  std::vector<std::int32_t> moved(classes.labels.rbegin(), classes.labels.rend());
  classes.labels = shared(moved);
  CHECK(test_score(classes, Metric::accuracy) < 0.5);
}

TEST_CASE("the learning rate warms up in a line, then decays") {
  const auto rates = [](RateDecay decay) {
    Experiment experiment = small_experiment();
    experiment.train = {.epochs = 9,
                        .max_steps = 5,
                        .batch_size = {},
                        .lr = 0.5,
                        .lr_schedule = decay,
                        .warmup_steps = 2,
                        .min_lr = 0.1};
    std::vector<double> seen;
    for (const Run run(experiment, lopsided()); const EpochRecord& epoch : run.epochs)
      seen.push_back(epoch.learning_rate);
    return seen;
  };
  CHECK(rates(RateDecay::constant) == std::vector{0.25, 0.5, 0.5, 0.5, 0.5});
  CHECK(worst_error(rates(RateDecay::cosine), std::vector{0.25, 0.5, 0.5, 0.4, 0.2}) < 1e-12);
  CHECK(worst_error(rates(RateDecay::linear), std::vector{0.25, 0.5, 0.5, 1.1 / 3, 0.7 / 3}) < 1e-12);
}

TEST_CASE("a clipped step of SGD moves the weights by the scheduled rate times the limit") {
  const auto weights = [](double rate) {
    Experiment experiment = small_experiment();
    experiment.train = {
        .max_steps = 1, .optimizer = OptimizerType::sgd, .lr = rate, .warmup_steps = 4, .clip_norm = 0.01};
    const Run run(experiment, lopsided());
    std::vector<float> all;
    for (const auto& [name, tensor] : read_safetensors(run.scratch.path() / "model.safetensors"))
      std::ranges::copy(std::get<std::vector<float>>(tensor.values), std::back_inserter(all));
    return all;
  };
  const LogCapture quiet;
  const std::vector<float> before = weights(0);
  const std::vector<float> after = weights(8);
  double squares = 0;
  for (std::size_t at = 0; at < before.size(); ++at) squares += std::pow(after[at] - before[at], 2);
  CHECK(std::sqrt(squares) / (8.0 / 4 * 0.01) == doctest::Approx(1).epsilon(1e-4));
}

}  // namespace gnntrain::testing
