// Imports under a memory limit that their edges exceed.
#include <filesystem>

#include "cli/each_task.h"
#include "cli/timed_shop.h"
#include "support/disk_folder.h"
#include "support/numpy_files.h"
#include "support/pyarrow.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSpillNodes = 2000;
constexpr std::size_t kSpillEdges = 120'000;
constexpr const char* kTinyLimit = " runtime.memory_limit=1MB";
// AddressSanitizer would hold on to what is freed, and that counts against the limit.
constexpr const char* kNoQuarantine = "ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0";
constexpr const char* kSaysItSpills = "go to scratch files";

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().filename() != "lock" && entry.path().filename() != "whole")
      files.push_back(entry.path());
  }
  return files;
}

// Returns what the import under the limit logged.
std::string check_same_cache(const Workplace& place, const std::string& arguments) {
  CAPTURE(arguments);
  std::vector<std::string> entries;
  Reply reply;
  for (const std::string limit : {"", kTinyLimit}) {
    const DiskFolder cache;
    reply = place.run(fmt::format("prepare {} data.cache=true data.cache_dir={}{}", arguments,
                                  cache.path().string(), limit),
                      kNoQuarantine);
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    CHECK(contains(reply.err, kSaysItSpills) == !limit.empty());
    const std::vector<fs::path> files = files_under(cache.path());
    REQUIRE(files.size() == 1);
    entries.emplace_back(MappedFile(files[0]).text());
  }
  const bool are_same = entries[0] == entries[1];
  CHECK(are_same);
  return reply.err;
}

// Most edges lead to one node, and many of them repeat, some with the same time and features.
struct HubTables : Workplace {
  HubTables() {
    write("nodes.csv", table("id,x,label", kSpillNodes, [&](std::size_t at) {
            return fmt::format("n{},{},{}", at, numbers.below(100), numbers.below(3));
          }));
    write("edges.csv", table("source,target,w,time,size,kind", kSpillEdges, [&](std::size_t at) {
            const std::size_t source = numbers.below(kSpillNodes);
            const std::size_t target = at % 4 == 0 ? numbers.below(kSpillNodes) : 7;
            return fmt::format("n{},n{},{},{},{},k{}", source, target, at % 3, at % 5, at % 7, at % 2);
          }));
    write("tables.yaml",
          "data: {nodes: {path: nodes.csv, label: label}, edges: {path: edges.csv, features: []}}\n"
          "model: {hidden: 8}\ntrain: {max_steps: 3, eval_every: never}\n");
  }

  Numbers numbers{5};
};

TEST_CASE_FIXTURE(HubTables, "tables give the same cache when they are spilled") {
  const std::string features = " 'data.edges.features={size: number, kind: category}'";
  const std::string values = " data.edges.weight=w data.edges.time=time";
  write("few.csv", table("id,x,label", kSpillNodes - 100,
                         [](std::size_t at) { return fmt::format("n{0},{0},{1}", at, at % 2); }));
  REQUIRE(run("--version", "gzip -k edges.csv;").status == 0);
  for (const std::string& keys : std::vector<std::string>{
           "", "data.undirected=true", "data.edges.weight=w", "data.undirected=true" + values, features,
           "data.undirected=true" + values + features, "data.edges.path=edges.csv.gz",
           "data.nodes.path=few.csv data.edges.unknown_nodes=drop" + features,
           "data.nodes.path=few.csv data.edges.unknown_nodes=add"})
    check_same_cache(*this, "tables.yaml " + keys);

  write("typed.yaml",
        "data:\n  undirected: true\n  node_types: {user: {path: nodes.csv, label: label}, item: {}}\n"
        "  edge_types:\n"
        "    buys: {path: edges.csv, source_type: user, target_type: item, features: {size: number}}\n"
        "    knows: {path: edges.csv, source_type: user, target_type: user, weight: w, features: []}\n");
  check_same_cache(*this, "typed.yaml");
  write("links.yaml",
        "data: {edges: {path: edges.csv, time: time, features: []}, split: {by: time}}\n"
        "task: {type: link_prediction, repeats: true}\n");
  check_same_cache(*this, "links.yaml");
}

