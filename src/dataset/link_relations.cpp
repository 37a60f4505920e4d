#include "dataset/link_relations.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>

#include "base/parallel.h"
#include "dataset/table_schema.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

// The sum of `count(edge)` over the relation's distinct edges, modulo 2^64.
template <class Count>
std::uint64_t sum_over_edges(const Graph& graph, std::size_t relation, const Count& count) {
  const Adjacency adjacency = graph.adjacency(relation);
  std::atomic<std::uint64_t> total = 0;
  parallel_ranges(graph.types()[graph.relations()[relation].target_type].count, kRows,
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

}  // namespace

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

std::vector<Carrier> find_carriers(const Graph& graph, std::size_t relation) {
  const Relation& own = graph.relations()[relation];
  const Adjacency linked = graph.adjacency(relation);
  const auto is_link = [&](NodeId source, NodeId target) {
    return std::ranges::binary_search(linked.neighbors(target), source);
  };
  std::vector<Carrier> carriers;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& other = graph.relations()[index];
    const Carrier carrier = {index,
                             other.source_type == own.source_type && other.target_type == own.target_type,
                             other.source_type == own.target_type && other.target_type == own.source_type};
    if (!carrier.forward && !carrier.backward) continue;
    const auto is_copy = [&](Link edge) {
      return (carrier.forward && is_link(edge.source, edge.target)) ||
                     (carrier.backward && is_link(edge.target, edge.source))
                 ? 1U
                 : 0U;
    };
    if (index != relation) {
      const std::uint64_t edges = sum_over_edges(graph, index, [](Link) { return 1U; });
      if (10 * sum_over_edges(graph, index, is_copy) <= 9 * edges) continue;
      if (!is_added_reverse(graph, other))
        spdlog::info("the edges of {} repeat those of {}, so they are held out and hidden with them",
                     other.name, own.name);
    }
    carriers.push_back(carrier);
  }
  return carriers;
}

}  // namespace gnntrain
