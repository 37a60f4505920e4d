#include <doctest/doctest.h>
#include <fmt/core.h>

#include <string>

#include "inspect/starter.h"
#include "support/archive_files.h"
#include "support/test_data.h"

namespace gnntrain::testing {
namespace {

TEST_CASE_FIXTURE(Starter, "the ids are those that the edges name, and other ids are no features") {
  write("in/people.csv", rows("id,age,score,part,is_member,name,serial,number\n", [](int i) {
          return fmt::format("{},{},{},{},{},n{},{},{}", 900 + 7 * i,
                             i % 9 == 0 ? "" : std::to_string(20 + i), i * 0.5, i % 3 == 0 ? "Test" : "train",
                             i % 2 == 0, i, 5000 + i, kRows - 1 - i);
        }));
  write("in/links.csv", ring("to,from\n") + "0,77\n");
  write("in/README.md", "Notes, with commas");
  start();
  expect({"id: number", "label: is_member", "Other candidates: ", "split: part",
          "age: {type: number, missing: mean}", "# id is left out", "# name is left out",
          "# serial is left out", "source: from", "unknown_nodes: drop"});
  CHECK(dataset.features[0].width() == 2);
  CHECK(dataset.graph.edge_count() == 4 * kRows);
  CHECK(dataset.split.test.size() == kRows / 3);
}

TEST_CASE_FIXTURE(Starter, "a first row of words is a header unless the other rows name its words") {
  write("in/a.csv", rows("", [](int i) { return fmt::format("n{},{}", i, i % 2 == 0 ? "cat" : "dog"); }));
  for (const char* header : {"", "buyer,seller\n"}) {
    write("in/b.csv", ring(header, "n"));
    start();
    CHECK(dataset.graph.node_count() == kRows);
    CHECK(dataset.graph.edge_count() == 4 * kRows);
    CHECK(dataset.features[0].embedding > 0);
  }
}

TEST_CASE_FIXTURE(Starter, "tables that all count from 0 get their types by their names") {
  write("in/films.csv",
        rows("film_id,genre,studio_id\n", [](int i) { return fmt::format("{},g{},{}", i, i % 3, i % 5); }));
  write("in/actors.csv", rows("actor_id,born\n", [](int i) { return fmt::format("{},{}.5", i, 1950 + i); }));
  write("in/studios.csv", rows(
                              "id,size\n", [](int i) { return fmt::format("{},{}.5", i, i); }, 5));
  write("in/cast.csv",
        rows("actor_id,film_id\n", [](int i) { return fmt::format("{},{}", i, (i + 7) % kRows); }));
  start();
  expect(
      {"source_type: actors", "target_type: films", "studio_id: studios", "label: genre", "target: films"});
  CHECK(dataset.graph.types().size() == 3);
  CHECK(dataset.graph.edge_count() == 4 * kRows);
}

TEST_CASE_FIXTURE(Starter, "numbered parts, and files of labelled and unlabelled nodes, are one table") {
  write("in/known.csv",
        rows(
            "id,size,kind\n", [](int i) { return fmt::format("{},{}.5,k{}", i, i, i % 2); }, 40));
  write("in/new.csv", rows(
                          "id,size\n", [](int i) { return fmt::format("{},{}.5", 40 + i, i); }, 20));
  for (int part = 0; part < 6; ++part) write(fmt::format("in/edges/part-{}.csv", part), ring("src,dst\n"));
  start();
  expect({"absent_columns: empty", "label: kind", "part-*.csv"});
  CHECK(dataset.graph.is_plain());
  CHECK(dataset.graph.node_count() == kRows);
}

TEST_CASE_FIXTURE(Starter, "doubtful dates and numbers get a key and a warning, and odd names are quoted") {
  write("in/nodes.csv", rows("id;seen;price;\"a: ${b}\";7;label\n", [](int i) {
          return fmt::format("{};0{}/02/2024;{},500;{};x{};{}", i, 1 + i % 9, 1 + i, i % 7, i % 3, i % 2);
        }));
  write("in/edges.csv", ring("source,target\n"));
  start();
  expect({"date_order: dmy", "decimal: \",\""});
  CHECK(contains(log.text(), "'1,500' can be read in two ways"));
  CHECK(dataset.features[0].width() == 6);
}

TEST_CASE_FIXTURE(Starter, "tables are read from within their archive") {
  const std::string nodes = rows("id,label\n", [](int i) { return fmt::format("{},{}", i, i % 2); });
  const std::string features =
      rows("{", [](int i) { return fmt::format("{}\"{}\": [{}]", i > 0 ? "," : "", i, i % 4); }) + "}";
  for (const ArchiveKind kind : {ArchiveKind::zip, ArchiveKind::tar_gz}) {
    start(write(
        kind == ArchiveKind::zip ? "all.zip" : "all.tgz",
        archive_bytes(kind, {{"./g/nodes.csv", nodes}, {"g/edges.csv", ring("")}, {"g/x.json", features}})));
    CHECK(!contains(text, "unpacked"));
    CHECK(dataset.graph.edge_count() == 4 * kRows);
    CHECK(dataset.features[0].width() == 4);
  }
}

TEST_CASE_FIXTURE(Starter, "a folder that holds only a download is read from that archive") {
  const std::string nodes = rows("id,label\n", [](int i) { return fmt::format("{},{}", i, i % 2); });
  write("in/README.md", "# A graph\n");
  write("in/all.zip", archive_bytes(ArchiveKind::zip, {{"nodes.csv", nodes}, {"edges.csv", ring("")}}));
  start();
  expect({"all.zip"});
  CHECK(dataset.graph.node_count() == kRows);
}

TEST_CASE_FIXTURE(Starter, "a file of edges is for link prediction, unless labels lie beside it") {
  const auto matrix =
      write("in/ring.mtx", rows("%%MatrixMarket matrix coordinate pattern general\n61 61 60\n",
                                [](int i) { return fmt::format("{} {}", i + 1, i + 2); }));
  start(matrix);
  CHECK(problem == Problem::links);
  write("in/ring-labels.txt", rows("", [](int i) { return fmt::format("{} {}", i + 1, i % 2); }));
  start(matrix);
  CHECK(dataset.classes.size() == 2);
}

TEST_CASE_FIXTURE(Starter, "classes that are spelled almost alike are pointed out") {
  const auto warns_of = [&](const char* other) {
    write("in/edges.csv", ring("source,target\n"));
    write("in/nodes.csv",
          rows("id,label\n", [&](int i) { return fmt::format("{},{}", i, i % 2 == 0 ? "spam" : other); }));
    start();
    return contains(log.text(), fmt::format("'{}'", other));
  };
  CHECK(!warns_of("spams"));
  CHECK(warns_of("Spam"));
  CHECK(warns_of("spam."));
}

TEST_CASE_FIXTURE(Starter, "files without a graph or without labels are refused with the cause") {
  const auto refusal = [&] { return error_text<DataError>([&] { start(); }); };
  CHECK(contains(refusal(), "no such file"));
  write("in/nodes.csv", rows("id,name\n", [](int i) { return fmt::format("n{0},m{0}", i); }));
  CHECK(contains(refusal(), "the only table"));
  write("in/edges.csv", ring("source,target\n"));
  CHECK(contains(refusal(), "mostly ids"));
  write("in/nodes.csv", rows("id,name\n", [](int i) { return fmt::format("{0},m{0}", i); }));
  CHECK(contains(refusal(), "to predict"));
}

TEST_CASE_FIXTURE(Starter, "public data sets get their published labels and sizes" * needs_test_data()) {
  struct Expected {
    const char* name;
    const char* line;
    std::size_t nodes, classes;
  };
  for (const auto& [name, line, nodes, classes] :
       {Expected{"twitch-engb", "id: new_id", 7126, 2},
        {"facebook-pages", "label: page_type", 22470, 4},
        {"cora-linqs", "features: auto", 2708, 7},
        {"imdb-csv", "label: genre", 11616, 3},
        {"amazon-photo/amazon_co_buy_photo.zip", ".npz file", 7650, 8},
        {"cora-ogb", "OGB", 2708, 7}}) {
    start(test_data("datasets") / name);
    expect({line});
    CHECK(dataset.graph.node_count() == nodes);
    CHECK(dataset.classes.size() == classes);
  }
}

}  // namespace
}  // namespace gnntrain::testing
