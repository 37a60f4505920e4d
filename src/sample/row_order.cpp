#include "sample/row_order.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>

#include "base/parallel.h"
#include "base/random.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 1024;

auto key_in_row(const Adjacency& adjacency, NodeId node, bool follows_table) {
  return [&adjacency, follows_table, start = *adjacency.bounds(node)](std::uint32_t position) {
    const EdgeOffset edge = start + position;
    return std::tuple(adjacency.times == nullptr ? kAlways : adjacency.times[edge],
                      adjacency.weights == nullptr || follows_table ? 1 : adjacency.weights[edge],
                      adjacency.ids != nullptr && follows_table ? adjacency.ids[edge] : 0, position);
  };
}

// How many of a relation's edges leave each source. With times, an edge counts none that is later than
// itself.
class SourceDegrees {
 public:
  SourceDegrees(const Adjacency& adjacency, std::size_t sources, std::size_t targets)
      : adjacency_(adjacency), starts_(sources + 1) {
    for (NodeId node = 0; node < targets; ++node) {
      for (const NodeId source : adjacency.neighbors(node)) ++starts_[source];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    times_ = Array<Time>(adjacency.times == nullptr ? 0 : starts_[sources]);
    for (NodeId node = 0; node < targets; ++node) {
      for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
        const EdgeOffset place = --starts_[adjacency.sources[edge]];
        if (!times_.empty()) times_[place] = adjacency.times[edge];
      }
    }
    parallel_ranges(times_.empty() ? 0 : sources, kRows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t source = begin; source < end; ++source)
        std::sort(times_.data() + starts_[source], times_.data() + starts_[source + 1]);
    });
  }

  double of(EdgeOffset edge) const {
    const EdgeOffset* bounds = &starts_[adjacency_.sources[edge]];
    if (times_.empty()) return static_cast<double>(bounds[1] - bounds[0]);
    const Time* first = times_.data() + bounds[0];
    return static_cast<double>(std::upper_bound(first, times_.data() + bounds[1], adjacency_.times[edge]) -
                               first);
  }

 private:
  Adjacency adjacency_;
  Array<EdgeOffset> starts_;
  Array<Time> times_;
};

}  // namespace

// Weights need their sums to give a degree without the hidden edges.
bool RowOrder::is_needed(const Graph& graph, SamplerType type, bool hides_edges, bool has_times) {
  return (type != SamplerType::uniform && type != SamplerType::labor) || has_times ||
         (hides_edges && !graph.weights().empty());
}

RowOrder::RowOrder(const Graph& graph, SamplerType type, std::span<const Rows> only)
    : positions(graph.edge_count()),
      weight_sums(graph.weights().size()),
      degree_sums(type == SamplerType::in_degree ? graph.edge_count() : 0),
      follows_table(type == SamplerType::latest) {
  std::atomic<bool> has_moved = false;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    const Adjacency adjacency = graph.adjacency(index);
    const std::size_t nodes = graph.types()[relation.target_type].count;
    std::optional<SourceDegrees> degrees;
    if (!degree_sums.empty()) degrees.emplace(adjacency, graph.types()[relation.source_type].count, nodes);
    const Rows rows = only.empty() ? Rows{0, nodes} : only[relation.target_type];
    parallel_ranges(rows.count, kRows, [&](std::size_t begin, std::size_t end) {
      for (NodeId node = low_word(rows.first + begin); node < rows.first + end; ++node) {
        const EdgeOffset start = *adjacency.bounds(node);
        const std::span row(positions.data() + start, adjacency.degree(node));
        std::iota(row.begin(), row.end(), 0);
        const auto key = key_in_row(adjacency, node, follows_table);
        if ((adjacency.times != nullptr || adjacency.weights != nullptr) &&
            !std::ranges::is_sorted(row, {}, key)) {
          std::ranges::sort(row, {}, key);
          has_moved.store(true, std::memory_order_relaxed);
        }
        double weight = 0;
        double degree = 0;
        for (std::size_t rank = 0; rank < row.size(); ++rank) {
          if (adjacency.weights != nullptr)
            weight_sums[start + rank] = weight += adjacency.weights[start + row[rank]];
          if (degrees) degree_sums[start + rank] = degree += degrees->of(start + row[rank]);
        }
      }
    });
  }
  is_as_stored = !has_moved;
}

std::shared_ptr<const RowOrder> RowOrder::for_sampler(const Graph& graph, SamplerType type, bool hides_edges,
                                                      bool has_times) {
  return is_needed(graph, type, hides_edges, has_times) ? std::make_shared<const RowOrder>(graph, type)
                                                        : nullptr;
}

std::size_t RowOrder::bytes_for(const Graph& graph, SamplerType type, bool hides_edges, bool has_times) {
  if (!is_needed(graph, type, hides_edges, has_times)) return 0;
  const std::size_t sums = graph.weights().size() + (type == SamplerType::in_degree ? graph.edge_count() : 0);
  return graph.edge_count() * sizeof(std::uint32_t) + sums * sizeof(double);
}

std::uint32_t RowOrder::rank_of(const Adjacency& adjacency, NodeId node, std::uint32_t position) const {
  const std::span row(positions.data() + *adjacency.bounds(node), adjacency.degree(node));
  const auto key = key_in_row(adjacency, node, follows_table);
  return static_cast<std::uint32_t>(std::ranges::lower_bound(row, key(position), {}, key) - row.begin());
}

}  // namespace gnntrain
