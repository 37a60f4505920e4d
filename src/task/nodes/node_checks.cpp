#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/number_text.h"
#include "base/parallel.h"
#include "io/cell_text.h"
#include "task/nodes/node_task.h"
#include "task/survey.h"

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
        fmt::format("no training example has {}, such as {}", counted(untrained.size(), "class"),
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
        fmt::format("{:.1f}% of the examples have the class {}, so accuracy says little; see task.metric",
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
        labels[at].sides[side] += dataset.targets.flags[node * labels.size() + at] == 1 ? 1 : 0;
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

std::vector<std::uint64_t> row_hashes(const Dataset& dataset, const std::vector<NodeId>& nodes) {
  constexpr std::size_t kGrain = 4096;
  const Graph& graph = dataset.graph;
  std::vector<std::uint64_t> hashes(nodes.size());
  parallel_ranges(nodes.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    std::vector<FeatureValue> row;
    for (std::size_t i = begin; i < end; ++i) {
      read_row(dataset.features[dataset.labelled_type], nodes[i], row);
      hashes[i] = hash_of(row);
      // A row's foreign keys are part of it.
      for (std::size_t relation = 0;
           relation < graph.relations().size() && graph.types().size() > 1 && !row.empty(); ++relation) {
        if (graph.relations()[relation].target_type != dataset.labelled_type) continue;
        const std::span<const NodeId> keys = graph.adjacency(relation).neighbors(nodes[i]);
        if (keys.size() == 1) hashes[i] = XXH3_64bits_withSeed(keys.data(), keys.size_bytes(), hashes[i]);
      }
    }
  });
  return hashes;
}

// With few possible rows, repeats are bound to happen and mean nothing.
void find_repeated_rows(const Dataset& dataset, std::vector<std::string>& leaks) {
  std::vector<std::uint64_t> trained = row_hashes(dataset, dataset.split.train);
  std::ranges::sort(trained);
  trained.erase(std::ranges::unique(trained).begin(), trained.end());
  if (2 * trained.size() <= dataset.split.train.size()) return;
  const auto is_repeat = [&](std::uint64_t hash) {
    return hash != hash_of({}) && std::ranges::binary_search(trained, hash);
  };
  const auto val = std::ranges::count_if(row_hashes(dataset, dataset.split.val), is_repeat);
  const auto test = std::ranges::count_if(row_hashes(dataset, dataset.split.test), is_repeat);
  if (val + test == 0) return;
  leaks.push_back(
      fmt::format("{} of {} validation nodes and {} of {} test nodes have exactly the features of a training "
                  "node; if they are copies, remove them or keep them on one side",
                  val, dataset.split.val.size(), test, dataset.split.test.size()));
}

// A node's only neighbour in a relation is as good as a category of its own.
void find_telling_edges(const Dataset& dataset, std::span<const NodeId> nodes, LabelledSample sample,
                        std::vector<std::string>& leaks) {
  const Graph& graph = dataset.graph;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    if (graph.relations()[relation].target_type != dataset.labelled_type) continue;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const std::span<const NodeId> row = graph.adjacency(relation).neighbors(nodes[at]);
      sample.rows[at].assign(row.size() == 1 ? 1 : 0, {row.empty() ? 0 : row[0], 1});
    }
    const FeatureGroup senders = {PartKind::category, 0,
                                  graph.types()[graph.relations()[relation].source_type].count};
    if (!find_giveaways(sample, {&senders, 1}).empty())
      report_giveaways({"the edge type " + graph.relations()[relation].name}, "label", leaks);
    const TypeEncoding* encoding = dataset.encoding.edges_of(graph.relations()[relation].name);
    if (encoding == nullptr) continue;
    const Adjacency adjacency = graph.adjacency(relation);
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      sample.rows[at].clear();
      if (adjacency.degree(nodes[at]) > 0)
        read_row(dataset.edge_features[relation].values, adjacency.ids[adjacency.bounds(nodes[at])[0]],
                 sample.rows[at]);
    }
    report_giveaways(find_giveaways(sample, feature_groups(*encoding)), "label", leaks);
  }
}

