// What a model learns from the features of edges, and what it must not.
#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kAccounts = 1200;

// A node's label is the colour of the edges that lead to it. Nothing else tells it.
struct PlantedEdges : EachTask {
  PlantedEdges() {
    std::vector<std::size_t> labels;
    write("nodes.csv", table("id,x,label", kAccounts, [&](std::size_t at) {
            return fmt::format("n{},{},{}", at, number(), labels.emplace_back(numbers.below(2)));
          }));
    write("edges.csv", table("source,target,colour,shade", 3 * kAccounts, [&](std::size_t at) {
            const std::size_t label = labels[at % kAccounts];
            return fmt::format("n{},n{},{},{}", numbers.below(kAccounts), at % kAccounts,
                               label == 1 ? "red" : "blue", static_cast<float>(label) + number() / 4);
          }));
    write("planted.yaml",
          "data: {nodes: {path: nodes.csv, label: label}, edges: {path: edges.csv}}\n"
          "model: {hidden: 16, dropout: 0}\n"
          "train: {epochs: 30, lr: 0.02, batch_size: 128, eval_every: end}\n");
  }
};

// Payments between accounts. `label_of` is given a payment's two ends and its amount.
struct Payments : EachTask {
  void write_payments(std::size_t accounts,
                      const std::function<bool(std::size_t, std::size_t, float)>& label_of) {
    write("paid.csv", table("payer,payee,time,amount,label", 6000, [&](std::size_t at) {
            const std::size_t payer = numbers.below(accounts);
            const std::size_t payee = numbers.below(accounts);
            const float amount = number();
            return fmt::format("a{},a{},{},{},{:d}", payer, payee, at / 2, amount,
                               label_of(payer, payee, amount));
          }));
    const std::string rows =
        "  rows: {path: paid.csv, nodes: {payer: account, payee: account}, time: time, label: label, "
        "features: []}\ntask: {type: row_classification}\ntrain: {epochs: 4}\n";
    write("as-edges.yaml",
          "data:\n  node_types: {account: {}}\n"
          "  edge_types: {paid: {path: paid.csv, source: payer, target: payee, source_type: account, "
          "target_type: account, time: time, reverse: paid_by, features: {amount: number}}}\n" +
              rows);
    write("as-table.yaml",
          "data:\n  node_types:\n    account: {}\n"
          "    payment: {path: paid.csv, id: none, time: time, features: {amount: number}, "
          "foreign_keys: {payer: account, payee: account}}\n" +
              rows);
  }
};

}  // namespace

TEST_CASE_FIXTURE(PlantedEdges, "every model that takes edge features learns a label that only they tell") {
  for (const std::string model : {"sage", "gcn", "rgcn", "gin", "gat", "gatv2"}) {
    const std::string job = fmt::format("planted.yaml --overwrite model.type={} ", model);
    // In attention they only weigh the neighbours, and all of a node's edges are alike here.
    const double floor = model.starts_with("gat") ? 0.9 : 0.99;
    for (const std::string features : {"{colour: category}", "{shade: number}"})
      CHECK_MESSAGE(score(job + fmt::format("'data.edges.features={}'", features)) > floor, model, features);
    CHECK_MESSAGE(score(job) < 0.6, model);
  }
}

TEST_CASE_FIXTURE(PlantedEdges, "a saved model reads new edges as it read those of training") {
  succeed(
      "planted.yaml train.epochs=3 model.type=gin 'data.edges.features={colour: category, shade: number}'");
  write("moved.csv", backwards(read("edges.csv")));
  const auto scores = predict("runs/planted --scores");
  CHECK(largest_change(predict("runs/planted --scores data.edges.path=moved.csv"), scores) < 1e-5);

  // Were the scale or the colours fitted again, one far edge would move every score.
  write("more-nodes.csv", read("nodes.csv") + "new,0,\n");
  write("more.csv", read("edges.csv") + "n0,new,azure,1000\n");
  CHECK(largest_change(scores, predict("runs/planted --scores data.edges.path=more.csv "
                                       "data.nodes.path=more-nodes.csv")) < 1e-5);
  write("bare.csv", random_edges(kAccounts, 100));
  expect_failure("predict runs/planted --out p.csv data.edges.path=bare.csv", 3, "'colour'");
}

