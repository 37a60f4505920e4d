// These run the real program, from a shell.
#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "cli/workplace.h"
#include "io/safetensors.h"
#include "support/errors.h"
#include "support/test_data.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::string missing_fields(const json& document, std::initializer_list<const char*> pointers) {
  std::string missing;
  for (const char* pointer : pointers) {
    if (!document.contains(json::json_pointer(pointer))) missing += pointer;
  }
  return missing;
}

}  // namespace

TEST_CASE("a run prints a summary, logs plain lines and fills its folder") {
  const Workplace place;
  const Reply reply = place.run("small.yaml");
  REQUIRE(reply.status == 0);
  CHECK(contains(reply.out, "for 3 epochs (12 steps)"));
  CHECK(contains(reply.err, "epoch 3  loss "));
  CHECK(contains(reply.err, "% compute "));
  CHECK(reply.err.find_first_of("\r\033") == std::string::npos);
  const std::string metrics = place.read("runs/small/metrics.jsonl");
  CHECK(std::count(metrics.begin(), metrics.end(), '\n') == 3);
  CHECK(missing_fields(
            json::parse(metrics.substr(0, metrics.find('\n'))),
            {"/epoch", "/steps", "/seconds", "/train/loss", "/val/accuracy", "/trainer/computing"}) == "");
  CHECK(read_safetensors(place / "runs/small/model.safetensors").size() == 6);
  CHECK_FALSE(fs::exists(place / "runs/small/utilization.json"));
}

TEST_CASE("--json prints result.json and nothing else") {
  const Workplace place;
  const Reply reply = place.run("train --json train.max_steps=9 train.lr=0.05 small.yaml seed=4 -q");
  REQUIRE(reply.status == 0);
  CHECK(reply.err.empty());
  CHECK(reply.out == place.read("runs/small/result.json"));
  const json result = json::parse(reply.out);
  CHECK(result["status"] == "completed");
  CHECK(result["seed"] == 4);
  CHECK(result["steps"] == 9);
  CHECK(result["parameters"] == 2 * 12 * 16 + 16 + 2 * 16 * 4 + 4);
  CHECK(
      result["data"] ==
      json::parse(
          R"({"nodes": 600, "edges": 6000, "features": 12, "classes": 4, "train": 360, "val": 120, "test": 120})"));
  CHECK(result["batch"]["nodes"][0] == 90);
  CHECK(result["batch"]["nodes"][2].is_null());
  CHECK(missing_fields(result, {"/format", "/device", "/ranks", "/epochs", "/best_epoch", "/train/loss",
                                "/val/loss", "/test/accuracy", "/test/f1_macro", "/test/f1_micro",
                                "/seconds/load", "/seconds/train", "/seconds/eval", "/seconds/total",
                                "/examples_per_second", "/batch/edges/1", "/peak_memory_mb"}) == "");
}

TEST_CASE("the utilization report changes no result") {
  const Workplace place;
  REQUIRE(place.run("small.yaml output.dir=plain").status == 0);
  const Reply reply = place.run("small.yaml --report-utilization runtime.threads=1");
  CHECK(contains(reply.out, "The bottleneck is "));
  CHECK((place.read("runs/small/model.safetensors") == place.read("plain/model.safetensors")));
  const json report = json::parse(place.read("runs/small/utilization.json"));
  CHECK(report["threads"] == 1);
  CHECK(report["warm_up"]["steps"] == 3);
  CHECK(report["steady"]["steps"] == 9);
  CHECK(report.at("gpu_utilization").is_null());
  CHECK(report["stages"].at("transfer").is_null());
  double shares = 0;
  for (const json& share : report["trainer"]) shares += share.get<double>();
  CHECK(std::abs(shares - 1) < 0.02);
  CHECK(missing_fields(report, {"/format",
                                "/wall_seconds",
                                "/steps",
                                "/stages/sample/busy_seconds",
                                "/stages/gather/blocked_seconds",
                                "/stages/compute/starved_seconds",
                                "/stages/compute/cpu_seconds",
                                "/stages/sync",
                                "/queue/capacity",
                                "/queue/mean_depth",
                                "/cpu_utilization",
                                "/bottleneck",
                                "/advice",
                                "/verdict",
                                "/findings",
                                "/cpus",
                                "/ops/0/gflops",
                                "/page_faults/major",
                                "/throttled_seconds",
                                "/gpu_outlook/cores_for_10x",
                                "/timeline/tracks/0/spans/0/start"}) == "");
}

