#include "dataset/edge_features.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "encode/column_encoder.h"
#include "encode/saved_columns.h"
#include "graph/spilled_builder.h"
#include "graph/subgraph.h"
#include "io/file.h"
#include "io/mapped_pages.h"
#include "table/column_claims.h"

namespace gnntrain {
namespace {

void check_edge_rows(std::size_t rows) {
  if (rows <= kMaxNodes) return;
  throw DataError(fmt::format("{} edges of one type have features, and the most is {}", rows, kMaxNodes),
                  "split them into several edge types, or set data.edge_features to false");
}

// Gives each edge the number of its row in the table, and returns the number of those rows.
std::size_t number_by_rows(EdgeList& edges) {
  const std::size_t rows = edges.sources.size() + edges.skipped_rows.size();
  check_edge_rows(rows);
  const std::uint64_t* skipped = edges.skipped_rows.begin();
  for (NodeId row = 0; row < rows; ++row) {
    if (skipped != edges.skipped_rows.end() && *skipped == row) {
      ++skipped;
    } else {
      edges.rows.push_back(row);
    }
  }
  return rows;
}

std::vector<FeatureColumn> edge_feature_columns(const Table& table, const EdgeTableConfig& config,
                                                const std::string& section) {
  ColumnClaims claims(table, section);
  claims.claim_key(config.source, "source");
  claims.claim_key(config.target, "target");
  for (const auto& [column, key] :
       {std::pair{&config.weight, "weight"}, {&config.time, "time"}, {&config.graph, "graph"}}) {
    if (*column) claims.claim_key(**column, key);
  }
  if (config.split) claims.claim(*config.split, "split");
  return claims.claim_features(config);
}

// Calls `visit(first, last)` for each run of several edges with the same ends and time.
template <class Visit>
void for_each_repeat(const Adjacency& adjacency, std::size_t begin, std::size_t end, const Visit& visit) {
  const auto is_repeat = [&](EdgeOffset edge, EdgeOffset other) {
    return adjacency.sources[edge] == adjacency.sources[other] &&
           (adjacency.times == nullptr || adjacency.times[edge] == adjacency.times[other]);
  };
  for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
    for (EdgeOffset first = adjacency.bounds(node)[0], last = first; first < adjacency.bounds(node)[1];
         first = last) {
      while (last < adjacency.bounds(node)[1] && is_repeat(first, last)) ++last;
      if (last > first + 1) visit(first, last);
    }
  }
}

// Unmarks the repeats whose features a later one has too. `hash_at(edge)` is called for each repeat in order.
template <class HashAt>
void unmark_equal_repeats(const Adjacency& adjacency, std::size_t begin, std::size_t end,
                          const HashAt& hash_at, Array<std::uint8_t>& kept) {
  std::vector<std::pair<std::uint64_t, EdgeOffset>> run;
  for_each_repeat(adjacency, begin, end, [&](EdgeOffset first, EdgeOffset last) {
    run.clear();
    for (EdgeOffset edge = first; edge < last; ++edge) run.emplace_back(hash_at(edge), edge);
    std::ranges::sort(run);
    for (std::size_t at = 0; at + 1 < run.size(); ++at)
      kept[run[at].second] = run[at].first != run[at + 1].first ? 1 : 0;
  });
}

std::uint64_t hash_of_row(const NodeFeatures& features, EdgeId id, std::vector<FeatureValue>& row) {
  read_row(features, id, row);
  return hash_of(row);
}

// The same for all `nodes`, with the features read in the order of their rows.
void unmark_on_disk(const Adjacency& adjacency, std::size_t nodes, const NodeFeatures& features,
                    const SpillRoom& room, Array<std::uint8_t>& kept) {
  Array<EdgeId> ids;
  for_each_repeat(adjacency, 0, nodes, [&](EdgeOffset first, EdgeOffset last) {
    for (EdgeOffset edge = first; edge < last; ++edge) ids.push_back(adjacency.ids[edge]);
  });
  std::vector<FeatureValue> row;
  const Array<std::uint64_t> hashes = look_up_in_order(
      ids, [&](EdgeId id) { return hash_of_row(features, id, row); }, room);
  const std::uint64_t* next = hashes.begin();
  unmark_equal_repeats(
      adjacency, 0, nodes, [&](EdgeOffset) { return *next++; }, kept);
}

// Of reading `features` at random, which takes the memory for all of them.
MemoryNeed need_to_read(const NodeFeatures& features) {
  const auto& [dense, sparse, embedding] = features;
  MemoryNeed need;
  for (const std::string_view bytes :
       {bytes_of<float>(dense.floats), bytes_of<Half>(dense.halves), bytes_of<std::uint64_t>(sparse.offsets),
        bytes_of<std::uint32_t>(sparse.columns), bytes_of<float>(sparse.values)})
    need.most += is_on_disk(bytes) ? bytes.size() : 0;
  need.least = need.most;
  return need;
}

}  // namespace

