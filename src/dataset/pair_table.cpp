#include "dataset/pair_table.h"

#include <span>
#include <string>

#include "dataset/edge_table.h"
#include "dataset/open_table.h"
#include "dataset/table_schema.h"

namespace gnntrain {
namespace {

StringIndex index_of(const Dataset& dataset, std::size_t type) {
  StringIndex ids;
  for (NodeId node = 0; node < dataset.graph.types()[type].count; ++node) ids.add(dataset.ids[type][node]);
  return ids;
}

// Takes the names that the edge table's ends have, if the pairs' header has both.
void prefer_edge_columns(EdgeTableConfig& pairs, const DataConfig& data, const std::string& relation) {
  if (data.path || pairs.origin.has("source") || pairs.origin.has("target") || pairs.format.header == false)
    return;
  for (const TableSchema::Edges& edges : schema_of(data).edges) {
    const auto* source = std::get_if<std::string>(&edges.config->source);
    const auto* target = std::get_if<std::string>(&edges.config->target);
    if (edges.relation.name != relation || source == nullptr || target == nullptr) continue;
    const auto table =
        open_table(pairs, {"data.pairs", {}, [](std::span<const TextRow>) { return FirstRow::header; }});
    if (!table->find(*source) || !table->find(*target)) return;
    pairs.source = *source;
    pairs.target = *target;
  }
}

}  // namespace

EdgeList read_pairs(const DataConfig& data, const Dataset& dataset) {
  const Links& links = *dataset.links;
  EdgeTableConfig config = static_cast<const EdgeTableConfig&>(data.pairs.value());
  prefer_edge_columns(config, data, dataset.graph.relations()[links.relation].name);
  StringIndex sources = index_of(dataset, links.source_type);
  if (links.is_within_type()) return read_edge_table(config, sources, "data.pairs");
  StringIndex targets = index_of(dataset, links.target_type);
  return read_edge_table(config, {sources}, {targets}, "data.pairs");
}

}  // namespace gnntrain
