// Baselines, intervals, decisions, and the gates that go by them.
#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

// A tenth of the rows are `fraud`, and the likelier so the larger `x` is.
struct Frauds : EachTask {
  Frauds() {
    write("frauds.csv", rows(20'000));
    write("frauds.yaml",
          "data: {rows: {path: frauds.csv, id: id, label: label, features: {x: number, y: number}}}\n"
          "model: {deep: [8], dropout: 0}\ntrain: {epochs: 3, batch_size: 128, lr: 0.02}\n");
  }

  std::string rows(std::size_t count, bool is_damaged = false) {
    return table("id,x,y,label", count, [&](std::size_t at) {
      const float x = number();
      const float y = number();
      const bool is_fraud = number() < 2 / (1 + std::exp(9 - 8 * x - 4 * y)) - 1;
      return fmt::format("r{},{},{},{}", at, x, is_damaged ? number() : y, is_fraud ? "fraud" : "fine");
    });
  }
};

bool covers(const nlohmann::json& interval, double value) {
  return interval.at(0) <= value && value <= interval.at(1);
}

}  // namespace

TEST_CASE_FIXTURE(EachTask,
                  "every task has a naive baseline and intervals, and a model of noise is warned of") {
  for (const std::string& task : kTasks) {
    INFO(task);
    const Json trained = result(task + ".yaml");
    CHECK(said("does not beat the naive rule"));
    CHECK(trained["baselines"]["naive"]["name"].is_string());
    CHECK(trained["baselines"]["naive"]["val"]["auc"].is_number());
    for (const auto& [name, score] : trained["test"].items())
      CHECK_MESSAGE((name == "loss" || covers(trained["intervals"]["test"].at(name), score)), name);
    const Json again = result("eval runs/" + task);
    for (const char* part : {"baselines", "intervals", "comparisons"}) CHECK(again[part] == trained[part]);
  }
  CHECK(result("small.yaml train.lr=0.03")["comparisons"]["naive"]["is_better"] == true);
  CHECK_FALSE(said("naive"));
}

TEST_CASE_FIXTURE(EachTask, "the naive rule is the best of those that apply") {
  write("skewed.csv", table("id,x,label", 800, [&](std::size_t at) {
          return fmt::format("n{},{},{}", at, number(), at % 10 == 0 ? 100 : 1);
        }));
  const auto naive = [&](const std::string& job) {
    return result(job + " --overwrite train.epochs=1")["baselines"]["naive"];
  };
  for (const std::string job : {"nodes.yaml data.nodes.path=skewed.csv task.type=node_regression",
                                "rows.yaml 'data.rows={path: skewed.csv, id: id, label: label, features: {x: "
                                "number}}' task.type=row_regression"}) {
    CHECK(naive(job)["name"] == "the mean of training");
    CHECK(naive(job + " task.loss=mae")["name"] == "the median of training");
  }
  CHECK(naive("nodes.yaml data.nodes.path=skewed.csv")["test"]["accuracy"] > 0.85);

  write("mostly.csv", table("id,x,label", 800, [&](std::size_t at) {
          return fmt::format("r{},{},{}", at, number(), at % 4 == 0 ? "bad" : "good");
        }));
  const Json mostly =
      naive("rows.yaml 'data.rows={path: mostly.csv, id: id, label: label, features: {x: number}}'");
  CHECK(mostly["test"]["accuracy"] > 0.6);
  CHECK(result("eval runs/rows")["baselines"]["naive"] == mostly);

  // A user's chance to buy is its own, so the last purchase says more than the last window does.
  std::string sales = "user,time\n";
  for (std::size_t at = 0; at < 400 * 100; ++at)
    sales += numbers.below(1 + at % 400 / 8) == 0 ? fmt::format("u{},{}\n", at % 400, at / 400) : "";
  write("sales.csv", sales);
  write("churn.yaml", R"(
data:
  node_types: {user: {}, sale: {path: sales.csv, id: none, time: time, foreign_keys: {user: user}}}
  forecast: {for: user, from: sale, aggregate: none, window: 5}
)");
  for (const char* keys : {"", " data.forecast.aggregate=any"}) {
    const Json rule = naive(std::string("churn.yaml") + keys);
    CHECK(rule["name"] == "the time since the node's last row");
    CHECK(rule["test"]["auc"] > 0.6);
  }

  // Each user buys its own item on most days, and something else later on each.
  write("baskets.csv", table("user,item,time", 20 * 40 * 2, [&](std::size_t at) {
          return fmt::format("u{},i{},{}", at % 20, at / 20 % 2 == 0 ? at % 20 : 20 + numbers.below(500),
                             at / 20);
        }));
  write("next.yaml", R"(
data:
  node_types: {user: {}, item: {}, sale: {path: baskets.csv, id: none, time: time, foreign_keys: {user: user, item: item}}}
  forecast: {for: user, from: sale, aggregate: distinct, column: item, window: 4}
task: {metric: map@1}
)");
  CHECK(naive("next.yaml")["test"]["map@1"] == 1);

  // Each user's amount grows by 1 from one of its rows to the next.
  write("meter.csv", table("user,time,amount", 2000, [](std::size_t at) {
          return fmt::format("u{},{},{}", at % 50, at / 50, 100 * (at % 50) + at / 50);
        }));
  write("meter.yaml", R"(
data:
  node_types: {user: {}, reading: {path: meter.csv, id: none, time: time, foreign_keys: {user: user}}}
  rows: {path: meter.csv, nodes: {user: user}, time: time, label: amount, features: []}
task: {type: row_regression}
)");
  CHECK(naive("meter.yaml")["test"]["mae"].get<double>() == doctest::Approx(1).epsilon(1e-2));
  CHECK(Json::parse(read("runs/meter/diagnostics.json"))["periods"].size() >= 4);
  CHECK(naive("meter.yaml data.rows.window=2")["test"]["mae"].get<double>() ==
        doctest::Approx(2).epsilon(1e-2));
}

TEST_CASE_FIXTURE(EachTask,
                  "--baseline says whether the graph helped, and its run can be stopped and resumed") {
  const std::string job = "small.yaml --baseline train.epochs=20 train.lr=0.02 ";
  CHECK(
      contains(succeed(job + "'output.require={test.accuracy: \"> baselines.no_graph.test.accuracy\"}'").out,
               "The graph helped"));
  const Json whole = Json::parse(read("runs/small/result.json"));
  CHECK(whole["baselines"]["no_graph"]["test"] == result("eval runs/small/no-graph")["test"]);
  CHECK(whole["baselines"]["no_graph"]["test"] ==
        result("small.yaml train.epochs=20 train.lr=0.02 model.type=mlp output.dir=mlp")["test"]);
  succeed("eval runs/small");

  const std::string slice =
      "small.yaml --baseline train.epochs=2 output.dir=sliced --resume train.max_time=0s";
  std::size_t slices = 1;
  while (run(slice).status == 75 && slices < 40) ++slices;
  CHECK(slices > 4);
  const Json brief = result("small.yaml --baseline train.epochs=2 --overwrite");
  for (const char* part : {"test", "baselines", "comparisons"})
    CHECK(Json::parse(read("sliced/result.json"))[part] == brief[part]);
  const std::string paced = "small.yaml --baseline train.epochs=8 train.lr=1e-6 'train.pace=[100]' ";
  const Json behind = result(paced + "output.dir=behind");
  REQUIRE(behind.contains("fell_behind"));
  slices = 1;
  while (run(paced + "output.dir=paced --resume train.max_time=0s").status == 75 && slices < 200) ++slices;
  for (const char* part : {"epochs", "test", "baselines"})
    CHECK(Json::parse(read("paced/result.json"))[part] == behind[part]);
  succeed("small.yaml --overwrite");
  CHECK_FALSE(std::filesystem::exists(*this / "runs/small/no-graph"));

  for (const std::string task : {"nodes", "links", "graphs"})
    CHECK_MESSAGE(contains(succeed(task + ".yaml --baseline train.epochs=2").out, "The graph did not help"),
                  task);
  expect_failure("rows.yaml --baseline", 2, "reads none");
  expect_failure("small.yaml --overwrite 'output.require={comparisons.no_graph.low: \"> 0\"}'", 2,
                 "--baseline");
}

TEST_CASE_FIXTURE(Frauds, "a threshold is chosen on validation, saved, and used by eval and predict") {
  const Json strict = result("frauds.yaml 'task.threshold={precision: 0.9}'");
  CHECK(strict["val"]["precision"] >= 0.9);
  CHECK(strict["val"]["precision"] < 0.91);
  CHECK(result("eval runs/frauds")["test"] == strict["test"]);
  const double threshold = strict["decision"]["threshold"];
  CHECK(threshold > 0.5);

  const auto check_predictions = [&](const std::string& keys, double from) {
    succeed("predict runs/frauds --out p.csv " + keys);
    const std::vector<std::string> lines = lines_of(read("p.csv"));
    CHECK(lines[0] == "id,prediction,score,probability");
    for (const std::string& line : std::span(lines).subspan(1)) {
      const double chance = std::stod(line.substr(line.rfind(',') + 1));
      const bool is_flagged = contains(line, ",fraud,");
      REQUIRE(is_flagged == (chance >= from));
      REQUIRE(std::stod(line.substr(line.find(',', line.find(',') + 1) + 1)) ==
              doctest::Approx(is_flagged ? chance : 1 - chance));
    }
  };
  check_predictions("", threshold);
  check_predictions("task.threshold=0.1", 0.1);
  expect_failure("predict runs/frauds --out p.csv task.threshold=best_f1", 2, "validation");

  const Json wide = result("eval runs/frauds 'task.threshold={recall: 0.95}'");
  CHECK(wide["val"]["recall"] >= 0.95);
  CHECK(wide["val"]["recall"] < 0.96);
  const auto f1_of = [](const Json& scores) {
    return 2 / (1 / scores["precision"].get<double>() + 1 / scores["recall"].get<double>());
  };
  CHECK(f1_of(result("eval runs/frauds task.threshold=best_f1")["val"]) >
        std::max(f1_of(wide["val"]), f1_of(strict["val"])));

  write("later.csv", rows(1000));
  const Json divided = result(
      "frauds.yaml output.dir=divided task.threshold=best_f1 data.rows.path=[] data.rows.train=frauds.csv "
      "data.rows.test=later.csv");
  CHECK(divided["data"]["test"] == 1000);
  CHECK(divided["data"]["val"].get<double>() == doctest::Approx(4000).epsilon(0.1));
  CHECK(result("eval divided")["val"] == divided["val"]);
  CHECK(predict("divided").size() == 1000);
  CHECK(predict("divided data.rows.path=frauds.csv").size() == 20'000);

  expect_failure("small.yaml task.threshold=0.3", 2, "two classes");
  expect_failure("frauds.yaml --overwrite task.threshold=3", 2, "from 0 to 1");
  expect_failure("frauds.yaml --overwrite task.threshold=best_f1 'data.split={train: 0.8, val: 0}'", 2,
                 "validation");
  write("runs/frauds/decision.json", "{}");
  expect_failure("predict runs/frauds --out p.csv", 3, "decision.json");
}

TEST_CASE_FIXTURE(Frauds, "calibration undoes class weights, and changes no ranking") {
  const Json raw = result("frauds.yaml task.class_weights=balanced");
  CHECK(Json::parse(read("runs/frauds/diagnostics.json"))["calibration"]["error"] > 0.05);
  const Json fitted = result("frauds.yaml task.class_weights=balanced task.calibrate=true --overwrite");
  CHECK(fitted["test"]["ece"] < 0.02);
  CHECK(fitted["test"]["loss"] < raw["test"]["loss"]);
  CHECK(fitted["test"]["auc"].get<double>() == doctest::Approx(raw["test"]["auc"].get<double>()));
  double sum = 0;
  const auto chances = predict("runs/frauds");
  for (const auto& [id, chance] : chances) sum += chance / static_cast<double>(chances.size());
  CHECK(sum ==
        doctest::Approx(1 - fitted["baselines"]["naive"]["test"]["accuracy"].get<double>()).epsilon(0.015));

  write("flags.csv", table("id,x,a,b", 800, [&](std::size_t at) {
          return fmt::format("n{},{},{},{}", at, number(), at % 2, numbers.below(2));
        }));
  for (const std::string job :
       {"small.yaml", "nodes.yaml data.nodes.path=flags.csv 'data.nodes.label=[a, b]'"})
    CHECK(result(job + " --overwrite task.calibrate=true")["val"]["loss"] <
          result(job + " --overwrite")["val"]["loss"]);
}

TEST_CASE_FIXTURE(EachTask, "eval --against scores both models on what neither was trained on") {
  for (const std::string& task : kTasks) {
    INFO(task);
    const Json first = result(task + ".yaml --overwrite output.dir=first");
    succeed(task + ".yaml --overwrite output.dir=second seed=1");
    const Json both = result("eval first --against second");
    CHECK(both["data"]["test"] < 0.6 * first["data"]["test"].get<double>());
    // The second knows most of the first's test by heart.
    CHECK(both["against"]["test"]["auc"] < 0.68);
    const Json same = result("eval first --against first");
    CHECK(same["against"]["test"] == first["test"]);
    CHECK(same["comparisons"]["against"]["gain"] == 0);
  }
  CHECK(contains(succeed("eval first --against second").out, "covers the choice of examples, not the seeds"));
  succeed("small.yaml");
  expect_failure("eval first --against runs/small", 2, "another task");
}

TEST_CASE_FIXTURE(EachTask,
                  "drift goes by the other run's metric, and one that is not known meets no bound") {
  for (const std::size_t flip : {0U, 1U}) {
    write("rows.csv", table("id,x,user,label", 800, [&](std::size_t at) {
            return fmt::format("r{}-{},{},u,{}", flip, at,
                               number() + static_cast<float>(2 * ((at + flip) % 2)), at % 2);
          }));
    succeed(flip == 0 ? "rows.yaml output.dir=old" : "rows.yaml output.dir=new task.metric=accuracy");
  }
  CHECK(result("eval new --against old")["drift"]["is_large"] == true);

  Json saved = Json::parse(read("old/result.json"));
  saved.erase("comparisons");
  write("old/result.json", saved.dump());
  CHECK(run(R"(eval new --against old 'output.require={drift.is_large: "< 1"}')").status == 5);
  CHECK(said("drift.is_large was not measured"));
}

TEST_CASE_FIXTURE(Frauds, "the nightly script publishes a better model, and holds back one of damaged data") {
  const auto night = [&](const std::string& name, const std::string& data, const std::string& keys) {
    write(name + ".csv", data);
    return run("", fmt::format(
                       "PATH='{}':$PATH NIGHT={} '{}' frauds.yaml nights data.rows.path={}.csv {}; exit; :",
                       build_folder().string(), name,
                       (source_folder() / "scripts/examples/nightly.sh").string(), name, keys))
        .status;
  };
  const auto published = [&] { return std::filesystem::read_symlink(*this / "nights/latest").string(); };
  CHECK(night("monday", rows(20'000), "train.max_steps=3") == 0);
  CHECK(published() == "monday");
  CHECK(night("tuesday", rows(20'000), "") == 0);
  CHECK(published() == "tuesday");
  // This model is the better one on its own data.
  CHECK(night("wednesday", rows(20'000, true), "") == 5);
  CHECK(published() == "tuesday");
}

TEST_CASE_FIXTURE(EachTask,
                  "the nightly script holds back a forecast of damaged data, whose file is written over") {
  const auto night = [&](const std::string& name, std::size_t days, std::size_t scale,
                         const std::string& keys) {
    Numbers same(3);
    write("sales.csv", table("user,time,amount", 200 * days, [&](std::size_t at) {
            const std::size_t user = at % 200;
            return fmt::format("u{},{},{}", user, at / 200, scale * (user / 10 + same.below(40)));
          }));
    return run("", fmt::format(
                       "PATH='{}':$PATH NIGHT={} '{}' spend.yaml nights {}; exit; :", build_folder().string(),
                       name, (source_folder() / "scripts/examples/nightly.sh").string(), keys));
  };
  write("spend.yaml", R"(
data:
  node_types: {user: {}, sale: {path: sales.csv, id: none, time: time, foreign_keys: {user: user}}}
  forecast: {for: user, from: sale, aggregate: sum, column: amount, window: 2}
train: {epochs: 4}
)");
  CHECK(night("monday", 30, 1, "train.max_steps=1").status == 0);
  CHECK(night("tuesday", 36, 1, "").status == 0);
  CHECK(contains(night("again", 36, 1, "").err, "stays as it is"));
  CHECK(night("fresher MARGIN=1", 36, 1, "").status == 0);
  // The amounts have come in cents.
  const Reply damaged = night("wednesday MARGIN=1", 42, 100, "");
  CHECK(damaged.status == 5);
  CHECK(contains(damaged.out, "This model beats"));
  CHECK(contains(damaged.out, "The data have changed"));
  CHECK(std::filesystem::read_symlink(*this / "nights/latest") == "fresher");
}

TEST_CASE_FIXTURE(EachTask, "eval with nothing to score is an error") {
  succeed("nodes.yaml train.epochs=1 'data.split={train: 1, val: 0}'");
  expect_failure("eval runs/nodes", 3, "nothing to score");
}

TEST_CASE_FIXTURE(Frauds, "a random sweep leads with the metric, stops what is clearly behind, and repeats") {
  const std::string job =
      "sweep frauds.yaml train.epochs=8 train.batch_size=1024 --random 10 --grid train.lr=0.00001..0.1 "
      "--seeds 2 --out search";
  const std::string summary = succeed(job).out;
  CHECK(said("the best validation auc"));
  CHECK(said("clearly behind"));
  const std::vector<std::string> lines = lines_of(summary);
  CHECK(lines.size() == 11);
  CHECK(lines[0].starts_with(
      "train.lr,val.auc.mean,val.auc.std,test.auc.mean,test.auc.std,runs,failed,stopped,"));
  double best = 0;
  double best_stopped = 0;
  for (const std::string& line : std::span(lines).subspan(1)) {
    double& most = contains(line, ",1,0,1,") ? best_stopped : best;
    most = std::max(most, std::stod(line.substr(line.find(',') + 1)));
  }
  CHECK(best_stopped > 0);
  CHECK(best_stopped < best - 0.02);
  CHECK(succeed(job).out == summary);
  expect_failure("sweep frauds.yaml --grid train.lr=0.001..0.1 --out grid", 2, "--random");
}

}  // namespace gnntrain::testing
