// What a running program takes of its host, as /proc shows it.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

#include "base/limits.h"
#include "cli/job.h"
#include "support/click_files.h"
#include "support/pyarrow.h"

namespace gnntrain::testing {
namespace {

std::vector<std::size_t> numbers_in(const std::string& text) {
  std::istringstream words(text);
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; words >> number;) numbers.push_back(number);
  return numbers;
}

// Trains for 100 ticks of CPU time, and counts the threads that took more than two of them.
std::size_t busy_threads(const Workplace& place, const std::string& arguments,
                         const std::string& before = "") {
  const Reply reply = place.run(arguments + R"( train.epochs=1000000000 --overwrite &
        until [ $(awk '{print $14 + $15}' /proc/$!/stat) -ge 100 ] || ! kill -0 $!; do sleep 0.05; done
        awk '{print $14 + $15}' /proc/$!/task/*/stat > ticks; kill -KILL $!; wait $!; [ $? = 137 ])",
                                before);
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  return static_cast<std::size_t>(
      std::ranges::count_if(numbers_in(place.read("ticks")), [](std::size_t ticks) { return ticks > 2; }));
}

// `heavy` has long steps: on a busy host, the main thread ends a short one before any other gets a CPU.
void check_thread_budgets(const Workplace& place, const std::string& arguments, const std::string& heavy) {
  const CpuMask mask = affinity_mask();
  std::size_t cpu = 0;
  while (!mask[cpu]) ++cpu;
  CHECK(busy_threads(place, arguments, fmt::format("taskset -c {}", cpu)) == 1);
  CHECK(busy_threads(place, arguments + " runtime.threads=1 runtime.sampler_threads=4") == 1);
  CHECK(busy_threads(place, arguments + " runtime.threads=3") <= 3);
  const std::size_t busy = busy_threads(place, heavy + " runtime.threads=3");
  CHECK(busy > 1);
  CHECK(busy <= 3);
}

}  // namespace

TEST_CASE("no more threads are busy than the affinity mask or runtime.threads allows") {
  check_thread_budgets(Workplace(), "small.yaml model.hidden=256",
                       "small.yaml model.hidden=2048 model.layers=3");
}

TEST_CASE("reading Parquet takes no threads beyond the budget" * needs_pyarrow()) {
  const Workplace place;
  write_click_files(place);
  place.write("many.csv", click_rows(0, 50000));
  run_pyarrow(place, R"(
from pyarrow import csv
pq.write_table(csv.read_csv('many.csv'), 'many.parquet', row_group_size=2000, compression='gzip')
)");
  const std::string arguments =
      "rows.yaml data.rows.train=many.parquet train.batch_size=2000 data.cache=false";
  check_thread_budgets(place, arguments, arguments);
}

#ifndef __SANITIZE_ADDRESS__
// Pages of a mapped file are held once for all processes, so a copy would show as anonymous memory.
TEST_CASE("neither ranks nor sampler threads copy the features" * needs_mpi()) {
  constexpr std::size_t kFeatureKilobytes = std::size_t{40000} * 800 * sizeof(float) / 1024;
  const Job job;
  REQUIRE(job.run("generate --nodes 40000 --edges 200000 --features 800 --classes 4 --out wide").status == 0);
  const Reply reply = job.run(
      R"(small.yaml data.path=wide data.cache_dir=cache runtime.threads=4 runtime.sampler_threads=4 \
        sampler.fanout=[3,3] train.epochs=1000000000 train.eval_every=never output.checkpoint_every=200 &
        until [ -e runs/small/checkpoint/0.safetensors ] || ! kill -0 $!; do sleep 0.01; done
        for id in $(cat id0 id1); do awk '/^Rss(Anon|File|Shmem)/ {print $2}' /proc/$id/status; done > held
        kill -USR1 $(cat id0); wait $!)",
      fmt::format("{} -n 2 {}", kMpirun, kNoteId));
  REQUIRE_MESSAGE(reply.status == 75, reply.err);
  const std::vector<std::size_t> held = numbers_in(job.read("held"));
  REQUIRE(held.size() == 6);
  for (const std::size_t first : {0U, 3U}) {
    CHECK(held[first] < kFeatureKilobytes / 2);
    CHECK(held[first + 1] + held[first + 2] > kFeatureKilobytes / 2);
  }
}
#endif

}  // namespace gnntrain::testing
