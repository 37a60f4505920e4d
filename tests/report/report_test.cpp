#include <doctest/doctest.h>

#include "base/number_text.h"
#include "report/analysis.h"
#include "report/op_work.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "task/nodes/node_task.h"

namespace gnntrain::testing {
namespace {

// Ten seconds in which each stage's CPU time is its busy time.
Usage usage_of(double sample, double gather, double compute, double other = 0) {
  return {.wall = 10,
          .process_cpu = sample + gather + compute,
          .steps = 100,
          .sample = {.busy = sample, .blocked = 5, .cpu = sample},
          .gather = {.busy = gather, .blocked = 5, .cpu = gather},
          .compute = {.busy = compute, .starved = 10 - compute - other, .cpu = compute},
          .other = other,
          .ready_at_steps = 150};
}

}  // namespace

TEST_CASE("with every thread busy, the costliest stage is the bottleneck, even if the trainer never waits") {
  CHECK(judge(usage_of(1, 2, 7), 1).bottleneck == "compute");
  CHECK(judge(usage_of(6, 1, 3), 1).bottleneck == "sample");
  CHECK(judge(usage_of(5, 24, 10), 4).bottleneck == "gather");
}

TEST_CASE("with threads to spare, the bottleneck is what the trainer waits for") {
  CHECK(judge(usage_of(5, 24, 10), 16).bottleneck == "compute");
  CHECK(judge(usage_of(7, 3, 8), 16).bottleneck == "sample");
  CHECK(judge(usage_of(3, 7, 8), 16).bottleneck == "gather");
  CHECK(judge(usage_of(1, 1, 2, 7), 16).bottleneck == "other");
}

TEST_CASE("the disk is the bottleneck where its faults explain the stages' time, and only there") {
  const auto with_faults = [](std::uint64_t faults, double gather_cpu) {
    Usage usage = usage_of(1, 8, 1);
    usage.gather.cpu = gather_cpu;
    usage.disk_faults = faults;
    return usage;
  };
  const Verdict verdict = judge(with_faults(50'000, 1), 1);
  CHECK(verdict.bottleneck == "disk");
  CHECK(contains(verdict.sentence, "500 pages"));
  CHECK(contains(verdict.sentence, "70%"));
  CHECK(judge(with_faults(1'000, 1), 1).bottleneck == "disk");    // A slow disk.
  CHECK(judge(with_faults(400'000, 8), 1).bottleneck == "disk");  // One so fast that faults are CPU time.
  CHECK(judge(with_faults(0, 1), 1).bottleneck == "gather");      // Other processes had the core.
  CHECK(judge(with_faults(200, 1), 1).bottleneck == "gather");
  CHECK(judge(with_faults(50'000, 8), 1).bottleneck == "gather");

  Usage hidden = usage_of(5, 24, 10);
  hidden.gather.cpu = 1;
  hidden.disk_faults = 50'000;
  CHECK(judge(hidden, 16).bottleneck == "compute");

  Outcome outcome = {.threads = 1, .cpus = 4, .usage = with_faults(50'000, 1), .page_faults = {0, 50'000}};
  std::string findings;
  for (const Finding& finding : find_all(outcome, {}, 0)) findings += finding.text + '\n';
  CHECK(contains(findings, "Give the job more memory"));
  CHECK(contains(findings, "went unused: the stages waited for the disk"));
  CHECK(advise({.outcome = outcome}).empty());

  outcome.warm_up = {.wall = 1, .steps = 3, .disk_faults = 50'000};
  CHECK(judge(outcome.settled(), 1).bottleneck == "gather");
}

TEST_CASE("on a busy machine, where every stage waits for a core, the longest is still the bottleneck") {
  const auto bottleneck = [](Usage usage, std::size_t threads) {
    for (double* cpu : {&usage.process_cpu, &usage.sample.cpu, &usage.gather.cpu, &usage.compute.cpu})
      *cpu /= 3;
    return judge(usage, threads).bottleneck;
  };
  CHECK(bottleneck(usage_of(3, 2, 5), 1) == "compute");
  CHECK(bottleneck(usage_of(6, 1, 3), 1) == "sample");
  CHECK(bottleneck(usage_of(2, 1, 7), 2) == "compute");
  CHECK(bottleneck(usage_of(2, 9, 7), 2) == "gather");
}

TEST_CASE("with a GPU, its own clocks decide, and a run that waits for launches is named as such") {
  const auto bottleneck = [](double trainer_busy, GpuUsage gpu) {
    Usage usage = usage_of(9, 4, trainer_busy);
    usage.gpu = gpu;
    return judge(usage, 16).bottleneck;
  };
  CHECK(bottleneck(3, {.computing = 9.5, .copying = 1, .issuing = 2}) == "compute");
  CHECK(bottleneck(3, {.computing = 4, .copying = 1, .issuing = 2}) == "sample");
  CHECK(bottleneck(9.5, {.computing = 4, .copying = 9, .issuing = 2}) == "transfer");
  CHECK(bottleneck(9.8, {.computing = 9.5, .copying = 1, .issuing = 9.3}) == "launch");
}

TEST_CASE("the report shows each stage's time, the queue, the warm-up and the hops") {
  RunSummary run = {.data = make_node_task({}, random_dataset({}))->counts()};
  run.outcome.threads = run.outcome.queue_capacity = 2;
  run.outcome.usage = usage_of(1, 22, 8);
  run.outcome.warm_up = {.wall = 0.9, .steps = 3};
  run.outcome.batch = {{1024, 12'000, std::nullopt}, {15'000, 120'000}};
  const std::string text = utilization_text(run, {.verdict = judge(run.outcome.usage, 2)});
  for (const char* part :
       {"sample  |###---------------            |    10%        0%       50%",
        "gather  |##############################|   220%",
        "compute |########################......|    80%       20%", "1.5 of 2 ready",
        "94 ms in steady state, 300 ms in warm-up (3 steps)", "15,000 edges, 12,000 nodes",
        "120,000 edges, reduced in gather", "The bottleneck is gather", "No setting is predicted"}) {
    CHECK_MESSAGE(contains(text, part), text);
  }
}

TEST_CASE("ops of one kind and layer share a row, with the rate of their work") {
  using Kind = OpLabel::Kind;
  const std::vector<OpRow> rows = op_rows({.batch = {{1000, 5000}, {20'000}},
                                           .ops = {{{Kind::linear, 1, 1, 0, 0, 0, 100, 50}, {0.001}},
                                                   {{Kind::linear, 1, 0, 0, 0, 0, 100, 50, 0, true}, {0.001}},
                                                   {{Kind::aggregate, 1, 0, 0, 0, 0, 0, 50}, {0.002}}}});
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].name == "layer 1 linear");
  CHECK(rows[0].share == doctest::Approx(0.5));
  CHECK(rows[0].gflops.value() == doctest::Approx((2 * 5000 + 3 * 1000) * 2.0 * 100 * 50 / 0.002 / 1e9));
  CHECK_FALSE(rows[0].gigabytes_per_second);
  CHECK(rows[1].gigabytes_per_second.value() == doctest::Approx(21'000.0 * 50 * 4 / 0.002 / 1e9));
}

TEST_CASE("numbers are written for people") {
  CHECK(grouped(999) == "999");
  CHECK(grouped(1234567) == "1,234,567");
  CHECK(counted(1, "step") == "1 step");
  CHECK(counted(7, "class") == "7 classes");
  CHECK(duration_text(0.00042) == "0.42 ms");
  CHECK(duration_text(125) == "2 min 5 s");
  CHECK(duration_text(4330) == "1 h 12 min");
}

}  // namespace gnntrain::testing
