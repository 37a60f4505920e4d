#include "train/checkpoint.h"

#include <doctest/doctest.h>

#include "run/saved_run.h"
#include "support/backends.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/log_capture.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

const Dataset& small_dataset() {
  static const Dataset dataset = random_dataset({.nodes = 120, .edges = 600, .sparse_width = 6});
  return dataset;
}

// A run that is begun again and again in one folder, and stops after one step each time.
struct Stuttering final : Observer {
  void progressed(const Progress& /*progress*/) override {}
  void finished_epoch(const EpochRecord& record) override { epochs.push_back(record); }

  std::optional<Outcome> go_on(Experiment experiment, Backend& backend) {
    experiment.train.max_time = Interval{0};
    const Resolved run(experiment, small_dataset(), backend);
    RunFolder folder(scratch.path(), true);
    const std::optional<Checkpoint> checkpoint = load_checkpoint(folder);
    if (!checkpoint) folder.begin("", "");
    try {
      return train(run.experiment, *run.task, backend, folder, *this,
                   {checkpoint, fingerprint_of(small_dataset())});
    } catch (const Error& error) {
      REQUIRE(error.code() == ExitCode::stopped);
      return std::nullopt;
    }
  }

  std::optional<Checkpoint> load() const { return load_checkpoint(RunFolder(scratch.path(), true)); }

  ScratchFolder scratch;
  std::vector<EpochRecord> epochs;
};

}  // namespace

TEST_CASE("a run that stops after every step ends as an unbroken one does, patience included" * uses_gpu()) {
  const LogCapture quiet;
  const auto check = [](Backend& backend, OptimizerType optimizer, Norm norm = Norm::none) {
    Experiment experiment = small_experiment();
    experiment.model.norm = norm;
    experiment.train = {
        .epochs = 50, .batch_size = 25, .optimizer = optimizer, .lr = 0.05, .momentum = 0.5, .patience = 2};
    if (optimizer == OptimizerType::adamw) {
      experiment.task.class_weights.reset();
      experiment.train.lr_schedule = RateDecay::cosine;
      experiment.train.warmup_steps = 4;
      experiment.train.clip_norm = 0.1;
    }
    const Run whole(experiment, small_dataset(), 2, &backend);
    REQUIRE(whole.outcome.epochs < 50);
    Stuttering broken;
    std::optional<Outcome> outcome;
    std::uint64_t starts = 0;
    for (; !outcome && starts < 200; ++starts) outcome = broken.go_on(experiment, backend);
    REQUIRE(starts == whole.outcome.steps);
    CHECK((broken.scratch.read("model.safetensors") == whole.model()));
    CHECK(outcome.value().best.epoch == whole.outcome.best.epoch);
    CHECK(outcome->best.val.value()[Metric::f1_macro] == whole.outcome.best.val.value()[Metric::f1_macro]);
    REQUIRE(broken.epochs.size() == whole.epochs.size());
    for (std::size_t epoch = 0; epoch < whole.epochs.size(); ++epoch) {
      CHECK(broken.epochs[epoch].train.loss == whole.epochs[epoch].train.loss);
    }
  };
  check(*make_cpu_backend(), OptimizerType::adam);
  check(*make_cpu_backend(), OptimizerType::adamw);
  check(*make_cpu_backend(), OptimizerType::sgd);
  check(*make_cpu_backend(), OptimizerType::adam, Norm::batch);
  for_each_gpu([&](Backend& gpu) { check(gpu, OptimizerType::adam); });
}

TEST_CASE("a checkpoint keeps an undefined score") {
  const Dataset dataset = random_dataset({.classes = 2});
  Stuttering run;
  const auto resume = [&](const std::optional<Checkpoint>& checkpoint, std::optional<Interval> limit) {
    Experiment experiment = small_experiment();
    experiment.train.max_time = limit;
    const std::unique_ptr<Backend> backend = make_cpu_backend();
    const Resolved chosen(experiment, dataset, *backend);
    RunFolder folder(run.scratch.path(), true);
    if (!checkpoint) folder.begin("", "");
    return train(chosen.experiment, *chosen.task, *backend, folder, run,
                 {checkpoint, fingerprint_of(dataset)});
  };
  CHECK_THROWS(resume({}, Interval{0}));
  Checkpoint checkpoint = run.load().value();
  std::vector<Score>& scores = checkpoint.position.best.val.value().metrics;

  scores.at(3).value.reset();
  save_checkpoint(checkpoint, RunFolder(run.scratch.path(), true));
  const Scores loaded = run.load().value().position.best.val.value();
  CHECK(loaded.metrics.size() == 5);
  CHECK_FALSE(loaded[Metric::auc].has_value());
}

