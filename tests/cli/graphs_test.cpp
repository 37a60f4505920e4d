// Whole graphs, from tables.
#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

// Chains of 1 to 8 atoms. `active` says whether one has a double bond, and `size` counts its atoms. `long` is
// known for two in three.
struct Molecules : EachTask {
  Molecules() {
    std::string atoms = "molecule,id,element\n";
    std::string bonds = "molecule,source,target,order\n";
    write("molecules.csv", table("name,active,size,long", 600, [&](std::size_t at) {
            const std::size_t size = 1 + numbers.below(8);
            const std::size_t doubled = numbers.below(2 * size);
            for (std::size_t atom = 0; atom < size; ++atom) {
              atoms += fmt::format("m{},{},{}\n", at, atom, numbers.below(2) == 0 ? "C" : "N");
              if (atom > 0)
                bonds += fmt::format("m{},{},{},{}\n", at, atom - 1, atom, atom == doubled ? 2 : 1);
            }
            return fmt::format("m{},{:d},{},{}", at, doubled > 0 && doubled < size, size,
                               at % 3 == 0 ? ""
                               : size > 4  ? "1"
                                           : "0");
          }));
    write("atoms.csv", atoms);
    write("bonds.csv", bonds);
    write("molecules.yaml", R"(
data:
  graphs: {path: molecules.csv, id: name, label: active}
  nodes: {path: atoms.csv, graph: molecule, id: id}
  edges: {path: bonds.csv, graph: molecule, source: source, target: target, features: {order: category}}
  undirected: true
task: {type: graph_classification}
model: {hidden: 16}
train: {epochs: 15}
)");
  }

