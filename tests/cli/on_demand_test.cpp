// `predict --ids`, into a file and line by line.
#include <set>

#include "cli/timed_shop.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

std::string id_of(const std::string& row) { return row.substr(0, row.find(',')); }

std::vector<json> ask(const Workplace& place, const std::string& arguments, const std::string& lines,
                      const std::string& before = "") {
  place.write("asked", lines);
  const Reply reply = place.run("predict " + arguments + " --ids - --out - <asked", before);
  REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
  std::vector<json> answers;
  for (const std::string& line : lines_of(reply.out)) answers.push_back(json::parse(line));
  return answers;
}

// Some ids, in another order and one of them twice, get the very rows of a full `predict`.
void check_equals_full(const Workplace& place, const std::string& arguments) {
  INFO(arguments);
  REQUIRE(place.run("predict " + arguments + " --out all.csv").status == 0);
  const std::vector<std::string> all = lines_of(place.read("all.csv"));
  const std::vector ids = {id_of(all.back()), id_of(all[1]), id_of(all[all.size() / 2]), id_of(all.back())};
  std::string expected = all[0] + '\n';
  for (const std::string& id : ids) {
    for (const std::string& row : all) expected += id_of(row) == id ? row + '\n' : "";
  }
  const std::string lines = fmt::format("{}\n", fmt::join(ids, "\n"));
  place.write("ids.txt", lines);
  const Reply reply = place.run("predict " + arguments + " --ids ids.txt --out some.csv");
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  CHECK(place.read("some.csv") == expected);

  std::size_t row = 1;
  const std::vector<std::string> rows = lines_of(expected);
  for (const json& answer : ask(place, arguments, lines)) {
    CHECK(answer.at("id") == id_of(rows.at(row)));
    for (const json& each : answer.value("ranking", json::array({answer}))) {
      const std::string& written = rows.at(row++);
      const json& number = each.contains("embedding")
                               ? each["embedding"][0]
                               : each.at(each.contains("score") ? "score" : "prediction");
      std::set<double> cells;
      for (std::size_t at = 0; (at = written.find(',', at + 1)) != written.npos;)
        cells.insert(std::atof(written.c_str() + at + 1));
      CHECK_MESSAGE(cells.contains(number.get<double>()), written, " and ", each.dump());
    }
  }
  CHECK(row == rows.size());
}

}  // namespace

TEST_CASE_FIXTURE(EachTask, "--ids gives the rows of a full predict, for nodes, links and graphs") {
  succeed("generate --nodes 20000 --edges 30000 --features 6 --classes 3 --out sparse");
  for (const char* model : {"model.type=sage", "model.type=gcn", "model.type=gat", "model.type=gin"}) {
    succeed(std::string("small.yaml data.path=sparse train.max_steps=3 --overwrite ") + model);
    check_equals_full(*this, "runs/small --top-k 2");
  }
  succeed("small.yaml --overwrite");
  if (Shop::has_stand_in()) {
    for (const std::string place : {"device", "host"}) {
      const std::string keys =
          "runs/small runtime.device=cuda train.precision=fp32 runtime.features=" + place;
      const json on_gpu = ask(*this, keys, "7\n14\n", Shop::on_stand_in()).at(1);
      CHECK(on_gpu["score"].get<double>() ==
            doctest::Approx(ask(*this, "runs/small", "14")[0]["score"].get<double>()));
    }
  }
  const std::vector<json> spelled = ask(*this, "runs/small", "14\n14.0\n");
  CHECK(spelled[1] == spelled[0]);
  for (const char* options : {"--scores", "--embeddings", "'eval.fanout=[3, 2]'"})
    check_equals_full(*this, std::string("runs/small ") + options);
  for (const std::string task : {"nodes", "links", "graphs"}) {
    succeed(task + ".yaml train.epochs=2");
    check_equals_full(*this, "runs/" + task);
  }
  const json pair = ask(*this, "runs/links", R"({"id": "n3", "target": "n9"})").at(0);
  write("pairs.csv", "source,target\nn3,n9\n");
  CHECK(pair["score"] == predict("runs/links --pairs pairs.csv", 2).at("n3,n9"));
  succeed("rows.yaml train.epochs=1");
  expect_failure("predict runs/rows --ids ids.txt --out some.csv", 2, "data.rows.path=FILE");
}

