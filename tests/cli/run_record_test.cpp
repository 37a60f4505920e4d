// What a run remembers of its data, and what the commands make of it.
#include <filesystem>

#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

constexpr double kAboveChance = 0.68;

// Runs `action` while a run is paused after its first epoch.
std::string meanwhile(const std::string& action) {
  return " output.dir=run train.epochs=1000000000 train.max_time=3s -q --overwrite & "
         "until [ -s run/metrics.jsonl ] || ! kill -0 $!; do sleep 0.01; done; kill -STOP $!; " +
         action + "; kill -CONT $!; wait $!";
}

// The folder as release 0.1.0 would have left it.
void make_old(const EachTask& place, const std::string& run) {
  std::string config;
  for (const std::string& line : lines_of(place.read(run + "/config.yaml"))) {
    if (contains(line, "scale_sums") || contains(line, "positive_class")) continue;
    config += (contains(line, "self_loops") ? "  self_loops: true" : line) + '\n';
  }
  place.write(run + "/config.yaml", config);
  for (const char* name : {"run-record.json", "trained-on.safetensors"})
    REQUIRE(fs::remove(place / run / name));
}

TEST_CASE_FIXTURE(EachTask, "no example that the weights were trained on is scored as held out") {
  for (const std::string& task : kTasks) {
    INFO(task);
    const std::string config = task + ".yaml --overwrite ";
    const Json first = result(config + "output.dir=first");
    REQUIRE(first["train"]["loss"].get<double>() + 0.25 < first["test"]["loss"].get<double>());
    CHECK(result("eval first")["test"] == first["test"]);
    CHECK_FALSE(said("were trained on"));

    write("moved.csv", backwards(read(task + ".csv")));
    for (const std::string& other :
         {std::string("seed=1"), std::string("'data.split={train: 0.2, val: 0.1}'"),
          path_key(task) + "=moved.csv seed=2"}) {
      INFO(other);
      CHECK(score("eval first " + other) < kAboveChance);
      CHECK(said("the weights were trained on"));
    }
    expect_failure(task + ".yaml output.dir=first --resume seed=1", 2, "seed was 0 and is now 1");

    // The third run must also leave out what only the first has seen.
    const std::string brief = config + "train.epochs=1 train.lr=1e-9 ";
    const Json second = result(brief + "output.dir=second seed=1 --warm-start first");
    CHECK(second["test"]["auc"] < kAboveChance);
    CHECK(result("eval second")["test"] == second["test"]);
    succeed(brief + "output.dir=cold seed=1");
    const Json of_one = result(brief + "output.dir=third seed=2 --warm-start cold");
    const Json of_both = result(brief + "output.dir=third seed=2 --warm-start second");
    CHECK(of_both["data"]["test"] < of_one["data"]["test"]);
    CHECK(of_both["data"]["train"] == of_one["data"]["train"]);

    succeed(brief + "output.dir=refit 'data.split={train: 1, val: 0}'");
    CHECK(result(brief + "output.dir=after --warm-start refit")["test"].is_null());
  }
}

TEST_CASE_FIXTURE(EachTask,
                  "rows without ids are known again when a log rolls, and by place when they are alike") {
  for (const std::size_t users : {1'000'000U, 300U}) {
    for (const char* day : {"log/1.csv", "log/2.csv", "log/3.csv"}) {
      write(day, table("user,label", 401, [&](std::size_t) {
              const std::size_t user = numbers.below(users);
              return fmt::format("u{},{}", user, numbers.below(2));
            }));
    }
    succeed("rows.yaml --overwrite 'data.rows={path: log, label: label, features: {user: category}}'");
    fs::remove(*this / "log/1.csv");
    CHECK(score("eval runs/rows") < kAboveChance);
    CHECK(said("the weights were trained on"));
  }
}

TEST_CASE_FIXTURE(EachTask,
                  "shuffled rows are known again though many are alike, or a column is no longer used") {
  const auto log = [&] {
    return table("user,x,label", 2000, [&](std::size_t) {
      const std::size_t user = numbers.below(6000);
      return fmt::format("u{},{},{}", user, user % 7, numbers.below(2));
    });
  };
  const std::string config = "rows.yaml --overwrite data.rows.id=null ";
  write("rows.csv", log());
  succeed(config + "output.dir=first");
  write("rows.csv", backwards(read("rows.csv")));
  for (const std::string& command :
       {std::string("eval first"), config + "data.rows.features.x=null train.lr=1e-9 --warm-start first"}) {
    CHECK(score(command) < kAboveChance);
    CHECK(said("the weights were trained on"));
  }
  write("rows.csv", log());
  succeed("eval first");
  CHECK_FALSE(said("the weights were trained on"));
}

