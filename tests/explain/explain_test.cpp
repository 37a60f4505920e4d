// `gnntrain explain`, on data whose causes are known.
#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kUsers = 900;
constexpr std::size_t kFriends = 5;

// Every other user has one friend who is marked, and that is the label. `near` and `noise` say nothing.
struct PlantedFriends : EachTask {
  PlantedFriends() {
    write("users.csv", table("id,noise,label", kUsers,
                             [&](std::size_t at) { return fmt::format("u{},{},{}", at, number(), at % 2); }));
    write("people.csv", table("id,height,marked", 2 * kUsers, [&](std::size_t at) {
            return fmt::format("p{},{},{:d}", at, number(), at < kUsers / 2);
          }));
    write("friends.csv", table("source,target", kFriends * kUsers, [&](std::size_t at) {
            const std::size_t user = at / kFriends;
            const bool is_planted = user % 2 == 1 && at % kFriends == user % kFriends;
            return fmt::format("p{},u{}", is_planted ? user / 2 : kUsers / 2 + numbers.below(kUsers), user);
          }));
    write("near.csv", table("source,target", 3 * kUsers, [&](std::size_t at) {
            return fmt::format("p{},u{}", numbers.below(2 * kUsers), at / 3);
          }));
    write("planted.yaml", R"(
data:
  node_types: {user: {path: users.csv, label: label}, person: people.csv}
  edge_types:
    near: {path: near.csv, source_type: person, target_type: user}
    friend: {path: friends.csv, source_type: person, target_type: user, reverse: friend_of}
model: {type: rgcn, layers: 1, hidden: 8}
train: {epochs: 30, lr: 0.03, batch_size: 128}
)");
    succeed("planted.yaml");
  }
};

// The table without the rows that start so.
std::string without_rows(const std::string& text, const std::string& start) {
  std::string rest;
  for (const std::string& line : lines_of(text)) rest += line.starts_with(start) ? "" : line + '\n';
  return rest;
}

}  // namespace

TEST_CASE_FIXTURE(PlantedFriends,
                  "explain ranks the one useful column and edge type first, and the report shows it") {
  const Json worth = result("explain runs/planted");
  CHECK(worth["val"] == Json::parse(read("runs/planted/result.json"))["val"]["accuracy"]);
  REQUIRE(worth["columns"].size() == 3);
  REQUIRE(worth["edge_types"].size() == 2);
  CHECK(worth["columns"][0]["name"] == "person.marked");
  CHECK(worth["edge_types"][0]["name"] == "friend");
  for (const char* list : {"columns", "edge_types"}) {
    CHECK(worth[list][0]["low"] > 0.25);
    CHECK(worth[list][1]["fall"] < 0.05);
  }
  succeed("report runs/planted --out page.html");
  CHECK(contains(read("page.html"), "person.marked"));
  succeed("planted.yaml --overwrite train.epochs=1");
  CHECK_FALSE(std::filesystem::exists(*this / "runs/planted/explanation.json"));
}

TEST_CASE_FIXTURE(PlantedFriends,
                  "explain finds the planted neighbour, and removing it moves the score as it says") {
  const auto scores = predict("runs/planted");
  std::size_t found = 0;
  for (std::size_t user = 1; user < 100; user += 2) {
    const std::string id = fmt::format("u{}", user);
    const Json own = result("explain runs/planted --id " + id);
    CHECK(own["score"].get<double>() == doctest::Approx(scores.at(id)).epsilon(1e-4));
    const Json& first = own["neighbors"][0];
    found += first["id"] == fmt::format("p{}", user / 2) ? 1 : 0;
    if (user > 10) continue;
    const std::string row = fmt::format("{},{}", first["id"].get<std::string>(), id);
    for (const std::string file : {"friends.csv", "near.csv"}) {
      std::vector<std::string> lines = lines_of(read(file));
      std::erase(lines, row);
      write("less-" + file, fmt::format("{}\n", fmt::join(lines, "\n")));
    }
    const auto after = predict(
        "runs/planted data.edge_types.friend.path=less-friends.csv data.edge_types.near.path=less-near.csv");
    CHECK(first["score_without"].get<double>() == doctest::Approx(after.at(id)).epsilon(1e-4));
    CHECK(own["columns"][0]["name"] == "person.marked");
  }
  CHECK(found >= 45);
  expect_failure("explain runs/planted --id nobody", 3, "'nobody'");
}

