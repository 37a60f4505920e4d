// A GPU that holds the edges draws batches, and lists an evaluation's edges, as the CPU would have.
#include <doctest/doctest.h>

#include "cuda/emulated.h"
#include "doctor/training_cases.h"
#include "experiment/placement.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/link_files.h"
#include "support/model_rig.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

const Dataset& dense_dataset() {
  static const Dataset dataset = random_dataset({.nodes = 90, .edges = 500, .dense_width = 4});
  return dataset;
}

Experiment drawn_on(SamplingPlace place, const ModelConfig& model = {.layers = 3, .hidden = 6}) {
  return {.model = model,
          .sampler = {.fanout = {3}},
          .train = {.max_steps = 3, .batch_size = 4, .eval_every = {EvalEvery::When::never}},
          .runtime = {.sampling = place}};
}

}  // namespace

TEST_CASE("whoever draws the batches, every model is trained to the same bits on as many edges") {
  for (const NamedModel& model : model_variants({.layers = 3, .hidden = 6})) {
    if (model.config.hops() == 0) continue;
    INFO(model.name);
    const Emulated gpu;
    const Run by_cpu(drawn_on(SamplingPlace::host, model.config), dense_dataset(), 2, gpu.backend.get());
    const Run by_gpu(drawn_on(SamplingPlace::device, model.config), dense_dataset(), 2, gpu.backend.get());
    CHECK(by_gpu.outcome.batch.drawn_on_device);
    CHECK_FALSE(by_cpu.outcome.batch.drawn_on_device);
    CHECK((by_gpu.model() == by_cpu.model()));
    CHECK(by_gpu.outcome.batch.edges == by_cpu.outcome.batch.edges);
    CHECK(by_gpu.outcome.batch.nodes == by_cpu.outcome.batch.nodes);
  }
}

TEST_CASE("whoever draws around a batch's hidden links, the model has the same bits") {
  const LinkFiles files;
  files.edges(random_rows(40, 300), ",idle");
  std::string nodes = "id,x,y\n";
  for (int node = 0; node < 40; ++node) nodes += fmt::format("n{},{},{}\n", node, node % 7, node % 11);
  files.write("nodes.csv", nodes);
  for (const std::string type : {"sage", "gcn", "gat"}) {
    CAPTURE(type);
    const LinkFiles::Keys keys = {"data.nodes.path=" + (files.path() / "nodes.csv").string(),
                                  "model.type=" + type,
                                  "sampler.fanout=[3,4]",
                                  "train.batch_size=16",
                                  "train.max_steps=3",
                                  "train.eval_every=never"};
    const LinkTask task = files.load(keys);
    const auto run = [&](const RuntimeConfig& runtime) {
      Experiment experiment = files.experiment(keys);
      experiment.runtime = runtime;
      const Emulated gpu;
      const Run done(experiment, task, 2, gpu.backend.get());
      CHECK(done.outcome.batch.drawn_on_device == (runtime.sampling == SamplingPlace::device));
      return done.model();
    };
    CHECK((run({.sampling = SamplingPlace::device}) == run({.sampling = SamplingPlace::host})));
    // Without pushdown the host draws the last hop too.
    CHECK((run({.pushdown = false, .sampling = SamplingPlace::device}) ==
           run({.pushdown = false, .sampling = SamplingPlace::host})));
  }
}

TEST_CASE("a hub among the sources is summed in pieces, whoever draws") {
  Dataset dataset = random_dataset({.nodes = 700, .dense_width = 4});
  Edges star;
  for (NodeId node = 1; node < 700; ++node) star.emplace_back(0, node);
  dataset.graph = plain_graph(700, star);
  const auto fault = [&](SamplingPlace place, Backend& backend) {
    TrainingCase training = {"star", drawn_on(place, {.layers = 2, .hidden = 4}), dataset};
    training.experiment.train.batch_size = 350;
    return find_fault(backend, training, Precision::fp32);
  };
  const Emulated gpu;
  CHECK(fault(SamplingPlace::host, *gpu.backend).empty());
  CHECK(fault(SamplingPlace::device, *gpu.backend).empty());
}