  // The header, and the rows of this molecule.
  void write_only(const std::string& name) const {
    for (const std::string file : {"molecules.csv", "atoms.csv", "bonds.csv"}) {
      const std::vector<std::string> lines = lines_of(read(file));
      std::string text = lines[0] + '\n';
      for (const std::string& line : lines) text += line.starts_with(name + ',') ? line + '\n' : "";
      write("one-" + file, text);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(Molecules, "a class, a number and labels with gaps are learned for whole graphs") {
  const Json trained = result("molecules.yaml");
  CHECK(trained["test"]["auc"] > 0.99);
  CHECK(trained["data"]["train"].get<int>() + trained["data"]["val"].get<int>() +
            trained["data"]["test"].get<int>() ==
        600);
  CHECK(score("molecules.yaml --overwrite data.edges.features=[]") < 0.75);
  CHECK(score("molecules.yaml --overwrite data.graphs.label=size task.type=graph_regression model.pool=sum",
              "mae") < 0.5);
  CHECK(score("molecules.yaml --overwrite 'data.graphs.label=[active, long]'") > 0.97);
}

TEST_CASE_FIXTURE(Molecules, "a graph's prediction is the same alone, in any order, and among any others") {
  for (const std::string keys :
       {"model.pool=mean", "model.pool=max model.type=gatv2", "model.pool=sum model.type=gcn"}) {
    INFO(keys);
    succeed(fmt::format("molecules.yaml --overwrite train.epochs=2 {}", keys));
    const auto among_all = predict("runs/molecules --scores");
    const auto of_files = [&](const char* prefix) {
      return predict(
          fmt::format("runs/molecules --scores data.graphs.path={0}molecules.csv "
                      "data.nodes.path={0}atoms.csv data.edges.path={0}bonds.csv",
                      prefix));
    };
    for (const std::string file : {"molecules.csv", "atoms.csv", "bonds.csv"})
      write("back-" + file, backwards(read(file)));
    CHECK(largest_change(of_files("back-"), among_all) < 1e-5);
    for (std::size_t molecule = 0; molecule < 12; ++molecule) {
      write_only(fmt::format("m{}", molecule));
      const auto alone = of_files("one-");
      CHECK(alone.size() == 1);
      CHECK(largest_change(alone, among_all) < 1e-5);
    }
  }
}

TEST_CASE_FIXTURE(Molecules,
                  "init writes a config for whole graphs that trains, and check and the report know them") {
  write("found.yaml", succeed("init --graphs molecules.csv atoms.csv bonds.csv --label active").out);
  CHECK(contains(read("found.yaml"), "graph_classification"));
  CHECK(score("found.yaml train.epochs=15 model.hidden=16") > 0.99);
  CHECK(contains(succeed("check molecules.yaml").out, "in a graph"));
  CHECK_FALSE(contains(succeed("molecules.yaml train.epochs=1 --report-utilization").out, "fanout"));
  succeed("report runs/molecules --out page.html");
  succeed("predict runs/molecules --embeddings --out vectors.csv");
  CHECK(lines_of(read("vectors.csv")).size() == 601);
}

TEST_CASE_FIXTURE(Molecules, "init and check see through a copied label and a graph without nodes") {
  const std::string init = "init molecules.csv atoms.csv bonds.csv --label ";
  CHECK(contains(succeed(init + "active,long").out, "label: [active, long]"));
  const std::vector<std::string> molecules = lines_of(read("molecules.csv"));
  const std::vector<std::string> bonds = lines_of(read("bonds.csv"));
  write("bonds.csv", table(bonds[0] + ",active", bonds.size() - 1, [&](std::size_t at) {
          const std::string& own = molecules[1 + std::stoul(bonds[1 + at].substr(1))];
          return bonds[1 + at] + own.substr(own.find(','), 2);
        }));
  CHECK(contains(succeed(init + "active").out, "is named like the label"));
  CHECK(contains(succeed("check molecules.yaml data.edges.features=auto").out,
                 "'active' gives the label away"));
  write("molecules.csv", read("molecules.csv") + "empty,1,1,1\n");
  CHECK(run(init + "active").status == 3);
  CHECK(said("1 of the 601 graphs is empty: the graph 'empty' has no nodes"));
}

TEST_CASE_FIXTURE(Molecules, "small graphs are summed by default, and large ones averaged") {
  succeed("molecules.yaml train.epochs=1");
  CHECK(contains(read("runs/molecules/config.yaml"), "pool: sum"));
  write("atoms.csv", read("atoms.csv") + table("m0,8,C", 40'000, [](std::size_t at) {
                       return fmt::format("m{},{},C", at % 600, 9 + at);
                     }));
  CHECK(run("molecules.yaml train.epochs=1 --overwrite train.max_time=0s").status == 75);
  succeed("molecules.yaml train.epochs=1 --resume");
  CHECK(contains(read("runs/molecules/config.yaml"), "pool: mean"));
}

TEST_CASE_FIXTURE(Molecules, "eval scores all of some new graphs if none is for training") {
  succeed("molecules.yaml train.epochs=2 'data.graphs.where={size: \"< 5\"}'");
  const Json scores =
      result("eval runs/molecules 'data.graphs.where={size: \">= 5\"}' 'data.split={train: 0, val: 0}'");
  const Json trained = Json::parse(read("runs/molecules/result.json"))["data"];
  CHECK(scores["data"]["test"] ==
        600 - trained["train"].get<int>() - trained["val"].get<int>() - trained["test"].get<int>());
  expect_failure("molecules.yaml --overwrite data.split.train=0", 2, "above 0");
}

TEST_CASE_FIXTURE(Molecules, "a graph that was trained on is known again, with its edges one way or both") {
  for (const bool undirected : {false, true}) {
    const std::string config = "molecules.yaml --overwrite train.epochs=1 data.undirected=";
    succeed(fmt::format("{}{} output.dir=first", config, undirected));
    const auto held_out = [&](bool both_ways) {
      return result(fmt::format("{}{} seed=1 --warm-start first", config, both_ways))["data"]["test"];
    };
    const Json alike = held_out(undirected);
    CHECK(said("the weights were trained on"));
    CHECK(held_out(!undirected) == alike);
  }
}

TEST_CASE_FIXTURE(Molecules, "tables that do not make whole graphs are refused") {
  const auto check_refused = [&](const std::string& file, const std::string& more, const std::string& cause) {
    const std::string good = read(file);
    write(file, good + more);
    expect_failure("molecules.yaml --overwrite", 3, cause);
    write(file, good);
  };
  check_refused("atoms.csv", "m0,0,C\n", "is repeated");
  check_refused("bonds.csv", "m0,0,99,1\n", "99");
  check_refused("molecules.csv", "m0,1,1,1\n", "m0");
  check_refused("molecules.csv", "empty,1,1,1\n", "empty");
  expect_failure("molecules.yaml sampler.fanout=2", 2, "sampler.fanout");
  expect_failure("molecules.yaml task.type=node_classification", 2, "graph");
}

}  // namespace gnntrain::testing
