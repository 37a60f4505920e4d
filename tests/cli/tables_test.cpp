#include <doctest/doctest.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <string>

#include "cli/workplace.h"
#include "support/sqlite.h"
#include "train/trainer.h"

namespace gnntrain::testing {
namespace {

// Customers whose segment shows only in the words of what they bought.
struct Store : Workplace {
  Store() {
    std::string sql = "CREATE TABLE customers (id, segment); CREATE TABLE lines (customer_id, note, amount);";
    for (int customer = 0; customer < 200; ++customer) {
      sql += fmt::format("INSERT INTO customers VALUES ({}, '{}');", customer,
                         customer % 2 == 0 ? "home" : "trade");
      for (int line = 0; line < 3; ++line)
        sql += fmt::format("INSERT INTO lines VALUES ({0}, 'one {1} of item{2} no. {0}', {2});", customer,
                           customer % 2 == 0 ? "Box" : "Pallet", line);
    }
    run_sqlite(*this / "shop.db", sql);
    write("rows.yaml",
          "data:\n  rows: {path: shop.db, table: lines, label: amount, features: {note: text}}\ntrain: "
          "{epochs: 8, batch_size: 32, lr: 0.02}\n");
  }

  nlohmann::json train(const std::string& arguments) const {
    const Reply reply = run(arguments + " output.dir=run --overwrite --json");
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    return nlohmann::json::parse(reply.out);
  }

  // Checks that the file of examples has as many on each side as training does, and returns it.
  std::string examples_of(const std::string& arguments) const {
    const nlohmann::json counts = train(arguments + " train.epochs=1")["data"];
    REQUIRE(run("prepare " + arguments + " --examples examples.csv").status == 0);
    const std::string text = read("examples.csv");
    for (const std::string side : {"train", "val", "test"}) {
      std::size_t count = 0;
      for (std::size_t at = 0; (at = text.find(',' + side + '\n', at)) != text.npos; ++at) ++count;
      CHECK(counts[side] == count);
    }
    return text;
  }
};

TEST_CASE_FIXTURE(Store, "a database goes from init to predictions, which follow its changes") {
  write("shop.yaml", run("init shop.db --label customers.segment").out);
  CHECK(train("shop.yaml train.epochs=30 train.lr=0.02")["test"]["accuracy"] > 0.9);
  run_sqlite(
      *this / "shop.db",
      "INSERT INTO customers VALUES (999, NULL); INSERT INTO lines VALUES (999, 'one PALLET of item1', 1);");
  REQUIRE(run("predict run --out out.csv").status == 0);
  CHECK(contains(read("out.csv"), "\n999,trade,"));
  CHECK(run("check shop.yaml").status == 0);
  CHECK(run("prepare shop.yaml --examples shop.db").status == 2);
}

TEST_CASE_FIXTURE(Store, "streamed rows take text and `where`") {
  const nlohmann::json result = train("rows.yaml 'data.rows.where={amount: \"< 2\"}'");
  CHECK(result["data"]["classes"] == 2);
  CHECK(result["data"]["train"].get<int>() + result["data"]["val"].get<int>() +
            result["data"]["test"].get<int>() ==
        400);
  CHECK(result["test"]["auc"] > 0.99);
}

TEST_CASE_FIXTURE(Store, "streamed rows are typed by all their files") {
  std::string late = "x,label\n";
  for (int row = 0; row < 400; ++row) late += fmt::format("c{},{}\n", row % 4, row % 2);
  write("log/1.csv", "x,label\n,0\n,1\n");
  write("log/2.csv", late);
  CHECK(
      train("rows.yaml data.rows.path=log data.rows.table=null data.rows.label=label data.rows.features=auto")
          ["test"]["auc"] > 0.99);
}

TEST_CASE_FIXTURE(Store, "prepare writes the examples of each task, with their sides") {
  write("shop.yaml", run("init shop.db --label segment").out);
  CHECK(examples_of("shop.yaml").starts_with("id,label,split\n"));
  CHECK(contains(read("examples.csv"), "\n7,trade,"));
  CHECK(contains(examples_of("rows.yaml"), "\n4,1,"));
  CHECK(examples_of("small.yaml task.type=link_prediction").starts_with("source,target,split\n"));
}

}  // namespace
}  // namespace gnntrain::testing