TEST_CASE("a trace has each step, op and queue change, and changes no weight") {
  const Workplace place;
  REQUIRE(place.run("small.yaml output.dir=plain").status == 0);
  REQUIRE(place.run("small.yaml --trace").status == 0);
  CHECK((place.read("runs/small/model.safetensors") == place.read("plain/model.safetensors")));
  const json trace = json::parse(place.read("runs/small/trace.json"));
  std::map<std::string, int> counts;
  for (const json& event : trace["traceEvents"]) ++counts[event["name"]];
  for (const char* name : {"sample", "gather", "compute", "optimizer"}) CHECK(counts[name] == 12);
  CHECK(counts["queue depth"] == 24);
  CHECK(counts["evaluate"] == 3);
  CHECK(trace["otherData"]["truncated"] == false);
  REQUIRE(place.run("small.yaml --overwrite").status == 0);
  CHECK_FALSE(fs::exists(place / "runs/small/trace.json"));
}

TEST_CASE("what tune prints can be added to the config") {
  const Workplace place;
  const Reply reply = place.run("tune small.yaml", "taskset -c $(taskset -cp $$ | grep -o '[0-9]*$')");
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  CHECK(contains(reply.out, "#   sample and gather"));
  CHECK(contains(reply.out, "# changes rounding"));
  CHECK_FALSE(fs::exists(place / "runs"));
  place.write("tuned.yaml", place.read("small.yaml") + reply.out);
  CHECK(place.run("tuned.yaml").status == 0);
}

TEST_CASE("the saved config repeats the run, from anywhere") {
  const Workplace place;
  REQUIRE(place
              .run("- seed=7 'sampler.fanout=[4,all,2]' 'train.lr=${RATE}' output.dir=lr=0.1 <small.yaml",
                   "RATE=1e-2")
              .status == 0);
  CHECK(contains(place.read("lr=0.1/config.yaml"), "pushdown: true"));
  REQUIRE(place.run("../lr=0.1/config.yaml output.dir=again", "cd graph &&").status == 0);
  CHECK((place.read("graph/again/model.safetensors") == place.read("lr=0.1/model.safetensors")));
}

TEST_CASE("printing the config, the schema, help or the version trains nothing") {
  const Workplace place;
  CHECK(contains(place.run("small.yaml model.hidden=9 data.path=absent --print-config").out, "hidden: 9"));
  CHECK(json::parse(place.run("schema").out)["properties"].contains("sampler"));
  CHECK(contains(place.run("--help").out, "generate"));
  CHECK(contains(place.run("small.yaml --help").out, "--report-utilization"));
  CHECK(place.run("--version").out.starts_with("gnntrain "));
  CHECK_FALSE(fs::exists(place / "runs"));
}

TEST_CASE("without a GPU, `auto` and the doctor both say why") {
  const Workplace place;
  CHECK(contains(place.run("small.yaml").err, "runtime.device is cpu: "));
  const Reply reply = place.run("doctor");
  CHECK(reply.status == 0);
  for (const char* row : {"CPUs", "vector unit", "none: "}) CHECK(contains(reply.out, row));
}

TEST_CASE("a job takes no more CPUs than Slurm has granted it") {
  const Workplace place;
  CHECK(contains(place.run("small.yaml", "SLURM_CPUS_PER_TASK=1").err, "with 1 thread"));
}

TEST_CASE("each kind of failure has its exit status") {
  const Workplace place;
  place.expect_failure("", 2, "no config");
  place.expect_failure("small.yaml --fast", 2, "--fast");
  place.expect_failure("small.yaml seed 3", 2, "one word too many");
  place.expect_failure("absent.yaml", 2, "absent.yaml");
  place.expect_failure("small.yaml data.path=absent model.hiden=3", 2, "hidden");
  place.expect_failure("generate huge --out other", 2, "arxiv-like");
  place.expect_failure("generate arxiv-like --out graph", 2, "not empty");
  place.expect_failure("generate --nodes -5 --out other", 2, "--nodes");
  place.expect_failure("small.yaml data.path=absent", 3, "absent");
  place.expect_failure("small.yaml runtime.device=cuda", 4, "runtime.device is cuda, but ");
  place.expect_failure("small.yaml output.dir=small.yaml/run", 4, "small.yaml");
  place.expect_failure("schema >/dev/full", 4, "standard output");
  CHECK_FALSE(fs::exists(place / "runs/small"));
}

