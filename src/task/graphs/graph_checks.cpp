#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "base/number_text.h"
#include "base/parallel.h"
#include "task/graphs/graph_task.h"
#include "task/held_labels.h"

namespace gnntrain {
namespace {

using NodeHashes = std::vector<std::vector<std::uint64_t>>;  // [type][node]

std::uint64_t mixed(std::uint64_t value, std::uint64_t seed) {
  return XXH3_64bits_withSeed(&value, sizeof value, seed);
}

// Each node's hash takes in those of its neighbours and of the edges' features, in no order.
NodeHashes refined(const Dataset& dataset, const NodeHashes& hashes) {
  constexpr std::size_t kNodes = 4096;
  NodeHashes next = hashes;
  for (std::size_t index = 0; index < dataset.graph.relations().size(); ++index) {
    const Relation& relation = dataset.graph.relations()[index];
    const Adjacency adjacency = dataset.graph.adjacency(index);
    const bool has_features = !dataset.edge_features.empty() && dataset.edge_features[index].width() > 0;
    std::vector<std::uint64_t>& own = next[relation.target_type];
    parallel_ranges(own.size(), kNodes, [&](std::size_t begin, std::size_t end) {
      std::vector<FeatureValue> row;
      for (NodeId node = low_word(begin); node < end; ++node) {
        std::uint64_t sum = index;
        for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
          if (has_features) read_row(dataset.edge_features[index].values, adjacency.ids[edge], row);
          sum += mixed(hashes[relation.source_type][adjacency.sources[edge]], hash_of(row));
        }
        own[node] = mixed(sum, own[node]);
      }
    });
  }
  return next;
}

// By the colours of Weisfeiler and Leman, which do not depend on how a graph numbers its nodes.
std::vector<std::uint64_t> graph_hashes(const Dataset& dataset) {
  constexpr int kRounds = 4;
  NodeHashes hashes;
  std::vector<FeatureValue> row;
  for (const NodeType& type : dataset.graph.types()) {
    std::vector<std::uint64_t>& own = hashes.emplace_back(type.count);
    for (NodeId node = 0; node < type.count; ++node) {
      read_row(dataset.features[hashes.size() - 1], node, row);
      own[node] = mixed(hash_of(row), hashes.size());
    }
  }
  for (int round = 0; round < kRounds; ++round) hashes = refined(dataset, hashes);
  std::vector<std::uint64_t> sums(dataset.graphs.count());
  for (NodeId graph = 0; graph < sums.size(); ++graph) {
    read_row(dataset.graphs.features, graph, row);
    sums[graph] = hash_of(row);
    for (std::size_t type = 0; type < hashes.size(); ++type) {
      for (const NodeId node : dataset.graphs.members[type].of(graph)) sums[graph] += hashes[type][node];
    }
  }
  return sums;
}

void find_copies(const Dataset& dataset, std::vector<std::string>& leaks) {
  const std::vector<std::uint64_t> hashes = graph_hashes(dataset);
  const SplitIds& split = dataset.split;
  std::vector<std::uint64_t> trained;
  for (const NodeId graph : split.train) trained.push_back(hashes[graph]);
  std::ranges::sort(trained);
  const auto is_copy = [&](NodeId graph) { return std::ranges::binary_search(trained, hashes[graph]); };
  const auto val = std::ranges::count_if(split.val, is_copy);
  const auto test = std::ranges::count_if(split.test, is_copy);
  if (val + test == 0) return;
  leaks.push_back(fmt::format(
      "{} of {} validation graphs and {} of {} test graphs look to a model just like a training graph; "
      "if they are copies, remove them or keep them on one side",
      val, split.val.size(), test, split.test.size()));
}

// Of some labelled graphs, from the row that `row_of` names in `features`.
void find_telling_columns(const Dataset& dataset, const NodeFeatures& features, const TypeEncoding& encoding,
                          FunctionRef<std::optional<NodeId>(NodeId)> row_of,
                          std::vector<std::string>& leaks) {
  LabelledSample sample = {.are_numbers = dataset.targets.kind == LabelKind::number};
  for (const std::size_t place : shuffled_places(dataset.graphs.count(), features.dense.width)) {
    const std::optional<NodeId> row = row_of(low_word(place));
    if (!row || dataset.labels[place] == kUnlabelled) continue;
    read_row(features, *row, sample.rows.emplace_back());
    sample.labels.push_back(label_of(dataset, low_word(place)));
  }
  report_giveaways(find_giveaways(sample, feature_groups(encoding)), "label", leaks);
}

}  // namespace

void survey_graph_sizes(const Dataset& dataset, Survey& survey) {
  std::array<std::vector<std::size_t>, 2> sizes;
  for (NodeId graph = 0; graph < dataset.graphs.count(); ++graph) {
    const GraphSize size = size_of_graph(dataset, graph);
    sizes[0].push_back(size.nodes);
    sizes[1].push_back(size.edges);
  }
  std::vector<std::vector<std::string>> rows = {
      {"in a graph", "least", "median", "99%", "most"}, {"nodes"}, {"edges"}};
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    std::ranges::sort(sizes[at]);
    for (const std::size_t percent : {0, 50, 99, 100})
      rows[at + 1].push_back(grouped(sizes[at][(sizes[at].size() - 1) * percent / 100]));
  }
  survey.text += text_table(rows);
}

// A graph's label that was copied to its nodes or edges is in the first of them too.
Leaks find_graph_leaks(const Dataset& dataset) {
  Leaks leaks = {"single columns that give the label away, and held-out copies of training graphs"};
  if (dataset.encoding.own)
    find_telling_columns(
        dataset, dataset.graphs.features, *dataset.encoding.own,
        [](NodeId graph) { return std::optional(graph); }, leaks.found);
  for (std::size_t type = 0; type < dataset.features.size(); ++type) {
    const auto first_node = [&](NodeId graph) {
      const std::span<const NodeId> nodes = dataset.graphs.members[type].of(graph);
      return nodes.empty() ? std::nullopt : std::optional(nodes[0]);
    };
    find_telling_columns(dataset, dataset.features[type], dataset.encoding.types[type], first_node,
                         leaks.found);
  }
  for (std::size_t index = 0; index < dataset.edge_features.size(); ++index) {
    const Relation& relation = dataset.graph.relations()[index];
    const Adjacency adjacency = dataset.graph.adjacency(index);
    const auto first_edge = [&](NodeId graph) -> std::optional<NodeId> {
      for (const NodeId node : dataset.graphs.members[relation.target_type].of(graph)) {
        if (adjacency.degree(node) > 0) return low_word(adjacency.ids[adjacency.bounds(node)[0]]);
      }
      return std::nullopt;
    };
    if (const TypeEncoding* encoding = dataset.encoding.edges_of(relation.name))
      find_telling_columns(dataset, dataset.edge_features[index].values, *encoding, first_edge, leaks.found);
  }
  find_copies(dataset, leaks.found);
  return leaks;
}

}  // namespace gnntrain
