#include <filesystem>

#include "cli/workplace.h"
#include "experiment/memory_limit.h"
#include "support/disk_folder.h"

namespace gnntrain::testing {
namespace {

TEST_CASE_FIXTURE(Workplace,
                  "a plan above the limit stops the run before it trains, and says what to change") {
  const std::string wide = "small.yaml runtime.memory_limit=64MB model.layers=3 model.hidden=2048";
  expect_failure(wide, 4, "runtime.memory_limit is 64 MB");
  CHECK(contains(read("err"), "for weights"));
  CHECK(!std::filesystem::exists(*this / "runs/small/config.yaml"));
  const Reply checked = run("check " + wide);
  CHECK(checked.status == 4);
  CHECK(contains(checked.out, "weights"));
  CHECK(run("small.yaml runtime.memory_limit=64MB").status == 0);
  expect_failure("small.yaml runtime.memory_limit=16", 2, "a size such as");
}

TEST_CASE("the cgroup's limit applies unless runtime.memory_limit is lower") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/\n");
  root.write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/memory.max", "10485760\n");
  const MemoryPlan plan = {{{"weights", 1 << 20, "shrink"}, {"batches", 20 << 20, "lower"}}, 1 << 30};
  const auto refusal = [&](std::uint64_t set) {
    return error_text<ResourceError>(
        [&] { check_fits(plan, memory_limit({.memory_limit = set}, kOneRank, root.path())); });
  };
  CHECK(contains(refusal(1 << 30), "at least 21 MB of memory, but the cgroup's limit is 10 MB"));
  CHECK(contains(refusal(1 << 30), "for batches (20 MB), lower\n"));
  CHECK(contains(refusal(5 << 20), "runtime.memory_limit is 5 MB"));
}

TEST_CASE("a plan and a limit that round alike are given in bytes") {
  const MemoryPlan plan = {{{"weights", (1 << 20) + 1, "shrink"}}};
  CHECK(contains(error_text<ResourceError>([&] {
                   check_fits(plan, {1 << 20, "the limit", "raise it"});
                 }),
                 "1,048,577 bytes of memory, but the limit is 1,048,576 bytes"));
}

// The held-out run needs 40 MB, and the refit 49.
TEST_CASE_FIXTURE(Workplace, "a refit that would not fit stops the run before it trains") {
  REQUIRE(run("generate --nodes 4000 --edges 40000 --features 8 --classes 3 --out large").status == 0);
  write("refit.yaml",
        "data: {path: large, cache: false}\nmodel: {hidden: 1024}\nsampler: {fanout: [1, 1]}\n"
        "eval: {fanout: [1, 1]}\nruntime: {threads: 1}\ntrain: {epochs: 1, batch_size: all, refit: true}\n");
  expect_failure("refit.yaml runtime.memory_limit=44MB", 4, "the refit needs at least");
  CHECK_FALSE(std::filesystem::exists(*this / "runs/refit/config.yaml"));
  CHECK(run("check refit.yaml runtime.memory_limit=44MB").status == 4);
  CHECK(contains(run("check refit.yaml").out, "in the refit"));

  CHECK(contains(run("refit.yaml runtime.memory_limit=55MB output.dir=close").err, "to plan the refit"));
  CHECK_FALSE(contains(run("refit.yaml output.dir=roomy").err, "to plan the refit"));
  CHECK((read("close/model.safetensors") == read("roomy/model.safetensors")));
}

TEST_CASE("runtime.memory_limit stands in for the memory that the machine says it has") {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 10240 kB\nSwapTotal: 0 kB\n");
  const MemoryPlan plan = {{{"weights", 20 << 20, "shrink"}}};
  const std::string refusal =
      error_text<ResourceError>([&] { check_fits(plan, memory_limit({}, kOneRank, root.path())); });
  CHECK(contains(refusal, "the machine's memory is 10 MB"));
  CHECK(contains(refusal, "set runtime.memory_limit"));
  CHECK_NOTHROW(check_fits(plan, memory_limit({.memory_limit = 1 << 30}, kOneRank, root.path())));
}

TEST_CASE_FIXTURE(Workplace, "a run is not refused at the memory that it was measured to use") {
  REQUIRE(run("generate --nodes 30000 --edges 600000 --features 32 --classes 4 --out large").status == 0);
  for (const std::string keys :
       {"model.hidden=256 model.layers=3", "model.hidden=128 model.type=gcn train.batch_size=all"}) {
    const std::string arguments = "small.yaml data.path=large train.max_steps=2 --overwrite --json " + keys;
    const std::string result = run(arguments).out;
    const std::size_t peak = std::stoul(result.substr(result.find(':', result.find("peak_memory_mb")) + 1));
    CHECK(run(arguments + " runtime.memory_limit=" + std::to_string(peak) + "MB").status == 0);
#ifndef __SANITIZE_ADDRESS__
    CHECK(run(arguments + " runtime.memory_limit=" + std::to_string(peak / 3) + "MB").status == 4);
#endif
  }
}

#ifndef __SANITIZE_ADDRESS__
// The limit on the data segment counts all memory that the process can write but for shared files. It is 64
// MB, as is a container's /dev/shm, and the features take 122 MB.
TEST_CASE_FIXTURE(Workplace, "features larger than memory train, in the importing run too") {
  REQUIRE(run("generate --nodes 40000 --edges 200000 --features 800 --classes 4 --out wide").status == 0);
  const DiskFolder cache;
  const std::string arguments =
      "small.yaml data.path=wide runtime.memory_limit=64MB runtime.threads=1 train.max_steps=3 "
      "train.eval_every=never --overwrite data.cache_dir=" +
      cache.path().string() + " ";
  for (const char* keys : {"data.cache=false", "", "", "data.normalize=standard", "data.normalize=standard",
                           "data.normalize=row data.feature_dtype=float16"}) {
    const Reply reply = run(arguments + keys, "ulimit -d 65536;");
    CHECK_MESSAGE(reply.status == 0, std::string(keys), ": ", reply.err);
  }
  expect_failure(arguments + "data.normalize=standard data.cache=false", 4, "let the data be mapped");
}
#endif

}  // namespace
}  // namespace gnntrain::testing
