#include "task/links/link_graph.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "base/parallel.h"

namespace gnntrain {
namespace {

// Joins the ties to one node, puts the row in its order, and returns its new length.
std::size_t merge_ties(std::span<Tie> row) {
  std::ranges::sort(row, {}, [](const Tie& tie) { return std::pair(tie.node, tie.recency); });
  std::size_t length = 0;
  for (const Tie tie : row) {
    if (length == 0 || row[length - 1].node != tie.node) {
      row[length++] = tie;
    } else {
      row[length - 1].links += tie.links;
      row[length - 1].recency += tie.recency;
      row[length - 1].is_linked_back |= tie.is_linked_back;
    }
  }
  constexpr NodeId kShuffler = 0x9E3779B1;
  std::ranges::sort(row.first(length), {},
                    [](const Tie& tie) { return std::pair(-tie.recency, tie.node * kShuffler); });
  return length;
}

}  // namespace

TieRows::TieRows(std::size_t nodes, std::span<const Link> links, std::span<const float> ages, Ways ways)
    : offsets_(nodes + 1) {
  constexpr float kRecentAge = 0.15F;
  constexpr std::size_t kRows = 256;
  Array<EdgeOffset> ends(nodes + 1);
  for (const Link link : links) {
    if (ways.forward) ++ends[link.source + std::size_t{1}];
    if (ways.backward) ++ends[link.target + std::size_t{1}];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  ties_.reset(ends[nodes]);
  for (std::size_t at = 0; at < links.size(); ++at) {
    const auto [source, target] = links[at];
    const float recency = ages.empty() ? 0 : std::exp(-ages[at] / kRecentAge);
    if (ways.forward) ties_[ends[source]++] = {target, 1, recency, ways.counts_backward};
    if (ways.backward) ties_[ends[target]++] = {source, ways.counts_backward ? 1.0F : 0.0F, recency, true};
  }
  const auto start_of = [&](std::size_t node) { return ties_.data() + (node == 0 ? 0 : ends[node - 1]); };
  parallel_ranges(nodes, kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t node = begin; node < end; ++node)
      offsets_[node + 1] = merge_ties({start_of(node), start_of(node + 1)});
  });
  for (std::size_t node = 0; node < nodes; ++node) {
    Tie* const place = ties_.data() + offsets_[node];
    if (place != start_of(node)) std::copy_n(start_of(node), offsets_[node + 1], place);
    offsets_[node + 1] += offsets_[node];
  }
}

LinkGraph::LinkGraph(const Links& links, std::span<const Link> pairs, std::span<const float> ages)
    : is_within_type_(links.is_within_type()),
      source_count_(links.sources.count),
      by_source_(source_count_, pairs, ages, {true, is_within_type_, links.undirected}),
      by_target_(is_within_type_ ? TieRows()
                                 : TieRows(links.targets.count, pairs, ages, {false, true, true})),
      sources_of_target_(links.targets.count) {
  std::vector<std::uint32_t> counts(links.targets.count);
  for (NodeId source = 0; source < source_count_; ++source) {
    for (const Tie& tie : by_source_.of(source)) counts[tie.node] += tie.links > 0 ? 1 : 0;
  }
  std::ranges::transform(counts, sources_of_target_.begin(),
                         [](std::uint32_t count) { return static_cast<float>(count); });
}

}  // namespace gnntrain
