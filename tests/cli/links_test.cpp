#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "cli/workplace.h"
#include "io/npy.h"
#include "support/link_files.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;
using Row = std::vector<std::string>;

// User u buys most of the items i with i % 4 == u % 4, a day apart.
struct Shop : Workplace {
  Shop() {
    std::string rows = "day,user,item\n";
    for (int item = 0; item < 40; ++item) {
      for (int user = item % 4; user < 60; user += 4) {
        if ((user / 4 + item / 4) % 5 != 0 &&
            bought.emplace(fmt::format("u{}", user), fmt::format("i{}", item)).second) {
          rows += fmt::format("2024-03-{:02},u{},i{}\n", 1 + (user * 5 + item * 3) % 28, user, item);
        }
      }
    }
    write("orders.csv", rows);
    write("shop.yaml", R"(
data:
  undirected: true
  split: {train: 0.8, val: 0.1}
  edge_types: {bought: {path: orders.csv, source: user, target: item, source_type: user, target_type: item}}
task: {type: link_prediction, metric: recall@5}
model: {hidden: 16, dropout: 0}
train: {epochs: 8, batch_size: 64, lr: 0.02}
)");
  }

  Reply succeed(const std::string& arguments) const {
    const Reply reply = run(arguments);
    REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
    return reply;
  }