TEST_CASE_FIXTURE(Shop, "--ids gives the rows of a full predict with times, and a line may carry one") {
  for (const std::string& task : kTimedTasks) {
    succeed(task + ".yaml");
    check_equals_full(*this, "runs/" + task);
  }
  for (const std::string task : {"runs/spend", "runs/next"}) {
    const std::vector<json> answers =
        ask(*this, task, "u3\t90\nu3\n{\"id\": \"u3\", \"at\": 90}\nu3\t0\nu3\tsoon\n");
    json then = ask(*this, task + " --at 90", "u3\n").at(0);
    then["at"] = "90";
    CHECK(answers[0] == then);
    CHECK(answers[2] == then);
    write("ids.csv", "id,at\nu3,90\n");
    CHECK(json::parse(succeed("predict " + task + " --ids ids.csv --out -").out) == then);
    then.erase("at");
    CHECK(answers[1] != then);
    CHECK(contains(answers[3]["error"].get<std::string>(), "not eligible"));
    CHECK(contains(answers[4]["error"].get<std::string>(), "soon"));
  }
  CHECK(contains(ask(*this, "runs/sales", "s0\t50\n")[0]["error"].get<std::string>(), "its own time"));
  if (!has_stand_in()) return;
  const std::vector<json> on_gpu =
      ask(*this, "runs/spend runtime.device=cuda train.precision=fp32", "u3\nu4\nu3\n", on_stand_in());
  CHECK(on_gpu[0] == on_gpu[2]);
  CHECK(on_gpu[1]["prediction"].get<double>() ==
        doctest::Approx(ask(*this, "runs/spend", "u4")[0]["prediction"].get<double>()).epsilon(1e-4));
}

TEST_CASE_FIXTURE(EachTask, "each line is answered before the next is read, and a bad one ends nothing") {
  succeed("nodes.yaml train.epochs=1");
  const std::vector<std::string> bad = {"nobody",
                                        "",
                                        "{\"id\": ",
                                        R"({"id": [1]})",
                                        R"({"ID": "n1"})",
                                        "n1\t5",
                                        R"({"id": "n1", "target": "n2"})",
                                        "\xFF\x1B",
                                        std::string(100'000, 'n')};
  const std::vector<json> answers =
      ask(*this, "runs/nodes", fmt::format("n1\r\n{}\n n1", fmt::join(bad, "\n")));
  REQUIRE(answers.size() == bad.size() + 2);
  CHECK(answers[0]["probability"].is_number());
  CHECK(answers.back() == answers[0]);
  for (const json& answer : std::span(answers).subspan(1, bad.size()))
    CHECK_MESSAGE((answer["error"].is_string() && answer["fix"].is_string()), answer.dump());

  // The second id is written only once the first has its answer.
  const Reply held = run("predict runs/nodes --ids - --out - >answers",
                         "mkfifo answers && { exec 3<answers; echo n1; head -n 1 <&3 >first; echo n2; head "
                         "-n 1 <&3 >second; } | timeout 60");
  CHECK(held.status == 0);
  CHECK(json::parse(read("first")) == answers[0]);
  CHECK(json::parse(read("second"))["id"] == "n2");
  CHECK(run("predict runs/nodes --ids - --out - >answers", "{ head -n 1 answers & yes n1; } | timeout 60")
            .status == 0);
}

TEST_CASE_FIXTURE(EachTask, "a file of ids is read as users save it, and an unknown id writes nothing") {
  succeed("nodes.yaml train.epochs=1 data.nodes.id=id");
  const auto predicted = [&](const std::string& name, const std::string& text) {
    write(name, text);
    succeed("predict runs/nodes --out some.csv --ids " + name);
    return read("some.csv");
  };
  const std::string expected = predicted("ids.txt", "n7\nn2\n");
  CHECK(lines_of(expected).size() == 3);
  CHECK(predicted("ids.txt", "\xEF\xBB\xBFn7\r\n\r\nn2") == expected);
  for (const char* text : {"n7\nn2\n", "id\nn7\nn2\n", "\xEF\xBB\xBF\"ID\"\r\n\"n7\"\r\n\"n2\"\r\n",
                           ",id\n0,n7\n1,n2\n", "x;id\nn1;n7\nn1;n2\n"})
    CHECK_MESSAGE(predicted("ids.csv", text) == expected, text);
  CHECK(predicted("ids.jsonl", "{\"id\": \"n7\"}\n{\"id\": \"n2\"}\n") == expected);

  write("spaced.csv", "id,x\nNew York,1\nSan Jose,0\n");
  write("none.tsv", "source,target\nNew York,San Jose\n");
  write("ids.csv", "id\nSan Jose\nNew York\n");
  CHECK(predict("runs/nodes --ids ids.csv data.nodes.path=spaced.csv data.edges.path=none.tsv").size() == 2);

  const std::string job = "predict runs/nodes --out none.csv --ids ids.csv";
  for (const auto& [text, cause] : {std::pair{"id\nn7\nnobody\n", "ids.csv:3"},
                                    {"typo\nn7\n", "'typo'"},
                                    {"a,b\nn7,n2\n", "several columns"},
                                    {"id\n", "no ids"}}) {
    write("ids.csv", text);
    expect_failure(job, 3, cause);
  }
  CHECK_FALSE(std::filesystem::exists(*this / "none.csv"));
  expect_failure("predict runs/nodes --ids ids.csv --out ids.csv", 2, "ids.csv");
  expect_failure("predict runs/nodes --out -", 2, "--ids");
}

}  // namespace gnntrain::testing
