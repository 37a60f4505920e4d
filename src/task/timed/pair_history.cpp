#include "task/timed/pair_history.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace gnntrain {

namespace {

// For each row of a table, the node that this foreign key of it names, or kNoNode.
Array<NodeId> named_by(const Graph& graph, std::size_t foreign_key) {
  const Relation& ends = graph.relations()[foreign_key];
  const Adjacency adjacency = graph.adjacency(foreign_key);
  Array<NodeId> named(graph.types()[ends.source_type].count);
  std::ranges::fill(named, kNoNode);
  for (NodeId node = 0; node < graph.types()[ends.target_type].count; ++node) {
    for (const NodeId row : adjacency.neighbors(node)) named[row] = node;
  }
  return named;
}

}  // namespace

std::vector<Meeting> list_meetings(const TableSchema& schema, const Graph& graph) {
  const std::vector<Relation>& relations = graph.relations();
  std::vector<Meeting> meetings;
  std::vector<std::size_t> foreign_keys;
  for (const TableSchema::Edges& edges : schema.edges) {
    const auto found = std::ranges::find(relations, edges.relation.name, &Relation::name);
    if (found == relations.end()) continue;
    const auto index = static_cast<std::size_t>(found - relations.begin());
    const auto& [name, source, target] = *found;
    if (!edges.is_foreign_key) {
      if (edges.config->time) meetings.push_back({name, index, std::nullopt, target, source});
    } else if (schema.nodes[source].config->time) {
      for (const std::size_t other : foreign_keys) {
        if (relations[other].source_type == source)
          meetings.push_back(
              {relations[other].name + " and " + name, other, index, relations[other].target_type, target});
      }
      foreign_keys.push_back(index);
    }
  }
  return meetings;
}

PairSums::PairSums(const Dataset& dataset, const Meeting& meeting, std::span<const std::size_t> measures)
    : offsets_(1), sums_(sum_by_pair(dataset, meeting, measures)) {}

RunningSums PairSums::sum_by_pair(const Dataset& dataset, const Meeting& meeting,
                                  std::span<const std::size_t> measures) {
  const Adjacency all = dataset.graph.adjacency(meeting.relation);
  const Array<NodeId> named = meeting.onward ? named_by(dataset.graph, *meeting.onward) : Array<NodeId>();
  Array<EdgeOffset> bounds;
  Array<NodeId> sources;
  Array<float> weights;
  Array<Time> times;
  Array<EdgeId> ids;
  std::vector<std::pair<NodeId, EdgeOffset>> own;
  for (NodeId node = 0; node < dataset.graph.types()[meeting.target_type].count; ++node) {
    own.clear();
    for (EdgeOffset edge = all.bounds(node)[0]; edge < all.bounds(node)[1]; ++edge) {
      const NodeId other = meeting.onward ? named[all.sources[edge]] : all.sources[edge];
      if (other != kNoNode) own.emplace_back(other, edge);
    }
    std::ranges::sort(own);
    for (const auto& [other, edge] : own) {
      if (others_.size() == offsets_[node] || others_[others_.size() - 1] != other) {
        others_.push_back(other);
        bounds.push_back(sources.size());
      }
      sources.push_back(all.sources[edge]);
      times.push_back(all.times[edge]);
      if (all.weights != nullptr) weights.push_back(all.weights[edge]);
      if (all.ids != nullptr) ids.push_back(all.ids[edge]);
    }
    offsets_.push_back(others_.size());
  }
  if (others_.size() >= kMaxNodes)
    throw DataError("too many pairs of nodes have a history", "set model.history to none");
  bounds.push_back(sources.size());
  bounds.push_back(sources.size());  // The row of the pairs that never met is empty.
  const Adjacency by_pair = {.offsets = bounds.data(),
                             .sources = sources.data(),
                             .weights = weights.empty() ? nullptr : weights.data(),
                             .times = times.data(),
                             .ids = ids.data()};
  return {dataset, meeting.relation, measures, {meeting.name, by_pair, others_.size() + 1}};
}

double* PairSums::read(NodeId target, NodeId other, Time time, std::span<const HistoryWindow> windows,
                       double unit, double* out) const {
  std::size_t pair = others_.size();
  if (target != kNoNode) {
    const std::span<const NodeId> met(others_.data() + offsets_[target],
                                      others_.data() + offsets_[target + 1]);
    if (const auto found = std::ranges::lower_bound(met, other); found != met.end() && *found == other)
      pair = offsets_[target] + static_cast<std::size_t>(found - met.begin());
  }
  return sums_.read(static_cast<NodeId>(pair), time, windows, unit, out);
}

}  // namespace gnntrain
