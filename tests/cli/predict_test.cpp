// The real program, from a user's tables to predictions.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "cli/workplace.h"
#include "io/npy.h"
#include "io/safetensors.h"
#include "support/pyarrow.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Row = std::vector<std::string>;
using Rows = std::map<std::string, Row>;

constexpr int kNodes = 60;
constexpr std::array kKinds = {"fish", "bird", "cat"};
constexpr std::array kColours = {"blue", "green", "red"};

// A node's colour gives its kind away. Each is linked to the third after it.
struct Zoo : Workplace {
  Zoo() {
    std::string nodes = "name,kind,size,colour\n";
    std::string edges = "from,to\n";
    for (int node = 0; node < kNodes; ++node) {
      nodes += fmt::format("n{},{},{},{}\n", node, node < 50 ? kKinds[node % 3] : "", node * 7 % 11,
                           kColours[node % 3]);
      if (node + 3 < kNodes) edges += fmt::format("n{},n{}\n", node, node + 3);
    }
    write("nodes.csv", nodes);
    write("edges.csv", edges);
    write("zoo.yaml",
          "data: {nodes: {path: nodes.csv, label: kind}, edges: edges.csv}\nmodel: {hidden: 8, dropout: 0}\n"
          "task: {metric: loss}\ntrain: {epochs: 40, lr: 0.05}\n");
  }

  Reply succeed(const std::string& arguments) const {
    const Reply reply = run(arguments);
    REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
    return reply;
  }

  // The cells after each id, the header's too. No id may be there twice.
  Rows predict(const std::string& arguments = "", const std::string& run = "runs/zoo") const {
    succeed("predict " + run + " --out p.csv " + arguments);
    return rows_of("p.csv");
  }

  Rows rows_of(const std::string& file) const {
    Rows rows;
    std::istringstream lines(read(file));
    for (std::string line, id, cell; std::getline(lines, line);) {
      std::istringstream cells(line);
      std::getline(cells, id, ',');
      REQUIRE_FALSE(rows.contains(id));
      for (rows[id] = {}; std::getline(cells, cell, ',');) rows[id].push_back(cell);
    }
    return rows;
  }

