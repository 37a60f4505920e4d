// runtime.graph: sharded, on real ranks.
#include "cli/timed_shop.h"
#include "support/disk_folder.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

const std::string kSampled = "twenty.yaml 'eval.fanout=[5, 4]' ";

// With the features sharded alike, the same batches give the same bits.
void check_same_bits(const Job& job, std::size_t ranks, const std::string& arguments) {
  INFO(ranks, " ranks, ", arguments);
  const json whole = job.train(ranks, arguments + " runtime.features=sharded", "whole");
  const json parts = job.train(ranks, arguments + " runtime.graph=sharded", "parts");
  CHECK(job.read("parts/model.safetensors") == job.read("whole/model.safetensors"));
  CHECK(parts["test"] == whole["test"]);
  CHECK(contains(job.read("parts/config.yaml"), "graph: sharded"));
}

}  // namespace

TEST_CASE("sharded edges give the batches of a replicated graph, on 2, 3 and 4 ranks" * needs_mpi()) {
  const Job job;
  for (const std::string task : {"", "task.type=link_prediction"}) {
    job.train(1, kSampled + task, "one");
    for (const std::size_t ranks : {2, 3, 4}) {
      check_same_bits(job, ranks, kSampled + task);
      job.check_same_losses("one", "parts");
    }
  }
  for (const char* keys : {"model.type=gcn runtime.threads=3", "model.type=gat runtime.prefetch=0",
                           "sampler.type=labor model.type=gin runtime.pushdown=false",
                           "sampler.type=in_degree sampler.replace=true train.batch_size=1"})
    check_same_bits(job, 3, kSampled + keys);
  if (!Shop::has_stand_in()) return;
  for (const std::string part : {"features", "graph"})
    job.train(2, kSampled + "runtime.device=cuda runtime." + part + "=sharded", part, Shop::on_stand_in());
  CHECK(job.read("graph/model.safetensors") == job.read("features/model.safetensors"));
}

TEST_CASE_FIXTURE(Shop, "sharded edges serve typed graphs, times and edge features" * needs_mpi()) {
  for (const std::string task : {"next", "visits", "asks", "cited"})
    check_same_bits(*this, 3, task + ".yaml");
  write("links.yaml", R"(
data:
  edge_types:
    sale: {path: sales.csv, source: user, target: item, source_type: user, target_type: item, time: time,
           features: {amount: number}}
  undirected: true
task: {type: link_prediction}
model: {type: sage, hidden: 4, layers: 2}
eval: {fanout: [3, 3]}
train: {epochs: 2, batch_size: 16}
)");
  for (const char* split : {"{by: random}", "{by: time}", "{by: time, per: source, train: 0.6, val: 0.2}"})
    check_same_bits(*this, 2, fmt::format("links.yaml 'data.split={}'", split));
}

TEST_CASE_FIXTURE(Shop,
                  "sharded edges give gcn and lightgcn the degrees that a batch may see" * needs_mpi()) {
  // Some pairs repeat, and some edges are loops.
  write("ties.csv", table("source,target,time,size", 400, [&](std::size_t at) {
          return fmt::format("u{},u{},{},{}", numbers.below(kUsers), numbers.below(kUsers) + at % 3 * kUsers,
                             at / 4, 1 + numbers.below(9));
        }));
  const std::string rest =
      "task: {type: link_prediction}\nmodel: {type: gcn, hidden: 4, layers: 2}\n"
      "sampler: {fanout: [3, 2]}\neval: {fanout: [3, 3]}\ntrain: {epochs: 1, batch_size: 16}\n";
  write("ties.yaml", "data: {edges: {path: ties.csv, features: []}}\n" + rest);
  write("bought.yaml",
        "data:\n  undirected: true\n  edge_types:\n    sale: {path: sales.csv, source: user, target: item, "
        "source_type: user, target_type: item, features: []}\n" +
            rest);
  for (const auto& [job, table] :
       {std::pair{"ties.yaml", "data.edges"}, {"bought.yaml model.type=lightgcn", "data.edge_types.sale"}}) {
    const std::string times = fmt::format(" {}.time=time", table);
    const std::string weights =
        fmt::format(" {}.weight={}", table, contains(job, "ties") ? "size" : "amount");
    for (const std::string& keys : {std::string(" data.undirected=true"), weights, times,
                                    times + weights + " data.undirected=true data.split.by=time"})
      check_same_bits(*this, 3, job + keys);
  }
  check_same_bits(*this, 2,
                  "ties.yaml model.type=lightgcn sampler.fanout=all train.batch_size=1 train.max_steps=9");
  check_same_bits(*this, 3, "cited.yaml model.type=gcn");
  write("weighted.yaml",
        "data:\n  nodes: {path: sales.csv, label: label, features: {amount: number}}\n  undirected: true\n"
        "  edges: {path: sales.csv, source: id, target: cites, weight: amount, features: []}\n"
        "model: {type: gcn, hidden: 4}\neval: {fanout: 3}\ntrain: {epochs: 2, batch_size: 16}\n");
  check_same_bits(*this, 3, "weighted.yaml");
}

