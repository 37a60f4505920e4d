#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/printable.h"
#include "inspect/survey.h"
#include "io/cell_text.h"
#include "report/number_text.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostListedClasses = 20;
constexpr std::size_t kMostNamed = 5;
constexpr double kMostShare = 0.9;

using TextRows = std::vector<std::vector<std::string>>;
using Sides = std::array<const std::vector<NodeId>*, 3>;

struct ClassCount {
  std::string name;
  std::array<std::size_t, 3> sides{};

  std::size_t total() const { return sides[0] + sides[1] + sides[2]; }
};

void add_classes(std::vector<ClassCount> classes, std::size_t nodes, TextRows& rows, Survey& survey) {
  std::ranges::stable_sort(classes, std::greater(), &ClassCount::total);
  const auto share_of = [&](const ClassCount& own) {
    return static_cast<double>(own.total()) / static_cast<double>(nodes);
  };
  std::vector<std::string> untrained;
  for (const ClassCount& own : classes) {
    if (own.sides[0] == 0 && own.total() > 0) untrained.push_back(quote(own.name));
  }
  if (!untrained.empty()) {
    survey.warnings.push_back(
        fmt::format("no training node has {}, such as {}", counted(untrained.size(), "class"),
                    fmt::join(std::span(untrained).first(std::min(untrained.size(), kMostNamed)), ", ")));
  }
  if (classes.size() > kMostListedClasses) {
    ClassCount rest{fmt::format("{} more", classes.size() - kMostListedClasses + 1)};
    for (; classes.size() >= kMostListedClasses; classes.pop_back()) {
      for (std::size_t side = 0; side < rest.sides.size(); ++side)
        rest.sides[side] += classes.back().sides[side];
    }
    classes.push_back(rest);
  }
  for (const ClassCount& own : classes) {
    rows.push_back({own.name, grouped(own.sides[0]), grouped(own.sides[1]), grouped(own.sides[2]),
                    fmt::format("{:.1f}%", 100 * share_of(own))});
  }
}

void survey_classes(const Dataset& dataset, const Sides& sides, std::size_t nodes, TextRows& rows,
                    Survey& survey) {
  std::vector<ClassCount> classes;
  for (const std::string& name : dataset.classes) classes.push_back({name});
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const NodeId node : *sides[side])
      ++classes[static_cast<std::size_t>(dataset.labels[node])].sides[side];
  }
  const ClassCount largest = std::ranges::max(classes, {}, &ClassCount::total);
  if (const double share = static_cast<double>(largest.total()) / static_cast<double>(nodes);
      share > kMostShare) {
    survey.warnings.push_back(
        fmt::format("{:.1f}% of the nodes have the class {}, so accuracy says little; see task.metric",
                    100 * share, quote(largest.name)));
  }
  add_classes(std::move(classes), nodes, rows, survey);
}

void survey_flags(const Dataset& dataset, const Sides& sides, std::size_t nodes, TextRows& rows,
                  Survey& survey) {
  std::vector<ClassCount> labels;
  for (const std::string& name : dataset.classes) labels.push_back({name});
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const NodeId node : *sides[side]) {
      for (std::size_t at = 0; at < labels.size(); ++at)
        labels[at].sides[side] += dataset.targets.flags[node * labels.size() + at];
    }
  }
  add_classes(std::move(labels), nodes, rows, survey);
}

void survey_numbers(const Dataset& dataset, const Sides& sides, TextRows& rows) {
  TextRows figures = {{"lowest"}, {"median"}, {"highest"}};
  for (const std::vector<NodeId>* side : sides) {
    std::vector<double> numbers;
    for (const NodeId node : *side) numbers.push_back(dataset.targets.numbers[node]);
    std::ranges::sort(numbers);
    for (std::size_t half = 0; half < figures.size(); ++half)
      figures[half].push_back(
          numbers.empty() ? "" : fmt::format("{:.6g}", numbers[(numbers.size() - 1) * half / 2]));
  }
  rows[0].pop_back();
  rows.insert(rows.end(), figures.begin(), figures.end());
}

}  // namespace

void survey_labels(const Dataset& dataset, Survey& survey) {
  const auto& [train, val, test] = dataset.split;
  const std::size_t nodes = train.size() + val.size() + test.size();
  const NodeType& type = dataset.graph.types()[dataset.labelled_type];
  TextRows rows = {{dataset.graph.types().size() > 1 ? "labels of " + type.name : "labels", "train", "val",
                    "test", "share"},
                   {"all", grouped(train.size()), grouped(val.size()), grouped(test.size())}};
  const Sides sides = {&train, &val, &test};
  if (dataset.targets.kind == LabelKind::one_class) survey_classes(dataset, sides, nodes, rows, survey);
  if (dataset.targets.kind == LabelKind::flags) survey_flags(dataset, sides, nodes, rows, survey);
  if (dataset.targets.kind == LabelKind::number) survey_numbers(dataset, sides, rows);
  survey.text += text_table(rows);
  if (nodes < type.count)
    survey.text += fmt::format("On no side of the split: {}.\n\n", counted(type.count - nodes, "node"));
  if (val.empty()) survey.warnings.emplace_back("there are no validation nodes, so the last epoch is kept");
  if (test.empty()) survey.warnings.emplace_back("there are no test nodes");
}

std::string text_table(TextRows rows) {
  for (std::vector<std::string>& row : rows) {
    for (std::string& cell : row) cell = printable(cell, false);
  }
  const auto length = [](const std::string& cell) {
    return static_cast<std::size_t>(std::ranges::count_if(cell, [](char c) { return (c & 0xC0) != 0x80; }));
  };
  std::vector<std::size_t> widths(rows[0].size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], length(row[i]) + (i == 0 ? 2 : 3));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    const std::string name = (&row == rows.data() ? "" : "  ") + row[0];
    text += name + std::string(widths[0] - length(name), ' ');
    for (std::size_t i = 1; i < row.size(); ++i)
      text += std::string(widths[i] - length(row[i]), ' ') + row[i];
    text += '\n';
  }
  return text + '\n';
}

}  // namespace gnntrain
