#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <string>

#include "inspect/starter.h"
#include "inspect/table_profile.h"
#include "support/sqlite.h"
#include "support/test_data.h"

namespace gnntrain::testing {
namespace {

// Customers and their orders, which all count from 1.
struct Shop : Starter {
  Shop() {
    write("in/customers.csv",
          rows("id,age,churn\n", [](int i) { return fmt::format("{},{},{}", i + 1, 18 + i % 40, i % 2); }));
  }

  void orders(const char* column) const {
    write("in/orders.csv",
          rows(
              fmt::format("id,{},quantity\n", column),
              [](int i) { return fmt::format("{},{},{}", i + 1, 1 + i * 7 % kRows, 1 + i * 11 % kRows); },
              200));
  }

  bool warns(const char* part) const { return contains(log.text(), part); }
};

TEST_CASE_FIXTURE(Shop, "small numbers are a foreign key if their name says so, and a quantity never is") {
  for (const char* name :
       {"customer_id", "CustomerID", "customer", "id_customer", "billed_customer_id", "customerid"}) {
    orders(name);
    start();
    CHECK(keys == KeySet{fmt::format("orders.{}>customers", name)});
  }
  CHECK(!warns("warning"));
}

TEST_CASE_FIXTURE(Shop, "a second spelling of a row's own id is no foreign key, but a partner's id is one") {
  write("in/stops.csv", rows("stop_id,stop_code,partner_stop_id,customer_id\n", [](int i) {
          return fmt::format("s{0},s{1},s{2},{3}", i, i == 7 ? 999 : i, i ^ 1, 1 + i / 2);
        }));
  start();
  CHECK(keys == KeySet{"stops.customer_id>customers", "stops.partner_stop_id>stops"});
}

TEST_CASE_FIXTURE(Shop, "a joined table's copy of the label, or of another column, is left out") {
  orders("customer_id");
  write("in/customer_features.csv", rows("id,years,gone,score\n", [](int i) {
          return fmt::format("{},{}.0,{},{}", i + 1, 18 + i % 40, i % 2, i % 7);
        }));
  options.label = "churn";
  start();
  expect({"gone is left out: a copy of the label", "is left out: a copy of customer", "score: number"});
}

TEST_CASE_FIXTURE(Shop, "the guessed label is among the most tables, and a wrong --label lists the columns") {
  orders("customer_id");
  write("in/visits.csv",
        rows("customer_id,minutes\n", [](int i) { return fmt::format("{},{}", 1 + i / 2, i); }));
  write("in/customers.csv",
        rows("id,size\n", [](int i) { return fmt::format("{},{}", i + 1, i % 5 == 0 ? "big" : "small"); }));
  write("in/parks.csv", rows("park_id,parent_park_id,kind\n", [](int i) {
          return fmt::format("p{},p{},{}", i, i / 3, i % 2 == 0 ? "in" : "out");
        }));
  start();
  expect({"label: size"});
  options.label = "orders.price";
  CHECK(contains(error_text<ConfigError>([&] { start(); }), "orders.quantity"));
}

TEST_CASE_FIXTURE(Shop, "the condition on times that init suggests suits the column") {
  write("in/visits.csv", rows("customer_id,minutes,timestamp\n",
                              [](int i) { return fmt::format("{},{},{}", 1 + i / 2, i, 964982700 + i); }));
  start();
  CHECK(warns(R"(where: {timestamp: "< 964982759"})"));
}

TEST_CASE_FIXTURE(Shop, "--encoding leaves alone a file that is plainly UTF-8") {
  write("in/orders.csv", rows("customer_id,town\n", [](int i) {
          return fmt::format("{},{}", 1 + i / 2, i % 2 == 0 ? "K\xF6ln" : "Bonn");
        }));
  write("in/customers.csv", rows("id,age,label\n", [](int i) {
          return fmt::format("{},{},{}", i + 1, i, i % 2 == 0 ? "Z\xC3\xBCrich" : "Bern");
        }));
  options.encoding = "windows-1252";
  start();
  CHECK(dataset.classes == std::vector<std::string>{"Bern", "Z\xC3\xBCrich"});
}

TEST_CASE_FIXTURE(Starter, "the row numbers and numbered columns that pandas writes are no links") {
  write("in/plays.csv",
        rows(
            ",0,1,2\n",
            [](int i) { return fmt::format("{},{},{},{}.0", i, i * 7 % 30, i * 11 % 90, i % 13); }, 400));
  options.task = StarterTask::links;
  start();
  REQUIRE(dataset.graph.types().size() == 2);
  CHECK(dataset.graph.types()[0].count == 30);
  CHECK(dataset.graph.types()[1].count == 90);
}

TEST_CASE_FIXTURE(Starter, "a list of names with a space here and there is one column") {
  const auto file =
      write("names.txt",
            rows("name\n", [](int i) { return fmt::format("Ann{}{}", i % 20 == 9 ? " Jr." : "", i); }));
  TableSource source;
  source.config.path = {file};
  const TableProfile table = profile_table(source);
  CHECK(table.columns.size() == 1);
  CHECK(table.rows == kRows);
}

TEST_CASE_FIXTURE(Shop, "a relation that init cannot be sure of is commented out, with a warning") {
  orders("buyer");
  const StarterConfig config = starter_config({*this / "in"});
  CHECK(!config.is_settled);
  CHECK(contains(config.text, "# buyer: customers"));
  CHECK(warns("warning: orders.buyer may name the rows of customers"));

  std::string settled = config.text;
  settled.erase(settled.find("# buyer: customers"), 2);
  CHECK(keys_of(read_experiment({write("settled.yaml", settled).string()}).data) ==
        KeySet{"orders.buyer>customers"});

  write("in/visits.csv",
        rows("customer_id,minutes\n", [](int i) { return fmt::format("{},{}", 1 + i / 2, i); }));
  start();
  CHECK(keys == KeySet{"visits.customer_id>customers"});
  expect({"# buyer: customers"});
}

TEST_CASE_FIXTURE(Shop, "the config accounts for every file and every column") {
  orders("customer_id");
  write("in/weather.csv",
        rows("town,rain,label\n", [](int i) { return fmt::format("t{},{}.5,{}", i, i, i % 2); }));
  write("in/friends.csv", rows("from,to,since,closeness\n", [](int i) {
          return fmt::format("{},{},2024-01-{:02},{}", 1 + i / 2, kRows - i, 1 + i % 28, i % 4);
        }));
  write("in/broken.csv", "a,b\n1,2\n3\n");
  write("in/graph.gexf", "<?xml version=\"1.0\"?>\n<gexf></gexf>\n");
  write("in/README.md", "# Notes\n");
  start();
  expect({"label: churn", "README.md", "age: number", "quantity: number", "#   closeness: number"});
  for (const char* part : {"weather.csv is left out", "weather.label looks like a label",
                           "broken.csv:3 is left out", "GEXF", "The times in friends.since"})
    CHECK_MESSAGE(warns(part), std::string(part));
}

TEST_CASE_FIXTURE(Shop, "--label names what to predict, and a label that is left over is no feature") {
  orders("customer_id");
  options.label = "orders.quantity";
  start();
  expect({"label: quantity", "target: orders", "node_regression", "# churn is left out"});
  CHECK(warns("customers.churn is left out"));
  options.label = "id";
  CHECK(contains(error_text<ConfigError>([&] { start(); }), "customers.id, orders.id"));
  options.label = "customers.segment";
  CHECK(contains(error_text<ConfigError>([&] { start(); }), "no table has the column"));
}

TEST_CASE_FIXTURE(Shop, "a table of the label's classes is left out, and the note says why") {
  write("in/plans.csv", "plan_id,price\n1,5.5\n2,9.5\n3,20.5\n");
  write("in/orders.csv", rows("id,customer_id,plan_id\n",
                              [](int i) { return fmt::format("{},{},{}", i + 1, 1 + i / 2, 1 + i % 3); }));
  options.label = "orders.plan_id";
  start();
  CHECK(warns("plans.csv is left out: the label names its rows."));
}

TEST_CASE_FIXTURE(Shop, "tables with the same ids are joined, and a sample submission gives no labels") {
  write("in/edges.csv",
        rows("source,target\n", [](int i) { return fmt::format("{},{}", 1 + i / 2, kRows - i); }));
  write("in/details.csv",
        rows(
            "customer_id,income\n", [](int i) { return fmt::format("{},{}.5", kRows - i, i); }, 50));
  write("in/features.csv", rows("id,height\n", [](int i) { return fmt::format("{},{}.5", kRows - i, i); }));
  write("in/sample_submission.csv", rows("id,churn\n", [](int i) { return fmt::format("{},0", i + 1); }));
  start();
  CHECK(dataset.graph.is_plain());
  CHECK(dataset.features[0].width() == 3);
  expect({"income: {type: number, missing: mean}"});
  CHECK(warns("sample_submission.csv is left out"));
}

TEST_CASE_FIXTURE(Starter, "values that cannot agree by chance are a foreign key under any name") {
  write("in/airports.csv", rows("faa,label\n", [](int i) { return fmt::format("A{},{}", i, i % 2); }));
  write("in/staff.csv", rows("number,boss,pay\n", [](int i) {
          return fmt::format("{},{},{}.5", 3 + 7 * i, i == 0 ? "" : std::to_string(3 + 7 * (i / 4)), i);
        }));
  write("in/flights.csv", rows("hub,pilot,gate\n", [](int i) {
          return fmt::format("A{},{},{}", i % 20, 3 + 7 * (i % 30), i % 25);
        }));
  start();
  CHECK(keys == KeySet{"flights.hub>airports", "flights.pilot>staff", "staff.boss>staff"});
}

TEST_CASE_FIXTURE(Starter, "what a database declares comes before any name") {
  run_sqlite(write("in/db.sqlite", ""), R"(
    CREATE TABLE team (n INTEGER PRIMARY KEY, label);
    CREATE TABLE town (id INTEGER PRIMARY KEY, size);
    CREATE TABLE game (town_id REFERENCES team, place REFERENCES town (id), goals);
    CREATE TABLE unused (a);
    CREATE VIEW big AS SELECT * FROM town;
    WITH RECURSIVE s(i) AS (SELECT 1 UNION SELECT i + 1 FROM s WHERE i < 60) INSERT INTO team SELECT i, i % 2 FROM s;
    INSERT INTO town SELECT n, n * 1.5 FROM team;
    INSERT INTO game SELECT 1 + n / 2, 1 + n / 3, n % 5 FROM team;)");
  start();
  CHECK(keys == KeySet{"game.town_id>team", "game.place>town"});
  CHECK((contains(log.text(), "[big] is left out: it is a view") &&
         contains(log.text(), "[unused] is left out")));
}

TEST_CASE_FIXTURE(Starter, "labelled events are nodes, and a column of captions is no label") {
  write("in/cards.csv",
        rows("card_id,Label,type\n", [](int i) { return fmt::format("c{0},card {0},t{1}", i, i % 2); }));
  write("in/shops.csv", rows("shop_id,stars\n", [](int i) { return fmt::format("s{},{}.5", i, i % 5); }));
  write("in/payments.csv",
        rows(
            "card_id,shop_id,is_fraud\n",
            [](int i) { return fmt::format("c{},s{},{}", i % 50, i % 31, i % 9 == 0); }, 300));
  start();
  expect({"label: is_fraud", "id: none"});
  CHECK(dataset.labels.size() == 300);
}

TEST_CASE_FIXTURE(Starter, "free text gets the type text, and names are left out") {
  constexpr std::array kWords = {"red", "green", "blue", "mug", "plate", "lamp", "large"};
  write("in/nodes.csv", rows("id,about,owner,label\n", [&](int i) {
          return fmt::format("{0},A {1} and {2} thing no. {0},Ann{0} Lee{0},{3}", i, kWords[i % 7],
                             kWords[i % 5], i % 2);
        }));
  write("in/edges.csv", ring("source,target\n"));
  start();
  expect({"about: text", "# owner is left out"});
}

TEST_CASE_FIXTURE(Starter, "partitions are one table, with the column that their folders name") {
  for (int day = 0; day < 6; ++day)
    write(fmt::format("in/nodes/day={}/part-0.csv", day),
          rows(
              "id,label\n", [&](int i) { return fmt::format("{},{}", 6 * i + day, i % 2); }, 10));
  write("in/edges.csv", ring("source,target\n"));
  start();
  expect({"day: number", "in/nodes "});
  CHECK(dataset.graph.node_count() == kRows);
}

TEST_CASE_FIXTURE(Starter, "text in another encoding is refused with the option that reads it") {
  write("in/nodes.csv", rows("id,label\n", [](int i) { return fmt::format("\xC3{},{}", i, i % 2); }));
  write("in/edges.csv", ring("source,target\n", "\xC3"));
  CHECK(contains(error_text<DataError>([&] { start(); }), "--encoding"));
  options.encoding = "windows-1251";
  start();
  CHECK(dataset.ids[0][7] == "Г7");
}

TEST_CASE_FIXTURE(Shop, "a key names the table that owns the ids, and not one that borrows them") {
  orders("customer_id");
  write("in/details.csv",
        rows(
            "customer_id,income\n", [](int i) { return fmt::format("{},{}.5", i + 1, i); }, 55));
  start();
  CHECK(keys == KeySet{"orders.customer_id>customers"});
  expect({"join:", "income: {type: number, missing: mean}"});
  CHECK(!contains(text, "unknown_nodes"));
}

TEST_CASE_FIXTURE(Starter,
                  "a column that is named as its table, and is often no id, is no key into that table") {
  write("in/books.csv",
        rows("name,pages,label\n", [](int i) { return fmt::format("b{},{},{}", i, i % 9, i % 2); }));
  write("in/origins.csv", rows("work,origin\n", [](int i) {
          return fmt::format("b{},{}{}", i, i % 3 == 0 ? "other" : "b", i % 3 == 0 ? i / 6 : i);
        }));
  write("in/edges.csv", ring("work,quotation\n", "b"));
  start();
  CHECK(dataset.graph.is_plain());
  CHECK(dataset.graph.edge_count() == 4 * kRows);
  expect({"origins.csv", "# origin is left out"});
}

TEST_CASE_FIXTURE(Shop, "an id that only groups a few rows is no feature, though a log keeps its users") {
  const auto lines = [&](const char* header) {
    return rows(
        header,
        [](int i) {
          return fmt::format("{},{},{},{},{}", 1 + i / 3 % kRows, 90'000 + i / 3, 50'000 + i % 1100,
                             500 + i % 7, i % 2);
        },
        3600);
  };
  write("in/lines.csv", lines("customer_id,basket_id,device_id,store_id,gift\n"));
  options.label = "churn";
  start();
  expect({"# basket_id is left out", "# device_id is left out", "store_id: category"});

  write("log/log.csv", lines("customer_id,basket_id,device_id,store_id,label\n"));
  text = starter_config({*this / "log"}, {.task = StarterTask::rows}).text;
  expect({"# basket_id is left out", "device_id: {type: category", "store_id: category"});
}

TEST_CASE_FIXTURE(Starter, "ends that count from 1 within each graph are refused, unless the nodes do too") {
  const auto write_atoms = [&](int size, bool has_numbers) {
    write("in/atoms.csv", rows(
                              has_numbers ? "molecule,atom,element\n" : "molecule,element\n",
                              [&](int i) {
                                return fmt::format("m{},{}{}", i / size,
                                                   has_numbers ? fmt::format("{},", 1 + i % size) : "",
                                                   i % 3 == 0 ? "C" : "N");
                              },
                              size * kRows));
  };
  write("in/molecules.csv", rows("name,label\n", [](int i) { return fmt::format("m{},{}", i, i % 2); }));
  write("in/bonds.csv",
        rows(
            "molecule,begin_atom,end_atom\n",
            [](int i) { return fmt::format("m{},{},{}", i / 3, 1 + i % 3, 2 + i % 3); }, 3 * kRows));
  // With a fifth atom, which has no bond, every end would find a row: the wrong one.
  for (const int size : {4, 5}) {
    write_atoms(size, false);
    CHECK(contains(error_text<DataError>([&] { starter_config({*this / "in"}); }), "count from 1"));
  }
  write_atoms(4, true);
  text = starter_config({*this / "in"}).text;
  expect({"id: atom", "graph_classification"});
}

TEST_CASE_FIXTURE(Shop, "a forecast's edges that have no time are pointed out") {
  write(
      "in/orders.csv",
      rows(
          "customer_id,day\n",
          [](int i) { return fmt::format("{},2024-{:02}-{:02}", 1 + i * 7 % kRows, 1 + i / 50, 1 + i % 28); },
          500));
  options = {.forecast = "customers:orders", .window = "30d"};
  starter_config({*this / "in"}, options);
  CHECK(!warns("have no time"));
  write("in/friends.csv",
        rows("source,target\n", [](int i) { return fmt::format("{},{}", 1 + i / 2, kRows - i); }));
  starter_config({*this / "in"}, options);
  CHECK(warns("The edges of friends have no time"));
}

// 20 users with 10 of 50 items each. Both count from 1.
struct Interactions : Starter {
  Interactions() { options.task = StarterTask::links; }