TEST_CASE("a batch is never drawn over one that a step has yet to read") {
  const auto model = [](SamplingPlace place, std::uint64_t prefetch, const stand_in::Settings& settings) {
    Experiment experiment = drawn_on(place);
    experiment.sampler.replace = true;
    experiment.train.max_steps = 11;
    experiment.runtime.prefetch = prefetch;
    const Emulated gpu(settings);
    return Run(experiment, dense_dataset(), 3, gpu.backend.get()).model();
  };
  const std::string expected = model(SamplingPlace::host, 0, {});
  CHECK((model(SamplingPlace::device, 0, {}) == expected));
  CHECK((model(SamplingPlace::device, 1, {.reverse_threads = true}) == expected));
  CHECK((model(SamplingPlace::device, 3, {.eager_copies = true, .devices = 2}) == expected));
}

TEST_CASE("the edges that a GPU lists give every model the same exact outputs, and are not sent") {
  const Dataset& dataset = dense_dataset();
  for (const NamedModel& model : model_variants({.layers = 2, .hidden = 6})) {
    if (model.config.hops() == 0) continue;
    INFO(model.name);
    const Emulated gpu;
    ModelRig rig(*gpu.backend, dataset, model.config, {.hops = aggregating_first(2)});
    rig.gatherer.store(0).hold_all_rows(*gpu.backend);
    const auto bytes_sent = [&] { return gpu.backend->usage().value().bytes_sent; };
    const std::vector<NodeId> targets = {89, 5, 0, 5, 31};
    const std::vector<float> by_cpu = rig.infer(targets, {.rows = 32});
    const std::uint64_t with_edges = bytes_sent();
    rig.gatherer.hold_adjacency(*gpu.backend, rig.weighting);
    CHECK((rig.infer(targets, {.rows = 32}) == by_cpu));
    CHECK(bytes_sent() - with_edges < with_edges / 2);
  }
}

TEST_CASE("`auto` has the GPU draw large batches for few threads, and leaves small ones to the CPU") {
  const Dataset dataset = random_dataset({.nodes = 20'000, .edges = 20'000});
  const auto draws = [&](std::uint64_t batch_size) {
    const Experiment experiment = {.model = {.layers = 3},
                                   .sampler = {.fanout = {15, 10, 5}},
                                   .train = {.batch_size = batch_size},
                                   .runtime = {.features = FeaturePlace::device, .pushdown = true}};
    bool answer = false;
    with_threads(4, [&] { answer = gpu_would_draw_all(experiment, *make_node_task({}, dataset)); });
    return answer;
  };
  CHECK(draws(1024));
  CHECK_FALSE(draws(8));
}

TEST_CASE("a GPU that is told to draw what it cannot is refused with the reason") {
  const auto refusal = [](const auto& edit, const Dataset& dataset = dense_dataset()) {
    Experiment experiment = drawn_on(SamplingPlace::device);
    edit(experiment);
    const Emulated gpu;
    return error_text<ConfigError>([&] { const Resolved run(experiment, dataset, *gpu.backend); });
  };
  CHECK(contains(refusal([](Experiment& each) { each.sampler.type = SamplerType::labor; }), "uniform"));
  CHECK(contains(refusal([](Experiment& each) { each.sampler.fanout = {3, 33, 3}; }), "at most 32"));
  CHECK(contains(refusal([](Experiment& each) { each.sampler.fanout = {std::nullopt}; }), "at most 32"));
  CHECK(contains(refusal([](Experiment&) {}, random_dataset({.sparse_width = 3})), "sparse features"));
  CHECK(contains(refusal([](Experiment& each) { each.runtime.features = FeaturePlace::host; }),
                 "the features are not on the GPU"));
}

}  // namespace gnntrain::testing
