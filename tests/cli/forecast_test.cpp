// What forecasts, and rows and nodes with times, make of their tables.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "cli/timed_shop.h"
#include "support/test_data.h"

namespace gnntrain::testing {

namespace {

using nlohmann::json;

// Those of kind 0 do not count.
std::vector<Sale> sales_within(const Shop& shop, std::size_t user, std::size_t first, std::size_t end) {
  std::vector<Sale> own;
  std::ranges::copy_if(shop.sales, std::back_inserter(own), [&](const Sale& sale) {
    return sale.user == user && sale.time >= first && sale.time < end && sale.kind != 0;
  });
  return own;
}

std::set<std::string> labels_for(const std::string& aggregate, const std::vector<Sale>& sales) {
  std::set<std::string> items;
  std::multiset<double> amounts;
  for (const Sale& sale : sales) {
    items.insert(fmt::format("i{}", sale.item));
    amounts.insert(static_cast<double>(sale.amount));
  }
  const auto count = static_cast<double>(sales.size());
  const double sum = std::accumulate(amounts.begin(), amounts.end(), 0.0);
  std::map<std::string, double> labels = {
      {"none", count == 0}, {"any", count > 0}, {"count", count}, {"sum", sum}};
  if (count > 0)
    labels.insert({{"mean", sum / count}, {"min", *amounts.begin()}, {"max", *amounts.rbegin()}});
  if (aggregate == "distinct") return items;
  return labels.contains(aggregate) ? std::set{fmt::format("{}", labels[aggregate])}
                                    : std::set<std::string>();
}

}  // namespace

TEST_CASE_FIXTURE(
    Shop, "a forecast's examples are those that its definition gives, from a table of nodes or of edges") {
  for (const std::string aggregate : {"none", "any", "count", "sum", "mean", "min", "max", "distinct"}) {
    std::set<std::vector<std::string>> expected;
    for (const std::size_t time : {12, 20, 28, 36, 44, 52, 60, 70, 80}) {
      for (std::size_t user = 0; user < kUsers; ++user) {
        if (sales_within(*this, user, time - 5, time).empty()) continue;
        for (const std::string& label : labels_for(aggregate, sales_within(*this, user, time, time + 10)))
          expected.insert({fmt::format("u{}", user), std::to_string(time), label,
                           time < 70   ? "train"
                           : time < 80 ? "val"
                                       : "test"});
      }
    }
    const bool has_column = aggregate == "sum" || aggregate.starts_with('m');
    for (const char* task : {"spend", "visits"}) {
      INFO(task, ' ', aggregate);
      succeed(fmt::format(
          "prepare {}.yaml data.forecast.aggregate={} data.forecast.column={} data.forecast.active=5 "
          "data.forecast.every=8 'data.forecast.where={{kind: \"!= k0\"}}' --examples e.csv",
          task, aggregate, has_column ? "amount" : "null"));
      const auto rows = rows_of("e.csv");
      CHECK(rows.size() == expected.size());
      CHECK((std::set(rows.begin(), rows.end()) == expected));
    }
  }
}

TEST_CASE_FIXTURE(Shop, "no count is predicted below 0, and the score is that of what predict writes") {
  // Most of these counts are 0, so that outputs fall to both sides of it.
  const std::string config =
      "spend.yaml data.forecast.aggregate=count data.forecast.column=null 'data.forecast.where={amount: \"> "
      "42\"}'";
  succeed(config + " task.loss=mae train.epochs=5 output.dir=run");
  succeed("predict run --at 80 --out p.csv");
  std::map<std::string, double> predicted;
  for (const auto& row : rows_of("p.csv")) predicted[row[0]] = std::stod(row[1]);
  CHECK(std::ranges::min(std::views::values(predicted)) == 0);

  succeed("prepare " + config + " --examples e.csv");
  double errors = 0;
  double count = 0;
  for (const auto& row : rows_of("e.csv")) {
    if (row[3] != "test") continue;
    errors += std::abs(predicted.at(row[0]) - std::stod(row[2]));
    ++count;
  }
  CHECK(json::parse(succeed("eval run --json").out)["test"]["mae"].get<double>() ==
        doctest::Approx(errors / count).epsilon(1e-4));
}

TEST_CASE_FIXTURE(Shop, "a ranking's map@K and recall@K are those of the lists that predict writes") {
  const json result = train(1, "next.yaml task.metric=map@3", "run");
  succeed("predict run --at 80 --top-k 3 --out p.csv");
  std::map<std::string, std::set<std::string>> truth;
  for (const Sale& sale : sales) {
    if (sale.time >= 80 && sale.time < 90)
      truth[fmt::format("u{}", sale.user)].insert(fmt::format("i{}", sale.item));
  }
  std::map<std::string, double> hits;
  double precision = 0;
  double recall = 0;
  for (const auto& row : rows_of("p.csv")) {
    if (!truth.contains(row[0]) || !truth[row[0]].contains(row[1])) continue;
    const auto count = static_cast<double>(truth[row[0]].size());
    precision +=
        ++hits[row[0]] / std::stod(row[3]) / std::min(count, 3.0) / static_cast<double>(truth.size());
    recall += 1 / count / static_cast<double>(truth.size());
  }
  CHECK(precision > 0);
  CHECK(result["test"]["map@3"].get<double>() == doctest::Approx(precision));
  CHECK(result["test"]["recall@3"].get<double>() == doctest::Approx(recall));
}

TEST_CASE_FIXTURE(Shop,
                  "each task with times repeats its bits: on other threads, resumed, from the cache and from "
                  "its saved config") {
  for (const std::string& task : kTimedTasks) {
    INFO(task);
    const json result = train(1, task + ".yaml runtime.threads=1", "whole");
    const std::string cached =
        task + ".yaml data.cache=true data.cache_dir=cache runtime.threads=3 output.dir=broken ";
    CHECK(run(cached + "--overwrite train.max_time=0s").status == 75);
    CHECK(contains(succeed(cached + "--resume").err, "mapped from the cache"));
    CHECK(contains(succeed(cached + "--resume").err, "already complete"));
    train(1, "whole/config.yaml", "again");
    for (const char* other : {"broken", "again"})
      CHECK((read("whole/model.safetensors") == read(other + std::string("/model.safetensors"))));
    CHECK(json::parse(succeed("eval broken --json").out)["test"] == result["test"]);
    train(1, task + ".yaml --warm-start whole --report-utilization", "warm");
    succeed("report whole warm --out page.html");
    succeed("check " + task + ".yaml");
  }
}

TEST_CASE_FIXTURE(Shop, "each task with times trains on the emulated GPU as on the CPU" *
                            doctest::skip(!Shop::has_stand_in())) {
  for (const std::string& task : kTimedTasks) {
    const std::string words = task + ".yaml train.max_steps=3 train.optimizer=sgd train.precision=fp32 " +
                              (task == "spend"  ? "task.loss=huber "
                               : task == "asks" ? "model.type=wide_deep "
                                                : "");
    train(1, words, "cpu");
    for (const char* features : {"device", "host"}) {
      INFO(words, features);
      train(1, words + "runtime.device=cuda runtime.features=" + features, "gpu", on_stand_in());
      check_same_losses("cpu", "gpu");
    }
  }
}

TEST_CASE_FIXTURE(Shop, "each task with times trains on three ranks as on one" * needs_mpi()) {
  for (const std::string& task : kTimedTasks) {
    INFO(task);
    const std::string words = task + ".yaml train.optimizer=sgd ";
    train(1, words, "one");
    train(3, words + (task.size() % 2 == 0 ? "runtime.features=sharded" : ""), "three");
    check_same_losses("one", "three");
  }
}

TEST_CASE_FIXTURE(Shop,
                  "mae learns the median of skewed labels, mse their mean, and huber what lies between") {
  write("skewed.csv", table("time,x,label", 2000, [&](std::size_t at) {
          return fmt::format("{},{},{}", at, numbers.below(2), at % 10 == 0 ? 100 : 0);
        }));
  write("skewed.yaml",
        "data: {rows: {path: skewed.csv, time: time, label: label}}\ntask: {type: row_regression}\nmodel: "
        "{dropout: 0}\ntrain: {eval_every: end, epochs: 20}\n");
  for (const auto& [loss, best] : {std::pair{"mae", 0.0}, {"mse", 10.0}, {"huber", 30.0 / 9}}) {
    train(1, fmt::format("skewed.yaml task.loss={}", loss), "run");
    succeed("predict run --out p.csv");
    CHECK_MESSAGE(std::abs(std::stod(rows_of("p.csv")[0][1]) - best) < 1.5, loss);
  }
  expect_failure("churn.yaml task.loss=mae", 2, "regression only");
}

TEST_CASE_FIXTURE(
    Shop, "eval leaves out examples from before the end of training, and predict warns of such a time") {
  train(1, "spend.yaml", "run");
  const Reply reply = succeed("eval run data.forecast.test_at=75 --json");
  CHECK(json::parse(reply.out)["val"].is_null());
  CHECK(contains(reply.err, "not scored"));
  CHECK(contains(succeed("predict run --at 50 --out p.csv").err, "has learned from labels up to 70"));
  CHECK(contains(succeed("predict run --out p.csv").err, "starts at 100"));
  CHECK(rows_of("p.csv").size() == kUsers);
  expect_failure("predict run --at 0 --out p.csv", 3, "no node is eligible");
  expect_failure("predict run --at 2024-01-01 --out p.csv", 2, "the times are plain numbers");
}

TEST_CASE_FIXTURE(
    Shop,
    "rows with times take a split column, files for each side, a threshold, and new rows without labels") {
  const auto line = [&](std::size_t at) {
    return fmt::format("u{},{},{},{}", at % kUsers, at, at % 7, at < 60 ? "train" : at < 80 ? "val" : "test");
  };
  write("all.csv", table("user,time,stars,side", 100, line));
  for (const auto& [side, first, count] :
       {std::tuple{"train", 0U, 60U}, {"val", 60U, 20U}, {"test", 80U, 20U}})
    write(side + std::string(".csv"), table("user,time,stars,side", count,
                                            [&, first = first](std::size_t at) { return line(first + at); }));
  const auto rows = [](const char* files) {
    return fmt::format(
        "asks.yaml data.split=null 'data.rows={{{}, nodes: {{user: user}}, time: time, label: stars, "
        "threshold: 4, features: []}}'",
        files);
  };
  const json result = train(1, rows("path: all.csv, split: side"), "column");
  CHECK(result["data"]["val"] == 20);
  train(1, rows("train: train.csv, val: val.csv, test: test.csv"), "files");
  CHECK((read("column/model.safetensors") == read("files/model.safetensors")));
  write("new.csv", "time,user\n99,u1\n120,stranger\n");
  succeed("predict column --out own.csv");
  expect_failure("predict column --at 50 --out p.csv", 2, "--at is the time of a forecast");
  for (const char* folder : {"column", "files"}) {
    succeed(fmt::format("predict {} data.rows.path=new.csv --out new-p.csv", folder));
    CHECK(rows_of("new-p.csv").size() == 2);
    CHECK(rows_of("new-p.csv")[0][2] == rows_of("own.csv")[99][2]);
  }
}

TEST_CASE_FIXTURE(
    Shop,
    "init writes a forecast: of related tables, of lines that take their order's time, and of one table") {
  const auto day = [](std::size_t time) {
    return fmt::format("2024-{:02}-{:02}", 1 + time / 25, 1 + time % 25);
  };
  write("shop/customers.csv", table("customer_id,age", kUsers,
                                    [&](std::size_t at) { return fmt::format("u{},{}", at, 20 + at % 5); }));
  const std::string orders =
      table("order_id,customer_id,ordered_at,shipped_at", sales.size(), [&](std::size_t at) {
        return fmt::format("o{},u{},{},{}", at, sales[at].user, day(sales[at].time), day(sales[at].time + 3));
      });
  write("shop/orders.csv", orders);
  write("alone/orders.csv", orders);
  write("shop/order_lines.csv", table("order_id,quantity", 500, [&](std::size_t at) {
          return fmt::format("o{},{}", at % 300, 1 + at % 4);
        }));
  for (const std::string folder : {"shop", "alone"}) {
    const std::string config = succeed("init " + folder + " --forecast customer:order --window 2w").out;
    INFO(config);
    CHECK(contains(config, "time: ordered_at"));
    CHECK(contains(config, "shipped_at is left out"));
    CHECK(contains(config, "time: order_id") == (folder == "shop"));
    write("init.yaml", config);
    train(1, "init.yaml train.epochs=1", "run");
    succeed("predict run --out p.csv");
    CHECK(rows_of("p.csv").size() == kUsers);
  }
  // Customers that their own table lacks are forecast, so no other table may drop them.
  write("shop/customers.csv", table("customer_id,age", kUsers - 2,
                                    [&](std::size_t at) { return fmt::format("u{},{}", at, 20 + at % 5); }));
  write("shop/calls.csv", table("customer_id,minutes", 60, [&](std::size_t at) {
          return fmt::format("u{},{}.5", at % kUsers, at % 7);
        }));
  const std::string config = succeed("init shop --forecast customer:order --window 2w").out;
  CHECK(contains(config, "calls.csv"));
  CHECK_FALSE(contains(config, "unknown_nodes: drop"));
  expect_failure("init shop --forecast customer:basket --window 2w", 2, "which is no table");
  expect_failure("init shop --forecast customer:order --window soon", 2, "a duration");
}

TEST_CASE_FIXTURE(Shop, "init holds out the latest rows of a lone table, and its few rows get more epochs") {
  write("loans.csv", table("day,size,label", 1000, [&](std::size_t at) {
          const std::size_t size = numbers.below(100);
          return fmt::format("2024-{:02}-{:02},{},{:d}", 1 + at / 100, 1 + at % 28, size, size < 10);
        }));
  write("loans.yaml", succeed("init loans.csv --label label").out);
  CHECK(contains(read("loans.yaml"), "time: day"));
  const json result = train(1, "loans.yaml", "run");
  CHECK(result["steps"] == 300);
  CHECK(result["test"]["auc"] > 0.99);
  CHECK(contains(succeed("loans.yaml output.dir=run --resume").err, "already complete"));
  CHECK(train(1, "loans.yaml train.epochs=2", "run")["steps"] == 12);
}

TEST_CASE_FIXTURE(Shop, "a side whose examples all have one label is warned of") {
  CHECK_FALSE(contains(succeed("check spend.yaml").err, "have one label"));
  std::erase_if(sales, [](const Sale& sale) { return sale.time >= 80 && sale.time < 90; });
  write_sales();
  CHECK(contains(succeed("check spend.yaml").err, "of the test have one label"));
}

TEST_CASE("three commands lead from the online shop's folder to those who will not buy next month" *
          needs_test_data()) {
  const Shop shop;
  shop.write("churn.yaml", shop.succeed(fmt::format("init '{}' --forecast customer:line --window 30d",
                                                    test_data("datasets/online-retail").string()))
                               .out);
  CHECK(shop.train(1, "churn.yaml train.epochs=2", "run")["test"]["auc"] > 0.72);
  shop.succeed("predict run --out churn.csv");
  CHECK(shop.rows_of("churn.csv").size() == 4372);
}

}  // namespace gnntrain::testing
