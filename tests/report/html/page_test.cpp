#include <fmt/core.h>

#include "base/utf8.h"
#include "example_runs.h"

namespace gnntrain::testing {
namespace {

void expect_in_order(std::string_view page, std::initializer_list<std::string_view> parts) {
  CHECK_FALSE(contains(page, "nan%"));
  CHECK_FALSE(contains(page, "inf%"));
  for (const std::string_view part : parts) {
    INFO(std::string(part));
    REQUIRE(contains(page, part));
    page.remove_prefix(page.find(part));
  }
}

}  // namespace

TEST_CASE("a page goes from the verdict to the config") {
  expect_in_order(ExampleRuns().page(), {"The bottleneck is compute: the one",
                                         "left idle",
                                         ">runtime.threads=2<",
                                         "1.8× as fast",
                                         ">&#39;sampler.fanout=[15,10,2]&#39; runtime.prefetch=4<",
                                         "changes results",
                                         "changes rounding",
                                         "By extrapolation",
                                         "0.7312",
                                         "<b>20%</b> busy",
                                         "<b>70%</b> blocked",
                                         "in steady state",
                                         "121,000 edges, 88,100 nodes",
                                         "layer 1 linear",
                                         "140 GFLOP/s",
                                         "sample inside",
                                         "worker 1",
                                         "best epoch (3)",
                                         "validation: 0.7500 at epoch 3",
                                         "3 of 4, the best by accuracy",
                                         "[15, 10, 5]"});
}

TEST_CASE("scores from sampled neighbours are not called exact") {
  const ExampleRuns example;
  CHECK(contains(example.page(), "The others are exact."));
  example.write("a/result.json", R"({"evaluation": "sampled"})");
  CHECK_FALSE(contains(example.page(), "are exact"));
}

TEST_CASE("empty advice means that nothing helps") {
  const ExampleRuns example;
  example.write("a/utilization.json", R"({"verdict": "It is fine.", "advice": []})");
  expect_in_order(example.page(), {"It is fine.", "No change of settings is predicted to help"});
}

TEST_CASE("the page of a run that lacks files says what happened and what to do") {
  const ExampleRuns example;
  example.remove("a/utilization.json");
  expect_in_order(example.page(),
                  {"no utilization report", "a/config.yaml", "--report-utilization", "68% computing"});
  example.remove("a/result.json");
  expect_in_order(example.page(), {"unfinished", "after epoch 4", "the best so far"});
  example.write("a/checkpoint/last-good.safetensors", "");
  example.write("a/metrics.jsonl", "");
  expect_in_order(example.page(), {"failed before the end of its first epoch", "[15, 10, 5]"});
}

TEST_CASE("one epoch without validation, nulls and zeros give a page") {
  const ExampleRuns example;
  example.write("a/metrics.jsonl", R"({"epoch": 1, "train": {"loss": 0, "accuracy": null}, "val": null})");
  example.write("a/result.json", R"({"val": null, "test": null, "examples_per_second": 0})");
  example.write("a/utilization.json",
                R"({"wall_seconds": 0, "steps": 0, "stages": {"sample": {"busy_seconds": 0}},
      "ops": [null], "advice": [{}], "findings": [null], "timeline": {"seconds": 0, "tracks": [{"spans": [{}]}]}})");
  expect_in_order(example.page(), {"training: 0.0000 at epoch 1", "without validation"});
  CHECK_FALSE(contains(example.page(), "best epoch"));
  expect_in_order(example.page({"a", "a"}), {"2 runs compared", "The configs are the same"});
}

TEST_CASE("several runs are compared with the first") {
  const ExampleRuns example;
  example.add("b");
  example.edit("b/config.yaml", "threads: 1", "threads: 2");
  example.edit("b/result.json", "9930.0", "19860.0");
  expect_in_order(example.page({"a", "b"}),
                  {"runtime.threads=1", "runtime.threads=2", "<strong>19,860<", "2.00×", "Config differences",
                   "runtime.threads", "validation loss", "<polyline class=\"n1", "<polyline class=\"n2",
                   "Config in common"});
}

TEST_CASE("users' text stays text") {
  const ExampleRuns example;
  example.add("<x>\xFF");
  example.edit("<x>\xFF/config.yaml", "seed: 0", "<x>: \"<x>\xFF\"");
  for (const char* text : {"The bottleneck", "One of", "runtime.threads=2", "A second", "layer 1", "By extra",
                           "worker 1", "wait for a"}) {
    example.edit("<x>\xFF/utilization.json", text, "\\\"><x>\xFF");
  }
  for (const std::string& page : {example.page({"<x>\xFF"}), example.page({"a", "<x>\xFF"})}) {
    CHECK(is_utf8(page));
    CHECK(contains(page, "&#60;x&#62;\uFFFD"));
    CHECK_FALSE(contains(page, "<x"));
  }
}

TEST_CASE("a page stays small for 100,000 epochs and a crowded timeline") {
  const ExampleRuns example;
  std::string lines, spans;
  for (int epoch = 1; epoch <= 100'000; ++epoch) {
    lines += fmt::format(R"({{"epoch":{0},"train":{{"loss":{1}}},"val":{{"accuracy":0.{1}}}}})"
                         "\n",
                         epoch, epoch % 997);
  }
  example.write("a/metrics.jsonl", lines);
  CHECK(example.page().size() < 40'000);
  for (int span = 0; span < 20'000; ++span)
    spans += fmt::format(R"({{"name":"sample","start":{},"seconds":1}},)", span);
  example.write("a/metrics.jsonl", "");
  example.write("a/utilization.json",
                R"({"timeline":{"seconds":20000,"tracks":[{"spans":[)" + spans + "null]}]}}");
  CHECK(example.page().size() < 250'000);
  CHECK(contains(example.page(), "The first 33 min 20\u00A0s of 5 h 33\u00A0min."));
}

}  // namespace gnntrain::testing
