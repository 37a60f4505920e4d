// The real program, as a scheduler treats it.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>
#include <sstream>

#include "base/clocks.h"
#include "cli/workplace.h"
#include "doctor/numbers.h"
#include "train/checkpoint.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Ends a command: runs it in the background, and sends it `signal` once `file` exists. A shell would have
// it ignore SIGINT there, so put kWithSignals before it.
constexpr const char* kWithSignals = "env --default-signal";
std::string then_send(const std::string& signal, const std::string& file) {
  return fmt::format(" & until [ -e {} ] || ! kill -0 $!; do sleep 0.01; done; kill -{} $!; wait $!", file,
                     signal);
}

std::vector<json> scores_by_epoch(const Workplace& place, const std::string& run) {
  std::istringstream lines(place.read(run + "/metrics.jsonl"));
  std::vector<json> scores;
  for (std::string line; std::getline(lines, line);) {
    const json record = json::parse(line);
    scores.push_back({record["epoch"], record["steps"], record["train"], record["val"]});
  }
  return scores;
}

}  // namespace

TEST_CASE("killed 50 times at random moments, a run ends with the bytes and the metrics of an unbroken one") {
  const Workplace place;
  const std::string command = "small.yaml train.epochs=30 output.checkpoint_every=1 --resume -q";
  const Stopwatch watch;
  REQUIRE(place.run(command + " output.dir=whole").status == 0);
  double span = watch.seconds() / 4;
  Numbers numbers(1);
  for (int kills = 0; kills < 50;) {
    fs::remove_all(place / "runs");
    // However slow or fast the machine has become, some runs are killed and each gets to its end.
    span /= 2;
    for (int status = 137; status != 0; span *= 1.1) {
      status = place
                   .run(command, fmt::format("timeout --foreground --preserve-status -s KILL {:.6f}",
                                             span * (1 + numbers.below(100)) / 50 + 1e-4))
                   .status;
      REQUIRE((status == 0 || status == 137));
      kills += status == 137 ? 1 : 0;
    }
    CHECK((place.read("runs/small/model.safetensors") == place.read("whole/model.safetensors")));
    CHECK(scores_by_epoch(place, "runs/small") == scores_by_epoch(place, "whole"));
    span /= 2;
  }
}

TEST_CASE("each stop signal saves and exits with 75, and so does train.max_time") {
  const Workplace place;
  const std::string command = "small.yaml train.epochs=1000000000 --overwrite";
  for (const std::string signal : {"TERM", "INT", "USR1", "HUP"}) {
    const Reply reply = place.run(command + " output.checkpoint_every=7 output.dir=" + signal +
                                      then_send(signal, signal + "/checkpoint/0.safetensors"),
                                  kWithSignals);
    CHECK(reply.status == 75);
    const std::uint64_t saved = load_checkpoint(RunFolder(place / signal, true)).value().position.steps;
    CHECK(contains(reply.err, fmt::format("stopped by SIG{} after step {};", signal, saved)));
    CHECK_FALSE(fs::exists(place / signal / "result.json"));
  }
  place.expect_failure(command + " train.max_time=1s -q", 75, "stopped by train.max_time");
  place.expect_failure("small.yaml", 2, "add --resume");
}

TEST_CASE("a resume refuses other settings and other data, and survives a full disk") {
  const Workplace place;
  const std::string command = "small.yaml model.hidden=512 output.checkpoint_every=5 --resume";
  place.write("runs/small/checkpoint/.gnntrain-0123.tmp", "left by a kill");
  REQUIRE(place.run(command + " train.lr=1e30 train.optimizer=sgd output.dir=diverged").status == 1);
  CHECK_FALSE(fs::exists(place / "diverged/checkpoint/0.safetensors"));

  const std::string endless = command + " train.epochs=1000000000";
  REQUIRE(
      place.run(endless + then_send("TERM", "runs/small/checkpoint/1.safetensors"), kWithSignals).status ==
      75);
  CHECK_FALSE(fs::exists(place / "runs/small/checkpoint/.gnntrain-0123.tmp"));
  const std::array saved = {place.read("runs/small/checkpoint/0.safetensors"),
                            place.read("runs/small/checkpoint/1.safetensors")};
  place.expect_failure(endless + " train.lr=0.1 model.dropout=0", 2, "model.dropout was 0.5 and is now 0");
  place.expect_failure(endless + " data.normalize=row", 3, "in their features");
  place.expect_failure(endless + " --overwrite", 2, "excludes");
  const Reply full = place.run(endless + " runtime.threads=1 -q", "ulimit -f 64;");
  CHECK(full.status == 4);
  CHECK(contains(full.err, "checkpoint/"));
  CHECK((saved[0] == place.read("runs/small/checkpoint/0.safetensors")));
  CHECK((saved[1] == place.read("runs/small/checkpoint/1.safetensors")));
}

