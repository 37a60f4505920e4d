#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "cli/workplace.h"
#include "support/numbers.h"

namespace gnntrain::testing {

inline const std::array<std::string, 4> kTasks = {"nodes", "links", "rows", "graphs"};

// A header, and a line for each number below `count`.
inline std::string table(const std::string& header, std::size_t count,
                         const std::function<std::string(std::size_t)>& line) {
  std::string text = header + '\n';
  for (std::size_t at = 0; at < count; ++at) text += line(at) + '\n';
  return text;
}

inline std::vector<std::string> lines_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The header, and then every `step`th row from the last one back.
inline std::string backwards(const std::string& text, std::size_t step = 1) {
  const std::vector<std::string> lines = lines_of(text);
  return table(lines[0], (lines.size() - 1) / step,
               [&](std::size_t at) { return lines[lines.size() - 1 - at * step]; });
}

// TASK.yaml for each of kTasks, whose examples are in TASK.csv. They are noise, which each model can learn by
// heart, so an honest AUC is near one half.
struct EachTask : Workplace {
  using Json = nlohmann::json;

  EachTask() {
    write_examples();
    write("edges.csv", random_edges(800, 800));
    const std::string train =
        "train: {epochs: 20, lr: 0.03, lr_schedule: constant, batch_size: 128, eval_every: end}\n";
    write("nodes.yaml",
          "data: {nodes: {path: nodes.csv, label: label, embedding: 16}, edges: edges.csv}\n"
          "model: {hidden: 16, dropout: 0}\n" +
              train);
    write("links.yaml",
          "data: {edges: links.csv, undirected: true}\ntask: {type: link_prediction}\n"
          "model: {hidden: 32, layers: 1}\n" +
              train);
    write("rows.yaml",
          "data: {rows: {path: rows.csv, id: id, label: label, features: {x: number, user: category}}}\n"
          "model: {deep: [8], embedding: 4}\n" +
              train);
    write("atoms.csv", table("id,graph,kind", 1600,
                             [](std::size_t at) { return fmt::format("{1},g{0},k{0}", at / 2, at % 2); }));
    write("bonds.csv", table("source,target,graph,length", 800,
                             [](std::size_t at) { return fmt::format("0,1,g{},{}", at, at % 7); }));
    write("graphs.yaml",
          "data:\n  graphs: {path: graphs.csv, label: label}\n"
          "  nodes: {path: atoms.csv, graph: graph, features: {kind: category}}\n"
          "  edges: {path: bonds.csv, graph: graph, features: {length: number}}\n"
          "task: {type: graph_classification}\nmodel: {hidden: 8, layers: 1, norm: none}\n" +
              train);
  }

  // Others at each call.
  void write_examples() {
    write("nodes.csv", table("id,x,label", 800, [&](std::size_t at) {
            return fmt::format("n{},{},{}", at, number(), numbers.below(2));
          }));
    write("links.csv", random_edges(500, 1500));
    write("rows.csv", table("id,x,user,label", 800, [&](std::size_t at) {
            return fmt::format("r{0},{1},u{0},{2}", at, number(), numbers.below(2));
          }));
    write("graphs.csv", table("id,label", 800, [&](std::size_t at) {
            return fmt::format("g{},{}", at, graph_labels.below(2));
          }));
  }

  // Between -1 and 1.
  float number() { return numbers.floats(1)[0]; }

  std::string random_edges(std::size_t nodes, std::size_t count) {
    return table("source,target", count, [&](std::size_t) {
      const std::size_t source = numbers.below(nodes);
      return fmt::format("n{},n{}", source, numbers.below(nodes));
    });
  }

  // The key that names a task's file of examples.
  static std::string path_key(const std::string& task) {
    return task == "links" ? "data.edges.path" : "data." + task + ".path";
  }

  Reply succeed(const std::string& arguments) const {
    const Reply reply = run(arguments);
    REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
    return reply;
  }

  Json result(const std::string& arguments) const { return Json::parse(succeed(arguments + " --json").out); }

  double score(const std::string& arguments, const char* metric = "auc") const {
    return result(arguments).at("test").at(metric);
  }

  bool said(std::string_view words) const { return contains(read("err"), words); }

  // The last cell of each row of predictions, by the `keys` cells that it starts with.
  std::map<std::string, double> predict(const std::string& arguments, std::size_t keys = 1) const {
    succeed("predict " + arguments + " --out predicted.csv");
    const std::vector<std::string> lines = lines_of(read("predicted.csv"));
    std::map<std::string, double> scores;
    for (const std::string& line : std::span(lines).subspan(1)) {
      const std::size_t end = line.find(',', keys == 1 ? 0 : line.find(',') + 1);
      scores[line.substr(0, end)] = std::stod(line.substr(line.rfind(',') + 1));
    }
    REQUIRE_FALSE(scores.empty());
    return scores;
  }

  Numbers numbers{7};
  Numbers graph_labels{8};
};

// The most by which one of `some` differs from its namesake among `all`.
inline double largest_change(const std::map<std::string, double>& some,
                             const std::map<std::string, double>& all) {
  double most = 0;
  for (const auto& [id, score] : some) most = std::max(most, std::abs(score - all.at(id)));
  return most;
}

}  // namespace gnntrain::testing