  std::vector<Row> predict(const std::string& arguments) const {
    succeed("predict runs/shop --out p.csv " + arguments);
    std::vector<Row> rows;
    std::istringstream lines(read("p.csv"));
    for (std::string line, cell; std::getline(lines, line);) {
      rows.emplace_back();
      for (std::istringstream cells(line); std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    return rows;
  }

  IdPairs bought;
};

int group_of(const std::string& id) { return std::stoi(id.substr(1)) % 4; }

}  // namespace

TEST_CASE("a run whose held-out links all go to new targets scores nothing, and says why") {
  const Shop shop;
  std::string rows = shop.read("orders.csv");
  for (int user = 0; user < 60; ++user)
    rows += fmt::format("2024-04-0{},u{},new{}\n", 1 + user % 2, user, user % 6);
  shop.write("orders.csv", rows);
  const std::string text = shop.succeed(
                                   "shop.yaml data.edge_types.bought.time=day "
                                   "'data.split={by: time, val_from: 2024-04-01, test_from: 2024-04-02}'")
                               .out;
  CHECK(contains(text, "unknown until after training: 60 links"));
  const json result = json::parse(shop.read("runs/shop/result.json"));
  CHECK(result["protocol"]["new_targets"] == 6);
  CHECK(result["protocol"]["test"]["to_new_targets"] == 30);
  CHECK(result["test"]["recall@5"] == 0);
  CHECK(result["test"]["mrr"] == 0);
  CHECK(result["test"]["auc"].is_null());
}

TEST_CASE("a run on links reports its protocol and the baseline, and `eval` repeats its scores") {
  const Shop shop;
  for (const std::string keys :
       {"", " data.edge_types.bought.time=day data.split.by=time",
        " data.edge_types.bought.time=day task.metric=mrr task.loss=bce task.negatives=1",
        " eval.fanout=3"}) {
    INFO(keys);
    const json result = json::parse(shop.succeed("shop.yaml --json --overwrite" + keys).out);
    CHECK(result["data"]["edges"] == 2 * shop.bought.size());
    CHECK(result["data"]["classes"].is_null());
    CHECK(result["test"]["auc"] > 0.85);
    CHECK(result["popularity"]["test"]["auc"] < 0.65);
    CHECK(result["protocol"]["negatives"] == 100);
    CHECK(result["protocol"]["targets"] == 40);
    CHECK(result["test"]["recall@10"].is_null() == contains(keys, "mrr"));
    CHECK((result["evaluation"] == "sampled") == (contains(keys, "mrr") || contains(keys, "fanout")));
    const json again = json::parse(shop.succeed("eval runs/shop --json").out);
    for (const char* part : {"val", "test", "popularity", "baselines", "protocol"})
      CHECK(again[part] == result[part]);
  }
  const std::string text = shop.succeed("shop.yaml --overwrite --report-utilization").out;
  for (const char* part : {"recall@5", "Popularity alone", "Counting, by item-based", "split at random",
                           "against 100 random targets", "all 40 targets"})
    CHECK(contains(text, part));
  shop.succeed("report runs/shop --out page.html");
  CHECK(contains(shop.read("page.html"), "validation recall@5"));
  CHECK(contains(shop.read("page.html"), "counting&#39;s recall@5"));
  CHECK(contains(shop.succeed("check shop.yaml").out, "an end that no training link has"));
  shop.expect_failure("shop.yaml --overwrite 'output.require={test.hits@7: \"> 0\"}'", 2,
                      "add 7 to task.cutoffs");
  shop.expect_failure("shop.yaml --overwrite sampler.type=weighted", 2, "they have none");
  shop.expect_failure("shop.yaml --overwrite data.edge_types.bought.time=day", 2,
                      "set data.split.by to time");
}

TEST_CASE("the summary and the page lead with the ranking, and say when the model loses") {
  const Shop shop;
  for (const bool is_trained : {true, false}) {
    const std::string text = shop.succeed("shop.yaml --overwrite task.metric=auc 'task.cutoffs=[5]'" +
                                          std::string(is_trained ? "" : " model.type=mlp train.lr=1e-9"))
                                 .out;
    CHECK(text.find("Test recall@5 is") < text.find("auc"));
    CHECK(contains(text, "to counting.") != is_trained);
    shop.succeed("report runs/shop --out page.html");
    const std::string page = shop.read("page.html");
    CHECK(page.find("test recall@5") < page.find("validation auc"));
    CHECK(contains(page, "to counting") != is_trained);
  }
}

TEST_CASE("after a refit the newest targets are recommended, and with repeats those that a source has") {
  const Shop shop;
  // Eight items come out in the last tenth, and then make half of the sales.
  std::string rows = "user,item,timestamp\n";
  IdPairs bought;
  for (std::uint32_t row = 0; row < 3000; ++row) {
    const RandomWords words = random_words({}, row);
    const std::uint32_t user = below(words[0], 200);
    const bool is_new = row >= 2700 && words[1] % 2 == 0;
    const std::string item =
        fmt::format("{}{}_{}", is_new ? "new" : "old", user % 4, below(words[2], is_new ? 2 : 30));
    bought.emplace(fmt::format("u{}", user), item);
    rows += fmt::format("u{},{},{}\n", user, item, 1'700'000'000 + 60 * row);
  }
  shop.write("orders.csv", rows);
  shop.write("shop.yaml", shop.succeed("init orders.csv").out);
  CHECK(contains(shop.read("shop.yaml"), "% of rows that repeat a pair"));
  const auto count = [&](const auto& holds) {
    return std::ranges::count_if(shop.predict("--top-k 5"), holds);
  };
  const auto is_own = [&](const Row& row) { return bought.contains({row[0], row[1]}); };
  CHECK(json::parse(shop.succeed("shop.yaml --json").out).contains("refit"));
  CHECK(count([](const Row& row) { return row[1].starts_with("new"); }) > 100);
  CHECK(count(is_own) == 0);
  shop.succeed("shop.yaml --overwrite task.repeats=true");
  CHECK(count(is_own) > 100);
}

TEST_CASE("predict recommends what is not yet linked, scores given pairs, and writes both types' vectors") {
  const Shop shop;
  shop.succeed("shop.yaml task.metric=loss");
  const std::vector<Row> rows = shop.predict("--top-k 2");
  CHECK(rows[0] == Row{"id", "prediction", "score", "rank"});
  REQUIRE(rows.size() == 1 + 60 * 2);
  std::string pairs = "item,note,user\n";
  for (std::size_t at = 1; at < rows.size(); ++at) {
    CHECK_FALSE(shop.bought.contains({rows[at][0], rows[at][1]}));
    CHECK(group_of(rows[at][0]) == group_of(rows[at][1]));
    CHECK(rows[at][3] == (at % 2 == 1 ? "1" : "2"));
    if (at % 2 == 0) CHECK(std::stod(rows[at][2]) <= std::stod(rows[at - 1][2]));
    pairs += rows[at][1] + ",x," + rows[at][0] + '\n';
  }
  CHECK(shop.predict("--top-k 1000").size() == 1 + 60 * 40 - shop.bought.size());
  CHECK(shop.predict("").size() == 1 + 60 * 10);

  shop.write("pairs.csv", pairs);
  const std::vector<Row> scored = shop.predict("--pairs pairs.csv");
  CHECK(scored[0] == Row{"source", "target", "score"});
  REQUIRE(scored.size() == rows.size());
  for (std::size_t at = 1; at < rows.size(); ++at) {
    CHECK((scored[at][0] == rows[at][0] && scored[at][1] == rows[at][1]));
    CHECK(std::stod(scored[at][2]) == doctest::Approx(std::stod(rows[at][2])).epsilon(1e-5));
  }
  shop.write("pairs.csv", "u1,i1\nu1,nothing\n");
  shop.expect_failure("predict runs/shop --out p.csv --pairs pairs.csv", 3, "pairs.csv:2");
  CHECK(shop.predict("--pairs pairs.csv data.pairs.unknown_nodes=drop").size() == 2);
  shop.expect_failure("predict runs/shop --out pairs.csv --pairs pairs.csv", 2, "part of the data");
  shop.expect_failure("predict runs/shop --out p.npy", 2, "cannot hold pairs");

  const std::vector<Row> vectors = shop.predict("--embeddings");
  REQUIRE(vectors.size() == 1 + 60 + 40);
  CHECK((vectors[1].back() == "user" && vectors.back().back() == "item" && vectors[1].size() == 18));

  shop.write("today.csv", shop.read("orders.csv") + "2024-04-01,newcomer,i1\n2024-04-01,newcomer,i5\n");
  const Row newcomer = shop.predict("--top-k 1 data.edge_types.bought.path=today.csv").back();
  CHECK((newcomer[0] == "newcomer" && group_of(newcomer[1]) == 1));
}

TEST_CASE("sources without negatives are reported, and leave the loss finite") {
  const Workplace place;
  place.write("edges.csv", "user,item\na,x\na,y\nb,x\n");
  place.write("full.yaml",
              "data: {edge_types: {likes: {path: edges.csv, header: true, source_type: user, target_type: "
              "item}}, split: {train: 1, val: 0}}\ntask: {type: link_prediction}\n");
  for (const std::string loss : {"bce", "softmax"}) {
    const Reply reply = place.run("full.yaml --json --overwrite task.loss=" + loss);
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    CHECK(contains(reply.err, "train without negatives: 1 of 2"));
    CHECK(json::parse(reply.out)["train"]["loss"] < 0.05);
  }
}

TEST_CASE("vectors that were learned from links alone can be probed for the labels") {
  const Workplace place;
  REQUIRE(place.run("small.yaml task.type=link_prediction").status == 0);
  CHECK(json::parse(place.run("eval runs/small --probe --json").out)["probe"]["test"]["accuracy"] > 0.5);
  place.write("pairs.csv", "0,1\n");
  CHECK(place.run("predict runs/small --pairs pairs.csv --out p.csv").status == 0);
  REQUIRE(place.run("small.yaml --overwrite").status == 0);
  place.expect_failure("predict runs/small --pairs pairs.csv --out p.csv", 2,
                       "train with task.type link_prediction");
}

TEST_CASE("a cutoff that too few negatives make certain is warned of") {
  const Workplace place;
  const std::string job =
      "small.yaml --overwrite task.type=link_prediction train.max_steps=1 task.eval_negatives=";
  CHECK(contains(place.run(job + "19").err, "hits@20 is always 1"));
  CHECK_FALSE(contains(place.run(job + "20").err, "is always 1"));
}

TEST_CASE("init finds the links in a table of edges, with or without a table for one of their ends") {
  const Shop shop;
  std::string items = "item,colour\n";
  for (int item = 0; item < 40; ++item)
    items += fmt::format("i{},{}\n", item, item % 2 == 0 ? "red" : "blue");
  shop.write("items.csv", items);
  shop.write("friends.csv", "from,to,time\n" + random_rows(30, 200));
  const auto trained = [&](const std::string& words) {
    shop.write("made.yaml", shop.succeed("init " + words).out);
    return json::parse(shop.succeed("made.yaml --json --overwrite train.epochs=1").out);
  };
  const json alone = trained("orders.csv");
  CHECK((alone["data"]["nodes"] == 100 && alone["data"]["features"] == 0 &&
         alone["protocol"]["split"] == "time"));
  CHECK(trained("--links items.csv orders.csv")["data"]["features"] == 2);
  CHECK(trained("friends.csv")["data"]["nodes"] == 30);
  CHECK(contains(shop.read("made.yaml"), "undirected: false"));
  shop.write("friends.csv", "from,to\na,b\nb,c\na,c\nc,d\nb,d\n");
  CHECK(contains(shop.succeed("init friends.csv").out, "undirected: true"));
  CHECK(trained("--links graph")["protocol"]["split"] == "random");
  shop.expect_failure("init items.csv friends.csv", 3, "--links");

  shop.write("own/train.csv", "user,item,timestamp\na,x,1700000001\na,y,1700000002\nb,x,1700000003\n");
  shop.write("own/valid.csv", "user,item,timestamp\nb,y,1700000004\n");
  for (const bool is_later : {true, false}) {
    shop.write("own/test.csv",
               fmt::format("user,item,timestamp\nb,z,170000000{0}\na,z,170000000{0}\n", is_later ? 5 : 0));
    const json own = trained("--links own");
    CHECK((own["data"]["train"] == 3 && own["data"]["val"] == 1 && own["data"]["test"] == 2));
    CHECK(own["protocol"]["temporal"] == is_later);
    CHECK(own.contains("refit") == is_later);
    CHECK_FALSE(contains(shop.read("made.yaml"), "anew"));
  }
  shop.write("fresh.csv", "user,item\na,x\nb,y\n");
  shop.succeed("predict runs/made --out p.csv data.edge_types.own.path=fresh.csv");
  CHECK_FALSE(contains(shop.read("p.csv"), ",z,"));
  std::string sales = "household_id,store_id,product_id\n";
  for (int row = 0; row < 300; ++row) sales += fmt::format("h{},s{},p{}\n", row % 23, row % 11, row % 37);
  shop.write("sales.csv", sales);
  CHECK(contains(shop.succeed("init --links sales.csv").out, "target: product_id"));
  shop.write("sides.csv", "user,item,part\na,x,train\na,y,train\nb,x,train\nb,y,test\n");
  CHECK(trained("--links sides.csv")["data"]["test"] == 1);
  shop.succeed("predict runs/made --out p.csv data.edge_types.sides.path=fresh.csv");
}

}  // namespace gnntrain::testing
