#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "cli/job.h"
#include "support/link_files.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

const std::string kTwentySteps = "twenty.yaml ";

// Each number of ranks trains as one process does.
void check_agree(const Job& job, const std::string& arguments, const std::vector<std::size_t>& counts,
                 const std::string& keys_of_ranks = "") {
  INFO(arguments, keys_of_ranks);
  const json alone = job.train(1, arguments, "one");
  for (const std::size_t count : counts) {
    const json result = job.train(count, arguments + ' ' + keys_of_ranks, "many");
    CHECK(result["ranks"] == count);
    CHECK(result["steps"] == alone["steps"]);
    CHECK(result["best_epoch"] == alone["best_epoch"]);
    job.check_same_losses("one", "many");
    for (const auto& [name, score] : alone["test"].items()) {
      if (score.is_number())
        CHECK_MESSAGE(
            result["test"][name].get<double>() == doctest::Approx(score.get<double>()).epsilon(2e-3), name);
    }
  }
}

}  // namespace

TEST_CASE("1 to 4 ranks agree on nodes and on links, with features replicated and sharded" * needs_mpi()) {
  const Job job;
  for (const std::string task : {"", "task.type=link_prediction "}) {
    check_agree(job, kTwentySteps + task, {2, 3, 4});
    check_agree(job, kTwentySteps + task, {1, 2, 3}, "runtime.features=sharded runtime.pushdown=true");
    check_agree(job, kTwentySteps + task, {2, 3},
                "runtime.features=sharded runtime.pushdown=false runtime.threads=2");
  }
}

TEST_CASE("examples on nodes and on links train alike on three ranks, sharded" * needs_mpi()) {
  const Job job;
  for (const char* name : {"binary", "embeddings", "gat", "lightgcn", "links", "multi-label", "pca",
                           "recommender", "regression", "rgcn"}) {
    const std::string config = (source_folder() / "configs" / name).string() + ".yaml";
    check_agree(job, config + " train.max_steps=4 model.hidden=16 train.sparse_rows=100", {3},
                "runtime.features=sharded");
  }
}

TEST_CASE("whole graphs, and nodes with edge features, train alike on three ranks" * needs_mpi()) {
  const Job job;
  for (const char* features : {"", "runtime.features=sharded"}) {
    check_agree(job,
                (source_folder() / "configs/graphs.yaml").string() + " train.max_steps=6 model.norm=layer",
                {3}, features);
    check_agree(job, (source_folder() / "configs/edge-features.yaml").string() + " train.max_steps=6", {3},
                features);
  }
}

TEST_CASE("ranks agree on the intervals, the baselines and the decision" * needs_mpi()) {
  const Job job;
  const std::string run =
      (source_folder() / "configs/binary.yaml").string() +
      " train.max_steps=4 model.hidden=16 --baseline task.calibrate=true task.threshold=0.2";
  check_agree(job, run, {3});
  const json alone = job.read_json("one/result.json").flatten();
  const json shared = job.read_json("many/result.json").flatten();
  for (const char* field : {"/intervals/test/auc/0", "/baselines/naive/test/accuracy",
                            "/baselines/no_graph/test/loss", "/comparisons/no_graph/low"})
    CHECK(std::abs(alone.at(field).get<double>() - shared.at(field).get<double>()) < 2e-3);
}

TEST_CASE("ranks take equal steps on fewer examples than ranks, and where a share lacks a relation" *
          needs_mpi()) {
  const Job job;
  check_agree(job, kTwentySteps + "train.batch_size=2 train.clip_norm=0.1", {4});
  job.write("users.csv", "id,age,label\na,1,x\nb,2,y\nc,3,x\nd,5,y\ne,4,x\nf,0,y\n");
  job.write("likes.csv", "source,target\nm,a\nn,a\n");
  job.write("knows.csv", "source,target\nb,c\nd,e\nf,b\n");
  job.write("typed.yaml", R"(
data:
  node_types: {user: {path: users.csv, id: id, label: label, features: {age: number}}, film: {embedding: 4}}
  edge_types:
    likes: {path: likes.csv, source_type: film, target_type: user}
    knows: {path: knows.csv, source_type: user, target_type: user}
  split: {train: 0.5, val: 0.17}
model: {type: rgcn, hidden: 4}
train: {epochs: 5, lr: 0.05}
)");
  for (const std::string rows : {"0", "100"}) check_agree(job, "typed.yaml train.sparse_rows=" + rows, {4});
}

TEST_CASE("4,097 examples on 4 ranks are each used once in an epoch" * needs_mpi()) {
  const Job job;
  REQUIRE(job.run("generate --nodes 5000 --edges 20000 --features 4 --classes 2 --out graph --overwrite")
              .status == 0);
  std::vector<std::int64_t> nodes(4097);
  std::iota(nodes.begin(), nodes.end(), 0);
  job.write("graph/train_idx.npy", npy_integers(nodes));
  job.write("graph/val_idx.npy", npy_integers({4500, 4501}));
  job.write("graph/test_idx.npy", npy_integers({4600, 4601, 4602}));
  // A model that hardly moves has the same mean loss only on the same examples.
  check_agree(job, "small.yaml train.batch_size=1024 train.epochs=1 train.lr=1e-9", {4});
  CHECK(std::abs(job.losses("one")[0] - job.losses("many")[0]) < 1e-6);
}

