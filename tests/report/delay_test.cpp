// The real trainer, on a clock that moves only where a delay is planted.
#include <doctest/doctest.h>

#include "report/op_work.h"
#include "report/verdict.h"
#include "support/graphs.h"
#include "support/training_run.h"
#include "support/watched_backend.h"

namespace gnntrain::testing {

TEST_CASE("a delay in one stage makes it the bottleneck") {
  const Dataset dataset = random_dataset({.nodes = 400, .edges = 2000});
  for (const std::string slow : {"sample", "gather", "compute"}) {
    FakeTime time;
    const auto work = [&](const std::string& stage) {
      time.advance(std::chrono::milliseconds(stage == slow ? 100 : 1));
    };
    WatchedBackend backend;
    const CpuAccount* sampling = nullptr;
    backend.on_new_batch = [&] { sampling = CpuAccount::current(); };
    backend.on_staging_reserve = [&] { work(CpuAccount::current() == sampling ? "sample" : "gather"); };
    backend.on_loss = [&] { work("compute"); };
    const Outcome outcome = Run(small_experiment(), dataset, 1, &backend).outcome;
    const Usage usage = outcome.settled();
    CHECK(judge(usage, 1).bottleneck == slow);
    CHECK(usage.compute.busy + usage.compute.starved + usage.other == doctest::Approx(usage.wall));
    const std::vector<OpRow> ops = op_rows(outcome);
    REQUIRE(ops.size() == 1);
    CHECK(ops[0].name == "loss");
    CHECK(ops[0].seconds == doctest::Approx(slow == "compute" ? 0.1 : 0.001));
  }
}

TEST_CASE("work that threads could share is told from work that they could not, on one thread too") {
  FakeTime time;
  CpuAccount account;
  with_threads(1, [&] {
    const CpuAccount::Charge charge(&account);
    time.advance(std::chrono::seconds(3));
    parallel_for(10, [&](std::size_t) {
      parallel_for(2, [&](std::size_t) { time.advance(std::chrono::seconds(1)); });
    });
  });
  CHECK(to_seconds(account.total()) == 23);
  CHECK(to_seconds(account.serial()) == doctest::Approx(3 + 2));
}

}  // namespace gnntrain::testing