TEST_CASE_FIXTURE(EachTask, "links are known again under another name, and a finished run's data may move") {
  const auto named = [](const char* name, const char* file = "links.csv") {
    return fmt::format(
        "links.yaml data.edges=null 'data.edge_types={{{}: {{path: {}, source_type: a, target_type: "
        "b}}}}' "
        "train.epochs=1 output.dir={} ",
        name, file, name);
  };
  succeed(named("monday"));
  succeed(named("tuesday") + "seed=1 --warm-start monday");
  CHECK(said("the weights were trained on"));
  fs::rename(*this / "links.csv", *this / "moved.csv");
  succeed(named("monday", "moved.csv") + "--resume");
}

TEST_CASE_FIXTURE(EachTask, "a finished run and a sweep stand only for the data that they were trained on") {
  for (const std::string& task : kTasks) {
    INFO(task);
    const std::string job = task + ".yaml train.epochs=1 --resume --json";
    const std::string sweep = "sweep " + task + ".yaml train.epochs=1 --out sweep-" + task;
    const std::string printed = succeed(job).out;
    succeed(sweep + " --grid train.lr=0.1");
    write(task + ".csv", read(task + ".csv"));
    CHECK(succeed(job).out == printed);
    write_examples();
    expect_failure(job, 3, "the data have changed since this run was trained");
    expect_failure(sweep + " --grid train.lr=0.1,0.2", 3, "no longer those that it was trained on");
  }
}

TEST_CASE_FIXTURE(EachTask, "eval and sweep hold scores to output.require") {
  const std::string missed = " 'output.require={test.auc: \"> 0.99\"}'";
  for (const std::string& task : kTasks) {
    succeed(task + ".yaml train.epochs=1 'output.require={train.loss: <99}'");
    CHECK(run("eval runs/" + task).status == 0);
    CHECK(run("eval runs/" + task + " 'output.require={test.auc: \"> 0.01\"}'").status == 0);
    CHECK(run("eval runs/" + task + missed).status == 5);
  }
  CHECK(run("sweep nodes.yaml train.epochs=1 --out sweep" + missed).status == 5);
  CHECK(fs::exists(*this / "sweep/summary.csv"));
}

TEST_CASE_FIXTURE(EachTask, "a file that changes during a run changes nothing, or stops the run by name") {
  const auto check_stops = [&](const std::string& config, const std::string& action, const char* file) {
    fs::remove_all(*this / "run");
    expect_failure(config + meanwhile(action), 3, std::string(file) + ": error: this file has changed");
    CHECK_FALSE(fs::exists(*this / "run/model.safetensors"));
  };
  const std::string features = read("graph/x.npy");
  check_stops("small.yaml", ": > graph/x.npy", "x.npy");
  write("graph/x.npy", features);
  check_stops("small.yaml", "dd if=/dev/zero of=graph/x.npy bs=1k seek=1 count=9 conv=notrunc status=none",
              "x.npy");
  REQUIRE(run("--version", "gzip -k rows.csv;").status == 0);
  check_stops("rows.yaml data.rows.path=rows.csv.gz", "tr 01 10 < rows.csv | gzip > new; mv new rows.csv.gz",
              "rows.csv.gz");
  check_stops("rows.yaml", "echo r,0,u,1 >> rows.csv", "rows.csv");
  fs::remove_all(*this / "run");
  CHECK(run("nodes.yaml" + meanwhile(": > nodes.csv")).status == 75);
}

TEST_CASE_FIXTURE(EachTask,
                  "a damaged record is refused, and a run without one says what cannot be checked") {
  succeed("nodes.yaml train.epochs=1");
  std::string keys = read("runs/nodes/trained-on.safetensors");
  keys.back() ^= 1;
  write("runs/nodes/trained-on.safetensors", keys);
  expect_failure("eval runs/nodes", 3, "trained-on.safetensors: error: this file is damaged");
  make_old(*this, "runs/nodes");
  for (const char* command :
       {"eval runs/nodes", "nodes.yaml train.epochs=1 --resume",
        "nodes.yaml train.epochs=1 output.dir=next --warm-start runs/nodes", "eval next"})
    CHECK_MESSAGE(contains(succeed(command).err, "cannot check"), std::string(command));
}

TEST_CASE_FIXTURE(EachTask,
                  "a run of 0.1.0 keeps its plain sums, its typed attention and its positive class") {
  write("nodes.csv", table("id,x,label", 200, [&](std::size_t at) {
          return fmt::format("n{},{},{}", at, number(), at % 9 == 0 ? "fraud" : "legit");
        }));
  write("edges.csv", random_edges(200, 3000));
  write("typed.yaml",
        "data:\n  node_types: {a: {path: nodes.csv, label: label}, b: {embedding: 4}}\n"
        "  edge_types: {e: {path: edges.csv, source_type: b, target_type: a}}\n");
  for (const std::string model : {"nodes.yaml model.type=gin model.scale_sums=false eval.fanout=3",
                                  "typed.yaml model.type=gat model.self_loops=false"}) {
    const Json trained =
        result(model + " train.epochs=2 task.positive_class=legit output.dir=old --overwrite");
    make_old(*this, "old");
    CHECK(result("eval old")["test"] == trained["test"]);
  }
}

}  // namespace
}  // namespace gnntrain::testing