  // The same nodes in reverse, without labels and with the columns in another order; then `more`.
  void write_new_nodes(const std::string& more) const {
    std::string nodes = "name,colour,note,size\n";
    for (int node = kNodes; node-- > 0;)
      nodes += fmt::format("n{},{},x,{}\n", node, kColours[node % 3], node * 7 % 11);
    write("new.csv", nodes + more);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Zoo, "every node is predicted once, under its own id and with its class's name") {
  succeed("zoo.yaml");
  const Rows rows = predict("--top-k 2 --scores");
  CHECK(rows.size() == kNodes + 1);
  CHECK(rows.at("id") ==
        Row{"prediction", "score", "prediction_2", "score_2", "score:bird", "score:cat", "score:fish"});
  for (int node = 0; node < kNodes; ++node) CHECK(rows.at(fmt::format("n{}", node))[0] == kKinds[node % 3]);
  const Row& row = rows.at("n55");
  CHECK(row[1] == row[4]);
  CHECK(std::stod(row[3]) < std::stod(row[1]));
  CHECK(std::stod(row[4]) + std::stod(row[5]) + std::stod(row[6]) == doctest::Approx(1));

  succeed("predict runs/zoo --out more/p.npy");
  const NpyArray scores(*this / "more/p.npy");
  CHECK(scores.shape() == std::vector<std::size_t>{kNodes, 3});
  CHECK(scores.read_all<float>()[55 * 3 + 2] == std::stof(row[6]));
  CHECK(rows_of("more/p.ids.csv") == predict());
}

TEST_CASE_FIXTURE(Zoo, "new tables are matched by column name, scaled as in training, and need no labels") {
  succeed("zoo.yaml");
  const Rows before = predict();
  write_new_nodes("giant,red,x,1000\nodd,pink,x,3\n");
  Rows after = predict("data.nodes.path=new.csv");
  CHECK(contains(read("err"),
                 "'colour' has values that training did not see, which count for nothing: 1 in 1 place"));
  CHECK(after.erase("giant") + after.erase("odd") == 2);
  CHECK(after == before);

  write("new.csv", "name,colour\nn0,red\n");
  expect_failure("predict runs/zoo --out p.csv data.nodes.path=new.csv", 3,
                 "no column 'size', which the model");
  write_new_nodes("gap,red,x,\n");
  expect_failure("predict runs/zoo --out p.csv data.nodes.path=new.csv", 3, "new.csv:62");
  CHECK(rows_of("p.csv").contains("giant"));
  CHECK(predict("data.nodes.path=new.csv 'data.nodes.features={size: {type: number, missing: mean}}'")
            .contains("gap"));
}

TEST_CASE_FIXTURE(Zoo, "an unseen node has the mean learned vector and hears from its neighbours") {
  succeed("zoo.yaml data.nodes.embedding=4");
  const Rows before = predict("--embeddings");
  CHECK(before.at("id").size() == 8);
  write_new_nodes("alone,red,x,1\ntwin,red,x,1\nfriend,red,x,1\n");
  write("more.csv", read("edges.csv") + "n0,friend\n");
  const Rows after = predict("--embeddings data.nodes.path=new.csv data.edges.path=more.csv");
  CHECK(contains(read("err"), "3 of the 63 nodes were not in training"));
  CHECK(after.at("n7") == before.at("n7"));
  CHECK(after.at("alone") == after.at("twin"));
  CHECK(after.at("alone") != after.at("friend"));
}

TEST_CASE_FIXTURE(Zoo, "ids are written as they were read, unless a spreadsheet would run them") {
  succeed("zoo.yaml");
  write_new_nodes(
      "\"a,\"\"b\"\"\",red,x,1\n=1+2,red,x,1\n007,red,x,1\n-5,red,x,1\n@ann,red,x,1\n+44 (20) 7,red,x,1\n"
      "@SUM(A1),red,x,1\n-cmd|calc!A0,red,x,1\n");
  const auto check_has = [&](const std::string& option, std::initializer_list<const char*> ids) {
    succeed("predict runs/zoo --out p.csv data.nodes.path=new.csv " + option);
    CHECK(contains(read("err"), "--exact") == option.empty());
    for (const char* id : ids) CHECK(contains(read("p.csv"), fmt::format("\n{},cat,", id)));
  };
  check_has("", {R"("a,""b""")", "007", "-5", "@ann", "+44 (20) 7", R"("'=1+2")", R"x("'@SUM(A1)")x",
                 R"("'-cmd|calc!A0")"});
  check_has("--exact", {"=1+2", "@SUM(A1)"});
  check_has("--spreadsheet", {R"("'=1+2")", R"("'@ann")", "-5"});
}

TEST_CASE_FIXTURE(Zoo, "a run finds its data again under a folder whose name is not UTF-8") {
  for (const std::string file : {"nodes.csv", "edges.csv", "zoo.yaml"}) write("caf\xE9/" + file, read(file));
  succeed("zoo.yaml output.dir=plain");
  succeed("caf\xE9/zoo.yaml --report-utilization");
  CHECK(predict() == predict("", "plain"));
  CHECK(succeed("caf\xE9/zoo.yaml --resume --json").out == read("runs/zoo/result.json"));
  succeed("report runs/zoo --out page.html");
}

TEST_CASE_FIXTURE(Zoo, "pyarrow reads the predictions and the embeddings" * needs_pyarrow()) {
  succeed("zoo.yaml");
  succeed("predict runs/zoo --out p.parquet");
  succeed("predict runs/zoo --out e.parquet --embeddings");
  run_pyarrow(*this,
              "p, e = pq.read_table('p.parquet').to_pylist(), pq.read_table('e.parquet').to_pylist()\n"
              "open('seen', 'w').write(f\"{len(p)} {p[4]['id']} {p[4]['prediction']} {p[4]['score'] > 0.5} "
              "{len(e[59]['embedding'])}\")\n");
  CHECK(read("seen") == "60 n4 bird True 8");
}

TEST_CASE_FIXTURE(Zoo, "predict refuses what it cannot do, and harms no file") {
  expect_failure("predict runs/zoo --out p.csv", 3, "not a run folder");
  succeed("zoo.yaml");
  expect_failure("predict runs/zoo --out p.xlsx", 2, ".parquet");
  expect_failure("predict runs/zoo --out ./nodes.csv", 2, "part of the data");
  expect_failure("predict runs/zoo --out p.csv model.hidden=9", 3, "has the shape [8");
  expect_failure("predict runs/zoo --out p.csv model.type=gcn", 3, "another model's weights");
  write("runs/zoo/encoding.json", read("runs/zoo/encoding.json").substr(0, 99));
  expect_failure("predict runs/zoo --out p.csv", 3, "damaged");
  CHECK_FALSE(fs::exists(*this / "p.csv"));
}

TEST_CASE_FIXTURE(Zoo,
                  "a warm start matches ids, categories and classes by value, wherever they have moved") {
  for (const std::string model : {"sage", "gcn", "mlp"}) {
    INFO(model);
    const std::string settings =
        "zoo.yaml --overwrite data.nodes.embedding=4 data.nodes.features={colour:\\ category} model.type=" +
        model;
    succeed(settings);
    // A new node, colour and kind, each of which comes before all the others.
    const std::string nodes = read("nodes.csv");
    write("next.csv", "name,kind,size,colour\nnew,ant,1,amber\n" + nodes.substr(nodes.find('\n') + 1));
    const Reply reply = succeed(
        settings +
        " data.nodes.path=next.csv train.epochs=1 train.lr=1e-30 output.dir=next --warm-start runs/zoo");
    CHECK(contains(reply.err, "1 of the 4 classes are new"));
    const Rows before = predict("--scores");
    const Rows after = predict("--scores", "next");
    for (const char* node : {"n0", "n31", "n59"}) {
      const auto odds = [&](const Rows& rows) {
        return std::log(std::stod(rows.at(node).rbegin()[0]) / std::stod(rows.at(node).rbegin()[2]));
      };
      CHECK(odds(after) == doctest::Approx(odds(before)).epsilon(1e-4));
    }
  }
  expect_failure("zoo.yaml output.dir=wide model.type=mlp model.hidden=9 --warm-start runs/zoo", 3,
                 "has the shape");
  CHECK_FALSE(fs::exists(*this / "wide"));
}

TEST_CASE_FIXTURE(Zoo, "a warm start finds a typed graph's edge types by name") {
  const std::string near = "    near: {path: edges.csv, source_type: animal, target_type: animal}\n";
  const std::string fed = "    fed: {path: fed.csv, source_type: keeper, target_type: animal}\n";
  const std::string start =
      "model: {type: rgcn, hidden: 8}\ntrain: {epochs: 4, batch_size: 9}\n"
      "data:\n  undirected: true\n  node_types: {keeper: {embedding: 3}, animal: {path: nodes.csv, label: "
      "kind}}\n  edge_types:\n";
  write("fed.csv", "source,target\nann,n0\nann,n1\nbo,n1\nbo,n8\n");
  write("one.yaml", start + near + fed);
  write("other.yaml", start + fed + near);
  succeed("one.yaml");
  const Rows before = predict("", "runs/one");
  CHECK(before.at("n0").back() == "animal");
  succeed("other.yaml train.lr=1e-30 --warm-start runs/one");
  for (const char* node : {"n0", "n1", "n30"}) {
    CHECK(std::stod(predict("", "runs/other").at(node)[1]) ==
          doctest::Approx(std::stod(before.at(node)[1])).epsilon(1e-5));
  }
}

TEST_CASE_FIXTURE(Zoo,
                  "sampled evaluation repeats, ignores the batches, and is exact where nothing is left out") {
  const json trained = json::parse(succeed("small.yaml eval.fanout=[3,2] --json").out);
  CHECK(trained["evaluation"] == "sampled");
  const auto loss = [&](const std::string& keys) {
    return json::parse(succeed("eval runs/small --json " + keys).out)["test"]["loss"].get<double>();
  };
  CHECK(loss("") == trained["test"]["loss"]);
  CHECK(predict("train.batch_size=7 runtime.threads=3", "runs/small") == predict("", "runs/small"));
  CHECK(loss("eval.fanout=1000") == doctest::Approx(loss("eval.fanout=all")).epsilon(1e-6));
  CHECK(loss("") != doctest::Approx(loss("eval.fanout=all")).epsilon(1e-4));
  expect_failure("small.yaml eval.fanout=[1,2,3]", 2, "eval.fanout has length 3");
}

}  // namespace gnntrain::testing
