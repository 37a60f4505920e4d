#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "base/clocks.h"
#include "base/limits.h"
#include "cli/job.h"
#include "dist/launcher.h"

namespace gnntrain::testing {
namespace {

const std::string kEndless = "small.yaml train.epochs=1000000000 output.checkpoint_every=5 ";

constexpr std::chrono::milliseconds kPollInterval{10};

// Sends one of three ranks `signal` once a checkpoint is saved.
Reply signal_rank(const Job& job, const std::string& arguments, const std::string& signal, int rank,
                  const std::string& before = "") {
  return job.run(fmt::format("{} & until [ -e runs/small/checkpoint/0.safetensors ] || ! kill -0 $!; do "
                             "sleep 0.01; done; kill -{} $(cat id{}); wait $!",
                             arguments, signal, rank),
                 fmt::format("{} {} -n 3 {}", before, kMpirun, kNoteId));
}

bool is_running(const Job& job, int rank) {
  std::ifstream file(fmt::format("/proc/{}/stat", std::stoi(job.read(fmt::format("id{}", rank)))));
  std::string line;
  return std::getline(file, line) && !contains(line, ") Z ");
}

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("a rank that is killed, or that falls silent, ends the job within 30 seconds" * needs_mpi()) {
  for (const std::string signal : {"KILL", "STOP"}) {
    const Job job;
    const Stopwatch watch;
    const Reply reply = signal_rank(job, kEndless + "runtime.features=sharded", signal, 1,
                                    signal == "STOP" ? "GNNTRAIN_RANK_TIMEOUT=4" : "");
    CHECK(reply.status != 0);
    if (signal == "STOP") CHECK_MESSAGE(contains(reply.err, "rank 1 is lost"), reply.err);
    // mpirun does not wait for the ranks that it kills.
    for (const int rank : {0, 1, 2}) {
      while (is_running(job, rank) && watch.seconds() < 30) std::this_thread::sleep_for(kPollInterval);
    }
    CHECK(watch.seconds() < 30);
  }
}

TEST_CASE("a job that succeeds leaves no process, and prints each line once" * needs_mpi()) {
  const Job job;
  const Reply reply = job.run("small.yaml", fmt::format("{} -n 3 {}", kMpirun, kNoteId));
  CHECK(reply.status == 0);
  CHECK(count_of(reply.err, "as one of 3 ranks") == 1);
  CHECK(count_of(reply.out, "Trained ") == 1);
  for (const int rank : {0, 1, 2}) CHECK_FALSE(is_running(job, rank));
}

TEST_CASE("no message is left unreceived at the end of a job" * needs_mpi()) {
  const Job job;
  const Reply reply = job.run("small.yaml train.epochs=1000000000 train.max_time=1s runtime.features=sharded",
                              fmt::format("{} -n 3 env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='{}'",
                                          kMpirun, (build_folder() / "tests/dist/mpi-ledger.so").string()));
  CHECK(reply.status == 75);
  CHECK_MESSAGE(contains(reply.err, "unreceived messages: 0\n"), reply.err);
}

TEST_CASE("a failing rank ends the job with its status, and the cause is told once" * needs_mpi()) {
  const Job job;
  const auto expect = [&](const Reply& reply, int status, const std::string& cause) {
    INFO(reply.err);
    CHECK(reply.status == status);
    CHECK(contains(reply.err, cause));
    CHECK(count_of(reply.err, "fix: ") == 1);
  };
  expect(job.launch_each({"small.yaml", "small.yaml data.path=absent"}), 3, "rank 1: ");
  expect(job.launch(3, "small.yaml model.hiden=3"), 2, "hiden");
  expect(job.launch(3, "small.yaml train.lr=1e30 train.optimizer=sgd output.dir=diverged"), 1, "not finite");
  expect(job.launch(2, "small.yaml output.dir=low 'output.require={test.accuracy: \"> 1\"}'"), 5,
         "test.accuracy");
  expect(job.launch_each({"small.yaml", "small.yaml train.lr=0.5"}), 2, "on rank 1 train.lr is 0.5");
  expect(job.launch_each({"small.yaml", "small.yaml data.normalize=row"}), 2,
         "on rank 1 data.normalize is row");
  expect(job.launch_each({"small.yaml", "small.yaml --baseline"}), 2, "on rank 1 --baseline is given");
  expect(job.launch(2, "- < small.yaml"), 2, "standard input");
}

TEST_CASE("ranks with other data, another model or another checkpoint are refused" * needs_mpi()) {
  const Job job;
  const auto expect = [&](const std::string& both, const std::string& first, const std::string& second,
                          const std::string& cause) {
    const Reply reply = job.launch_each({both + first, both + second});
    INFO(both, second, ": ", reply.err);
    CHECK(reply.status == 3);
    CHECK(contains(reply.err, fmt::format("rank 0 on {0} and rank 1 on {0} {1}", host_name(), cause)));
  };
  std::filesystem::copy(job / "graph", job / "stale");
  std::string features = job.read("graph/x.npy");
  features[features.size() - 2] ^= 1;
  job.write("stale/x.npy", features);
  REQUIRE(job.run("generate --nodes 600 --edges 6000 --features 8 --classes 4 --out narrow").status == 0);
  std::filesystem::copy(job / "graph", job / "wide");
  job.write("wide/x.npy", job.read("narrow/x.npy"));
  for (const std::string both : {"small.yaml ", "small.yaml runtime.features=sharded "}) {
    for (const char* other : {"data.path=stale", "data.path=wide"})
      expect(both, "", other, "have different data, in their features");
  }

  for (const std::string run : {"a", "b"}) {
    const std::string own = fmt::format("small.yaml train.lr={} ", run == "a" ? 0.01 : 0.02);
    job.train(1, own, run);
    REQUIRE(job.run(own + "train.max_time=0s output.dir=stopped-" + run).status == 75);
  }
  expect("small.yaml ", "--warm-start a", "--warm-start b", "have not read the same model");
  expect("small.yaml ", "--warm-start a", "", "have not read the same model");
  std::filesystem::copy(job / "a", job / "c", std::filesystem::copy_options::recursive);
  job.write("c/model.safetensors", job.read("b/model.safetensors"));
  expect("eval ", "a", "c", "have not read the same model");
  expect("small.yaml train.lr=0.01 --resume ", "output.dir=stopped-a", "output.dir=stopped-b",
         "do not see the same run");
}

TEST_CASE("a call of MPI that never returns ends the job, and says where it stood" * needs_mpi()) {
  const Job job;
  const auto stall = [&](const char* call, int seconds) {
    return job.run(
        "small.yaml --overwrite",
        fmt::format("GNNTRAIN_RANK_TIMEOUT={} {} -n 2 env ASAN_OPTIONS=verify_asan_link_order=0 "
                    "STALLED_CALL={} LD_PRELOAD='{}'",
                    seconds, kMpirun, call, (build_folder() / "tests/dist/mpi-stall.so").string()));
  };
  const auto expect = [&](const Reply& reply, const char* cause) {
    INFO(reply.err);
    CHECK(reply.status == 1);
    CHECK(contains(reply.err, cause));
  };
  expect(stall("MPI_Init_thread", 1), "for the others to start");
  expect(stall("MPI_Comm_dup", 3), "could not connect to the others");
  expect(stall("MPI_Improbe", 4), "stuck in MPI");
  const Reply last = stall("MPI_Finalize", 4);
  CHECK_MESSAGE(contains(last.err, "could not disconnect"), last.err);
  CHECK(std::filesystem::exists(job / "runs/small/result.json"));

  const Reply reply = job.launch(2, "small.yaml", "GNNTRAIN_RANK_TIMEOUT=5m");
  CHECK(reply.status == 2);
  CHECK(contains(reply.err, "GNNTRAIN_RANK_TIMEOUT is `5m`"));
}

TEST_CASE("tasks that MPI does not find are refused, unless they are separate runs") {
  const Workplace place;
  const Reply reply = place.run("small.yaml", "SLURM_STEP_NUM_TASKS=4");
  CHECK(reply.status == 4);
  CHECK(contains(reply.err, "4 tasks were started, but MPI finds 1"));
  CHECK(place.run("small.yaml", "SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1").status == 4);
  CHECK(place.run("small.yaml", "SLURM_STEP_NUM_TASKS=4 GNNTRAIN_RANKS=off").status == 0);
  CHECK(place.run("small.yaml --overwrite", "SLURM_NTASKS=4").status == 0);
}

TEST_CASE("a signal to any one rank saves all at one step, and other ranks go on from there" * needs_mpi()) {
  const std::string run = "small.yaml train.epochs=60 train.batch_size=20 train.lr=1e-4 ";
  const Job job;
  const Reply stopped =
      signal_rank(job, run + "output.checkpoint_every=3 runtime.features=sharded", "USR1", 2);
  REQUIRE_MESSAGE(stopped.status == 75, stopped.err);
  CHECK(count_of(stopped.err, "stopped by SIGUSR1") == 1);
  for (const char* copy : {"two", "one"})
    std::filesystem::copy(job / "runs/small", job / copy, std::filesystem::copy_options::recursive);

  job.train(3, run + "runtime.features=sharded", "whole");
  REQUIRE(job.launch(3, run + "--resume").status == 0);
  CHECK((job.read("runs/small/model.safetensors") == job.read("whole/model.safetensors")));
  REQUIRE(job.launch(2, run + "--resume output.dir=two").status == 0);
  job.check_same_losses("whole", "two");
  REQUIRE(job.run(run + "--resume output.dir=one runtime.features=host").status == 0);
  job.check_same_losses("whole", "one");
}

TEST_CASE("ranks divide the CPUs, and one that is bound to a core says so" * needs_mpi()) {
  const Job job;
  job.train(2, "small.yaml --report-utilization", "run");
  const nlohmann::json report = job.read_json("run/utilization.json");
  REQUIRE(report["ranks"].size() == 2);
  for (const nlohmann::json& rank : report["ranks"])
    CHECK(rank["threads"] == std::max<std::size_t>(available_cpus() / 2, 1));
  if (affinity_cpus() == 1) return;
  std::size_t cpu = 0;
  while (!affinity_mask()[cpu]) ++cpu;
  CHECK(
      contains(job.launch(2, "small.yaml", fmt::format("taskset -c {} env", cpu)).err, "bound to one core"));
}

}  // namespace gnntrain::testing
