#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

TEST_CASE_FIXTURE(EachTask, "a held-out file is not trained on, though a pattern or a copy takes it in") {
  for (const char* name : {"log/a.csv", "log/held.csv"}) {
    write(name, table("user,label", 300,
                      [&](std::size_t at) { return fmt::format("{}{},{}", name, at, numbers.below(2)); }));
  }
  write("copy.csv", read("log/held.csv"));
  const std::string config = "rows.yaml --overwrite 'data.rows={label: label, features: {user: category}, ";
  for (const char* sides : {"train: log/*.csv, test: log/held.csv}'", "train: log, test: copy.csv}'",
                            "train: log, val: log/../log/held.csv}'"}) {
    CHECK(result(config + sides)["data"]["train"] == 300);
    CHECK(said("held.csv: this is also the"));
  }
  expect_failure(config + "train: copy.csv, test: copy.csv}'", 2, "also held out");
}

TEST_CASE_FIXTURE(EachTask, "another type of edge does not show the held-out links") {
  write("things.csv",
        table("id,x", 500, [&](std::size_t at) { return fmt::format("n{},{}", at, number()); }));
  write("typed.yaml", R"(
extends: links.yaml
data:
  edges: null
  node_types: {thing: {path: things.csv, embedding: 32}}
  edge_types:
    part_of: {path: links.csv, source_type: thing, target_type: thing}
    other: {path: other.csv, source_type: thing, target_type: thing}
task: {target: part_of}
model: {type: rgcn}
train: {epochs: 8, lr: 0.01}
)");
  // The reverse of all links among as many others, and half of the links among more.
  const std::string others = random_edges(500, 1500).substr(std::string_view("source,target\n").size());
  for (const auto& [step, ends] :
       {std::pair{1U, "data.edge_types.other.source=1 data.edge_types.other.target=0"}, {2U, ""}}) {
    write("other.csv", backwards(read("links.csv"), step) + others);
    CHECK(score(std::string("typed.yaml --overwrite ") + ends) < 0.58);
    CHECK(said("the edges of other repeat those of part_of"));
  }
}

TEST_CASE_FIXTURE(EachTask, "edges that spell out the label are refused, whatever they call it") {
  write("tracks.csv", table("id,album,genre,name,seconds", 400, [&](std::size_t at) {
          const std::size_t genre = numbers.below(4);
          return fmt::format("{},a{},{},g{},{}", at, at % 30, genre, genre * 3, number());
        }));
  write("tracks.yaml", R"(
data:
  undirected: true
  node_types: {track: {path: tracks.csv, label: genre, features: {seconds: number}}, group: {embedding: 4}}
  edge_types: {kin: {path: tracks.csv, source: id, source_type: track, target_type: group}}
model: {type: rgcn, hidden: 8}
train: {epochs: 1}
)");
  const std::string config = "tracks.yaml --overwrite data.edge_types.kin.target=";
  for (const std::string& command :
       {config + "genre", config + "name", config + "genre task.type=node_regression",
        std::string("check tracks.yaml data.edge_types.kin.target=name")})
    expect_failure(command, 2, "the edges of kin_reverse give the label away");
  succeed(config + "album");
}

TEST_CASE_FIXTURE(
    EachTask, "check finds a column that gives the answer away in rows and links, and says where it looked") {
  for (const std::string& task : kTasks) {
    const std::string text = succeed("check " + task + ".yaml").out;
    CHECK(contains(text, "Looked for single columns"));
    CHECK_FALSE(contains(text, "away; leave"));
  }
  write("flights.csv", table("delay,distance,status,late", 2000, [&](std::size_t) {
          const float delay = number();
          return fmt::format("{},{},{},{}", delay, number(), delay > 0.4 ? "sorry" : "fine",
                             delay > 0.4 ? 1 : 0);
        }));
  const std::string rows = succeed("check rows.yaml 'data.rows={path: flights.csv, label: late}'").out;
  for (const char* column : {"delay", "status"})
    CHECK(contains(rows, fmt::format("'{}' gives the label away", column)));
  CHECK_FALSE(contains(rows, "'distance' gives"));
  CHECK_FALSE(contains(rows, "No leak"));

  write("twice.csv", read("rows.csv") + read("rows.csv").substr(read("rows.csv").find("\nr700") + 1));
  CHECK(contains(succeed("check rows.yaml data.rows.path=twice.csv").out,
                 "exactly the values of a training row"));

  write("orders.csv", table("id,shop,amount", 600, [&](std::size_t at) {
          return fmt::format("o{},s{},{}", at, at * 7 % 12, number());
        }));
  write("orders.yaml", R"(
data:
  node_types: {order: orders.csv, shop: {embedding: 4}}
  edge_types: {at: {path: orders.csv, source: id, target: shop, source_type: order, target_type: shop}}
task: {type: link_prediction}
)");
  CHECK(contains(succeed("check orders.yaml").out, "'shop' gives the link away"));
}

}  // namespace
}  // namespace gnntrain::testing