TEST_CASE("AUC is that of all examples together, and all ranks stop early at one step" * needs_mpi()) {
  const Job job;
  REQUIRE(
      job.run("generate --nodes 600 --edges 3000 --features 4 --classes 2 --out graph --overwrite").status ==
      0);
  check_agree(job, "small.yaml task.metric=auc train.epochs=500 train.patience=1 train.lr=0.05", {3});
  const json result = job.read_json("many/result.json");
  CHECK(result["epochs"] < 500);
  const json alone = json::parse(job.run("eval many --json").out);
  const Reply shared = job.launch(3, "eval many --json --probe runtime.features=sharded");
  REQUIRE_MESSAGE(shared.status == 0, shared.err);
  CHECK(result["test"]["auc"] == alone["test"]["auc"]);
  CHECK(json::parse(shared.out)["test"]["auc"].get<double>() ==
        doctest::Approx(alone["test"]["auc"].get<double>()));
}

TEST_CASE("a sharded rank needs no rows but its own" * needs_mpi()) {
  const Job job;
  job.train(1, kTwentySteps, "one");
  constexpr std::size_t kBytes = 600 * 12 * sizeof(float);
  const std::string whole = job.read("graph/x.npy");
  std::vector<std::string> arguments;
  for (std::size_t rank = 0; rank < 3; ++rank) {
    const std::string folder = fmt::format("host{}", rank);
    std::filesystem::copy(job / "graph", job / folder);
    const std::size_t own = whole.size() - kBytes + rank * kBytes / 3;
    std::string file = whole.substr(0, whole.size() - kBytes) + std::string(kBytes, '\xFF');  // Not a number.
    job.write(folder + "/x.npy", file.replace(own, kBytes / 3, whole, own, kBytes / 3));
    arguments.push_back(kTwentySteps +
                        "runtime.features=sharded output.dir=many --report-utilization data.path=" + folder);
  }
  const Reply reply = job.launch_each(arguments);
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  job.check_same_losses("one", "many");
  CHECK(contains(reply.out, "messages and"));
  const json report = job.read_json("many/utilization.json");
  REQUIRE(report["ranks"].size() == 3);
  for (const json& rank : report["ranks"]) CHECK(rank["feature_bytes"] == kBytes / 3);
  CHECK(report["traffic"]["messages_per_step"].get<double>() == doctest::Approx(3 * 2 * 2).epsilon(0.2));
  CHECK(report["stages"]["sync"]["busy_seconds"] > 0);
  job.expect_failure("small.yaml runtime.features=sharded data.path=host1", 3, "not finite");
}

TEST_CASE("`auto` pushes down where that sends fewer bytes between ranks" * needs_mpi()) {
  const Job job;
  REQUIRE(job.run("generate --nodes 20000 --edges 400000 --features 32 --classes 4 --out graph --overwrite")
              .status == 0);
  for (const std::string fanout : {"[3,10]", "[3,1]"}) {
    const auto bytes = [&](const std::string& pushdown) {
      job.train(2,
                kTwentySteps +
                    "train.eval_every=never runtime.features=sharded --report-utilization sampler.fanout=" +
                    fanout + " runtime.pushdown=" + pushdown,
                "run");
      return job.read_json("run/utilization.json")["traffic"]["bytes_per_step"].get<double>();
    };
    const bool sends_less = bytes("true") < bytes("false");
    CHECK(sends_less == (fanout == "[3,10]"));
    bytes("auto");
    CHECK(contains(job.read("run/config.yaml"), fmt::format("pushdown: {}", sends_less)));
  }
}

TEST_CASE("of a large table, ranks exchange only the rows that a step touches" * needs_mpi()) {
  const Job job;
  job.write("edges.csv", "source,target,time\n" + random_rows(20000, 30000));
  job.write("links.yaml",
            "data: {edges: edges.csv}\ntask: {type: link_prediction, negatives: 1}\nmodel: {hidden: "
            "8}\nsampler: {fanout: "
            "[2, 2]}\n"
            "train: {batch_size: 16, max_steps: 8, eval_every: never}\n");
  const auto bytes = [&](const std::string& rows) {
    job.train(2, "links.yaml --report-utilization train.sparse_rows=" + rows, "run");
    return job.read_json("run/utilization.json")["traffic"]["gradient_bytes_per_step"].get<double>();
  };
  CHECK(bytes("1000") < bytes("100000") / 20);
}

TEST_CASE("ranks agree on each source's latest links with repeats, and refit alike" * needs_mpi()) {
  const Job job;
  job.write("edges.csv", "source,target,time\n" + random_rows(60, 2000));
  job.write("links.yaml",
            "data: {edges: {path: edges.csv, time: time}, split: {by: time, per: source}}\n"
            "task: {type: link_prediction, repeats: true}\ntrain: {epochs: 2, refit: true}\n");
  check_agree(job, "links.yaml", {3});
  for (const char* part : {"/refit/train", "/refit/steps", "/baselines/counting/test/hits@10"})
    CHECK(job.read_json("many/result.json").at(json::json_pointer(part)) ==
          job.read_json("one/result.json").at(json::json_pointer(part)));
}

TEST_CASE("a random seed is agreed between the ranks and recorded" * needs_mpi()) {
  const Job job;
  const json first = job.train(2, kTwentySteps + "seed=random", "first");
  CHECK(job.train(1, kTwentySteps + "seed=random", "second")["seed"] != first["seed"]);
  CHECK(job.train(1, "first/config.yaml", "again")["seed"] == first["seed"]);
  job.check_same_losses("first", "again");
  CHECK(job.run(kTwentySteps + "seed=random output.dir=first --resume").status == 0);
  job.expect_failure("small.yaml seed=-1", 2, "or random");
}

}  // namespace gnntrain::testing
