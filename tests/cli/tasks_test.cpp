#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/workplace.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

constexpr int kLongAgo = 1700000000;

// A ring of nodes. `price` is e^(5 + a), the flags say whether a and b are positive, and `second` follows b.
struct Ring : Workplace {
  Ring() {
    std::string nodes = "id,a,b,price,up,right,second\n";
    std::string edges = "from,to\n";
    for (int node = 0; node < 200; ++node) {
      const double a = (node % 5 - 2) / 2.0;
      const int b = node % 7 - 3;
      nodes += fmt::format("n{},{},{},{},{:d},{:d},{}\n", node, a, b, std::exp(5 + a), a > 0, b > 0,
                           kLongAgo + 10 * b);
      edges += fmt::format("n{},n{}\n", node, (node + 1) % 200);
    }
    write("nodes.csv", nodes);
    write("edges.csv", edges);
    write("ring.yaml",
          "data: {edges: edges.csv, nodes: {path: nodes.csv, id: id, features: {a: number, b: number}}}\n"
          "model: {hidden: 16, dropout: 0}\ntrain: {epochs: 80, lr: 0.03}\noutput: {dir: run}\n");
  }

  json result_of(const std::string& arguments) const {
    const Reply reply = run(arguments + " --json");
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    return json::parse(reply.out);
  }

  // What follows the id in the predictions' row for it.
  std::string predicted(const std::string& id) const {
    const std::string text = read("out.csv");
    const std::size_t start = text.find('\n' + id + ',') + id.size() + 2;
    return text.substr(start, text.find('\n', start) - start);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Ring, "a regression is scored, required, reported and predicted in the label's units") {
  const std::string command =
      "ring.yaml data.nodes.label=price task.type=node_regression task.label_transform=log";
  const json result = result_of(command + " 'output.require={test.r2: \"> 0.95\"}'");
  CHECK(result["data"]["classes"].is_null());
  CHECK(result_of("eval run")["test"] == result["test"]);
  CHECK(contains(run("eval run").out, "The scores are those of the label's natural logarithm."));
  REQUIRE(run("predict run --out out.csv").status == 0);
  CHECK(read("out.csv").starts_with("id,prediction\n"));
  CHECK(std::stod(predicted("n4")) == doctest::Approx(std::exp(6)).epsilon(0.15));
  REQUIRE(run("report run --out page.html").status == 0);
  CHECK(contains(read("page.html"), "the best by rmse"));

  CHECK(contains(run("check " + command).out, "403.429"));
  expect_failure("predict run --out out.csv --top-k 2", 2, "predicts a number");
  expect_failure(command + " --overwrite task.metric=auc", 2, "use one of rmse, mae, r2, loss");
  expect_failure(command + " --overwrite task.class_weights=balanced", 2, "applies to classification only");
  expect_failure(command + " --overwrite 'output.require={val.accuracy: \"> 0\"}'", 2,
                 "does not apply to regression");
  expect_failure("small.yaml task.label_transform=log", 2, "regression only");
}

TEST_CASE_FIXTURE(Ring, "predictions tell apart amounts that a float cannot") {
  result_of("ring.yaml data.nodes.label=second task.type=node_regression");
  REQUIRE(run("predict run --out out.csv").status == 0);
  CHECK(std::abs(std::stod(predicted("n7")) - (kLongAgo - 30)) < 5);
  CHECK(std::abs(std::stod(predicted("n6")) - (kLongAgo + 30)) < 5);
}

TEST_CASE_FIXTURE(Ring, "several labels are probed and predicted as sets") {
  const std::string command = "ring.yaml 'data.nodes.label=[up, right]' task.class_weights=null";
  const json whole = result_of(command);
  CHECK(contains(run("check " + command).out, "40.0%"));
  CHECK(whole["test"]["f1_micro"] > 0.95);
  CHECK(contains(read("run/config.yaml"), "class_weights: {}"));
  CHECK(result_of("eval run --probe")["probe"]["test"]["auc"] > 0.95);
  REQUIRE(run("predict run --out out.csv").status == 0);
  CHECK(predicted("n34").starts_with("up|right,"));
  CHECK(predicted("n6").starts_with("right,"));
}

TEST_CASE_FIXTURE(Ring, "principal components are saved, and applied to new data without a new fit") {
  const json result =
      result_of("ring.yaml data.nodes.label=up data.pca=2 model.type=mlp task.class_weights=balanced");
  CHECK(result_of("eval run")["test"] == result["test"]);
  REQUIRE(run("predict run --out out.csv").status == 0);
  const std::string before = predicted("n4");
  write("new.csv", "id,a,b\nn4,1,1\nother,50,-9\n");
  write("none.csv", "from,to\nn4,other\n");
  REQUIRE(run("predict run data.nodes.path=new.csv data.edges.path=none.csv --out out.csv").status == 0);
  CHECK(predicted("n4") == before);

  std::string bytes = read("run/pca.safetensors");
  bytes[bytes.size() - 12] ^= 1;
  write("run/pca.safetensors", bytes);
  expect_failure("eval run", 3, "not the components that the model was trained on");
  expect_failure("small.yaml data.pca=13", 2, "at most 12 features");
}

TEST_CASE_FIXTURE(Ring, "a stopped regression resumes with the components that it saved") {
  const auto command = [](const char* label, const char* pca) {
    return fmt::format(
        "ring.yaml data.nodes.label={} data.pca={} task.type=node_regression train.epochs=1000000000 "
        "train.max_time=1s --resume",
        label, pca);
  };
  REQUIRE(run(command("price", "2")).status == 75);
  const Reply resumed = run(command("price", "2"));
  CHECK(resumed.status == 75);
  CHECK(contains(resumed.err, "resuming after step"));
  CHECK_FALSE(contains(resumed.err, "principal components keep"));
  expect_failure(command("price", "1"), 3, "does not hold 1 components");
  expect_failure(command("price", "null"), 3, "in their features");
  expect_failure(command("up", "2"), 3, "in their labels");
}

}  // namespace gnntrain::testing