TEST_CASE("Parquet gives the same cache when it is spilled" * needs_pyarrow()) {
  const HubTables place;
  run_pyarrow(place, R"(
from pyarrow import csv
pq.write_table(csv.read_csv('edges.csv'), 'edges.parquet', row_group_size=20000)
)");
  check_same_cache(place, "tables.yaml data.edges.path=edges.parquet data.edges.weight=w");
}

TEST_CASE_FIXTURE(Shop, "tables with times give the same cache when they are spilled") {
  while (sales.size() < 40'000) sales.push_back(random_sale(sales.size(), 0));
  write_sales();
  for (const std::string& task : kTimedTasks) check_same_cache(*this, task + ".yaml");
}

TEST_CASE_FIXTURE(Workplace, "NumPy files give the same cache when they are spilled, and the same error") {
  Numbers numbers(6);
  std::vector<std::int64_t> ids(2 * kSpillEdges, 7);
  for (std::size_t at = 0; at < kSpillEdges + kSpillEdges / 4; ++at) ids[at] = numbers.below(600);
  write("graph/edge_index.npy", npy_integers(ids, {2, kSpillEdges}));
  check_same_cache(*this, "small.yaml");
  check_same_cache(*this, "small.yaml data.undirected=true");
  write("graph/edge_attr.npy", npy_floats(numbers.floats(2 * kSpillEdges), {kSpillEdges, 2}));
  check_same_cache(*this, "small.yaml data.undirected=true");

  fs::remove(*this / "graph/edge_attr.npy");
  ids[100'000] = ids[110'000] = 600;
  write("graph/edge_index.npy", npy_integers(ids, {2, kSpillEdges}));
  const DiskFolder cache;
  expect_failure("prepare small.yaml data.cache_dir=" + cache.path().string() + kTinyLimit, 3,
                 "edge 100000 has the source 600");
}

TEST_CASE_FIXTURE(HubTables,
                  "a disk that cannot take the scratch files is named, and nothing is left on it") {
  const DiskFolder cache;
  for (const std::string command : {"prepare ", ""}) {
    const Reply reply =
        run(command + "tables.yaml data.undirected=true data.cache_dir=" + cache.path().string() + kTinyLimit,
            "ulimit -f 1500;");
    INFO(reply.err);
    CHECK(reply.status == 4);
    CHECK(contains(reply.err,
                   cache.path().string() + ": error: the data does not fit in runtime.memory_limit"));
    CHECK(contains(reply.err, "cannot keep a scratch file of"));
    CHECK(contains(reply.err, "free some space or quota"));
    CHECK(files_under(cache.path()).empty());
  }
}

// Its 20 million edges take 76 MB in the cache.
struct LargeGraph : Workplace {
  LargeGraph() {
    constexpr std::size_t kEdges = 20'000'000;
    std::vector<std::uint16_t> ids(2 * kEdges);
    for (std::size_t at = 0; at < ids.size(); ++at)
      ids[at] =
          at >= kEdges && at % 4 != 0 ? 7 : static_cast<std::uint16_t>((at * 0x9E3779B97F4A7C15 >> 40) % 600);
    write("graph/edge_index.npy", npy("<u2", ids, {2, kEdges}));
  }

  DiskFolder cache;
  std::string job =
      "small.yaml runtime.threads=2 train.max_steps=3 train.eval_every=never sampler.fanout=[3,3]";
  std::string limited = job + " runtime.memory_limit=64MB data.cache_dir=" + cache.path().string();
};

TEST_CASE_FIXTURE(LargeGraph, "a signal leaves no scratch file") {
  for (const std::string signal : {"TERM", "KILL"}) {
    const Reply reply = run(fmt::format(R"(prepare {} &
        until ls -l /proc/$!/fd | grep -q '{}/[^/]* (deleted)' || ! kill -0 $!; do :; done
        kill -{} $!; wait $!)",
                                        limited, cache.path().string(), signal));
    CHECK_MESSAGE(reply.status == (signal == "TERM" ? 128 + SIGTERM : 128 + SIGKILL), reply.err);
    CHECK(files_under(cache.path()).empty());
  }
}

