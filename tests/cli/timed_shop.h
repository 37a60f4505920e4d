#pragma once

#include <fmt/format.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "cli/each_task.h"
#include "cli/job.h"

namespace gnntrain::testing {

inline const std::array<std::string, 7> kTimedTasks = {"churn", "spend", "next", "visits",
                                                       "asks",  "sales", "cited"};

struct Sale {
  std::size_t id = 0;
  std::size_t user = 0;
  std::size_t item = 0;
  std::size_t time = 0;
  std::size_t amount = 0;
  std::size_t kind = 0;
  std::size_t label = 0;
  std::size_t cites = 0;  // The id of another sale.
};

// Random tables whose times are plain numbers below kEnd, and TASK.yaml for each of kTimedTasks. Validation
// starts at kValidation.
struct Shop : Job {
  static constexpr std::size_t kUsers = 14;
  static constexpr std::size_t kItems = 9;
  static constexpr std::size_t kEnd = 100;
  static constexpr std::size_t kValidation = 70;

  explicit Shop(std::uint64_t seed = 0) : numbers(seed) {
    write("users.csv", table("id,age", kUsers,
                             [&](std::size_t at) { return fmt::format("u{},{}", at, numbers.below(60)); }));
    write("items.csv", table("id,color", kItems,
                             [&](std::size_t at) { return fmt::format("i{},c{}", at, numbers.below(3)); }));
    write("asks.csv", table("id,user,item,time,size,city,label", 150, [&](std::size_t at) {
            const Sale ask = random_sale(at, 0);
            return fmt::format("a{},u{},i{},{},{},k{},{}", at, ask.user, ask.item, ask.time, ask.amount,
                               ask.kind, ask.label);
          }));
    while (sales.size() < 300) sales.push_back(random_sale(sales.size(), 0));
    sales[0].time = 0;
    sales[1].time = kEnd - 1;
    write_sales();
    write_configs();
  }

  Sale random_sale(std::size_t id, std::size_t earliest) {
    return {id,
            numbers.below(kUsers),
            numbers.below(kItems),
            earliest + numbers.below(kEnd - earliest),
            numbers.below(50),
            numbers.below(4),
            numbers.below(2),
            numbers.below(300)};
  }

  void write_sales() const {
    write("sales.csv", table("id,user,item,time,amount,kind,label,cites", sales.size(), [&](std::size_t at) {
            const auto& [id, user, item, time, amount, kind, label, cites] = sales[at];
            return fmt::format("s{},u{},i{},{},{},k{},{},s{}", id, user, item, time, amount, kind, label,
                               cites);
          }));
  }

  void write_configs() const {
    const std::string split = "  split: {val_from: 70, test_from: 85}\n";
    const std::string features = "time: time, features: {amount: number, kind: category}";
    const auto related = [&](const char* label) {
      return fmt::format(
          "  node_types:\n    user: {{path: users.csv}}\n    item: {{path: items.csv, embedding: 2}}\n"
          "    sale: {{path: sales.csv, foreign_keys: {{user: user, item: item}}, unknown_nodes: add, "
          "{}{}}}\n",
          features, label);
    };
    const auto forecast = [](const char* more) {
      return fmt::format("  forecast: {{for: user, from: sale, window: 10, test_at: 80, {}}}\n", more);
    };
    const std::map<std::string, std::string> data = {
        {"churn", related("") + forecast("aggregate: none, active: 20")},
        {"spend", related("") + forecast("aggregate: sum, column: amount")},
        {"next", related("") + forecast("aggregate: distinct, column: item")},
        {"visits",
         "  undirected: true\n  edge_types:\n    sale: {path: sales.csv, source: user, target: item, "
         "source_type: user, target_type: item, time: time, weight: amount}\n" +
             forecast("aggregate: count")},
        {"asks",
         related("") + split +
             "  rows: {path: asks.csv, id: id, nodes: {user: user, item: item}, time: time, label: label}\n"},
        {"sales", related(", label: label") + split},
        {"cited",
         "  undirected: true\n  nodes: {path: sales.csv, label: label, " + features +
             "}\n  edges: {path: sales.csv, source: id, target: cites, time: time, unknown_nodes: drop}\n" +
             split}};
    for (const auto& [task, text] : data)
      write(task + ".yaml",
            "data:\n  cache: false\n" + text +
                "model: {hidden: 4, deep: [6]}\ntrain: {epochs: 2, batch_size: 16, lr: 0.02}\n");
  }

  Reply succeed(const std::string& arguments, const std::string& before = "") const {
    const Reply reply = run(arguments, before);
    REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
    return reply;
  }

  // The rows of a file of text, without its header.
  std::vector<std::vector<std::string>> rows_of(const std::string& name) const {
    std::vector<std::vector<std::string>> rows;
    const std::vector<std::string> lines = lines_of(read(name));
    for (const std::string& line : std::span(lines).subspan(1)) {
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    return rows;
  }

  static std::string on_stand_in() {
    return "GNNTRAIN_CUDA_MODULE='" + (build_folder() / "tests/cuda/stand-in.so").string() + "'";
  }
  static bool has_stand_in() { return std::filesystem::exists(build_folder() / "tests/cuda/stand-in.so"); }

  Numbers numbers;
  std::vector<Sale> sales;
};

}  // namespace gnntrain::testing
