// A trained model on other files than its own.
#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

constexpr double kRounding = 1e-5;

// Orders whose label follows from their shop. Those from `first` on are unlabelled.
std::string orders(std::size_t count, std::size_t first_unlabelled) {
  return table("id,shop,amount,label", count, [&](std::size_t at) {
    return fmt::format("o{},s{},{},{}", at, at * 7 % 20, at * at % 13,
                       at < first_unlabelled ? std::to_string(at % 2) : "");
  });
}

TEST_CASE_FIXTURE(EachTask, "an example's score is the same alone, in any order, and among any others") {
  for (const std::string& task : kTasks) succeed(task + ".yaml train.epochs=2");
  write("other.csv", backwards(read("nodes.csv")) + "new,0.9,\n");
  write("other-edges.csv", backwards(read("edges.csv")));
  CHECK(largest_change(predict("runs/nodes"),
                       predict("runs/nodes data.nodes.path=other.csv data.edges.path=other-edges.csv")) <
        kRounding);

  // These rows are the very pairs of the graph's edges.
  write("rated.csv", table("id,user,item,label", 900, [&](std::size_t at) {
          return fmt::format("r{},u{},i{},{}", at, at / 9, at % 9 * 3 + at / 9 % 3, numbers.below(2));
        }));
  succeed(
      "rows.yaml train.epochs=2 output.dir=rated data.undirected=true "
      "'data.rows={path: rated.csv, id: id, label: label, features: [], nodes: {user: user, item: item}}' "
      "'data.edge_types={saw: {path: rated.csv, source: user, target: item, source_type: user, target_type: "
      "item}}'");

  for (const auto& [command, file, keys] : {std::tuple{"runs/links --pairs asked.csv", "links.csv", 2U},
                                            {"runs/rows --scores data.rows.path=asked.csv", "rows.csv", 1U},
                                            {"rated --scores data.rows.path=asked.csv", "rated.csv", 1U}}) {
    const std::string arguments = command;
    const std::string all = read(file);
    write("asked.csv", all);
    const auto among_all = predict(arguments, keys);
    for (const std::size_t step : {1U, 7U, 800U}) {
      write("asked.csv", backwards(all, step));
      CHECK_MESSAGE(largest_change(predict(arguments, keys), among_all) < kRounding, arguments, ", every ",
                    step);
    }
  }
}

TEST_CASE_FIXTURE(EachTask, "the order of an edge list's lines changes no prediction") {
  const auto line = [](std::size_t at) {
    return fmt::format("{} {}", at % 90, (at * at + 3 * at / 90) % 90);
  };
  const std::string edges = table("# a graph", 400, line);
  for (const std::string folder : {"one", "two"}) {
    write(folder + "/net.txt", folder == "one" ? edges : backwards(edges));
    write(folder + "/net-labels.txt",
          table("# classes", 90, [](std::size_t at) { return fmt::format("{} {}", at, at % 3); }));
  }
  succeed("small.yaml data.path=one/net.txt");
  CHECK(largest_change(predict("runs/small --scores data.path=two/net.txt"), predict("runs/small --scores")) <
        kRounding);
}

TEST_CASE_FIXTURE(EachTask, "the order of the files changes no score of held-out links") {
  // Negatives are found in one way among few nodes, and in another among many.
  for (const std::size_t nodes : {60U, 500U}) {
    write("some.csv", table("id,x,y", nodes, [&](std::size_t at) {
            return fmt::format("n{},{},{}", at, number(), number());
          }));
    write("links.csv", random_edges(nodes, 6 * nodes));
    write("other.csv", backwards(read("some.csv")));
    write("other-links.csv", backwards(read("links.csv")));
    for (const std::string undirected : {"true", "false"}) {
      const Json trained = result(
          "links.yaml --overwrite train.epochs=2 data.nodes.path=some.csv task.recall_sources=10 "
          "data.undirected=" +
          undirected);
      const Json turned = result("eval runs/links data.nodes.path=other.csv data.edges.path=other-links.csv");
      for (const char* metric : {"loss", "auc", "mrr", "hits@20", "recall@20"}) {
        INFO(nodes, " nodes, undirected ", undirected, ", ", metric);
        CHECK(std::abs(turned.at("test").at(metric).get<double>() -
                       trained.at("test").at(metric).get<double>()) < kRounding);
      }
    }
  }
}

TEST_CASE_FIXTURE(EachTask, "a saved model reads a doubtful number or date as training read it") {
  // Only the odd rows show the decimal mark and the order of the dates.
  const std::string all = table("id\tprice\tday\tlabel", 200, [](std::size_t at) {
    return fmt::format("n{}\t{}.{}{}\t{:02}/{:02}/2024\t{}", at, 1 + at % 9, 100 + at,
                       at % 2 == 1 ? ",5" : "", at % 2 == 1 ? 25 : 1 + at % 12, 1 + at % 7, at % 3);
  });
  write("all.tsv", all);
  write("even.tsv", backwards(all.substr(0, all.rfind("n199")), 2) + lines_of(all)[1] + '\n');
  write("edges.csv", "source,target\nn0,n2\n");
  succeed("nodes.yaml data.nodes.path=all.tsv train.epochs=2");
  succeed("rows.yaml 'data.rows={path: all.tsv, id: id, label: label}' train.epochs=2");
  for (const std::string task : {"nodes", "rows"}) {
    const std::string command = "runs/" + task + " --scores " + path_key(task);
    CHECK(largest_change(predict(command + "=even.tsv"), predict(command + "=./all.tsv")) < kRounding);
  }
}