TEST_CASE_FIXTURE(Payments, "an edge's own features never reach its own score") {
  write_payments(300, [](std::size_t, std::size_t, float amount) { return amount > 0; });
  for (const std::string job : {"as-edges.yaml", "as-edges.yaml model.type=gin", "as-table.yaml"})
    CHECK_MESSAGE(std::abs(score(job + " --overwrite") - 0.5) < 0.06, job);
  CHECK(score("as-edges.yaml --overwrite 'data.rows.features={amount: number}'") > 0.95);

  // Without times, a row's pair passes no message.
  write("untimed.yaml", R"(
data:
  node_types: {account: {embedding: 4}}
  edge_types:
    paid: {path: paid.csv, source: payer, target: payee, source_type: account, target_type: account,
           reverse: paid_by, features: {amount: number}}
  rows: {path: paid.csv, nodes: {payer: account, payee: account}, label: label, features: []}
task: {type: row_classification}
model: {encoder: gin, hidden: 16, deep: [16]}
sampler: {fanout: all}
train: {epochs: 3}
)");
  write_payments(3000, [](std::size_t, std::size_t, float amount) { return amount > 0; });
  CHECK(std::abs(score("untimed.yaml") - 0.5) < 0.06);
  write("new.csv", "payer,payee\na1,a2\n");
  const auto with_own_edge = [&](const char* amount) {
    write("more.csv", read("paid.csv") + fmt::format("a1,a2,0,{},0\n", amount));
    return predict("runs/untimed data.rows.path=new.csv data.edge_types.paid.path=more.csv");
  };
  CHECK(with_own_edge("-1") == with_own_edge("1"));
}

TEST_CASE_FIXTURE(Payments, "a config in which a timed row would see its own edge is refused") {
  write_payments(300, [](std::size_t, std::size_t, float amount) { return amount > 0; });
  const std::vector<std::string> lines = lines_of(read("paid.csv"));
  write("paid.csv", table(lines[0] + ",day", 6000, [&](std::size_t row) {
          return fmt::format("{},{}", lines[1 + row], row / 200 * 100);
        }));
  write("copy.csv", read("paid.csv"));
  for (const std::string keys : {"time=null", "time=day", "time=null data.edge_types.paid.path=copy.csv",
                                 "time=day data.edge_types.paid.path=copy.csv"}) {
    for (const std::string command : {"train", "check"})
      expect_failure(command + " as-edges.yaml data.edge_types.paid." + keys, 2, "would see its");
  }
  expect_failure("as-table.yaml data.node_types.payment.time=null", 2, "would see itself");
  succeed("as-edges.yaml train.epochs=1 data.edge_types.paid.path=copy.csv");
}

TEST_CASE_FIXTURE(Payments, "init takes a table of sources, targets and labels for labelled edges") {
  std::vector<bool> cheats;
  while (cheats.size() < 300) cheats.push_back(numbers.below(4) == 0);
  for (const bool has_times : {true, false}) {
    // A cheat's amounts are larger on the whole.
    write("sent.csv", table(has_times ? "source,target,amount,fraud,time" : "source,target,amount,fraud",
                            6000, [&](std::size_t at) {
                              const std::size_t source = numbers.below(300);
                              return fmt::format(
                                  "{},{},{},{:d}{}", source, numbers.below(300),
                                  number() + (cheats[source] ? 0.4F : 0), static_cast<bool>(cheats[source]),
                                  has_times ? fmt::format(",{}", 1'700'000'000 + 600 * at) : "");
                            }));
    write("found.yaml", succeed("init sent.csv --label fraud").out);
    CHECK(score("found.yaml --overwrite") > 0.9);
  }
}

TEST_CASE_FIXTURE(Payments, "a row has the history of its pair of nodes, from edges or from a table") {
  // A payment is marked if the payee's last one to the payer was a refund.
  std::map<std::pair<std::size_t, std::size_t>, float> last;
  write_payments(30, [&](std::size_t payer, std::size_t payee, float amount) {
    const bool answers_refund = last[{payee, payer}] < 0;
    last[{payer, payee}] = amount;
    return answers_refund;
  });
  for (const std::string name : {"as-edges", "as-table"}) {
    const Json trained = result(name + ".yaml");
    CHECK_MESSAGE(trained["test"]["auc"] > 0.99, name);
    CHECK(result("eval runs/" + name)["test"] == trained["test"]);
    CHECK(contains(read("runs/" + name + "/encoding.json"), "latest 1: mean of amount<0"));
  }
  CHECK(score("as-edges.yaml --overwrite model.history=none") < 0.8);
}

}  // namespace gnntrain::testing