EncodedEdges join_edge_parts(std::vector<FeaturePart> parts, std::size_t rows, const DataRequest& data) {
  if (parts.empty()) return {};
  check_edge_rows(rows);
  EncodedEdges encoded = {.parts = lay_out_parts(parts, 0)};
  encoded.values = join_features(std::move(parts), rows);
  if (data.feature_dtype == FeatureDtype::float16) store_as_half(encoded.values.dense);
  return encoded;
}

EncodedEdges edge_matrix(const DataRequest& data, const std::string& relation, std::size_t rows,
                         FunctionRef<NodeFeatures()> read) {
  if (!data.reads_edge_features(relation)) return {};
  const TypeEncoding* saved = data.saved_edges(relation);
  if (rows == 0)
    return saved == nullptr ? EncodedEdges() : join_edge_parts(parts_without_rows(*saved), 0, data);
  if (saved == nullptr) return join_edge_parts({matrix_part(read(), {}, data.normalize)}, rows, data);
  const PartEncoding* matrix = saved_matrix(*saved);
  if (matrix == nullptr) return {};
  return join_edge_parts({part_as_saved(read(), *matrix, data.path.value_or("").string())}, rows, data);
}

bool has_edge_features(const DataRequest& data, const std::string& relation, const EdgeTableConfig& config) {
  return data.reads_edge_features(relation) && (data.use.saved != nullptr || config.has_features());
}

EncodedEdges read_edge_features(const DataRequest& data, const std::string& relation,
                                const SharedTable& table, const EdgeTableConfig& config,
                                const std::string& section, Readings* readings, EdgeList& edges,
                                std::span<const std::uint8_t> fitted) {
  if (!has_edge_features(data, relation, config)) return {};
  const TypeEncoding* saved = data.saved_edges(relation);
  const std::size_t rows = number_by_rows(edges);
  if (edges.sources.empty())
    return saved == nullptr ? EncodedEdges() : join_edge_parts(parts_without_rows(*saved), 0, data);
  const std::vector<FeatureColumn> columns =
      type_columns(*table,
                   saved != nullptr ? find_saved_columns(*table, *saved, config, section)
                                    : edge_feature_columns(*table, config, section),
                   config, section, readings);
  if (saved != nullptr || fitted.empty())
    return join_edge_parts(
        encode_table(*table, make_encoders(*table, columns, data.normalize, section, saved)), rows, data);
  std::vector<std::uint8_t> marks(rows);
  for (std::size_t at = 0; at < fitted.size(); ++at) marks[edges.rows[at]] = fitted[at];
  return join_edge_parts(encode_by_marked_rows(table, columns, marks, data.normalize, section), rows, data);
}

void add_way_back(const EdgeList& from, EdgeList& to, bool keeps_loops) {
  const auto make_room = [count = from.sources.size()]<class T>(const Array<T>& given, Array<T>& values) {
    const std::size_t size = values.size();
    if (!given.empty()) values.resize(size + count);
    values.resize(size);
  };
  make_room(from.sources, to.sources);
  make_room(from.targets, to.targets);
  make_room(from.weights, to.weights);
  make_room(from.times, to.times);
  make_room(from.rows, to.rows);
  for (std::size_t at = 0, count = from.sources.size(); at < count; ++at) {
    if (!keeps_loops && from.sources[at] == from.targets[at]) continue;
    to.sources.push_back(from.targets[at]);
    to.targets.push_back(from.sources[at]);
    if (!from.weights.empty()) to.weights.push_back(from.weights[at]);
    if (!from.times.empty()) to.times.push_back(from.times[at]);
    if (!from.rows.empty()) to.rows.push_back(from.rows[at]);
  }
}

// Repeats lie side by side, the heaviest of a time last, and that is the one to stay.
Graph without_equal_repeats(const Graph& graph, std::span<const NodeFeatures* const> features) {
  constexpr std::size_t kNodes = 4096;
  Array<std::uint8_t> kept(graph.edge_count());
  std::ranges::fill(kept, 1);
  for (std::size_t relation = 0; relation < features.size(); ++relation) {
    if (features[relation] == nullptr) continue;
    const Adjacency adjacency = graph.adjacency(relation);
    const NodeFeatures& values = *features[relation];
    const std::size_t nodes = graph.types()[graph.relations()[relation].target_type].count;
    if (spill_if_needed(need_to_read(values),
                        [&](const SpillRoom& room) { unmark_on_disk(adjacency, nodes, values, room, kept); }))
      continue;
    parallel_ranges(nodes, kNodes, [&](std::size_t begin, std::size_t end) {
      std::vector<FeatureValue> row;
      const auto hash_at = [&](EdgeOffset edge) { return hash_of_row(values, adjacency.ids[edge], row); };
      unmark_equal_repeats(adjacency, begin, end, hash_at, kept);
    });
  }
  return keep_edges(graph, kept);
}

}  // namespace gnntrain
