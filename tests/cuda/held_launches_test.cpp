// Steps that are started as CUDA graphs.
#include "cuda/emulated.h"
#include "doctor/operands.h"
#include "doctor/random_dataset.h"
#include "doctor/training_cases.h"
#include "support/backends.h"
#include "support/training_run.h"
#include "train/learner.h"

namespace gnntrain::testing {
namespace {

using Graphs = stand_in::Settings::Graphs;

struct Trained {
  explicit Trained(Graphs graphs) {
    const Emulated gpu({.graphs = graphs});
    Experiment experiment = small_experiment();
    experiment.train = {.epochs = 14, .batch_size = 8, .eval_every = {EvalEvery::When::never}};
    const Dataset dataset = random_dataset({.nodes = 200, .edges = 1500, .dense_width = 8});
    const Run run(experiment, dataset, 1, gpu.backend.get());
    steps = run.outcome.steps;
    model = run.model();
    counters = stand_in::counters();
  }

  std::uint64_t steps;
  std::string model;
  stand_in::Counters counters;
};

}  // namespace

TEST_CASE("steps share a few graphs; if they cannot they are soon launched directly, with the same bits") {
  const Trained usual(Graphs::work);
  REQUIRE(usual.steps > 160);
  CHECK(usual.counters.graph_launches > usual.steps - 10);
  CHECK(usual.counters.graphs_made < usual.steps / 3);

  const Trained unlike(Graphs::cannot_be_updated);
  CHECK(unlike.counters.graphs_made == unlike.counters.graph_launches);
  CHECK(unlike.counters.graphs_made < 80);
  CHECK((unlike.model == usual.model));
}

TEST_CASE("a graph is updated only from a step whose products have the same algorithms") {
  const Emulated gpu;
  Trial trial(*gpu.backend, {});
  const DeviceMatrix input = trial.random(100, 4).device;
  const DeviceMatrix output = trial.random(100, 3).device;
  const DeviceMatrix weight = trial.random(4, 3).device;
  const auto graphs_after = [&](std::size_t rows) {
    for (int step = 0; step < 2; ++step) {
      const LinearTerm term = {input.slice(0, rows), weight};
      gpu.backend->begin_step();
      gpu.backend->run(Linear{{&term, 1}, {}, output.slice(0, rows)});
      gpu.backend->end_step();
    }
    return stand_in::counters().graphs_made;
  };
  CHECK(graphs_after(64) == 2);
  CHECK(graphs_after(70) == 2);
  CHECK(graphs_after(100) == 4);
  CHECK(graphs_after(66) == 4);
}

TEST_CASE("on a real GPU, steps of many sizes have the same bits as graphs and launched one by one" *
          uses_gpu()) {
  if (!finds_gpu()) return;
  constexpr std::uint64_t kSteps = 12;
  TrainingCase training = large_training_case();
  Experiment& experiment = training.experiment;
  for (const Precision precision : {Precision::tf32, Precision::bf16}) {
    const std::unique_ptr<Backend> gpu = load_cuda_module().open_device(0, precision);
    if (precision == Precision::bf16 && !gpu->has_bf16()) continue;
    experiment.train.precision = precision;
    for (const ModelType type : {ModelType::sage, ModelType::gat}) {
      experiment.model.type = type;
      for (const std::uint64_t size : {20U, 70U, 130U, 256U, 400U, 1024U}) {
        experiment.train.batch_size = size;
        const Resolved run(experiment, training.dataset, *gpu);
        std::vector<std::vector<float>> weights;
        const auto train = [&] {
          Learner learner(run.experiment, *run.task, *gpu);
          const std::unique_ptr<BatchFeed> feed = learner.make_feed(kSteps);
          for (std::uint64_t step = 1; step <= kSteps; ++step) learner.train_on(feed->next(), step);
          weights.push_back(learner.parameters().values().download());
        };
        gpu->list_kernels(train);  // It times each launch, and so holds none back.
        train();
        CAPTURE(size);
        CHECK((weights[0] == weights[1]));
      }
    }
  }
}

TEST_CASE("a wait within a step starts what was held, and the rest follows it") {
  const Emulated gpu;
  DeviceArray<float> values(*gpu.backend);
  const DeviceMatrix row = {values.upload(std::vector{1.0F}), 1, 1};
  const auto twice = [&] { gpu.backend->run(Elementwise{row, {.addend = row}, row}); };
  gpu.backend->begin_step();
  twice();
  CHECK(values.download()[0] == 2);
  twice();
  gpu.backend->end_step();
  CHECK(values.download()[0] == 4);
  CHECK(stand_in::counters().graph_launches == 1);
}

TEST_CASE("launches that are lost where nothing may throw still end the step with an error") {
  const Emulated gpu({.graphs = Graphs::cannot_be_made});
  DeviceArray<float> values(*gpu.backend);
  gpu.backend->begin_step();
  values.reset_to_zeros(4);
  values.release();
  CHECK_THROWS_AS(gpu.backend->end_step(), ResourceError);
}

}  // namespace gnntrain::testing