#ifndef __SANITIZE_ADDRESS__
// The limit on the data segment counts all memory that the process can write but for shared files.
TEST_CASE_FIXTURE(LargeGraph, "edges larger than memory are imported by the run that trains on them") {
  const char* real_limit = "ulimit -d 65536;";
  const Reply spilled = run(limited + " output.dir=spilled", real_limit);
  REQUIRE_MESSAGE(spilled.status == 0, spilled.err);
  CHECK(contains(spilled.err, "may have to wait for the disk"));
  const std::string unlimited = job + " data.cache=false output.dir=whole";
  CHECK(run(unlimited, real_limit).status == 4);
  REQUIRE(run(unlimited).status == 0);
  const bool are_same = read("spilled/model.safetensors") == read("whole/model.safetensors");
  CHECK(are_same);

  fs::remove_all(cache.path());
  const Reply prepared = run("prepare " + limited);
  const std::string_view words = "memory peaked at ";
  REQUIRE_MESSAGE(contains(prepared.err, words), prepared.err);
  CHECK(std::stoul(prepared.err.substr(prepared.err.find(words) + words.size())) <= 64);
}

TEST_CASE_FIXTURE(LargeGraph, "without a cache, edges larger than memory are refused") {
  expect_failure(limited + " data.cache=false", 4, "let the data be mapped");
}

TEST_CASE_FIXTURE(Workplace, "links that do not fit in memory are spilled, unless the model counts them") {
  REQUIRE(run("generate --nodes 100000 --edges 12000000 --features 1 --classes 2 --out many").status == 0);
  const DiskFolder cache;
  const std::string job =
      "small.yaml data.path=many task.type=link_prediction data.cache_dir=" + cache.path().string();
  const std::string limit = " runtime.memory_limit=64MB";
  CHECK(run("prepare " + job + limit).status == 0);
  expect_failure(job + limit, 4, "more memory for the links that model.overlap counts");

  const std::string vectors =
      job +
      " model.type=sage sampler.fanout=2 eval.fanout=2 train.max_steps=3 "
      "task.recall_sources=20 'data.split={train: 0.9998, val: 0.0001}' runtime.threads=2";
  const Reply spilled = run(vectors + limit + " output.dir=spilled", "ulimit -d 81920;");
  REQUIRE_MESSAGE(spilled.status == 0, spilled.err);
  CHECK(contains(spilled.out, "no baseline of counting"));
  // Here the links alone would fit, but not with the baseline.
  CHECK(run(vectors + " runtime.memory_limit=400MB output.dir=larger").status == 0);
  REQUIRE(run(vectors + " output.dir=whole").status == 0);
  for (const std::string file : {"model.safetensors", "trained-on.safetensors"})
    CHECK((read("spilled/" + file) == read("whole/" + file)));
}

TEST_CASE_FIXTURE(Workplace, "ids that do not fit in memory are refused") {
  write("many.csv",
        table("source,target", 600'000, [](std::size_t at) { return fmt::format("a{0},b{0}", at); }));
  write("many.yaml", "data: {edges: many.csv}\ntask: {type: link_prediction}\n");
  const DiskFolder cache;
  expect_failure("prepare many.yaml runtime.memory_limit=64MB data.cache_dir=" + cache.path().string(), 4,
                 "more memory for the ids of nodes");
}
#endif

}  // namespace
}  // namespace gnntrain::testing