TEST_CASE_FIXTURE(EachTask, "an example of a class that the model lacks counts as wrong") {
  const auto examples = [](bool has_fraud) {
    return table("id,x,user,label", 800, [&](std::size_t at) {
      return fmt::format("n{},{}.5,u,{}", at, at % 2,
                         has_fraud && at % 3 == 0 ? "fraud"
                         : at % 2 == 0            ? "a"
                                                  : "b");
    });
  };
  write("today.csv", examples(true));
  for (const std::string task : {"nodes", "rows"}) {
    write(task + ".csv", examples(false));
    REQUIRE(score(task + (task == "nodes" ? ".yaml data.nodes.embedding=0" : ".yaml"), "accuracy") == 1);
    const Json scores = result("eval runs/" + task + " " + path_key(task) + "=today.csv")["test"];
    CHECK(said("'fraud'"));
    CHECK(scores["accuracy"].get<double>() == doctest::Approx(2.0 / 3).epsilon(0.06));
    CHECK(scores["auc"] < 0.7);
    CHECK(scores["loss"].is_null());
  }
}

TEST_CASE_FIXTURE(
    EachTask, "a class is known by its value where another program spells it otherwise, but a code is not") {
  using Spelling = std::array<const char*, 2>;
  const auto examples = [](Spelling names) {
    return table("id,x,user,label", 800,
                 [&](std::size_t at) { return fmt::format("n{},{}.5,u,{}", at, at % 2, names.at(at % 2)); });
  };
  for (const std::string task : {"nodes", "rows"}) {
    for (const auto& [trained, today, expected] :
         std::vector<std::tuple<Spelling, Spelling, double>>{{{"false", "true"}, {"False", "TRUE"}, 1},
                                                             {{"False", "True"}, {"0", "1"}, 1},
                                                             {{"2", "7"}, {"2.0", "7.0"}, 1},
                                                             {{"2", "7"}, {"02", "07"}, 0}}) {
      INFO(task, " ", std::string(today[1]));
      write(task + ".csv", examples(trained));
      write("today.csv", examples(today));
      succeed(task + ".yaml --overwrite" + (task == "nodes" ? " data.nodes.embedding=0" : ""));
      CHECK(score("eval runs/" + task + " " + path_key(task) + "=today.csv", "accuracy") == expected);
    }
  }
}

TEST_CASE_FIXTURE(EachTask, "new rows of a table bring their edges, and a type of node may be missing") {
  write("monday.csv", orders(300, 300));
  write("tuesday.csv", orders(400, 300));
  write("coupons.csv", "id,percent\nc0,5\nc1,10\n");
  write("used.csv", "source,target\nc0,o1\nc1,o2\n");
  write("no-coupons.csv", "id,percent\n");
  write("none-used.csv", "source,target\n");
  write("orders.yaml", R"(
data:
  undirected: true
  node_types: {order: {path: monday.csv, label: label, features: {amount: number}}, shop: {embedding: 8}, coupon: coupons.csv}
  edge_types:
    at: {path: monday.csv, source: id, target: shop, source_type: order, target_type: shop}
    used: {path: used.csv, source_type: coupon, target_type: order}
model: {type: rgcn, hidden: 16, dropout: 0}
task: {metric: loss}
train: {batch_size: 64, lr: 0.02}
)");
  succeed("orders.yaml");
  const std::string predict = "predict runs/orders --out p.csv data.node_types.order.path=tuesday.csv ";
  for (const char* more :
       {"", "data.node_types.coupon.path=no-coupons.csv data.edge_types.used.path=none-used.csv"}) {
    succeed(predict + more);
    for (int order = 300; order < 400; ++order)
      CHECK(contains(read("p.csv"), fmt::format("\no{},{},", order, order % 2)));
  }
  CHECK(contains(succeed(predict + "data.edge_types.at.path=monday.csv").err, "at_reverse reach 75%"));
}

TEST_CASE_FIXTURE(EachTask,
                  "new data that have lost their edges, or are in other units, get no quiet guesses") {
  const auto pairs = [](const char* form) {
    return table("source,target", 800,
                 [&](std::size_t at) { return fmt::format(fmt::runtime(form), at, at * 7 % 800); });
  };
  const auto examples = [](double unit) {
    return table("id,x,user,label", 800, [&](std::size_t at) {
      return fmt::format("{},{},u,{}", at, static_cast<double>(50 + at % 31) * unit, at % 2);
    });
  };
  for (const char* file : {"nodes.csv", "rows.csv"}) write(file, examples(1));
  write("edges.csv", pairs("{},{}"));
  succeed("nodes.yaml train.epochs=1 data.edges.unknown_nodes=drop");
  succeed("rows.yaml train.epochs=1");
  const auto before = predict("runs/nodes --scores");
  CHECK_FALSE(said("warning"));
  write("today.csv", pairs("{},{}.0"));
  CHECK(largest_change(predict("runs/nodes --scores data.edges.path=today.csv"), before) == 0);
  write("today.csv", pairs("{},id-{}"));
  expect_failure("predict runs/nodes --out p.csv data.edges.path=today.csv", 3, "none of the 800 edges");
  write("today.csv", backwards(read("edges.csv"), 4));
  predict("runs/nodes data.edges.path=today.csv");
  CHECK(said("edges reach 25% of the nodes"));

  for (const double unit : {100.0, 0.01, 1.05}) {
    write("today.csv", examples(unit));
    for (const std::string task : {"nodes", "rows"}) {
      predict("runs/" + task + " " + path_key(task) + "=today.csv");
      CHECK(said("column 'x' is unlike") == (unit != 1.05));
    }
  }
}

}  // namespace
}  // namespace gnntrain::testing
