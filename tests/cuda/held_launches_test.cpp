// Steps that are started as CUDA graphs.
#include "cuda/emulated.h"
#include "doctor/random_dataset.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

using Graphs = stand_in::Settings::Graphs;

struct Trained {
  explicit Trained(Graphs graphs) {
    const Emulated gpu({.graphs = graphs});
    Experiment experiment = small_experiment();
    experiment.train = {.epochs = 6, .batch_size = 8, .eval_every = {EvalEvery::When::never}};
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
  REQUIRE(usual.steps > 70);
  CHECK(usual.counters.graph_launches > usual.steps - 10);
  CHECK(usual.counters.graphs_made < 12);

  const Trained unlike(Graphs::cannot_be_updated);
  CHECK(unlike.counters.graphs_made == unlike.counters.graph_launches);
  CHECK(unlike.counters.graphs_made < 40);
  CHECK((unlike.model == usual.model));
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