TEST_CASE_FIXTURE(PlantedFriends, "the neighbour that matters is found among thousands") {
  write("many.csv", read("near.csv") + table("p1799,u1", 1300,
                                             [](std::size_t at) { return fmt::format("p{},u1", 450 + at); }));
  const Json own = result("explain runs/planted --id u1 data.edge_types.near.path=many.csv");
  CHECK(own["all_neighbors"] > 1300);
  CHECK(own["neighbors"][0]["id"] == "p0");
}

TEST_CASE_FIXTURE(EachTask, "explain serves every task, or says why not") {
  for (const std::string& task : kTasks) {
    succeed(task + ".yaml train.epochs=2");
    CHECK_MESSAGE(contains(succeed("explain runs/" + task).out, "Validation "), task);
  }
  expect_failure("explain runs/nodes --id n1 --target n2", 2, "pairs of nodes");
  CHECK(result("explain runs/graphs --id g5")["score"].get<double>() ==
        doctest::Approx(predict("runs/graphs").at("g5")));

  write("clicks.csv", table("id,x,kind,tags,label", 3000, [&](std::size_t at) {
          const std::size_t kind = numbers.below(4);
          return fmt::format("r{},{},k{},t{}|u,{}", at, number(), kind, at % 3, kind % 2);
        }));
  succeed(
      "rows.yaml --overwrite train.epochs=3 'data.rows={path: clicks.csv, id: id, label: label, features: "
      "{x: number, tags: set, kind: category}}'");
  CHECK(result("explain runs/rows")["columns"][0]["name"] == "kind");
  write("one.csv", "id,x,kind,tags\nfirst,0.5,k0,t1\nnew,0.5,k1,t0|u\n");
  const Json own = result("explain runs/rows --id new data.rows.path=one.csv");
  CHECK(own["columns"][0]["name"] == "kind");
  write("one.csv", "id,x,kind,tags\nnew,0.5,,t0|u\n");
  CHECK(own["columns"][0]["score_without"].get<double>() ==
        doctest::Approx(predict("runs/rows data.rows.path=one.csv").at("new")).epsilon(1e-4));
}

TEST_CASE_FIXTURE(EachTask, "with times, a neighbour that is removed leaves the history too") {
  write("sales.csv", table("id,user,time,amount", 3000, [&](std::size_t at) {
          return fmt::format("s{},u{},{},{}", at, numbers.below(100), at / 30, 1 + numbers.below(50));
        }));
  write("spend.yaml", R"(
data:
  node_types: {user: {}, sale: {path: sales.csv, time: time, foreign_keys: {user: user}}}
  forecast: {for: user, from: sale, aggregate: sum, column: amount, window: 10}
train: {epochs: 3}
)");
  succeed("spend.yaml");
  CHECK(result("explain runs/spend")["edge_types"].size() == 1);
  const Json own = result("explain runs/spend --id u7 --at 90");
  CHECK(own["score"].get<double>() == doctest::Approx(predict("runs/spend --at 90").at("u7")));
  write("less.csv", without_rows(read("sales.csv"), own["neighbors"][0]["id"].get<std::string>() + ','));
  CHECK(own["neighbors"][0]["score_without"].get<double>() ==
        doctest::Approx(predict("runs/spend --at 90 data.node_types.sale.path=less.csv").at("u7")));
}