// Whether the held-out nodes each hear from one node, and these senders and the labels pair off one to one.
bool spells_out_labels(const Dataset& dataset, const Adjacency& adjacency) {
  constexpr std::size_t kLeastNodesForALabel = 4;
  constexpr std::size_t kLeastNodes = 20;
  std::map<NodeId, double> labels;
  std::map<double, NodeId> senders;
  std::size_t nodes = 0;
  for (const Split side : {Split::val, Split::test}) {
    for (const NodeId node : dataset.split.on(side)) {
      const std::span<const NodeId> row = adjacency.neighbors(node);
      if (row.empty()) continue;
      const double label =
          dataset.targets.kind == LabelKind::number ? dataset.targets.numbers[node] : dataset.labels[node];
      if (row.front() != row.back() || labels.try_emplace(row[0], label).first->second != label ||
          senders.try_emplace(label, row[0]).first->second != row[0])
        return false;
      ++nodes;
    }
  }
  return labels.size() > 1 && nodes >= std::max(kLeastNodes, kLeastNodesForALabel * labels.size());
}

}  // namespace

void survey_labels(const Dataset& dataset, const char* noun, Survey& survey) {
  const auto& [train, val, test] = dataset.split;
  const std::size_t nodes = train.size() + val.size() + test.size();
  const NodeType& type = dataset.graph.types()[dataset.labelled_type];
  TextRows rows = {
      {dataset.graph.types().size() > 1 && dataset.graphs.count() == 0 ? "labels of " + type.name : "labels",
       "train", "val", "test", "share"},
      {"all", grouped(train.size()), grouped(val.size()), grouped(test.size())}};
  const Sides sides = {&train, &val, &test};
  if (dataset.targets.kind == LabelKind::one_class) survey_classes(dataset, sides, nodes, rows, survey);
  if (dataset.targets.kind == LabelKind::flags) survey_flags(dataset, sides, nodes, rows, survey);
  if (dataset.targets.kind == LabelKind::number) survey_numbers(dataset, sides, rows);
  survey.text += text_table(rows);
  if (nodes < dataset.labels.size())
    survey.text +=
        fmt::format("On no side of the split: {}.\n\n", counted(dataset.labels.size() - nodes, noun));
  if (val.empty())
    survey.warnings.push_back(fmt::format("there are no validation {}s, so the last epoch is kept", noun));
  if (test.empty()) survey.warnings.push_back(fmt::format("there are no test {}s", noun));
}

Leaks find_node_leaks(const Dataset& dataset) {
  const NodeFeatures& features = dataset.features[dataset.labelled_type];
  std::vector<NodeId> labelled;
  for (const Split side : {Split::train, Split::val, Split::test})
    labelled.insert(labelled.end(), dataset.split.on(side).begin(), dataset.split.on(side).end());
  std::vector<NodeId> nodes;
  LabelledSample sample = {.are_numbers = dataset.targets.kind == LabelKind::number};
  for (const std::size_t place : shuffled_places(labelled.size(), features.dense.width)) {
    read_row(features, nodes.emplace_back(labelled[place]), sample.rows.emplace_back());
    sample.labels.push_back(label_of(dataset, nodes.back()));
  }
  Leaks leaks = {
      "single columns and edge types that give the label away, and held-out copies of training nodes"};
  report_giveaways(find_giveaways(sample, feature_groups(dataset.encoding.types[dataset.labelled_type])),
                   "label", leaks.found);
  find_telling_edges(dataset, nodes, std::move(sample), leaks.found);
  find_repeated_rows(dataset, leaks.found);
  return leaks;
}

void check_labels_are_no_edges(const Dataset& dataset, const DataConfig& data) {
  const Graph& graph = dataset.graph;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    if (relation.target_type != dataset.labelled_type || !spells_out_labels(dataset, graph.adjacency(index)))
      continue;
    throw ConfigError(data.origin.of(graph.is_plain() ? "edges" : "edge_types"),
                      fmt::format("the edges of {} give the label away: each joins a held-out {} to the one "
                                  "{} that stands for its label",
                                  relation.name, graph.types()[relation.target_type].name,
                                  graph.types()[relation.source_type].name),
                      "remove these edges, or predict them with task.type link_prediction");
  }
}

}  // namespace gnntrain
