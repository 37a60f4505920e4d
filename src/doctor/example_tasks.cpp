#include "doctor/example_tasks.h"

#include <fmt/core.h>

#include "base/function_ref.h"
#include "io/file.h"

namespace gnntrain {
namespace {

// Adam would turn the rounding of a gradient near 0 into a whole step.
constexpr const char* kSharedKeys = R"(
data: {cache: false}
model: {hidden: 8, layers: 2, activation: elu, dropout: 0.1}
train: {epochs: 8, batch_size: 12, optimizer: sgd, lr: 0.2, lr_schedule: constant, eval_every: end}
)";

// A number below `bound` that looks random. Each `column` has its own sequence.
std::size_t scattered(std::size_t row, std::size_t column, std::size_t bound) {
  return (31 * row * row + 97 * column * (row + 1)) % 1009 % bound;
}

void write_made_up(const std::filesystem::path& path, std::string text, std::size_t rows,
                   FunctionRef<std::string(std::size_t)> line) {
  for (std::size_t row = 0; row < rows; ++row) text += '\n' + line(row);
  write_file(path, text + '\n');
}

// Each label follows from a feature, so that a few steps change the loss.
void write_shop_tables(const std::filesystem::path& folder) {
  constexpr std::size_t kUsers = 60;
  constexpr std::size_t kItems = 12;
  constexpr std::size_t kFamilies = kUsers / 2;
  write_made_up(folder / "users.csv", "id,x,y,tier,spent,a,b,family", kUsers, [](std::size_t row) {
    const std::size_t x = scattered(row, 1, 9);
    const std::size_t y = scattered(row, 2, 8);
    return fmt::format("u{},{},{},t{},{},{},{},f{}", row, x, y, x / 3, x + y, x / 5, y / 4, row / 2);
  });
  write_made_up(folder / "items.csv", "id,price", kItems,
                [](std::size_t row) { return fmt::format("i{},{}", row, row); });
  write_made_up(folder / "follows.csv", "source,target", 150, [](std::size_t row) {
    return fmt::format("u{},u{}", row % kUsers, (row + 1 + scattered(row, 3, 9)) % kUsers);
  });
  write_made_up(folder / "sales.csv", "id,user,item,time,amount,kind,liked", 160, [](std::size_t row) {
    const std::size_t amount = scattered(row, 4, 10);
    return fmt::format("s{},u{},i{},{},{},k{},{}", row, scattered(row, 5, 20),
                       scattered(row, 6, 1 + row % kItems), row, amount, row % 3, amount / 5);
  });
  write_made_up(folder / "families.csv", "id,large", kFamilies,
                [](std::size_t row) { return fmt::format("f{},{}", row, row % 2); });
  write_made_up(folder / "ties.csv", "source,target,family,years", kFamilies, [](std::size_t row) {
    return fmt::format("u{},u{},f{},{}", 2 * row, 2 * row + 1, row, row % 2 * 4 + row % 3);
  });
}

std::vector<ExampleTask> list_example_tasks() {
  const std::string sampled = "sampler: {fanout: [3, 2]}\n";
  const std::string user = "path: users.csv, features: {x: number, y: number}";
  const std::string columns = "features: {amount: number, kind: category}";
  const auto follows = [&](const char* label, const char* rest) {
    return fmt::format("data: {{nodes: {{{}{}}}, edges: follows.csv, undirected: true}}\n{}{}\n", user, label,
                       sampled, rest);
  };
  // The sales as edges.
  const auto bought = [&](const char* label, const std::string& edge_keys, const std::string& rest) {
    return fmt::format(
        "{}data:\n  undirected: true\n  node_types: {{user: {{{}{}}}, item: {{path: items.csv}}}}\n"
        "  edge_types: {{sale: {{path: sales.csv, source: user, target: item, source_type: user, "
        "target_type: item{}}}}}\n{}\n",
        sampled, user, label, edge_keys, rest);
  };
  // The sales as nodes.
  const auto related = [&](const char* label, const char* rest) {
    return fmt::format(
        "{}model: {{deep: [8]}}\ndata:\n  node_types:\n    user: {{{}}}\n    item: {{path: items.csv}}\n"
        "    sale: {{path: sales.csv, foreign_keys: {{user: user, item: item}}, time: time, {}{}}}\n{}\n",
        sampled, user, columns, label, rest);
  };
  const std::string rows = "  rows: {path: sales.csv, id: id, label: liked, " + columns;
  const std::string ends = ", nodes: {user: user, item: item}";
  const std::string links = "task: {type: link_prediction, negatives: 2, eval_negatives: 3}\n";
  return {
      {.name = "classes", .config = follows(", label: tier", ""), .gpu_can_draw = true},
      {.name = "numbers",
       .config = follows(", label: spent", "task: {type: node_regression}"),
       .gpu_can_draw = true},
      {.name = "several-labels", .config = follows(", label: [a, b]", ""), .gpu_can_draw = true},
      {.name = "typed-edge-features", .config = bought(", label: tier", ", " + columns, "")},
      {.name = "links",
       .config = follows("", "model: {type: sage, score: mlp}") + links,
       .gpu_can_draw = true},
      {.name = "recommender", .config = bought("", "", links + "model: {type: sage, overlap: true}")},
      {.name = "timed-links",
       .config = bought("", ", time: time", "  split: {by: time}\n" + links + "model: {type: sage}")},
      {.name = "streamed-rows",
       .config = bought("", "", rows + ends + "}\nmodel: {encoder: sage, deep: [8], embedding: 4}"),
       .streams = true},
      {.name = "whole-graphs",
       .config = "data:\n  graphs: {path: families.csv, label: large}\n  nodes: {" + user +
                 ", graph: family}\n  edges: {path: ties.csv, graph: family, features: {years: number}}\n"
                 "  split: {train: 0.6, val: 0.2}\n"
                 "task: {type: graph_classification}\nmodel: {norm: none}\n",
       .edges_can_shard = false},
      {.name = "timed-nodes", .config = related(", label: liked", "")},
      {.name = "labelled-edges",
       .config = bought("", ", time: time, " + columns, rows + ends + ", time: time}\nmodel: {deep: [8]}")},
      {.name = "forecast",
       .config = related("", "  forecast: {for: user, from: sale, window: 20, aggregate: count}")},
      {.name = "ranking",
       .config = related(
           "", "  forecast: {for: user, from: sale, window: 20, aggregate: distinct, column: item}")}};
}

}  // namespace

const std::vector<ExampleTask>& example_tasks() {
  static const std::vector<ExampleTask> tasks = list_example_tasks();
  return tasks;
}

void write_example_tasks(const std::filesystem::path& folder) {
  write_shop_tables(folder);
  write_file(folder / "shared.yaml", kSharedKeys);
  for (const ExampleTask& task : example_tasks())
    write_file(folder / (task.name + ".yaml"), "extends: shared.yaml\n" + task.config);
}

}  // namespace gnntrain
