#include "experiment/experiment.h"

#include <doctest/doctest.h>

#include "compute/cpu/cpu_backend.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/scratch_folder.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

Experiment read(const std::string& text) {
  const ScratchFolder folder;
  return read_experiment({folder.write("trial.yaml", "data: {path: graph}\n" + text).string()});
}

std::string refusal(const std::string& text) {
  return error_text<ConfigError>([&] { read(text); });
}

}  // namespace

TEST_CASE("a list of fan-outs sets the number of layers, and one value serves them all") {
  CHECK(read("").model.layers == 2);
  CHECK(read("sampler: {fanout: [15, all, 5]}").model.layers == 3);
  CHECK(read("sampler: {fanout: [15]}").model.layers == 1);
  CHECK(read("sampler: {fanout: all}").model.layers == 2);
  CHECK(read("sampler: {fanout: 7}\nmodel: {layers: 4}").sampler.fanout_at(3) == 7);
}

TEST_CASE("settings that contradict each other are refused where they were written") {
  CHECK(contains(refusal("model: {layers: 3}\nsampler: {fanout: [2, 5]}"),
                 "trial.yaml:3:19: error: sampler.fanout has length 2, but model.layers is 3"));
  CHECK(contains(refusal("sampler: {fanout: []}"), "has length 0"));
  CHECK(contains(refusal("sampler: {type: labor, replace: true}"), "cannot draw with replacement"));
  CHECK(contains(refusal("model: {type: gat, heads: 3}"),
                 "trial.yaml:2:27: error: model.hidden is 128, which 3 heads cannot share equally"));
  CHECK(read("model: {type: gat, heads: 3, layers: 1}").model.hidden == 128);
  CHECK(contains(refusal("train: {momentum: 0.9}"), "sgd only"));
  CHECK(contains(refusal("runtime: {gpu_cache: 1GB, features: device}"), "for features on the host"));
  CHECK(contains(refusal("runtime: {gpu_cache: 5%, pushdown: true}"), "rule each other out"));
}

TEST_CASE("words with their own spelling are checked") {
  for (const char* bad :
       {"runtime: {threads: 0}", "runtime: {threads: 101%}", "runtime: {threads: two}",
        "runtime: {device: gpu}", "runtime: {device: 'cuda:'}", "train: {eval_every: 0}",
        "runtime: {gpu_cache: 101%}", "runtime: {gpu_cache: 2PB}", "runtime: {gpu_cache: 99999999999GB}"}) {
    CHECK(contains(refusal(bad), "must be"));
  }
}

TEST_CASE("the thread budget is a count or a share of the CPUs") {
  CHECK(read("").runtime.thread_count(4) == 4);
  CHECK(read("runtime: {threads: 6}").runtime.thread_count(4) == 6);
  CHECK(read("runtime: {threads: 50%}").runtime.thread_count(5) == 2);
  CHECK(read("runtime: {threads: 10%}").runtime.thread_count(4) == 1);
}

TEST_CASE("a cache is a size or a share of the rows, and is printed as it can be read") {
  for (const auto& [text, rows] :
       {std::pair("0", 0U), {"1000", 2U}, {"3KB", 7U}, {"2GB", 1000U}, {"25%", 250U}}) {
    Experiment experiment = read(std::string("runtime: {gpu_cache: ") + text + "}");
    CHECK(experiment.runtime.gpu_cache.value().bytes_of(400'000) / 400 == rows);
    CHECK(contains(config::to_yaml(experiment), std::string("gpu_cache: ") + text + "\n"));
  }
}

TEST_CASE("a GPU's trainer makes batches only where threads are few") {
  const RuntimeConfig runtime;
  CHECK(runtime.pipeline_limits(2, true).consumer_helps);
  CHECK(runtime.pipeline_limits(16, false).consumer_helps);
  CHECK_FALSE(runtime.pipeline_limits(16, true).consumer_helps);
  CHECK(runtime.pipeline_limits(16, true).producers == 15);
}

TEST_CASE("the queue is always bounded, and has no more producers than threads") {
  const auto limits = [](const std::string& text, std::size_t threads) {
    const PipelineLimits result = read(text).runtime.pipeline_limits(threads);
    return std::vector<std::size_t>{result.slots, result.producers, result.bytes < SIZE_MAX};
  };
  CHECK(limits("", 1) == std::vector<std::size_t>{1, 1, 1});
  CHECK(limits("", 8) == std::vector<std::size_t>{9, 8, 1});
  CHECK(limits("runtime: {prefetch: 20, sampler_threads: 30}", 4) == std::vector<std::size_t>{21, 4, 0});
}

TEST_CASE("pushdown is chosen where it is possible, and refused where it is not") {
  const auto pushdown = [](const std::string& text, const DatasetShape& shape) {
    return Resolved(read(text), random_dataset(shape), *make_cpu_backend())
        .experiment.runtime.pushdown.value();
  };
  CHECK(pushdown("", {}));
  CHECK_FALSE(pushdown("", {.sparse_width = 3}));
  CHECK_FALSE(pushdown("model: {input_dropout: 0.1}", {}));
  CHECK_FALSE(pushdown("model: {type: gat}", {}));
  CHECK_THROWS_AS(pushdown("runtime: {pushdown: true}\nmodel: {aggregator: max}", {}), ConfigError);
  CHECK_THROWS_AS(pushdown("runtime: {pushdown: true}", {.sparse_width = 3}), ConfigError);
}

}  // namespace gnntrain::testing
