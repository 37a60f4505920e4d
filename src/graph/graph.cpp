#include "graph/graph.h"

#include <utility>

#include "base/error.h"

namespace gnntrain {

RowLayout row_layout(std::span<const NodeType> types, std::span<const Relation> relations,
                     std::size_t relation) {
  const std::size_t type = relations[relation].target_type;
  RowLayout layout;
  for (std::size_t other = 0; other < relations.size(); ++other) {
    const std::size_t other_type = relations[other].target_type;
    if (other_type < type) layout.first += types[other_type].count;
    if (other_type == type && other < relation) ++layout.first;
    if (other_type == type) ++layout.stride;
  }
  return layout;
}

std::size_t offset_count(std::span<const NodeType> types, std::span<const Relation> relations) {
  std::size_t count = 1;
  for (const Relation& relation : relations) count += types[relation.target_type].count;
  return count;
}

Graph::Graph(std::vector<NodeType> types, std::vector<Relation> relations, SharedArray<EdgeOffset> offsets,
             SharedArray<NodeId> sources, SharedArray<float> weights, SharedArray<Time> times,
             SharedArray<EdgeId> ids)
    : types_(std::move(types)),
      relations_(std::move(relations)),
      offsets_(std::move(offsets)),
      sources_(std::move(sources)),
      weights_(std::move(weights)),
      times_(std::move(times)),
      ids_(std::move(ids)) {
  for (const Relation& relation : relations_)
    require(relation.source_type < types_.size() && relation.target_type < types_.size(),
            "a graph's relation joins a type that it lacks");
  require(times_.empty() || times_.size() == sources_.size(), "a graph's times do not fit its edges");
  require(weights_.empty() || weights_.size() == sources_.size(), "a graph's weights do not fit its edges");
  require(offsets_.size() == offset_count(types_, relations_) && offsets_.back() == sources_.size(),
          "a graph's offsets do not fit its nodes and edges");
}

Adjacency Graph::adjacency(std::size_t relation) const {
  const RowLayout layout = row_layout(types_, relations_, relation);
  return {offsets_.data() + layout.first,
          layout.stride,
          sources_.data(),
          weights_.empty() ? nullptr : weights_.data(),
          times_.empty() ? nullptr : times_.data(),
          ids_.empty() ? nullptr : ids_.data(),
          relation};
}

std::size_t Graph::node_count() const {
  std::size_t count = 0;
  for (const NodeType& type : types_) count += type.count;
  return count;
}

}  // namespace gnntrain
