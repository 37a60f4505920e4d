#include "task/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/number_text.h"
#include "base/parallel.h"
#include "base/printable.h"
#include "task/leaks.h"

namespace gnntrain {
namespace {

constexpr std::size_t kGrain = 4096;
constexpr std::size_t kMostListed = 5;

using Marks = std::vector<Array<std::uint8_t>>;  // [type][node]

struct FeatureFaults {
  std::size_t zero_rows = 0;
  std::vector<std::string> constants;
};

bool is_hashed(const FeatureGroup& group) { return has_words(group.kind) && group.values.empty(); }

// A column is constant if every row has the first row's value. Buckets may be billions, and are passed over.
FeatureFaults find_feature_faults(const NodeFeatures& features, std::size_t nodes,
                                  std::span<const FeatureGroup> groups) {
  if (nodes < 2 || features.width() == 0) return {};
  std::vector<FeatureValue> first_row;
  read_row(features, 0, first_row);
  std::vector<Array<std::uint8_t>> varies;
  for (const FeatureGroup& group : groups) varies.emplace_back(is_hashed(group) ? 0 : group.width);
  const auto mark = [&](std::size_t feature) {
    const auto group = std::prev(std::ranges::upper_bound(groups, feature, {}, &FeatureGroup::first));
    if (is_hashed(*group)) return;
    const std::atomic_ref flag(
        varies[static_cast<std::size_t>(group - groups.begin())][feature - group->first]);
    if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
  };
  std::atomic<std::size_t> zero_rows = 0;
  parallel_ranges(nodes, kGrain, [&](std::size_t begin, std::size_t end) {
    std::vector<FeatureValue> row;
    for (std::size_t node = begin; node < end; ++node) {
      read_row(features, node, row);
      if (row.empty()) ++zero_rows;
      auto expected = first_row.begin();
      for (const auto& [feature, value] : row) {
        for (; expected != first_row.end() && expected->feature < feature; ++expected)
          mark(expected->feature);
        const bool is_in_first = expected != first_row.end() && expected->feature == feature;
        if (!is_in_first || (expected++)->value != value) mark(feature);
      }
      for (; expected != first_row.end(); ++expected) mark(expected->feature);
    }
  });
  FeatureFaults faults{zero_rows};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t at = 0; at < varies[group].size(); ++at) {
      if (varies[group][at] == 0 && groups[group].kind != PartKind::constant &&
          groups[group].kind != PartKind::degree)
        faults.constants.push_back(groups[group].describe(groups[group].first + at));
    }
  }
  return faults;
}

void warn_of_features(const Dataset& dataset, std::size_t type, const std::string& where, Survey& survey) {
  const NodeFeatures& features = dataset.features[type];
  const FeatureFaults faults = find_feature_faults(features, dataset.graph.types()[type].count,
                                                   feature_groups(dataset.encoding.types[type]));
  // Among a few flags, a row of zeros is as good as any.
  constexpr std::size_t kFewFeatures = 8;
  if (faults.zero_rows > 0 && features.width() > kFewFeatures)
    survey.warnings.push_back(
        fmt::format("{}all features are zero for {}", where, counted(faults.zero_rows, "node")));
  const std::vector<std::string>& names = faults.constants;

  if (names.empty()) return;
  const std::size_t listed = std::min(names.size(), kMostListed);
  survey.warnings.push_back(
      fmt::format("{}the same in every row: {}{}", where, fmt::join(std::span(names).first(listed), ", "),
                  names.size() > listed ? fmt::format(" and {} more", names.size() - listed) : ""));
}

// A self loop links a node to no other.
void mark_ends(const Graph& graph, Marks& sends, Marks& hears) {
  for (const NodeType& type : graph.types()) {
    sends.emplace_back(type.count);
    hears.emplace_back(type.count);
  }
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    const Adjacency adjacency = graph.adjacency(index);
    parallel_ranges(hears[relation.target_type].size(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
        for (const NodeId source : adjacency.neighbors(node)) {
          if (source == node && relation.source_type == relation.target_type) continue;
          hears[relation.target_type][node] = 1;
          const std::atomic_ref flag(sends[relation.source_type][source]);
          if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
        }
      }
    });
  }
}

