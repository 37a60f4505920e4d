// The one graph type: in-edges in CSR form, with node types and relations. A plain graph is the
// case of one type and one relation.
//
// Rows are grouped by node type. A node's row holds its in-edges ordered by relation, so `offsets`
// has one entry for each node and each relation that reaches its type, and one more at the end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/array.h"
#include "base/nth_absent.h"

namespace gnntrain {

// A node's number within its type.
using NodeId = std::uint32_t;
using EdgeOffset = std::uint64_t;
// An edge's row in the list that its relation was built from, or in the table of its features. An added
// reverse edge has that of its original.
using EdgeId = std::uint64_t;

using Time = std::int64_t;
// The time of an edge that has none, in a graph where others do. It comes before every other.
inline constexpr Time kAlways = INT64_MIN;
// And one that comes after every other.
inline constexpr Time kNever = INT64_MAX;

// A Time counts steps of 10^-digits of a second since 1970, or of the user's own unit.
struct TimeUnit {
  bool is_date = false;
  std::uint8_t digits = 0;
};

// The most nodes of one type, and the most in-edges of one node in one relation.
inline constexpr std::size_t kMaxNodes = 0xFFFFFFFE;

struct NodeType {
  std::string name;
  std::size_t count = 0;
};

// Messages flow from nodes of `source_type` to nodes of `target_type`.
struct Relation {
  std::string name;
  std::size_t source_type = 0;
  std::size_t target_type = 0;
};

// One relation's in-edges. A view: the graph must outlive it.
struct Adjacency {
  const EdgeOffset* offsets = nullptr;
  std::size_t stride = 1;  // The number of relations that share each row.
  const NodeId* sources = nullptr;
  const float* weights = nullptr;  // Beside `sources`; null if no edge of the graph has one.
  const Time* times = nullptr;     // Likewise.
  const EdgeId* ids = nullptr;     // Likewise.
  std::size_t relation = 0;

  // The row's start in `sources`, followed by its end.
  const EdgeOffset* bounds(NodeId node) const { return offsets + node * stride; }
  std::size_t degree(NodeId node) const { return bounds(node)[1] - bounds(node)[0]; }
  std::span<const NodeId> neighbors(NodeId node) const { return {sources + *bounds(node), degree(node)}; }
  // Where the edges from `source` to `node` start and end in `sources`.
  std::pair<EdgeOffset, EdgeOffset> find(NodeId source, NodeId node) const {
    const std::span<const NodeId> row = neighbors(node);
    const NodeId* first = row.data() + count_below(row, source);
    const NodeId* end = row.data() + row.size();
    const NodeId* last = first + (first != end && *first == source ? 1 : 0);
    if (last != end && *last == source) last = std::upper_bound(last, end, source);
    return {first - sources, last - sources};
  }
};

// Copies share the arrays.
class Graph {
 public:
  Graph() = default;
  // Within a row and a relation, `sources` must ascend. An edge that is repeated counts each time.
  Graph(std::vector<NodeType> types, std::vector<Relation> relations, SharedArray<EdgeOffset> offsets,
        SharedArray<NodeId> sources, SharedArray<float> weights = {}, SharedArray<Time> times = {},
        SharedArray<EdgeId> ids = {});

  const std::vector<NodeType>& types() const { return types_; }
  const std::vector<Relation>& relations() const { return relations_; }
  Adjacency adjacency(std::size_t relation) const;

  // Over all types and all relations.
  std::size_t node_count() const;
  std::size_t edge_count() const { return sources_.size(); }
  const SharedArray<EdgeOffset>& offsets() const { return offsets_; }
  const SharedArray<NodeId>& sources() const { return sources_; }
  const SharedArray<float>& weights() const { return weights_; }
  const SharedArray<Time>& times() const { return times_; }
  const SharedArray<EdgeId>& ids() const { return ids_; }

  bool is_plain() const { return types_.size() == 1 && relations_.size() == 1; }

 private:
  std::vector<NodeType> types_;
  std::vector<Relation> relations_;
  SharedArray<EdgeOffset> offsets_;
  SharedArray<NodeId> sources_;
  SharedArray<float> weights_;
  SharedArray<Time> times_;
  SharedArray<EdgeId> ids_;
};

// Where a relation's entries lie in a graph's offsets: node n has entry `first + n * stride`.
struct RowLayout {
  std::size_t first = 0;
  std::size_t stride = 0;
};

RowLayout row_layout(std::span<const NodeType> types, std::span<const Relation> relations,
                     std::size_t relation);

// The length of a graph's offsets, the closing entry included.
std::size_t offset_count(std::span<const NodeType> types, std::span<const Relation> relations);

}  // namespace gnntrain