TEST_CASE("with sharded edges, a rank keeps the links on its disk and holds only its part of their graph" *
          needs_mpi()) {
  const Job job;
  const DiskFolder cache;
  REQUIRE(job.run("generate --nodes 20000 --edges 2000000 --features 4 --classes 2 --out dense").status == 0);
  const std::string arguments =
      kSampled +
      "data.path=dense task.type=link_prediction model.type=sage train.max_steps=4 --report-utilization "
      "'data.split={train: 0.999, val: 0.0005}' data.cache=true data.cache_dir=" +
      cache.path().string();
  check_same_bits(job, 4, arguments);
  CHECK(job.read("parts/trained-on.safetensors") == job.read("whole/trained-on.safetensors"));
  CHECK(job.read_json("whole/result.json")["baselines"].contains("counting"));
  CHECK_FALSE(job.read_json("parts/result.json")["baselines"].contains("counting"));
  const double all = job.read_json("whole/utilization.json")["ranks"][0]["edge_bytes"];
  const json report = job.read_json("parts/utilization.json");
  for (const json& rank : report["ranks"]) CHECK(rank["edge_bytes"] < 0.3 * all);
}

TEST_CASE("ranks with sharded edges evaluate and predict as one process does" * needs_mpi()) {
  const Shop job;
  for (const std::string task : {"", "task.type=link_prediction"}) {
    const json trained = job.train(2, kSampled + task + " runtime.graph=sharded", "parts");
    const Reply again = job.launch(3, "eval parts --json runtime.graph=sharded");
    REQUIRE_MESSAGE(again.status == 0, again.err);
    CHECK(json::parse(again.out)["test"]["loss"].get<double>() ==
          doctest::Approx(trained["test"]["loss"].get<double>()).epsilon(1e-4));
    REQUIRE(job.run("predict parts --top-k 1 --out one.csv").status == 0);
    const Reply shared = job.launch(3, "predict parts --top-k 1 --out many.csv runtime.graph=sharded");
    REQUIRE_MESSAGE(shared.status == 0, shared.err);
    // The owners' partial sums round otherwise.
    const auto ours = job.rows_of("many.csv");
    const auto theirs = job.rows_of("one.csv");
    REQUIRE(ours.size() == 600);
    for (std::size_t row = 0; row < ours.size(); ++row) {
      CHECK(ours[row][0] == theirs.at(row)[0]);
      CHECK(std::stod(ours[row][2]) == doctest::Approx(std::stod(theirs[row][2])));
    }
  }
}

TEST_CASE("edges that do not fit are sharded, and the report shows each rank's part and its waiting" *
          needs_mpi()) {
  const Job job;
  REQUIRE(job.run("generate --nodes 20000 --edges 6000000 --features 4 --classes 2 --out dense").status == 0);
  const std::string arguments =
      kSampled + "data.path=dense data.undirected=true train.max_steps=6 --report-utilization";
  job.train(1, arguments, "whole");
  CHECK(contains(job.read("whole/config.yaml"), "graph: replicated"));
  const double edges = job.read_json("whole/result.json")["data"]["edges"];
  job.train(
      4, arguments + fmt::format(" runtime.memory_limit={}MB", static_cast<int>(4 * edges / (1 << 20)) - 1),
      "parts");
  CHECK(contains(job.read("parts/config.yaml"), "graph: sharded"));
  const json report = job.read_json("parts/utilization.json");
  double held = 0;
  for (const json& rank : report["ranks"]) {
    CHECK(rank["edge_bytes"] < 0.3 * 4 * edges);
    CHECK(rank["stages"]["exchange"]["busy_seconds"] > 0);
    held += rank["edge_bytes"].get<double>();
  }
  CHECK(held == 4 * edges);
  CHECK(report["traffic"]["messages_per_step"] > 24);
}

TEST_CASE_FIXTURE(EachTask, "a sharded run takes the entry that was prepared without shards") {
  const std::string job = "prepare small.yaml data.cache=true data.cache_dir=cache";
  CHECK(contains(succeed(job).out, "are now in"));
  CHECK(contains(succeed(job + " runtime.graph=sharded").out, "are already in"));
}

TEST_CASE_FIXTURE(EachTask, "what sharded edges cannot serve is refused") {
  expect_failure("small.yaml runtime.graph=sharded", 2, "eval.fanout");
  expect_failure("small.yaml runtime.graph=sharded runtime.features=host", 2, "beside sharded features");
  expect_failure("graphs.yaml runtime.graph=sharded", 2, "whole graphs");
}

}  // namespace gnntrain::testing