TEST_CASE_FIXTURE(EachTask,
                  "a recommendation is explained, and a link that is removed is not counted either") {
  write("bought.csv", table("user,item", 3000, [&](std::size_t) {
          const std::size_t user = numbers.below(300);
          return fmt::format("u{},i{}", user, user % 10 * 20 + numbers.below(20));
        }));
  write("shop.yaml", R"(
data:
  edge_types: {bought: {path: bought.csv, source_type: user, target_type: item}}
  undirected: true
task: {type: link_prediction}
train: {epochs: 2}
)");
  for (const std::string keys : {"", "model.type=sage model.layers=1 task.loss=bce"}) {
    succeed("shop.yaml --overwrite " + keys);
    const Json own = result("explain runs/shop --id u7");
    const std::string pair = "u7," + own["target"].get<std::string>();
    CHECK(predict("runs/shop --top-k 1", 2).contains(pair));
    write("pair.csv", "source,target\n" + pair + '\n');
    CHECK(own["score"].get<double>() == doctest::Approx(predict("runs/shop --pairs pair.csv", 2).at(pair)));
    for (const std::size_t at : {0, 3}) {
      const Json& named = own["neighbors"].at(at);
      const bool is_user = named["type"] == "user";
      std::vector<std::string> lines = lines_of(read("bought.csv"));
      std::erase(lines, named[is_user ? "id" : "of"].get<std::string>() + ',' +
                            named[is_user ? "of" : "id"].get<std::string>());
      write("less.csv", fmt::format("{}\n", fmt::join(lines, "\n")));
      CHECK(named["score_without"].get<double>() ==
            doctest::Approx(
                predict("runs/shop --pairs pair.csv data.edge_types.bought.path=less.csv", 2).at(pair))
                .epsilon(1e-4));
    }
  }
  CHECK(result("explain runs/shop --id u7 --target i3")["target"] == "i3");
}

TEST_CASE_FIXTURE(EachTask, "a ranked item is explained, and rankings and links with times have periods") {
  write("sales.csv", table("id,user,item,time", 3000, [&](std::size_t at) {
          const std::size_t user = numbers.below(100);
          return fmt::format("s{},u{},i{},{}", at, user, user + numbers.below(12), at / 30);
        }));
  write("next.yaml", R"(
data:
  node_types: {user: {}, item: {}, sale: {path: sales.csv, time: time, foreign_keys: {user: user, item: item}}}
  forecast: {for: user, from: sale, aggregate: distinct, column: item, window: 10}
train: {epochs: 3}
)");
  const Json trained = result("next.yaml");
  const Json own = result("explain runs/next --id u7");
  const auto chance = [&](const std::string& keys) {
    succeed("predict runs/next --top-k 200 --out ranked.csv " + keys);
    const std::string start = "\nu7," + own["target"].get<std::string>() + ',';
    const std::string text = read("ranked.csv");
    return contains(text, start) ? std::stod(text.substr(text.find(start) + start.size())) : 0;
  };
  CHECK(own["score"].get<double>() == doctest::Approx(chance("")));
  write("less.csv", without_rows(read("sales.csv"), own["neighbors"][0]["id"].get<std::string>() + ','));
  CHECK(own["neighbors"][0]["score_without"].get<double>() ==
        doctest::Approx(chance("data.node_types.sale.path=less.csv")).epsilon(1e-4));
  const Json periods = Json::parse(read("runs/next/diagnostics.json"))["periods"];
  CHECK(periods.back()["score"].get<double>() == doctest::Approx(trained["test"]["map@10"].get<double>()));

  const Json links = result(
      "links.yaml train.epochs=1 'data.edges={path: sales.csv, source: user, target: item, time: time}' "
      "'data.split={by: time, train: 0.5, val: 0.1}' task.repeats=true");
  const Json diagnostics = Json::parse(read("runs/links/diagnostics.json"));
  CHECK(diagnostics["metric_of_periods"] == "mrr");
  CHECK(diagnostics["periods"].size() > 4);
  double sum = 0;
  for (const Json& period : diagnostics["periods"])
    sum += period["side"] == "test" ? period["score"].get<double>() * period["examples"].get<double>() : 0;
  CHECK(sum / links["data"]["test"].get<double>() == doctest::Approx(links["test"]["mrr"].get<double>()));
}

}  // namespace gnntrain::testing
