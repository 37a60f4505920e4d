// The defaults learn, every setting counts or is named, and every model can be used once it is trained.
#include <filesystem>

#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

TEST_CASE_FIXTURE(EachTask, "sums that were learned from a few neighbours hold for all of them") {
  // A node's 40 neighbours have its own level, which is its label.
  write("nodes.csv", table("id,x,label", 400, [&](std::size_t at) {
          return fmt::format("n{},{},{}", at, static_cast<float>(at % 10) + 9 * number(), at % 10);
        }));
  write("edges.csv", table("source,target", 16000, [](std::size_t at) {
          return fmt::format("n{},n{}", at / 400 * 10 + at % 10, at % 400);
        }));
  for (const std::string model : {"model.type=gin", "model.aggregator=sum train.lr=0.003",
                                  "model.type=gin runtime.pushdown=false sampler.type=labor"}) {
    CHECK_MESSAGE(
        score("nodes.yaml --overwrite task.type=node_regression data.nodes.embedding=0 model.layers=1 "
              "sampler.fanout=10 train.epochs=60 train.batch_size=32 " +
                  model,
              "r2") > 0.6,
        model);
  }
}

TEST_CASE_FIXTURE(EachTask, "a rare class chooses the epoch, and is the positive one whatever its name") {
  const auto write_labels = [&](const char* rare, const char* common, const char* third) {
    const std::string text = table("id,x,user,label", 3000, [&](std::size_t at) {
      return fmt::format("n{},{},u,{}", at, number() + (at % 50 == 0 ? 0.6F : 0.0F),
                         at % 50 == 0   ? rare
                         : at % 50 == 1 ? third
                                        : common);
    });
    for (const char* file : {"nodes.csv", "rows.csv"}) write(file, text);
  };
  const std::string keys = ".yaml --overwrite train.eval_every=1 train.epochs=4 output.dir=run";
  for (const auto& [rare, common] : {std::pair{"fraud", "legit"}, {"spam", "ham"}, {"0", "1"}}) {
    write_labels(rare, common, common);
    for (const std::string task : {"nodes", "rows"}) {
      CHECK(score(task + keys, "average_precision") < 0.9);
      const std::string config = read("run/config.yaml");
      CHECK(contains(config, "metric: auc"));
      const std::string named = config.substr(config.find("positive_class:"));
      CHECK(contains(lines_of(named)[0], rare));
    }
  }
  write_labels("fraud", "legit", "refund");
  succeed("nodes" + keys);
  CHECK(contains(read("run/config.yaml"), "metric: loss"));
}

TEST_CASE_FIXTURE(EachTask, "attention on a typed graph keeps a node's own features") {
  write("orders.csv", table("id,shop,x,label", 600, [&](std::size_t at) {
          const float x = number();
          return fmt::format("o{},s{},{},{}", at, at % 20, x, x > 0 ? 1 : 0);
        }));
  write("orders.yaml", R"(
data:
  undirected: true
  node_types: {order: {path: orders.csv, label: label, features: {x: number}}, shop: {embedding: 4}}
  edge_types: {at: {path: orders.csv, source: id, target: shop, source_type: order, target_type: shop}}
model: {hidden: 16}
train: {batch_size: 32, epochs: 10}
)");
  for (const std::string model : {"gat", "gatv2", "gat model.layers=1"})
    CHECK_MESSAGE(score("orders.yaml --overwrite model.type=" + model, "accuracy") > 0.9, model);
}

TEST_CASE_FIXTURE(EachTask, "a key that cannot take effect is refused or named") {
  const std::vector<std::array<std::string, 2>> cases = {
      {"nodes.yaml model.type=gin", "model.aggregator=max"},
      {"nodes.yaml", "model.heads=8"},
      {"nodes.yaml", "model.bases=2"},
      {"nodes.yaml", "model.self_loops=false"},
      {"nodes.yaml", "model.attention_dropout=0.2"},
      {"nodes.yaml model.type=mlp", "sampler.fanout=3"},
      {"nodes.yaml sampler.fanout=all", "sampler.replace=true"},
      {"nodes.yaml model.type=gat model.residual=true", "model.output_heads=2"},
      {"nodes.yaml", "task.negatives=3"},
      {"nodes.yaml", "model.deep=[4]"},
      {"nodes.yaml", "train.patience=2"},
      {"nodes.yaml", "train.momentum=0.9"},
      {"nodes.yaml", "runtime.gpu_cache=10%"},
      {"links.yaml", "task.class_weights=balanced"},
      {"links.yaml", "model.input_dropout=0.1"},
      {"links.yaml", "model.norm=layer"},
      {"links.yaml", "data.feature_dtype=float16"},
      {"rows.yaml", "model.hidden=9"},
      {"rows.yaml", "model.encoder=gin"},
      {"rows.yaml", "sampler.fanout=3"},
      {"rows.yaml", "data.undirected=true"},
      {"rows.yaml", "train.wide_l1=1"},
      {"rows.yaml", "model.score=mlp"}};
  for (const auto& [config, setting] : cases) {
    const std::string key = setting.substr(0, setting.find('='));
    const Reply reply = run(config + " train.epochs=1 --overwrite -q " + setting);
    CHECK_MESSAGE(contains(reply.err, key + (reply.status == 0 ? " has no effect" : " applies to")), config,
                  " ", setting, ": ", reply.err);
  }
  for (const std::string& task : kTasks) {
    succeed(task + ".yaml train.epochs=1 --overwrite");
    CHECK_FALSE(said("no effect"));
    CHECK_FALSE(
        contains(succeed("runs/" + task + "/config.yaml output.dir=again --overwrite").err, "no effect"));
    CHECK(contains(succeed("eval runs/" + task + " train.lr=1").err, "train.lr has no effect"));
  }
}