TEST_CASE("a checkpoint notes each change in the number of ranks, and is refused if those do not fit") {
  Stuttering run;
  const RunFolder folder(run.scratch.path() / "other", true);
  run.go_on(small_experiment(), *make_cpu_backend());
  Checkpoint checkpoint = run.load().value();
  checkpoint.position.stints = {{0, 3}};
  save_checkpoint(checkpoint, RunFolder(run.scratch.path(), true));
  for (int step = 0; step < 2; ++step) run.go_on(small_experiment(), *make_cpu_backend());
  checkpoint = run.load().value();
  const std::vector<Stint> stints = checkpoint.position.stints;
  REQUIRE(stints.size() == 2);
  CHECK(stints[0].ranks == 3);
  CHECK(stints[1].first_step == 1);
  CHECK(stints[1].ranks == 1);

  for (const std::vector<Stint>& wrong :
       std::vector<std::vector<Stint>>{{{0, 0}}, {{1, 2}}, {{0, 1}, {4, 2}}, {{0, 1}, {2, 2}, {1, 3}}}) {
    checkpoint.position.stints = wrong;
    save_checkpoint(checkpoint, folder);
    CHECK(contains(error_text<DataError>([&] { load_checkpoint(folder); }), "`stints` do not fit"));
  }
}

TEST_CASE("a damaged checkpoint gives way to the one before it, and two are an error") {
  Stuttering run;
  for (int step = 0; step < 3; ++step) run.go_on(small_experiment(), *make_cpu_backend());
  REQUIRE(run.load().value().position.steps == 3);
  const std::string whole = run.scratch.read("checkpoint/0.safetensors");
  std::vector<std::string> damaged = {"", whole.substr(0, whole.size() / 2), whole + "x"};
  for (std::size_t at = 0; at < whole.size(); at += 97) {
    damaged.push_back(whole);
    damaged.back()[at] ^= 4;
  }
  for (const std::string& bytes : damaged) {
    const LogCapture log;
    run.scratch.write("checkpoint/0.safetensors", bytes);
    CHECK(run.load().value().position.steps == 2);
    CHECK(contains(log.text(), "0.safetensors is damaged"));
  }
  const LogCapture quiet;
  run.scratch.write("checkpoint/1.safetensors", "");
  CHECK(contains(error_text<DataError>([&] { run.load(); }), "no checkpoint that is whole"));
}

TEST_CASE("a resume names the part of the data that changed") {
  Stuttering run;
  run.go_on(small_experiment(), *make_cpu_backend());
  const Checkpoint checkpoint = run.load().value();
  const RunFolder folder(run.scratch.path(), true);
  const auto refusal = [&](const auto& edit) {
    Dataset dataset = small_dataset();
    edit(dataset);
    return error_text<DataError>(
        [&] { check_same_data(checkpoint.data, fingerprint_of(dataset), folder.path(), "then"); });
  };
  CHECK_NOTHROW(check_same_data(checkpoint.data, fingerprint_of(small_dataset()), folder.path(), "then"));
  CHECK(contains(refusal([](Dataset& data) {
                   data.graph = plain_graph(120, {{0, 1}});
                 }),
                 "in their edges\n"));
  CHECK(contains(refusal([](Dataset& data) { data = with_halves(data); }), "in their features\n"));
  CHECK(contains(refusal([](Dataset& data) { data.classes[0] = "other"; }), "in their labels\n"));
  CHECK(contains(refusal([](Dataset& data) { data.split.val.swap(data.split.test); }), "in their split\n"));
}

}  // namespace gnntrain::testing