TEST_CASE("resuming a complete run changes nothing, and holds it to its requirements again") {
  const Workplace place;
  const std::string met = " 'output.require={test.accuracy: \">= 0.01\", val.loss: <99}'";
  REQUIRE(place.run("small.yaml output.checkpoint_every=2" + met).status == 0);
  CHECK_FALSE(fs::exists(place / "runs/small/checkpoint"));
  const std::string result = place.read("runs/small/result.json");
  CHECK(place.run("small.yaml --resume --json").out == result);
  place.expect_failure("small.yaml --resume train.epochs=9", 2, "train.epochs was 3 and is now 9");
  const std::string unmet = " 'output.require={test.accuracy: \"> 1\"}'";
  place.expect_failure("small.yaml --resume" + unmet, 5, "test.accuracy is 0.");
  CHECK(place.read("runs/small/result.json") == result);
  CHECK(place.run("small.yaml output.dir=low" + unmet).status == 5);
  CHECK(fs::exists(place / "low/result.json"));
  place.expect_failure("small.yaml 'output.require={test.acc: \"> 1\"}'", 2, "no score");
  place.expect_failure("small.yaml 'output.require={test.loss: 1}'", 2, "no bound");
  place.expect_failure("small.yaml train.eval_every=never" + unmet, 2, "never");
  place.expect_failure("small.yaml train.max_time=90", 2, "90s");
}

TEST_CASE("eval repeats a run's scores exactly, and refuses data that are encoded otherwise") {
  const Workplace place;
  const json result = json::parse(place.run("small.yaml --json data.normalize=standard output.dir=lr=1").out);
  const json scores = json::parse(place.run("eval lr=1 --json runtime.threads=1").out);
  CHECK(scores["val"] == result["val"]);
  CHECK(scores["test"] == result["test"]);
  CHECK(json::parse(place.run("eval lr=1 --json data.normalize=none").out) == scores);
  place.expect_failure("eval lr=1 model.hidden=3", 3, "convs.0");
  place.expect_failure("eval graph", 3, "not a run folder");
}

TEST_CASE("a sweep survives a failing run and an interruption, and sums up each setting") {
  const Workplace place;
  const std::string command =
      "sweep small.yaml train.optimizer=sgd --grid train.lr=0.1,1e30 --grid 'sampler.fanout=[2,2],3' --seeds "
      "2 --out \"it's\"";
  const Reply first = place.run(command);
  CHECK(first.status == 1);
  CHECK(contains(first.err, "4 of 8 runs failed"));
  CHECK(first.out == place.read("it's/summary.csv"));
  CHECK(contains(first.out, "\n0.1,\"[2,2]\",0."));
  CHECK(contains(first.out, ",2,0,0,"));
  CHECK(contains(first.out, "\n1e30,3,,,,,0,2,0,,,"));
  const std::string kept = "it's/train.lr=0.1+sampler.fanout=3/seed-1/result.json";
  const std::string result = place.read(kept);
  CHECK(json::parse(result)["seed"] == 1);
  CHECK(place.run(command).out == first.out);
  CHECK(place.read(kept) == result);

  const std::string endless = "sweep small.yaml train.epochs=1000000000 output.checkpoint_every=3 --out long";
  CHECK(place.run(endless + then_send("USR1", "long/base/seed-0/checkpoint/0.safetensors"), kWithSignals)
            .status == 75);
  CHECK(place.run(endless + " train.max_time=1s").status == 75);
  CHECK(contains(place.read("long/base/seed-0.log"), "resuming after step"));
  place.expect_failure("sweep small.yaml --grid model.hidden=8,x --out bad", 2, "model.hidden");
  CHECK_FALSE(fs::exists(place / "bad"));
}

TEST_CASE(
    "run folders of format 1 still open: one that stopped resumes, and a finished one gives its scores") {
  const Workplace place;
  fs::copy(source_folder() / "tests/fixtures/format-1", place / "old", fs::copy_options::recursive);
  const json finished = json::parse(place.read("old/finished/result.json"));
  const Reply resumed = place.run("old/stopped/config.yaml output.dir=old/stopped --resume --json");
  REQUIRE_MESSAGE(resumed.status == 0, resumed.err);
  CHECK(contains(resumed.err, "resuming after step"));
  for (const json& result :
       {json::parse(resumed.out), json::parse(place.run("eval old/finished --json").out)}) {
    CHECK(result["test"]["loss"].get<double>() ==
          doctest::Approx(finished["test"]["loss"].get<double>()).epsilon(1e-4));
  }
  CHECK(place.run("report old/stopped old/finished --out page.html").status == 0);
}

}  // namespace gnntrain::testing