  // `line` gets the user, the item and the row.
  void start_with(const char* name, const char* header, const char* line) {
    start(write(
        name, rows(
                  header,
                  [&](int i) { return fmt::format(fmt::runtime(line), 1 + i / 10, 1 + i * 7 % 50, 100 + i); },
                  200)));
  }
};

TEST_CASE_FIXTURE(Interactions, "the usual files of interactions have users and items, and their times") {
  struct File {
    const char *name, *header, *line;
    bool has_times;
  };
  for (const File& file :
       {File{"out.club", "% bip unweighted\n", "{0} {1}", false},
        {"ratings.dat", "", "{0}::{1}::4::978000{2}", true},
        {"u.data", "", "{0}\t{1}\t4\t880000{2}", true},
        {"jodie.csv", "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n",
         "{0},{1},{2}.5,0,0.1,0.2", true},
        {"a.inter", "user_id:token\titem_id:token\ttimestamp:float\n", "{0}\t{1}\t{2}", true},
        {"events.csv", "timestamp,visitorid,event,itemid\n", "{2},{0},view,{1}", true}}) {
    INFO(std::string(file.name));
    start_with(file.name, file.header, file.line);
    REQUIRE(dataset.graph.types().size() == 2);
    CHECK(dataset.graph.node_count() == 70);
    CHECK(contains(text, "by: time") == file.has_times);
  }
  CHECK(contains(log.text(), "two types of node"));
  start(write("train.txt", "0 0 1 2\n1 1\n2 0 2\n3 0 1 3 4\n4 3 4\n5 1 3\n"));
  CHECK((dataset.graph.types()[0].count == 6 && dataset.graph.types()[1].count == 5));
}

TEST_CASE_FIXTURE(Interactions, "a pair with the label 0 is no link, and triples are refused by name") {
  start(
      write("pairs.csv",
            rows(
                "user,item,label\n",
                [](int i) { return fmt::format("u{},i{},{}", i / 10, i * 7 % 50, i < 100 ? 1 : 0); }, 200)));
  CHECK(dataset.graph.types()[0].count == 10);
  for (const char* header : {"head,relation,tail\n", ""}) {
    const auto file =
        write("facts.csv",
              rows(
                  header, [](int i) { return fmt::format("e{},r{},e{}", i % 50, i % 3, i * 7 % 41); }, 200));
    CHECK(contains(error_text<DataError>([&] { start(file); }), "triples"));
  }
}

TEST_CASE_FIXTURE(Starter, "two public databases get the foreign keys that their publishers list" *
                               needs_test_data()) {
  const auto keys_in = [&](const char* name) {
    return keys_of(
        read_experiment({write("config.yaml", starter_config({test_data("datasets") / name}).text).string()})
            .data);
  };
  KeySet racing = {"races.circuit>circuits"};
  for (const std::string table :
       {"results", "qualifying", "standings", "constructor_results", "constructor_standings"}) {
    racing.insert(table + ".race>races");
    if (!table.starts_with("constructor")) racing.insert(table + ".driver>drivers");
    if (table != "standings") racing.insert(table + ".constructor>constructors");
  }
  CHECK(keys_in("f1") == racing);
  CHECK(keys_in("online-retail") == KeySet{"lines.customer>customers", "lines.product>products"});
  CHECK(!contains(log.text(), "may name the rows"));
}

}  // namespace
}  // namespace gnntrain::testing
