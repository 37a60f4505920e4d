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
  expect(job.launch_each({"small.yaml", "small.yaml data.normalize=row"}), 3,
         "different data, in their features");
  expect(job.launch(2, "- < small.yaml"), 2, "standard input");
}

TEST_CASE("tasks that MPI does not find are refused, unless they are separate runs") {
  const Workplace place;
  const Reply reply = place.run("small.yaml", "SLURM_STEP_NUM_TASKS=4");
  CHECK(reply.status == 4);
  CHECK(contains(reply.err, "4 tasks were started, but MPI finds 1"));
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
