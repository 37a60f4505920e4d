#include "train/trainer.h"

#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "support/errors.h"
#include "support/graphs.h"
#include "support/training_run.h"
#include "support/watched_backend.h"

namespace gnntrain::testing {
namespace {

const Dataset& small_dataset() {
  static const Dataset dataset = random_dataset({.nodes = 400, .edges = 2000});
  return dataset;
}

}  // namespace

TEST_CASE("the saved model has the same bytes for any threads and prefetch") {
  const Dataset dense = random_dataset({.nodes = 12'000, .edges = 120'000, .dense_width = 37});
  const Dataset mixed = random_dataset({.nodes = 12'000, .edges = 120'000, .sparse_width = 30});
  Experiment sage = {
      .model = {.hidden = 70}, .sampler = {.fanout = {6, 4}}, .train = {.epochs = 2, .batch_size = 2500}};
  Experiment gcn = sage;
  gcn.model = {.type = ModelType::gcn, .hidden = 70, .activation = Activation::gelu, .input_dropout = 0.1};
  gcn.sampler.type = SamplerType::labor;
  Experiment gat = sage;
  gat.model = {.type = ModelType::gat, .hidden = 40, .norm = Norm::batch, .attention_dropout = 0.2};
  for (auto [experiment, dataset] : {std::pair(sage, &dense), {gcn, &mixed}, {gat, &dense}}) {
    const Run alone(experiment, *dataset, 1);
    for (const auto& [threads, prefetch] : {std::pair(1U, 8U), {2U, 0U}, {2U, 8U}, {5U, 0U}, {5U, 8U}}) {
      experiment.runtime.prefetch = prefetch;
      const Run other(experiment, *dataset, threads);
      CHECK((other.model() == alone.model()));
      CHECK(other.outcome.test.value().loss == alone.outcome.test.value().loss);
    }
    experiment.seed = 1;
    CHECK((Run(experiment, *dataset).model() != alone.model()));
  }
}

TEST_CASE("every model and optimizer learns") {
  for (const auto& [name, type] : kLayerChoices) {
    if (ModelConfig{.type = type}.has_only_vectors()) continue;  // It is for links.
    for (const OptimizerType optimizer : {OptimizerType::adam, OptimizerType::adamw, OptimizerType::sgd}) {
      Experiment experiment = small_experiment();
      experiment.model.type = type;
      experiment.model.dropout = 0;
      experiment.train.epochs = 80;
      experiment.train.optimizer = optimizer;
      experiment.train.momentum = 0.9;
      const Run run(experiment, small_dataset());
      CHECK(run.epochs.back().train.loss < run.epochs.front().train.loss - 0.05);
    }
  }
}

TEST_CASE("the model and the scores are those of the earliest best epoch, and patience ends the run") {
  Experiment experiment = small_experiment();
  experiment.train.epochs = 500;
  experiment.train.patience = 4;
  const Run run(experiment, small_dataset());
  const auto best = std::max_element(run.epochs.begin(), run.epochs.end(), [](const auto& a, const auto& b) {
    return a.val.value()[Metric::accuracy] < b.val.value()[Metric::accuracy];
  });
  CHECK(run.outcome.best.epoch == best->epoch);
  CHECK(run.outcome.epochs == best->epoch + 4);

  experiment.train.epochs = best->epoch;
  experiment.train.eval_every.when = EvalEvery::When::end;
  const Run shorter(experiment, small_dataset());
  CHECK((shorter.model() == run.model()));
  CHECK(shorter.outcome.test.value().loss == run.outcome.test.value().loss);
}

TEST_CASE("evaluation follows eval_every, and max_steps may end an epoch early") {
  const auto validated = [](EvalEvery every, const Dataset& dataset) {
    Experiment experiment = small_experiment();
    experiment.train.max_steps = 18;
    experiment.train.eval_every = every;
    const Run run(experiment, dataset);
    CHECK(run.outcome.usage.steps == 18);
    if (!run.outcome.best.val) CHECK(run.outcome.best.epoch == 5);
    std::string marks;
    for (const EpochRecord& epoch : run.epochs) marks += epoch.val ? 'v' : '-';
    return run.outcome.test ? marks + " test" : marks;
  };
  CHECK(validated({.epochs = 2}, small_dataset()) == "-v-vv test");
  CHECK(validated({EvalEvery::When::end}, small_dataset()) == "----v test");
  CHECK(validated({EvalEvery::When::never}, small_dataset()) == "-----");
  Dataset without_val = small_dataset();
  without_val.split.val.clear();
  CHECK(validated({}, without_val) == "----- test");
}

TEST_CASE("sampled evaluation takes a batch size of far more than all") {
  Experiment experiment = small_experiment();
  experiment.eval.fanout = {2, 2};
  const auto test_loss = [&](std::uint64_t batch_size) {
    experiment.train.batch_size = batch_size;
    return Run(experiment, small_dataset()).outcome.test.value().loss;
  };
  CHECK(test_loss(UINT64_MAX) == test_loss(400));
}

TEST_CASE("pushdown changes only rounding, and leaves the outermost nodes unlisted") {
  for (const Fanout outermost : {Fanout(3), Fanout()}) {
    Experiment experiment = small_experiment();
    experiment.sampler.fanout[1] = outermost;
    const Run pushed(experiment, small_dataset());
    experiment.runtime.pushdown = false;
    const Run copied(experiment, small_dataset());
    CHECK(pushed.epochs.back().train.loss == doctest::Approx(copied.epochs.back().train.loss).epsilon(1e-4));
    CHECK(pushed.outcome.batch.edges == copied.outcome.batch.edges);
    CHECK(pushed.outcome.batch.nodes.at(0) == 50);
    CHECK_FALSE(pushed.outcome.batch.nodes.at(2));
    CHECK(copied.outcome.batch.nodes.at(2) > copied.outcome.batch.nodes.at(1));
  }
}

TEST_CASE("a batch that never changes is made once, but its dropout is new at each step") {
  Experiment experiment = small_experiment();
  experiment.sampler.fanout = {std::nullopt};
  experiment.train = {
      .epochs = 3, .batch_size = std::nullopt, .lr = 1e-30, .eval_every = {EvalEvery::When::never}};
  const Run run(experiment, small_dataset());
  CHECK(run.epochs[0].usage.sample.busy > 0);
  CHECK(run.epochs[1].usage.sample.busy == 0);
  CHECK(run.epochs[1].train.loss != run.epochs[0].train.loss);
}

TEST_CASE("the trainer's time is all accounted for, and waiting is kept apart from work") {
  constexpr auto kDelay = std::chrono::milliseconds(2);
  WatchedBackend backend;
  backend.on_new_batch = [&] { std::this_thread::sleep_for(kDelay); };
  Experiment experiment = small_experiment();
  experiment.runtime.prefetch = 0;
  const Run run(experiment, small_dataset(), 2, &backend);
  const Usage& usage = run.outcome.usage;
  CHECK(usage.compute.busy + usage.compute.starved + usage.other ==
        doctest::Approx(usage.wall).scale(0).epsilon(0.02));
  CHECK(usage.sample.busy >= 24 * to_seconds(kDelay));
  CHECK(usage.compute.starved >= usage.sample.busy + usage.gather.busy);
  // During the last step there is nothing left to make, so nothing is blocked.
  CHECK(usage.sample.blocked >= usage.compute.busy - run.epochs.back().usage.compute.busy);
  CHECK(run.epochs.size() > 1);
  CHECK(run.outcome.warm_up.steps == 3);
  CHECK(run.outcome.eval_seconds >= to_seconds(kDelay));
}

TEST_CASE("steps allocate nothing once the buffers have grown") {
  const auto allocations = [](std::uint64_t epochs) {
    WatchedBackend backend;
    int count = 0;
    backend.on_allocate = [&] { ++count; };
    Experiment experiment = small_experiment();
    experiment.train.epochs = epochs;
    experiment.train.eval_every.when = EvalEvery::When::never;
    const Run run(experiment, small_dataset(), 2, &backend);
    return count;
  };
  CHECK(allocations(20) == allocations(10));
}

TEST_CASE("a failure in any stage ends the run with that error") {
  for (const std::size_t threads : {1U, 2U, 5U}) {
    for (const auto hook :
         {&WatchedBackend::on_new_batch, &WatchedBackend::on_staging_reclaim,
          &WatchedBackend::on_staging_reserve, &WatchedBackend::on_allocate, &WatchedBackend::on_loss}) {
      for (const int calls : {1, 5, 17, 22}) {
        WatchedBackend backend;
        std::atomic<int> left = calls;
        backend.*hook = [&] {
          if (--left == 0) throw ResourceError("planted", "none");
        };
        CHECK_THROWS_WITH_AS(Run(small_experiment(), small_dataset(), threads, &backend), "planted",
                             ResourceError);
      }
    }
  }
}

}  // namespace gnntrain::testing