TEST_CASE("a finished run is overwritten only on request, and not by one whose data are bad") {
  const Workplace place;
  REQUIRE(place.run("small.yaml").status == 0);
  const std::string result = place.read("runs/small/result.json");
  place.expect_failure("small.yaml", 2, "--overwrite");
  place.expect_failure("small.yaml --overwrite data.path=absent", 3, "absent");
  CHECK(place.read("runs/small/result.json") == result);
  CHECK(place.run("small.yaml --overwrite seed=1").status == 0);
  CHECK(place.read("runs/small/result.json") != result);
}

TEST_CASE("a file that cannot be written ends the run without a result") {
  const Workplace place;
  const Reply reply = place.run("small.yaml model.hidden=512", "ulimit -f 16;");
  CHECK(reply.status == 4);
  CHECK(contains(reply.err, "model.safetensors"));
  CHECK_FALSE(fs::exists(place / "runs/small/model.safetensors"));
  CHECK_FALSE(fs::exists(place / "runs/small/result.json"));
}

TEST_CASE("a loss that is not finite stops the run with the step and keeps good weights") {
  const Workplace place;
  place.expect_failure("small.yaml train.optimizer=sgd train.lr=1e30", 1, "not finite at step 2");
  CHECK_FALSE(fs::exists(place / "runs/small/result.json"));
  const Tensors weights = read_safetensors(place / "runs/small/checkpoint/last-good.safetensors");
  REQUIRE(weights.size() == 6);
  for (const auto& entry : weights) {
    const auto& values = std::get<std::vector<float>>(entry.second.values);
    CHECK(std::all_of(values.begin(), values.end(), [](float value) { return std::abs(value) < 1; }));
  }
}

TEST_CASE("a graph whose edges reach no training node is pointed out") {
  const Workplace place;
  place.write("nodes.csv", "id,x,label,split\na,1,yes,train\nb,2,no,train\nc,3,no,test\n");
  place.write("edges.csv", "from,to\na,c\nb,c\n");
  place.write(
      "own.yaml",
      "data:\n  nodes: {path: nodes.csv, id: id, label: label, split: split}\n  edges: {path: edges.csv}\n");
  CHECK(contains(place.run("own.yaml").err, "no edge reaches a training node"));
  const Reply undirected = place.run("own.yaml data.undirected=true --overwrite");
  CHECK(undirected.status == 0);
  CHECK_FALSE(contains(undirected.err, "no edge reaches"));
}

TEST_CASE("on the shipped graph, the edges help") {
  const Workplace place;
  const auto accuracy = [&](const std::string& model) {
    const Reply reply =
        place.run("'" + source_folder().string() +
                  "/configs/quickstart.yaml' --json --overwrite train.epochs=4 model.type=" + model);
    return json::parse(reply.out)["test"]["accuracy"].get<double>();
  };
  const double without_edges = accuracy("mlp");
  CHECK(without_edges > 0.6);
  CHECK(accuracy("sage") > without_edges + 0.03);
}

TEST_CASE("GCN reaches its published accuracy on Cora" * needs_test_data()) {
  const Workplace place;
  place.write("cora.yaml",
              "model: {type: gcn, hidden: 16, input_dropout: 0.5}\nsampler: {fanout: all}\n"
              "train: {epochs: 200, batch_size: all, lr: 0.01, weight_decay: 5e-4}\n");
  const Reply reply = place.run("cora.yaml --json data.normalize=row 'data.path=" +
                                fs::absolute(test_data("datasets/cora")).string() + "'");
  CHECK(json::parse(reply.out)["test"]["accuracy"].get<double>() > 0.79);
}

}  // namespace gnntrain::testing
