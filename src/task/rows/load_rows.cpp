#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "dataset/import.h"
#include "dataset/likeness.h"
#include "dataset/stream/rows.h"
#include "graph/subgraph.h"
#include "table/lookalikes.h"
#include "task/rows/row_identity.h"
#include "task/rows/row_task.h"
#include "task/trained_on.h"

namespace gnntrain {
namespace {

std::size_t find_type(const Graph& graph, const RowsConfig& config, const std::string& name) {
  std::vector<std::string> names;
  for (const NodeType& type : graph.types()) {
    if (type.name == name || graph.types().size() == 1) return names.size();
    names.push_back(type.name);
  }
  throw ConfigError(config.origin.of("nodes"),
                    fmt::format("data.rows.nodes names {}, which is no node type", quote(name)),
                    fmt::format("choose from {}", fmt::join(names, ", ")));
}

void connect(Rows& rows, const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  const RowsConfig& config = rows.source.config();
  for (const auto& [column, name] : config.nodes) rows.node_types.push_back(find_type(graph, config, name));
  const std::set<std::size_t> types(rows.node_types.begin(), rows.node_types.end());
  if (types.size() > 2)
    throw ConfigError(config.origin.of("nodes"), "data.rows.nodes names more than two types of node",
                      "make the other columns categories");
  rows.node_ids.resize(graph.types().size());
  for (const std::size_t type : types) {
    for (NodeId node = 0; node < graph.types()[type].count; ++node)
      rows.node_ids[type].add(dataset.ids[type][node]);
  }
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    const Relation& ends = graph.relations()[relation];
    for (std::size_t source = 0; source < rows.node_types.size(); ++source) {
      for (std::size_t target = 0; target < rows.node_types.size(); ++target) {
        if (source != target && ends.source_type == rows.node_types[source] &&
            ends.target_type == rows.node_types[target])
          rows.edges.push_back({relation, source, target});
      }
    }
  }
}

void mark_held_out(const Rows& rows, const Graph& graph, const RowChunk& chunk,
                   std::span<std::uint8_t> kept) {
  const auto node_of = [&](std::size_t column, std::size_t row) {
    return find_id(rows.node_ids[rows.node_types[column]],
                   chunk.block.texts(chunk.columns.nodes[column])[row]);
  };
  for (const auto& [relation, source_column, target_column] : rows.edges) {
    const Adjacency adjacency = graph.adjacency(relation);
    for (std::size_t row = 0; row < chunk.sides.size(); ++row) {
      if (chunk.sides[row] != Split::val && chunk.sides[row] != Split::test) continue;
      const NodeId target = node_of(target_column, row);
      if (target == kNoValue) continue;
      for (auto [edge, end] = adjacency.find(node_of(source_column, row), target); edge < end; ++edge)
        std::atomic_ref(kept[edge]).store(0, std::memory_order_relaxed);
    }
  }
}

// Calls `visit(edge, key)` for each edge that could be a row's own.
void for_each_row_edge(const Rows& rows, const Dataset& dataset,
                       FunctionRef<void(EdgeOffset, std::int64_t)> visit) {
  const Graph& graph = dataset.graph;
  for (const RowEdge& own : rows.edges) {
    const Adjacency adjacency = graph.adjacency(own.relation);
    const EdgeKeys key_of(dataset, own.relation, own.relation);
    for (NodeId node = 0; node < graph.types()[graph.relations()[own.relation].target_type].count; ++node) {
      for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge)
        visit(edge, key_of(adjacency.sources[edge], node));
    }
  }
}

// Scores hide the edges of the rows that they are of. Predictions hide those that training hid, and so do not
// depend on which rows are asked about; but a new row must not see the features of its own edge.
Graph without_held_out(Rows& rows, const Dataset& dataset, const TaskRequest& request) {
  const Graph& graph = dataset.graph;
  Array<std::uint8_t> kept(graph.edge_count());
  std::ranges::fill(kept, 1);
  const auto hide_own_edges = [&] {
    parallel_for(rows.survey.pieces.size(), [&](std::size_t at) {
      const RowPiece& piece = rows.survey.pieces[at];
      if (piece.on(Split::val) + piece.on(Split::test) > 0)
        rows.source.scan(piece, [&](const RowChunk& chunk) { mark_held_out(rows, graph, chunk, kept); });
    });
  };
  if (request.predicts && request.trained_on != nullptr) {
    for_each_row_edge(rows, dataset, [&](EdgeOffset edge, std::int64_t key) {
      if (std::ranges::binary_search(request.trained_on->hidden_edges, key)) kept[edge] = 0;
    });
    const auto has_features = [&](const RowEdge& edge) {
      return !dataset.edge_features.empty() && dataset.edge_features[edge.relation].width() > 0;
    };
    if (std::ranges::any_of(rows.edges, has_features)) hide_own_edges();
  } else if (!request.examples_are_new) {
    hide_own_edges();
    for_each_row_edge(rows, dataset, [&](EdgeOffset edge, std::int64_t key) {
      if (kept[edge] == 0) rows.hidden_edges.push_back(key);
    });
    std::ranges::sort(rows.hidden_edges);
    rows.hidden_edges.resize(rows.hidden_edges.size() - std::ranges::unique(rows.hidden_edges).size());
  }
  Graph rest = keep_edges(graph, kept);
  if (rest.edge_count() < graph.edge_count())
    spdlog::info("{} edges join the nodes of held-out rows, and pass no messages",
                 graph.edge_count() - rest.edge_count());
  return rest;
}