TEST_CASE_FIXTURE(EachTask, "a file of a layout that is not read is named") {
  CHECK_FALSE(contains(succeed("small.yaml").err, "not read"));
  for (const char* name : {"graph/edge_weight.npy", "graph/edge_time.npy"}) write(name, read("graph/y.npy"));
  for (int time = 0; time < 2; ++time)
    CHECK(contains(succeed("small.yaml --overwrite").err, "have no effect: edge_time.npy, edge_weight.npy"));
}

TEST_CASE_FIXTURE(EachTask,
                  "every model and option that trains can be saved, evaluated, applied and warm-started") {
  write("nodes.csv", table("id,x,y,kind,label,flag", 120, [&](std::size_t at) {
          return fmt::format("n{},{},{},k{},{},{}", at, number(), 2 + number(), at % 5, at % 2, at / 3 % 2);
        }));
  for (const char* file : {"edges.csv", "links.csv"}) write(file, random_edges(120, 500));
  write("rows.csv", table("id,x,user,item,label", 300, [&](std::size_t at) {
          return fmt::format("r{},{},n{},n{},{}", at, number(), at % 50, at * 7 % 120, numbers.below(2));
        }));
  write("typed.yaml", R"(
data:
  undirected: true
  node_types: {a: {path: nodes.csv, label: label}, b: {embedding: 4}}
  edge_types: {e: {path: edges.csv, source_type: b, target_type: a}, f: {path: links.csv, source_type: a, target_type: a}}
model: {hidden: 8}
)");
  write("typed-links.yaml", "extends: typed.yaml\ntask: {type: link_prediction, target: e}\n");
  write("row-graph.yaml", R"(
extends: rows.yaml
data:
  undirected: true
  rows: {nodes: {user: b, item: a}}
  edge_types: {e: {path: rows.csv, source: user, target: item, source_type: b, target_type: a}}
model: {hidden: 8}
)");
  std::vector<std::string> cases = {
      "nodes.yaml model.type=gcn model.self_loops=false",
      "links.yaml model.type=gcn",
      "nodes.yaml model.aggregator=max",
      "nodes.yaml model.aggregator=sum eval.fanout=2",
      "nodes.yaml model.norm=batch model.input_dropout=0.1",
      "nodes.yaml model.norm=layer model.residual=true",
      "nodes.yaml data.pca=2",
      "nodes.yaml data.feature_dtype=float16 data.normalize=standard",
      "nodes.yaml train.sparse_rows=1 task.class_weights=balanced",
      "nodes.yaml data.nodes.label=[label,flag] model.type=gat model.output_heads=3",
      ("nodes.yaml data.nodes.label=y task.type=node_regression task.label_transform=log model.type=gatv2 "
       "model.output_heads=2"),
      "typed.yaml model.type=rgcn model.bases=2",
      "typed.yaml model.type=gat model.residual=true model.norm=batch",
      "links.yaml model.score=distmult",
      "typed-links.yaml model.score=mlp task.loss=softmax",
      "rows.yaml",
      "rows.yaml train.wide_optimizer=ftrl train.optimizer=adagrad train.sparse_rows=1",
      "rows.yaml task.type=row_regression"};
  for (const std::string layer : {"sage", "gin", "rgcn", "mlp", "gat", "gatv2", "gat model.output_heads=4",
                                  "gatv2 model.output_heads=2"}) {
    for (const char* config : {"nodes", "typed", "links", "typed-links"})
      cases.push_back(fmt::format("{}.yaml model.type={}", config, layer));
    cases.push_back("row-graph.yaml model.encoder=" + layer);
  }
  for (const std::string& each : cases) {
    INFO(each);
    const std::string train = each + " --overwrite train.epochs=2 ";
    const double loss = score(train + "output.dir=run", "loss");
    CHECK(score("eval run", "loss") == loss);
    succeed("predict run --out p.csv");
    CHECK(lines_of(read("p.csv")).size() > 40);
    // Batch norm's statistics and FTRL move whatever the learning rate is.
    const double warm = score(train + "output.dir=warm train.lr=1e-30 --warm-start run", "loss");
    CHECK(warm ==
          doctest::Approx(loss).epsilon(contains(each, "=batch") || contains(each, "ftrl") ? 0.5 : 1e-5));
  }
}

}  // namespace
}  // namespace gnntrain::testing
