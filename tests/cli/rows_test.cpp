#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/job.h"
#include "io/safetensors.h"
#include "support/click_files.h"
#include "support/pyarrow.h"
#include "support/test_data.h"

namespace gnntrain::testing {
namespace {

using nlohmann::json;

struct Clicks : Job {
  Clicks() { write_click_files(*this); }

  std::vector<std::string> predict(const std::string& arguments) const {
    const Reply reply = run("predict --out p.csv " + arguments);
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    std::istringstream text(read("p.csv"));
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  // A step at a time.
  void check_resumes(std::size_t count, const std::string& arguments) const {
    train(count, arguments, "whole");
    const std::string words = arguments + " output.dir=broken train.max_time=0s --resume";
    std::filesystem::remove_all(path() / "broken");
    int starts = 1;
    while ((count == 1 ? run(words) : launch(count, words)).status == 75 && starts < 99) ++starts;
    CHECK(starts > 2);
    CHECK((read("broken/model.safetensors") == read("whole/model.safetensors")));
  }
};

}  // namespace

TEST_CASE(
    "Wide & Deep learns with each optimizer, gives the same bits on any threads, and `eval` repeats it") {
  const Clicks place;
  for (const std::string keys :
       {"", "train.optimizer=rmsprop train.wide_optimizer=ftrl",
        "train.optimizer=adagrad train.sparse_rows=0 task.metric=map@2 task.class_weights=balanced"}) {
    INFO(keys);
    const json result = place.train(1, "rows.yaml runtime.threads=1 " + keys, "one");
    CHECK(result["test"]["auc"] > 0.8);
    CHECK(result["test"]["map@12"] > 0.8);
    CHECK(result["data"]["train"] == 1003);
    place.train(1, "rows.yaml runtime.threads=3 --report-utilization " + keys, "three");
    CHECK(contains(place.read("err"), "from the cache"));
    CHECK((place.read("one/model.safetensors") == place.read("three/model.safetensors")));
    CHECK(place.read_json("three/utilization.json")["stages"]["read"]["busy_seconds"] > 0);
    CHECK(json::parse(place.run("eval one --json").out)["test"] == result["test"]);
  }
  for (const char* command : {"check rows.yaml", "check graph.yaml", "prepare rows.yaml",
                              "report three --out r.html", "one/config.yaml output.dir=again"})
    CHECK_MESSAGE(place.run(command).status == 0, command);
}

TEST_CASE("FTRL's penalty keeps the wide weights at zero, and leaves the deep ones alone") {
  const Clicks place;
  CHECK(place.train(1, "rows.yaml train.wide_optimizer=ftrl train.wide_l1=1000", "run")["test"]["auc"] > 0.8);
  const Tensors weights = read_safetensors(place / "run/model.safetensors");
  for (const char* name : {"wide.words.weight", "wide.numbers.weight", "wide.bias"}) {
    CHECK(std::ranges::all_of(std::get<std::vector<float>>(weights.at(name).values),
                              [](float weight) { return weight == 0; }));
  }
}

TEST_CASE("a run on rows resumes exactly from any step, and refuses other rows") {
  const Clicks place;
  place.check_resumes(1, "rows.yaml train.max_steps=20 train.optimizer=sgd train.wide_optimizer=ftrl");
  place.check_resumes(1, "graph.yaml train.max_steps=6 train.sparse_rows=0");
  REQUIRE(place.run("rows.yaml train.max_time=0s").status == 75);
  place.expect_failure("rows.yaml --resume data.rows.shuffle_buffer=100", 3, "rows");
  place.write("train/b.csv", click_rows(900, 13));
  place.expect_failure("rows.yaml --resume", 3, "rows");
}

TEST_CASE("`predict` keeps the order of the rows, and scores new ones without labels, whatever their batch") {
  const Clicks place;
  for (const std::string config : {"rows.yaml", "graph.yaml"}) {
    place.train(1, config + " data.rows.id=n", "run");
    const std::vector<std::string> lines = place.predict("run");
    REQUIRE(lines.size() == 203);
    CHECK(lines[0] == "id,prediction,score,probability");
    for (std::size_t row = 0; row < 202; ++row)
      CHECK(lines[row + 1].starts_with(fmt::format("{},", 3000 + row)));
    place.write("new.csv",
                "item,user,tags,site,price,n\ni1,u1,t1|new|t1,s2,,a\nnew,new,,s3,5,b\ni1,u1,t1,s2,,c\n");
    const std::vector<std::string> fresh = place.predict("run data.rows.path=new.csv");
    REQUIRE(fresh.size() == 4);
    CHECK(fresh[1].starts_with("a,1,"));
    CHECK(fresh[2].starts_with("b,0,"));
    CHECK(fresh[1].substr(1) == fresh[3].substr(1));
  }
  const std::string warnings = place.run("predict run data.rows.path=new.csv --out p.csv").err;
  CHECK(contains(warnings, "'tags' has values that training did not see"));
  CHECK(contains(warnings, "1 in the first 3 rows, such as 'new'"));
  CHECK_FALSE(contains(warnings, "'site' has values"));
  CHECK_FALSE(contains(warnings, "'user' has values"));
  CHECK(place.predict("run --embeddings").size() == 1 + 30 + 40);
  place.expect_failure("predict run data.rows.path=new.csv --out new.csv", 2, "part of the data");
  place.write("new.csv", "n,item,user,price\n1,i,u,3\n");
  place.expect_failure("predict run data.rows.path=new.csv --out p.csv", 3, "site");
}

TEST_CASE(
    "rows can have a number, many classes or a threshold as their label, and a warm start matches values") {
  const Clicks place;
  const std::string keys = "rows.yaml data.rows.features=null data.rows.group=null data.rows.id=display ";
  CHECK(place.train(1, keys + "task.type=row_regression", "number")["test"]["r2"] > 0.3);
  CHECK(place.predict("number")[0] == "id,prediction");
  CHECK(place.train(1, keys + "data.rows.label=site", "many")["data"]["classes"] == 10);
  const json cut = place.train(1, keys + "data.rows.label=price data.rows.threshold=50", "cut");
  CHECK(cut["data"]["classes"] == 2);
  CHECK(cut["data"]["train"] == 1003 - 144);

  const json first = place.train(1, "rows.yaml", "first");
  place.write("train/c.csv", click_rows(0, 0) + "1,d,50,a_new_site,a_new_tag,u1,i1,0\n");
  const json warm = place.train(1, "rows.yaml train.max_steps=1 train.lr=1e-9 --warm-start first", "warm");
  CHECK(warm["test"]["loss"].get<double>() ==
        doctest::Approx(first["test"]["loss"].get<double>()).epsilon(1e-3));
}

TEST_CASE("real ranks use each row once, score all together, and resume exactly" * needs_mpi()) {
  const Clicks place;
  // A model that does not move has the same mean loss only on the same rows.
  const std::string still = "train.epochs=1 train.lr=1e-12 model.dropout=0 ";
  for (const std::string keys : {"rows.yaml ", "rows.yaml data.rows.train=train/b.csv train.batch_size=2 "}) {
    const json alone = place.train(1, keys + still, "one");
    for (const std::size_t count : {2U, 4U}) {
      const json result = place.train(count, keys + still, "many");
      CHECK(result["steps"] == alone["steps"]);
      CHECK(std::abs(place.losses("one")[0] - place.losses("many")[0]) < 1e-7);
      for (const char* name : {"auc", "map@12"}) CHECK(result["test"][name] == alone["test"][name]);
    }
  }
  CHECK(place.train(3, "graph.yaml train.sparse_rows=0 train.wide_optimizer=ftrl", "graph")["test"]["auc"] >
        0.8);
  place.check_resumes(3, "rows.yaml train.max_steps=8 train.batch_size=200");
}

TEST_CASE("a run that is resumed on other numbers of ranks uses each row once" * needs_mpi()) {
  const Clicks place;
  // Each row has a weight of its own. With so small a rate, that moves by the same amount for each use.
  std::string rows = "id,y\n";
  constexpr std::size_t kRows = 120;
  for (std::size_t row = 0; row < kRows; ++row) rows += fmt::format("r{},{}\n", row, row % 2);
  place.write("own.csv", rows);
  place.write("own.yaml", R"(
data:
  rows: {train: own.csv, label: y, features: {id: category}, shuffle_buffer: 32, parts_per_chunk: 2}
model: {deep: [2], embedding: 1, dropout: 0}
train: {epochs: 1, batch_size: 12, optimizer: sgd, momentum: 0, weight_decay: 0, lr: 1e-6}
)");
  const auto moves = [&](const std::string& run) {
    return std::get<std::vector<float>>(
        read_safetensors(place / (run + "/model.safetensors")).at("wide.words.weight").values);
  };
  place.train(1, "own.yaml", "whole");
  for (const std::size_t count : {2U, 3U, 3U, 1U})
    REQUIRE(place.launch(count, "own.yaml output.dir=broken train.max_time=0s --resume").status == 75);
  const Reply last = place.launch(2, "own.yaml output.dir=broken --resume");
  REQUIRE_MESSAGE(last.status == 0, last.err);
  CHECK_MESSAGE(contains(last.err, "resuming after step 7"), last.err);
  const std::vector<float> once = moves("whole");
  const std::vector<float> found = moves("broken");
  REQUIRE(once.size() == 2 * kRows);
  REQUIRE(found.size() == once.size());
  for (std::size_t at = 0; at < once.size(); ++at)
    CHECK_MESSAGE(std::abs(found[at] / once[at] - 1) < 0.01, "row ", at / 2);
}

TEST_CASE("faults of the rows and of their config are named") {
  const Clicks place;
  place.expect_failure("rows.yaml data.rows.label=null", 2, "data.rows.label");
  place.expect_failure("rows.yaml data.rows.path=val.csv", 2, "both a path");
  place.expect_failure("rows.yaml model.type=sage", 2, "wide_deep");
  place.expect_failure("small.yaml model.type=wide_deep", 2, "data.rows");
  place.expect_failure("rows.yaml task.metric=map@12 data.rows.group=null", 2, "data.rows.group");
  place.expect_failure("graph.yaml data.rows.nodes.item=film", 2, "no node type");
  place.expect_failure("rows.yaml data.rows.features.clicked=number", 3, "is both");
  place.expect_failure("rows.yaml data.rows.features.price.missing=error", 3, "a.csv:2");
  place.write("train/d.csv", click_rows(0, 3) + "4,d,cheap,s1,t1,u1,i1,0\n");
  place.expect_failure("rows.yaml", 3, "d.csv:5");
}

TEST_CASE("short rows and unnamed row names are refused with their keys, and read with them") {
  const Clicks place;
  const std::string keys =
      "rows.yaml data.rows.train=odd.csv data.rows.val=null data.rows.test=null data.rows.group=null "
      "data.rows.features=null ";
  const auto mean = [&](const std::string& key) {
    place.train(1, keys + key, "run");
    return place.read_json("run/encoding.json")["rows"]["features"].back()["mean"][0];
  };
  place.write("odd.csv", "clicked,a,b\n1,5,2\n0\n1,7\n0,9,4\n");
  place.expect_failure(keys, 3, "short_rows");
  CHECK(mean("data.rows.short_rows=empty") == 3);
  place.write("odd.csv", "clicked,a,b\nx,1,5,2\ny,0,9,6\n");
  place.expect_failure(keys + "--overwrite", 3, "row_names");
  CHECK(mean("data.rows.row_names=true") == 4);
}

TEST_CASE("a Parquet file that is cut short, or damaged in a column that only training reads, exits with 3" *
          needs_pyarrow()) {
  const Clicks place;
  run_pyarrow(place, R"(
from pyarrow import csv
pq.write_table(csv.read_csv('train/a.csv'), 'bad.parquet', row_group_size=100, write_page_checksum=True)
chunk = pq.ParquetFile('bad.parquet').metadata.row_group(5).column(5)
data = bytearray(open('bad.parquet', 'rb').read())
open('short.parquet', 'wb').write(data[:-50])
data[chunk.dictionary_page_offset + chunk.total_compressed_size - 5] ^= 255
open('bad.parquet', 'wb').write(data)
)");
  for (const std::string name : {"bad.parquet", "short.parquet"})
    place.expect_failure("rows.yaml --overwrite data.rows.train=[train," + name + "]", 3, name);
}

TEST_CASE("`init` knows a generated click log, whose signal its config learns") {
  const Job place;
  REQUIRE(place.run("generate clicks --rows 20000 --out log").status == 0);
  const Reply reply = place.run("init log");
  REQUIRE_MESSAGE(reply.status == 0, reply.err);
  for (const char* line :
       {"label: clicked", "group: display_id", "tags: set", "user_id: {type: category, buckets", "val: "})
    CHECK_MESSAGE(contains(reply.out, line), line);
  place.write("log.yaml", reply.out);
  CHECK(place.train(1, "log.yaml train.epochs=1", "run")["test"]["auc"] > 0.65);
}

TEST_CASE("the Criteo and Avazu samples train from `init`" * needs_test_data()) {
  const Job place;
  for (const char* name : {"criteo-tiny/train.tiny.csv", "criteo-tiny/train.txt", "avazu-10k/avazu_1w.txt"}) {
    const Reply reply = place.run("init --rows " + test_data("datasets").string() + '/' + name);
    REQUIRE_MESSAGE(reply.status == 0, reply.err);
    place.write("log.yaml", reply.out);
    CHECK_MESSAGE(place.train(1, "log.yaml", "run")["test"]["auc"] > 0.6, name);
  }
}

TEST_CASE("a column of vectors is read for rows as it is for nodes") {
  const Clicks place;
  std::string rows = "id,vector,label\n";
  for (int row = 0; row < 400; ++row) {
    const int first = row * 37 % 21 - 10;
    const int second = row * 11 % 19 - 9;
    rows += fmt::format("r{},\"[{}, {}, 1]\",{:d}\n", row, first / 10.0, second / 10.0, first > second);
  }
  place.write("vectors.csv", rows);
  place.write("vectors.yaml",
              "data: {rows: {path: vectors.csv, id: id, label: label, features: {vector: vector}}}\n"
              "model: {deep: [8]}\ntrain: {epochs: 20, batch_size: 32, lr: 0.03}\n");
  const json result = place.train(1, "vectors.yaml", "run");
  CHECK(result["data"]["features"] == 3);
  CHECK(result["test"]["auc"] > 0.98);
  CHECK(place.predict("run").size() == 1 + result["data"]["test"].get<std::size_t>());
  CHECK_FALSE(contains(place.read("err"), "check their unit"));
  place.write("large.csv", "id,vector\nr0,\"[90, -70, 100]\"\n");
  place.predict("run data.rows.path=large.csv");
  CHECK(contains(place.read("err"), "each row's features are about"));
  place.write("short.csv", "id,vector\nr0,\"[1, 2]\"\n");
  place.expect_failure("predict run --out p.csv data.rows.path=short.csv", 3, "short.csv:2");
}

}  // namespace gnntrain::testing
