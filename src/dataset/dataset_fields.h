// Names every value of a Dataset, but for its encoding, to a PackWriter, a PackReader or anything with their
// members. Each struct is taken apart by a structured binding, so a member that is added to it cannot be
// forgotten here.
#pragma once

#include <type_traits>
#include <utility>

#include "graph/graph.h"

namespace gnntrain {

template <class Pack, class... Values>
void pack_values(Pack& pack, Values&... values) {
  (pack.value(values), ...);
}

template <class Pack, class AnyGraph>
void pack_graph(Pack& pack, AnyGraph& graph) {
  // NOLINTBEGIN(performance-unnecessary-copy-initialization): a reader fills them.
  std::vector<NodeType> types = graph.types();
  std::vector<Relation> relations = graph.relations();
  // NOLINTEND(performance-unnecessary-copy-initialization)
  SharedArray<EdgeOffset> offsets = graph.offsets();
  SharedArray<NodeId> sources = graph.sources();
  SharedArray<float> weights = graph.weights();
  SharedArray<Time> times = graph.times();
  SharedArray<EdgeId> ids = graph.ids();
  pack.each(types, [&](auto& type) {
    auto& [name, count] = type;
    pack_values(pack, name, count);
  });
  pack.each(relations, [&](auto& relation) {
    auto& [name, source_type, target_type] = relation;
    pack_values(pack, name, source_type, target_type);
  });
  pack_values(pack, offsets, sources, weights, times, ids);
  if constexpr (!std::is_const_v<AnyGraph>)
    graph = {std::move(types),   std::move(relations), std::move(offsets), std::move(sources),
             std::move(weights), std::move(times),     std::move(ids)};
}

template <class Pack, class Features>
void pack_features(Pack& pack, Features& features) {
  auto& [dense, sparse, embedding] = features;
  auto& [dense_width, floats, halves] = dense;
  auto& [sparse_width, offsets, columns, values] = sparse;
  pack_values(pack, dense_width, floats, halves, sparse_width, offsets, columns, values, embedding);
}

template <class Pack, class AnyTimedData>
void pack_timed(Pack& pack, AnyTimedData& timed) {
  auto& [node_times, examples, events, held_out_from] = timed;
  auto& [types, nodes, times, ids, names, features] = examples;
  auto& [id_bytes, id_ends] = ids;
  auto& [owner_type, item_type, offsets, event_times, counts, numbers, items, first, last, grain] = events;
  const auto pack_one = [&](auto& value) { pack.value(value); };
  pack.each(node_times, pack_one);
  pack.each(types, pack_one);
  pack.each(nodes, pack_one);
  pack.each(names, [&](auto& own) { pack_values(pack, own.bytes, own.ends); });
  pack_features(pack, features);
  pack_values(pack, held_out_from, times, id_bytes, id_ends, owner_type, item_type, offsets, event_times,
              counts, numbers, items, first, last, grain);
}

template <class Pack, class AnyLinks>
void pack_links(Pack& pack, AnyLinks& links) {
  auto& [sources, targets, times, sides, metric, negatives] = links;
  pack_values(pack, sources, targets, times, sides, metric);
  for (auto& [negative_sources, negative_targets] : negatives)
    pack_values(pack, negative_sources, negative_targets);
}

template <class Pack, class AnyGraphs>
void pack_whole_graphs(Pack& pack, AnyGraphs& graphs) {
  auto& [members, ids, features] = graphs;
  pack.each(members, [&](auto& own) { pack_values(pack, own.offsets, own.nodes); });
  pack_values(pack, ids.bytes, ids.ends);
  pack_features(pack, features);
}

template <class Pack, class AnyDataset>
void pack_dataset(Pack& pack, AnyDataset& dataset) {
  auto& [graph, features, labelled_type, labels, classes, split, encoding, ids, targets, pca, shards, files,
         time_unit, timed, links, edge_features, graphs] = dataset;
  auto& [is_date, digits] = time_unit;
  auto& [kind, flags, numbers, scale] = targets;  // `scale`, `pca` and `shards` are set after the import.
  auto& [train, val, test] = split;
  pack_graph(pack, graph);
  pack_timed(pack, timed);
  pack_links(pack, links);
  pack_whole_graphs(pack, graphs);
  // The ages are set after the import.
  pack.each(edge_features, [&](auto& own) { pack_features(pack, own.values); });
  pack.each(features, [&](auto& own) { pack_features(pack, own); });
  pack.each(ids, [&](auto& own) {
    auto& [bytes, ends] = own;
    pack_values(pack, bytes, ends);
  });
  pack.each(classes, [&](auto& name) { pack.value(name); });
  pack.each(files, [&](auto& name) { pack.value(name); });
  pack_values(pack, labelled_type, labels, train, val, test, kind, flags, numbers, is_date, digits);
}

}  // namespace gnntrain
