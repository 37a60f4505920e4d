// Examples with times see nothing of the future.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/timed_shop.h"

namespace gnntrain::testing {

namespace {

using nlohmann::json;

template <class T>
T one_of(Numbers& numbers, std::initializer_list<T> choices) {
  return choices.begin()[numbers.below(choices.size())];
}

std::string random_timed_settings(Numbers& numbers, const std::string& task) {
  const std::string model = task == "cited" ? one_of(numbers, {"gcn", "gcn", "gat", "sage"})
                                            : one_of(numbers, {"sage", "gat", "gatv2", "gin", "rgcn", "mlp"});
  const char* sampler = task == "visits" ? one_of(numbers, {"weighted", "in_degree", "topk", "latest"})
                                         : one_of(numbers, {"uniform", "labor", "latest", "topk"});
  return fmt::format(
      "model.type={} model.heads=2 model.layers={} model.norm={} model.residual={} model.history={} "
      "sampler.type={} sampler.fanout={}",
      model, 1 + numbers.below(3), one_of(numbers, {"none", "layer", "batch"}),
      one_of(numbers, {false, true}), one_of(numbers, {"auto", "auto", "none", "7"}), sampler,
      one_of(numbers, {"2", "3", "all"}));
}

// Removes, alters and adds sales from `time` on, also of new users, items and kinds, anywhere in the file.
// Those that are `spared` stay.
void rewrite_future(Shop& shop, std::size_t time, const std::set<std::size_t>& spared = {}) {
  std::vector<Sale> sales;
  for (const Sale& sale : shop.sales) {
    if (shop.numbers.below(4) == 0) {
      Sale& added = sales.emplace_back(shop.random_sale(1000 + sales.size(), time));
      added.user += shop.numbers.below(3);
      added.item += shop.numbers.below(3);
      added.kind += 2;
      added.amount *= 1000;
      if (sales.size() % 3 == 0) added.time = time;
    }
    if (sale.time < time || spared.contains(sale.id)) {
      sales.push_back(sale);
    } else if (shop.numbers.below(2) == 0) {
      sales.push_back(shop.random_sale(sale.id, time));
    }
  }
  sales.push_back(shop.random_sale(5000, Shop::kEnd - 1));
  shop.sales = sales;
  shop.write_sales();
}

// Users with the same past, half of whom have a sale at `offset` from their example's time.
void write_marked_users(Shop& shop, int offset) {
  constexpr std::size_t kCount = 1500;
  std::string asks = "user,time,label\n";
  std::string sales = "user,time\n";
  for (std::size_t user = 0; user < kCount; ++user) {
    const auto time = static_cast<int>(100 + shop.numbers.below(500));
    const bool is_marked = shop.numbers.below(2) == 1;
    asks += fmt::format("u{},{},{:d}\n", user, time, is_marked);
    sales += fmt::format("u{0},{1}\nu{0},{2}\n", user, time - 50, time - 60);
    if (is_marked) sales += fmt::format("u{},{}\n", user, time + offset);
  }
  shop.write("asks.csv", asks);
  shop.write("sales.csv", sales);
  shop.write("marked.yaml",
             "data:\n  node_types: {user: {}, sale: {path: sales.csv, id: none, time: time, foreign_keys: "
             "{user: user}}}\n"
             "  rows: {path: asks.csv, nodes: {user: user}, time: time, label: label}\n");
}

}  // namespace

TEST_CASE("T1: nothing at or after a time changes a bit of the scores as of then") {
  constexpr std::uint64_t kTries = 42;
  for (std::uint64_t seed = 0; seed < kTries; ++seed) {
    Shop shop(seed);
    const std::string& task = kTimedTasks[seed % kTimedTasks.size()];
    const bool on_gpu = seed % 3 == 0 && Shop::has_stand_in();
    const std::string place =
        on_gpu ? one_of(shop.numbers, {" runtime.device=cuda runtime.features=device",
                                       " runtime.device=cuda runtime.features=host runtime.gpu_cache=50%"})
               : one_of(shop.numbers, {"", " runtime.features=sharded"});
    const std::string settings = random_timed_settings(shop.numbers, task);
    const std::size_t time = 30 + shop.numbers.below(60);
    INFO("seed ", seed, ": ", task, ' ', settings, place, " as of ", time);
    shop.succeed(fmt::format("{}.yaml {} output.dir=run train.max_steps=6", task, settings));

    std::set<std::size_t> spared;
    std::set<std::string> asked;
    const bool is_of_sales = task == "sales" || task == "cited";
    for (const Sale& sale : is_of_sales ? shop.sales : std::vector<Sale>()) {
      if (sale.time < time || (sale.time == time && spared.empty() && spared.insert(sale.id).second))
        asked.insert(fmt::format("s{}", sale.id));
    }
    for (const auto& row :
         task == "asks" ? shop.rows_of("asks.csv") : std::vector<std::vector<std::string>>()) {
      if (std::stoul(row[3]) <= time) asked.insert(row[0]);
    }
    const auto predict = [&] {
      shop.succeed("predict run --out p.csv" + place + (asked.empty() ? fmt::format(" --at {}", time) : ""),
                   on_gpu ? Shop::on_stand_in() : "");
      auto rows = shop.rows_of("p.csv");
      std::erase_if(rows, [&](const auto& row) { return !asked.empty() && !asked.contains(row[0]); });
      return rows;
    };
    const auto before = predict();
    rewrite_future(shop, time, spared);
    CHECK(before.size() >= 10);
    CHECK((predict() == before));
  }
}

TEST_CASE("the past does change the scores as of a time") {
  Shop shop;
  shop.succeed("spend.yaml output.dir=run");
  shop.succeed("predict run --at 60 --out before.csv");
  rewrite_future(shop, 59);
  shop.succeed("predict run --at 60 --out after.csv");
  CHECK(shop.read("before.csv") != shop.read("after.csv"));
}

TEST_CASE("T2: scaling, vocabularies and the first epoch know nothing from validation's time on") {
  for (const std::string& task : kTimedTasks) {
    INFO(task);
    Shop shop;
    const auto train = [&] {
      shop.succeed(task + ".yaml output.dir=run --overwrite train.epochs=1" +
                   (task == "visits" || task == "cited" ? "" : " data.node_types.item.embedding=0"));
      return std::tuple(json::parse(shop.read("run/encoding.json")),
                        json::parse(shop.read("run/metrics.jsonl")).at("train").at("loss"),
                        shop.read("run/config.yaml"));
    };
    const auto before = train();
    rewrite_future(shop, Shop::kValidation);
    const auto after = train();
    CHECK(std::get<0>(before) == std::get<0>(after));
    CHECK(std::get<1>(before) == std::get<1>(after));
    CHECK(std::get<2>(before) == std::get<2>(after));
  }
}

TEST_CASE(
    "T3: a label that only later or simultaneous rows tell cannot be learned, and one that earlier rows tell "
    "is") {
  Shop shop;
  for (const int offset : {1, 0, -1}) {
    write_marked_users(shop, offset);
    const double auc = shop.train(1, "marked.yaml train.epochs=4", "run").at("test").at("auc");
    CHECK_MESSAGE((offset < 0 ? auc > 0.99 : std::abs(auc - 0.5) < 0.1), "offset ", offset, ": ", auc);
  }
}

TEST_CASE_FIXTURE(Shop, "T4: what would ignore the times is refused, and a random split is warned of") {
  expect_failure("sales.yaml data.node_types.sale.label=null data.node_types.user.label=age data.split=null",
                 2, "the examples have no times");
  expect_failure("sales.yaml task.type=link_prediction data.split=null 'model={hidden: 4}'", 2,
                 "goes by the times of edges alone");
  expect_failure("cited.yaml data.nodes.time=null data.split=null 'model={hidden: 4}'", 2,
                 "edges have times, but the examples have none");
  expect_failure("asks.yaml data.rows.time=null data.split=null", 2, "the examples have no times");
  expect_failure("churn.yaml data.pca=2", 2, "fitted on later rows");
  expect_failure("churn.yaml sampler.type=in_degree", 2, "come after an example");
  expect_failure("churn.yaml data.node_types.sale.time=null", 2, "whose rows have no times");
  expect_failure("small.yaml model.history=7d", 2, "with times only");
  for (const char* task : {"asks", "sales"}) {
    CHECK(contains(succeed(fmt::format("{}.yaml 'data.split={{by: random}}'", task)).err, "split at random"));
    CHECK(contains(succeed(fmt::format("{}.yaml data.split=null --print-config", task)).out, "by: time"));
  }
}

TEST_CASE_FIXTURE(Shop, "T5: one instant is one instant in any form, and a millisecond keeps two apart") {
  constexpr std::size_t kStart = 1'704'067'200;  // 2024-01-01.
  const std::vector<std::function<std::string(std::size_t)>> forms = {
      [](std::size_t minute) { return std::to_string(kStart + 60 * minute); },
      [](std::size_t minute) { return std::to_string(1000 * (kStart + 60 * minute)); },
      [](std::size_t minute) { return fmt::format("2024-01-01 {:02}:{:02}", minute / 60, minute % 60); },
      [](std::size_t minute) {
        return fmt::format("2024-01-01T{:02}:{:02}:00+02:00", 2 + minute / 60, minute % 60);
      }};
  const auto write_in = [&](std::size_t form_of_sales, std::size_t form_of_asks) {
    write("sales.csv", table("user,time", sales.size(), [&](std::size_t at) {
            return fmt::format("u{},{}", sales[at].user, forms[form_of_sales](sales[at].time));
          }));
    write("asks.csv", table("user,time,label", 100, [&](std::size_t at) {
            return fmt::format("u{},{},{}", at % kUsers, forms[form_of_asks](at), at / 3 % 2);
          }));
  };
  write_marked_users(*this, 0);
  std::set<std::string> models;
  for (std::size_t form = 0; form < forms.size(); ++form) {
    write_in(form, (form + form / 2) % forms.size());
    train(1, "marked.yaml train.epochs=1", "run");
    models.insert(read("run/model.safetensors"));
  }
  CHECK(models.size() == 1);

  write("asks.csv", "user,time,label\nu1,5,0\nu2,6,1\n");
  expect_failure("marked.yaml --overwrite", 3, "cannot be compared");

  write("sales.csv",
        "user,time\nu1,2024-01-01 00:00:00.001\nu2,2024-01-01 00:00:00.002\nu3,2024-01-01 00:00:00.003\n");
  write("asks.csv", "user,time,label\nu1,2024-01-01 00:00:00.002,0\nu2,2024-01-01 00:00:00.002,1\n");
  succeed("prepare marked.yaml 'data.split={train: 1, val: 0}' --examples e.csv");
  CHECK(read("e.csv") ==
        "id,user,time,label,split\n0,u1,2024-01-01 00:00:00.002,0,train\n1,u2,2024-01-01 "
        "00:00:00.002,1,train\n");
}

TEST_CASE_FIXTURE(Shop, "T6: no window reaches into the next part, or past the end of the data") {
  const auto check_windows = [&](const std::string& words, double window, double end) {
    INFO(words);
    succeed("prepare " + words + " --examples e.csv");
    std::map<std::string, std::set<double>> times;
    for (const auto& row : rows_of("e.csv")) times[row.back()].insert(std::stod(row[row.size() - 3]));
    REQUIRE(times.size() == 3);
    CHECK(*times["train"].rbegin() + window <= *times["val"].begin());
    CHECK(*times["val"].rbegin() + window <= *times["test"].begin());
    CHECK(*times["test"].rbegin() + window <= end);
  };
  for (const int window : {3, 10, 17}) {
    for (const int every : {1, 4, 30})
      check_windows(
          fmt::format("spend.yaml data.forecast.test_at=null data.forecast.window={} data.forecast.every={}",
                      window, every),
          window, kEnd);
  }
  check_windows("asks.yaml data.rows.window=6", 6, kEnd + 6);
  check_windows("spend.yaml data.forecast.test_at=90", 10, kEnd);
  const std::string at_latest = read("e.csv");
  succeed("prepare spend.yaml data.forecast.test_at=null --examples e.csv");
  CHECK((read("e.csv") == at_latest));
  expect_failure("spend.yaml data.forecast.test_at=95", 2, "to 90 or earlier");
  expect_failure("spend.yaml data.forecast.test_at=91", 2, "the test's window ends at 101");
  expect_failure("spend.yaml data.forecast.test_at=null data.forecast.window=30", 3,
                 "leaves no time to train on");
}

TEST_CASE_FIXTURE(Shop, "T7: check names a column that is filled in after the event, also one hop away") {
  constexpr std::size_t kCount = 400;
  write("users.csv", table("id,age,left,seen", kCount, [&](std::size_t at) {
          return fmt::format("u{},{},{},2024-03-{:02}", at, numbers.below(60), at % 2, 1 + numbers.below(28));
        }));
  write("sales.csv", table("user,time,size,state", kCount, [&](std::size_t at) {
          return fmt::format("u{},2024-01-01,{},{}", at, numbers.below(9), at % 2 == 1 ? "refunded" : "paid");
        }));
  write("asks.csv", table("user,time,noise,fee,label", kCount, [&](std::size_t at) {
          return fmt::format("u{},2024-02-{:02},{},{},{}", at, 1 + at / 20, numbers.below(9), at % 2 * 30,
                             at % 2);
        }));
  write("late.yaml",
        "data:\n  node_types:\n    user: {path: users.csv}\n    sale: {path: sales.csv, id: none, time: "
        "time, foreign_keys: {user: user}}\n"
        "  rows: {path: asks.csv, nodes: {user: user}, time: time, label: label}\n");
  const std::string text = succeed("check late.yaml").out;
  for (const char* finding :
       {"column 'fee' gives the label away", "column 'left' of user gives the label away",
        "column 'state' of sale gives the label away", "column 'seen' of user holds dates that are later"})
    CHECK_MESSAGE(contains(text, finding), text);
  for (const char* innocent : {"'age'", "'size'", "'noise'"}) CHECK_MESSAGE(!contains(text, innocent), text);
}

TEST_CASE_FIXTURE(Shop,
                  "T7: totals and dates of a node's whole life are left out by init, and named by check") {
  constexpr std::size_t kCount = 300;
  std::string orders = "customer_id,year,amount\n";
  write("shop/customers.csv",
        table("customer_id,age,joined,visits,total_spent,last_order", kCount, [&](std::size_t at) {
          const std::size_t count = 1 + numbers.below(9);
          std::size_t total = 0;
          std::size_t last = 0;
          for (std::size_t order = 0; order < count; ++order) {
            const Sale sale = random_sale(0, 0);
            orders += fmt::format("c{},{},{}\n", at, 2000 + sale.time / 5, sale.amount);
            total += sale.amount;
            last = std::max(last, 2000 + sale.time / 5);
          }
          return fmt::format("c{},{},1999-01-{:02},{},{},{}-06-01", at, numbers.below(60), 1 + at % 28, count,
                             total, last);
        }));
  write("shop/orders.csv", orders + "stranger,2001,5\n");
  write("init.yaml", succeed("init shop --forecast customer:order --window 1").out);
  for (const char* line : {"time: year", "# total_spent is left out", "# last_order is left out",
                           "joined: date", "unknown_nodes: add"})
    CHECK_MESSAGE(contains(read("init.yaml"), line), read("init.yaml"));
  const std::string text = succeed("check init.yaml data.node_types.customers.features=auto").out;
  for (const char* finding : {"'visits' of customers sums up", "'total_spent' of customers sums up",
                              "'last_order' of customers holds dates that are later"})
    CHECK_MESSAGE(contains(text, finding), text);
  for (const char* innocent : {"'age'", "'joined'"}) CHECK_MESSAGE(!contains(text, innocent), text);
  CHECK_FALSE(contains(succeed("check visits.yaml").out, "same in every row"));
}

}  // namespace gnntrain::testing