// Ids that are spelled in another way than the graph's would otherwise go unnoticed.
void warn_of_unknown_nodes(const Rows& rows) {
  const RowPiece& piece = rows.survey.pieces.front();
  std::vector<std::size_t> unknown(rows.node_types.size());
  std::size_t count = 0;
  rows.source.scan(piece, [&](const RowChunk& chunk) {
    count += chunk.block.size();
    for (std::size_t at = 0; at < unknown.size(); ++at) {
      for (const std::string_view id : chunk.block.texts(chunk.columns.nodes[at]))
        unknown[at] += find_id(rows.node_ids[rows.node_types[at]], id) == kNoValue ? 1 : 0;
    }
  });
  for (std::size_t at = 0; at < unknown.size(); ++at) {
    if (unknown[at] > 0)
      spdlog::warn(
          "{}: in {} of the first {} rows, {} names no node of the graph, which gives a vector of zeros",
          rows.source.path(piece.file).string(), unknown[at], count,
          quote(rows.source.config().nodes[at].first));
  }
}

// Of the first held-out rows.
void warn_if_unlike_training(const Rows& rows) {
  for (const RowPiece& piece : rows.survey.pieces) {
    for (const Split side : {Split::test, Split::val}) {
      if (piece.on(side) == 0) continue;
      std::vector<UnseenValues> unseen(rows.transforms.size());
      EncodedRows first = rows.read(piece, side, unseen);
      warn_of_columns({rows.dense_width(), std::move(first.dense)}, rows.encoding());
      for (std::size_t at = 0; at < unseen.size(); ++at)
        unseen[at].warn(rows.source.path(piece.file).string(),
                        "column " + quote(rows.source.feature_names()[at]), first.count);
      return;
    }
  }
}

}  // namespace

Dataset load_row_graph(const TaskRequest& request) {
  const DataRequest& data = request.data;
  if (data.use.saved != nullptr && !data.use.saved->own)
    throw DataError({data.use.saved->file}, "this model was not trained on streamed rows",
                    "remove data.rows");
  if (!data.has_graph()) {
    Encoding encoding;
    encoding.types.resize(1);
    return {.graph = Graph({{"node", 0}}, {{"edge"}}, Array<EdgeOffset>(1), {}),
            .features = std::vector<NodeFeatures>(1),
            .encoding = encoding,
            .ids = std::vector<NodeIds>(1)};
  }
  std::optional<Encoding> saved;
  if (const Encoding* whole = data.use.saved)
    saved = {.types = whole->types,
             .relations = whole->relations,
             .target = whole->target,
             .file = whole->file,
             .readings = whole->readings,
             .format = whole->format,
             .edges = whole->edges};
  if (saved)
    std::erase_if(saved->readings, [](const auto& entry) { return entry.first.starts_with("data.rows."); });
  const DataUse use = {.saved = saved ? &*saved : nullptr,
                       .needs_labels = false,
                       .labels_nodes = false,
                       .draws_by_weight = data.use.draws_by_weight,
                       .checks_features = data.use.checks_features};
  return import_cached({data.graph(), use}, request.check).dataset;
}

Rows load_rows(Dataset& dataset, const TaskRequest& request) {
  DataRequest data = request.data;
  data.use.needs_labels = !request.predicts;
  if (request.examples_are_new) data.split = SplitConfig{0, 0};
  const std::uint64_t seed = request.seed;
  RowSource source(data, seed);
  std::filesystem::path entry;
  RowSurvey survey = survey_rows_cached(source, data, seed, entry);
  Rows rows(std::move(source), std::move(survey));
  rows.cache_entry = entry;
  if (rows.count(Split::none) > 0)
    spdlog::warn("{} rows are left out for having no label{}", rows.count(Split::none),
                 rows.source.config().where.empty() ? "" : ", or by data.rows.where");

  if (data.has_graph()) {
    connect(rows, dataset);
    warn_of_unknown_nodes(rows);
    dataset.labelled_type = rows.node_types.back();
    if (!rows.edges.empty()) dataset.graph = without_held_out(rows, dataset, request);
  }
  if (request.trained_on != nullptr && !request.examples_are_new) leave_out_rows(rows, *request.trained_on);
  if (data.use.saved != nullptr) warn_if_unlike_training(rows);
  const Encoding& fitted = rows.survey.encoding;
  Encoding& encoding = dataset.encoding;
  encoding.classes = dataset.classes = fitted.classes;
  if (data.use.saved == nullptr) warn_of_lookalikes(dataset.classes, "data.rows", "the labels");
  encoding.label_kind = dataset.targets.kind = fitted.label_kind;
  encoding.scale = dataset.targets.scale = fitted.scale;
  encoding.own = fitted.own;
  encoding.format = fitted.format;
  encoding.readings.insert(rows.source.readings().choices().begin(), rows.source.readings().choices().end());
  return rows;
}

}  // namespace gnntrain