struct EdgeCounts {
  std::size_t edges = 0;
  std::size_t repeats = 0;
  std::size_t loops = 0;
  std::vector<std::size_t> degrees;
};

EdgeCounts count_edges(const Graph& graph, std::size_t index) {
  const Relation& relation = graph.relations()[index];
  const Adjacency adjacency = graph.adjacency(index);
  EdgeCounts counts{.degrees = std::vector<std::size_t>(graph.types()[relation.target_type].count)};
  std::mutex mutex;
  parallel_ranges(counts.degrees.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    EdgeCounts own;
    for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
      const std::span<const NodeId> row = adjacency.neighbors(node);
      own.edges += counts.degrees[node] = row.size();
      for (std::size_t i = 1; i < row.size(); ++i) own.repeats += row[i] == row[i - 1] ? 1 : 0;
      if (relation.source_type == relation.target_type)
        own.loops += std::ranges::equal_range(row, node).size();
    }
    const std::lock_guard lock(mutex);
    counts.edges += own.edges;
    counts.repeats += own.repeats;
    counts.loops += own.loops;
  });
  return counts;
}

void survey_nodes(const Dataset& dataset, Survey& survey) {
  const std::vector<NodeType>& types = dataset.graph.types();
  Marks sends;
  Marks hears;
  mark_ends(dataset.graph, sends, hears);
  std::vector<std::vector<std::string>> rows = {
      {"nodes", "count", "dense features", "sparse features", "isolated"}};
  for (std::size_t type = 0; type < types.size(); ++type) {
    const std::string where = types.size() > 1 ? types[type].name + ": " : "";
    std::size_t isolated = 0;
    std::size_t deaf = 0;
    for (std::size_t node = 0; node < types[type].count; ++node) {
      if (hears[type][node] == 0) ++(sends[type][node] == 0 ? isolated : deaf);
    }
    const NodeFeatures& features = dataset.features[type];
    rows.push_back({types[type].name, grouped(types[type].count), grouped(features.dense.width),
                    grouped(features.sparse.width), grouped(isolated)});
    if (isolated > 0)
      survey.warnings.push_back(
          fmt::format("{}no edge joins {} to any other", where, counted(isolated, "node")));
    if (deaf > 0 && type == dataset.labelled_type) {
      survey.warnings.push_back(
          fmt::format("{}edges leave {} that none reaches; data.undirected adds the reverse edges", where,
                      counted(deaf, "node")));
    }
    warn_of_features(dataset, type, where, survey);
  }
  survey.text += text_table(rows);
}

void survey_edges(const Dataset& dataset, Survey& survey) {
  const Graph& graph = dataset.graph;
  std::vector<std::vector<std::string>> rows = {
      {"edges", "count", "in-degree: mean", "least", "median", "99%", "most"}};
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    auto [edges, repeats, loops, degrees] = count_edges(graph, index);
    std::string name = relation.name;
    if (graph.types().size() > 1)
      name += fmt::format(" ({} to {})", graph.types()[relation.source_type].name,
                          graph.types()[relation.target_type].name);
    if (degrees.empty()) degrees.push_back(0);
    rows.push_back({name, grouped(edges),
                    fmt::format("{:.1f}", static_cast<double>(edges) / static_cast<double>(degrees.size()))});
    for (const std::size_t percent : {0, 50, 99, 100}) {
      const auto place = degrees.begin() + static_cast<std::ptrdiff_t>((degrees.size() - 1) * percent / 100);
      std::ranges::nth_element(degrees, place);
      rows.back().push_back(grouped(*place));
    }
    const std::string where = graph.relations().size() > 1 ? relation.name + ": " : "";
    if (repeats > 0)
      survey.warnings.push_back(
          fmt::format("{}{}; each counts again", where, counted(repeats, "repeated edge")));
    if (loops > 0) survey.warnings.push_back(where + counted(loops, "self loop"));
  }
  survey.text += text_table(rows);
}

}  // namespace

void survey_graph(const Dataset& dataset, Survey& survey) {
  survey_nodes(dataset, survey);
  survey_edges(dataset, survey);
}

std::string text_table(std::vector<std::vector<std::string>> rows) {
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
