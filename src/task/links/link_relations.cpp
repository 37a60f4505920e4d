#include "task/links/link_relations.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <string>

#include "base/parallel.h"
#include "dataset/table_schema.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

// The sum of `count(edge)` over the relation's distinct edges, modulo 2^64.
template <class Count>
std::uint64_t sum_over_edges(const Graph& graph, std::size_t relation, const Count& count) {
  constexpr std::size_t kRowsInTask = 4096;
  const Adjacency adjacency = graph.adjacency(relation);
  std::atomic<std::uint64_t> total = 0;
  parallel_ranges(graph.types()[graph.relations()[relation].target_type].count, kRowsInTask,
                  [&](std::size_t begin, std::size_t end) {
                    std::uint64_t sum = 0;
                    for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
                      const std::span<const NodeId> row = adjacency.neighbors(node);
                      for (std::size_t at = 0; at < row.size(); ++at) {
                        if (at == 0 || row[at] != row[at - 1]) sum += count(Link{row[at], node});
                      }
                    }
                    total += sum;
                  });
  return total;
}

bool is_added_reverse(const Graph& graph, const Relation& relation) {
  return std::ranges::any_of(
      graph.relations(), [&](const Relation& other) { return relation.name == reverse_name(other.name); });
}

// The share of a relation's edges whose two nodes `other` joins, in a direction that the carrier has.
double share_in(const Graph& graph, std::size_t relation, std::size_t other,
                const SupervisionEdges& own_edges, double edges) {
  const Adjacency adjacency = graph.adjacency(other);
  const auto joins = [&](NodeId source, NodeId target) {
    return std::ranges::binary_search(adjacency.neighbors(target), source);
  };
  return static_cast<double>(sum_over_edges(graph, relation,
                                            [&](Link edge) {
                                              return (own_edges.forward && joins(edge.source, edge.target)) ||
                                                             (own_edges.backward &&
                                                              joins(edge.target, edge.source))
                                                         ? 1U
                                                         : 0U;
                                            })) /
         std::max(edges, 1.0);
}

bool gives_away(const Graph& graph, std::size_t relation, const SupervisionEdges& own_edges) {
  const auto count = [&](std::size_t each) {
    return static_cast<double>(sum_over_edges(graph, each, [](Link) { return 1U; }));
  };
  const double edges = count(own_edges.relation);
  if (share_in(graph, own_edges.relation, relation, own_edges, edges) > 0.9) return true;
  if (has_times(graph, relation) && has_times(graph, own_edges.relation)) return false;
  const Relation& own = graph.relations()[relation];
  const double pairs = static_cast<double>(graph.types()[own.source_type].count) *
                       static_cast<double>(graph.types()[own.target_type].count);
  const double by_chance = std::min(0.9, (own_edges.forward && own_edges.backward ? 4 : 2) * edges / pairs);
  return share_in(graph, relation, own_edges.relation, own_edges, count(relation)) > by_chance + 0.01;
}

}  // namespace

bool has_times(const Graph& graph, std::size_t relation) {
  const Adjacency adjacency = graph.adjacency(relation);
  for (NodeId node = 0;
       adjacency.times != nullptr && node < graph.types()[graph.relations()[relation].target_type].count;
       ++node) {
    if (adjacency.degree(node) > 0) return adjacency.times[*adjacency.bounds(node)] != kAlways;
  }
  return false;
}

std::size_t choose_relation(const Graph& graph, const DataUse& use) {
  std::vector<std::string> names;
  std::vector<std::size_t> listed;
  for (const Relation& relation : graph.relations()) {
    if (relation.name == use.target) return names.size();
    if (!is_added_reverse(graph, relation)) listed.push_back(names.size());
    names.push_back(relation.name);
  }
  if (!use.target && listed.size() == 1) return listed[0];
  throw ConfigError(use.target_place,
                    use.target ? fmt::format("the target is {}, which is no edge type", quote(*use.target))
                               : "there are several types of edge to predict",
                    fmt::format("set task.target to one of {}", fmt::join(names, ", ")));
}

// The hashes of an edge and of its reverse cancel. An asymmetric list sums to zero once in 2^64.
bool is_symmetric(const Graph& graph, std::size_t relation) {
  const auto hash = [](Link edge) { return XXH3_64bits(&edge, sizeof edge); };
  return sum_over_edges(graph, relation, [&](Link edge) {
           return hash(edge) - hash({edge.target, edge.source});
         }) == 0;
}

std::vector<SupervisionEdges> find_supervision(const Graph& graph, std::size_t relation) {
  const Relation& own = graph.relations()[relation];
  std::vector<SupervisionEdges> supervision;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& other = graph.relations()[index];
    const SupervisionEdges own_edges = {
        index, other.source_type == own.source_type && other.target_type == own.target_type,
        other.source_type == own.target_type && other.target_type == own.source_type};
    if (!own_edges.forward && !own_edges.backward) continue;
    if (index != relation) {
      if (!gives_away(graph, relation, own_edges)) continue;
      if (!is_added_reverse(graph, other))
        spdlog::info("the edges of {} repeat those of {}, so they are held out and hidden with them",
                     other.name, own.name);
    }

    supervision.push_back(own_edges);
  }
  return supervision;
}

TargetSet find_lone_nodes(const Graph& graph, std::size_t type, std::span<const SupervisionEdges> ignored) {
  TargetSet lone(std::vector<bool>(graph.types()[type].count, true));
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    if (std::ranges::count(ignored, relation, &SupervisionEdges::relation) > 0) continue;
    const auto& [name, source_type, target_type] = graph.relations()[relation];
    const Adjacency adjacency = graph.adjacency(relation);
    for (NodeId node = 0; node < graph.types()[target_type].count && lone.size() > 0; ++node) {
      if (target_type == type && adjacency.degree(node) > 0) lone.remove(node);
      if (source_type != type) continue;
      for (const NodeId source : adjacency.neighbors(node)) lone.remove(source);
    }
  }
  return lone;
}

}  // namespace gnntrain
