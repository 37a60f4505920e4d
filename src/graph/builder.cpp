#include "graph/builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "graph/edge_values.h"
#include "graph/in_edges.h"
#include "graph/spilled_builder.h"
#include "io/file.h"
#include "io/mapped_pages.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRowGrain = 2048;

class ListSource final : public EdgeSource {
 public:
  ListSource(const EdgeList& list, std::size_t source_count, std::size_t target_count)
      : list_(list), source_count_(source_count), target_count_(target_count) {
    require(list.sources.size() == list.targets.size(), "an edge list's two ends differ in length");
  }

  std::size_t size() const override { return list_.sources.size(); }
  bool undirected() const override { return list_.undirected; }
  bool merges_repeats() const override { return list_.undirected || list_.merges_repeats; }

  void read(std::size_t first, std::span<NodeId> sources, std::span<NodeId> targets) const override {
    copy_ids(list_.sources.data() + first, source_count_, sources);
    copy_ids(list_.targets.data() + first, target_count_, targets);
  }

 private:
  static void copy_ids(const NodeId* ids, std::size_t node_count, std::span<NodeId> out) {
    NodeId largest = 0;
    for (std::size_t index = 0; index < out.size(); ++index) {
      out[index] = ids[index];
      largest = std::max(largest, ids[index]);
    }
    require(largest < node_count, "an edge names a node that does not exist");
  }

  const EdgeList& list_;
  std::size_t source_count_;
  std::size_t target_count_;
};

void check_schema(std::span<const NodeType> types, std::span<const Relation> relations, std::size_t lists) {
  require(lists == relations.size(), "a graph needs one edge list for each relation");
  for (const NodeType& type : types) require(type.count <= kMaxNodes, "a node type has too many nodes");
  for (const Relation& relation : relations) {
    require(std::max(relation.source_type, relation.target_type) < types.size(),
            "a relation has no node type");
  }
}

// Joins the relations' rows node by node, and frees each relation once it is copied.
InEdges interleave(std::span<const NodeType> types, std::span<const Relation> relations,
                   std::span<InEdges> parts) {
  const auto for_each_row = [&](std::size_t relation, const auto& visit) {
    const RowLayout layout = row_layout(types, relations, relation);
    const InEdges& part = parts[relation];
    parallel_ranges(part.offsets.size() - 1, kRowGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t node = begin; node < end; ++node) {
        visit(layout.first + node * layout.stride, std::span(part.sources.data() + part.offsets[node],
                                                             part.sources.data() + part.offsets[node + 1]));
      }
    });
  };
  InEdges all{Array<EdgeOffset>(offset_count(types, relations))};
  for (std::size_t relation = 0; relation < parts.size(); ++relation) {
    for_each_row(relation, [&](std::size_t entry, std::span<const NodeId> row) {
      all.offsets[entry + 1] = row.size();
    });
  }
  std::partial_sum(all.offsets.begin(), all.offsets.end(), all.offsets.begin());
  all.sources = Array<NodeId>(all.offsets[all.offsets.size() - 1]);
  for (std::size_t relation = 0; relation < parts.size(); ++relation) {
    for_each_row(relation, [&](std::size_t entry, std::span<const NodeId> row) {
      std::copy(row.begin(), row.end(), all.sources.data() + all.offsets[entry]);
    });
    parts[relation] = {};
  }
  return all;
}

Graph build_in_memory(std::vector<NodeType> types, std::vector<Relation> relations,
                      std::span<const EdgeSource* const> lists) {
  std::vector<InEdges> parts;
  for (std::size_t index = 0; index < lists.size(); ++index) {
    const Relation& relation = relations[index];
    parts.push_back(
        sort_in_edges(*lists[index], types[relation.source_type].count, types[relation.target_type].count));
    if (lists[index]->merges_repeats() && !lists[index]->undirected()) merge_repeats(parts.back());
  }
  InEdges all = parts.size() == 1 ? std::move(parts[0]) : interleave(types, relations, parts);
  return {std::move(types), std::move(relations), std::move(all.offsets), std::move(all.sources)};
}

// Of `build_in_memory` and `with_edge_values`. Sorting takes 6 bytes an edge, merging or interleaving copies
// the rows, and an edge's values are found through 12 bytes more.
MemoryNeed need_in_memory(std::size_t rows, std::span<const EdgeSource* const> ends,
                          std::span<const EdgeList> values) {
  std::size_t listed = 0;
  std::size_t most = 0;
  bool copies_rows = ends.size() > 1;
  for (const EdgeSource* list : ends) {
    listed += list->size();
    most += list->size() * (list->undirected() ? 2 : 1);
    copies_rows |= list->merges_repeats();
  }
  const EdgeValues kept = values_in(values);
  const std::size_t each = kept.any() ? 16 + kept.bytes_each() : copies_rows ? 8 : 6;
  const bool are_values_on_disk = std::ranges::any_of(values, [](const EdgeList& list) {
    return is_on_disk(bytes_of<float>(list.weights)) || is_on_disk(bytes_of<Time>(list.times)) ||
           is_on_disk(bytes_of<NodeId>(list.rows));
  });
  return {.least = rows * sizeof(EdgeOffset) + listed * sizeof(NodeId),
          .most = rows * sizeof(EdgeOffset) * (copies_rows ? 2 : 1) + most * each,
          .reads_disk_at_random = are_values_on_disk};
}

Graph build_within_limit(std::vector<NodeType> types, std::vector<Relation> relations,
                         std::span<const EdgeSource* const> ends, std::span<const EdgeList> values) {
  for (std::size_t index = 0; index < ends.size(); ++index) {
    require(!ends[index]->undirected() || relations[index].source_type == relations[index].target_type,
            "an undirected relation joins two node types");
  }
  Graph graph;
  const auto on_disk = [&](const SpillRoom& room) {
    graph = build_spilled_graph(types, relations, ends, values, room);
  };
  if (spill_if_needed(need_in_memory(offset_count(types, relations), ends, values), on_disk)) return graph;
  return with_edge_values(build_in_memory(std::move(types), std::move(relations), ends), values);
}

}  // namespace

Graph build_graph(std::vector<NodeType> types, std::vector<Relation> relations,
                  std::span<const EdgeList> lists) {
  check_schema(types, relations, lists.size());
  std::vector<ListSource> sources;
  std::vector<const EdgeSource*> pointers;
  sources.reserve(lists.size());
  pointers.reserve(lists.size());
  for (std::size_t index = 0; index < lists.size(); ++index) {
    const Relation& relation = relations[index];
    pointers.push_back(&sources.emplace_back(lists[index], types[relation.source_type].count,
                                             types[relation.target_type].count));
  }
  return build_within_limit(std::move(types), std::move(relations), pointers, lists);
}

Graph build_graph(std::vector<NodeType> types, std::vector<Relation> relations,
                  std::span<const EdgeSource* const> lists) {
  check_schema(types, relations, lists.size());
  return build_within_limit(std::move(types), std::move(relations), lists, {});
}

}  // namespace gnntrain
