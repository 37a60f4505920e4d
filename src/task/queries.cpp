#include "task/queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "dataset/table_schema.h"
#include "io/cell_text.h"
#include "table/values.h"
#include "task/task.h"

namespace gnntrain {

std::vector<NodeId> examples_of(std::span<const Pick> picks) {
  std::vector<NodeId> examples(picks.size());
  std::ranges::transform(picks, examples.begin(), &Pick::example);
  return examples;
}

void allow_only(const Query& query, std::initializer_list<std::string_view> taken) {
  const auto refuse = [&](const std::optional<std::string>& part, const char* name, const char* purpose) {
    if (part && std::ranges::count(taken, name) == 0)
      throw ConfigError(fmt::format("`{}` is for {}", name, purpose), "leave it out");
  };
  refuse(query.at, "at", "forecasts, and for rows and nodes with times");
  refuse(query.target, "target", "a model that scores pairs of nodes");
  refuse(query.type, "type", "the embeddings of nodes");
}

IdIndex::IdIndex(std::size_t count, const char* noun, FunctionRef<std::string(NodeId)> id_of)
    : noun_(noun), next_(count, kNoNode) {
  for (NodeId example = low_word(count); example-- > 0;) {
    const std::string id = id_of(example);
    if (id.empty()) continue;
    const std::uint32_t number = ids_.add(id);
    first_.resize(ids_.size(), kNoNode);
    next_[example] = std::exchange(first_[number], example);
  }
}

std::vector<NodeId> IdIndex::all(const std::string& id) const {
  std::vector<NodeId> examples;
  const std::uint32_t number = find_id(ids_, id);
  for (NodeId example = number == StringIndex::kAbsent ? kNoNode : first_[number]; example != kNoNode;
       example = next_[example])
    examples.push_back(example);
  return examples;
}

NodeId IdIndex::find(const std::string& id) const {
  if (const std::uint32_t number = find_id(ids_, id); number != StringIndex::kAbsent) return first_[number];
  throw DataError(fmt::format("no {} has the id {}", noun_, quote(id)),
                  "give an id that `gnntrain predict` writes; for a new one, name the new tables too");
}

IdIndex index_nodes(const Task& task, std::size_t type) {
  const Dataset& dataset = task.dataset();
  const std::vector<NodeType>& types = dataset.graph.types();
  return {types[type].count, types.size() > 1 ? types[type].name.c_str() : "node",
          [&](NodeId node) { return dataset.ids[type][node]; }};
}

std::vector<std::string> id_columns_of(const DataConfig& data, const std::string& type) {
  if (data.path || !data.has_graph()) return {};
  const TableSchema schema = schema_of(data);
  std::vector<std::string> names = {type, type + "_id"};
  const auto add = [&](std::size_t owner, const std::optional<config::NameOrIndex>& column) {
    if (schema.nodes[owner].name == type && column && std::holds_alternative<std::string>(*column))
      names.push_back(std::get<std::string>(*column));
  };
  for (std::size_t owner = 0; owner < schema.nodes.size(); ++owner)
    add(owner, schema.nodes[owner].config->id);
  for (const TableSchema::Edges& edges : schema.edges) {
    if (!edges.is_foreign_key) add(edges.relation.source_type, edges.config->source);
  }
  return names;
}

Responder node_responder(const Task& task, Predictor& predictor, const DataConfig& data) {
  const std::vector<std::size_t> types = predicted_types(task);
  const auto indexes = std::make_shared<std::vector<IdIndex>>();
  for (const std::size_t type : types) indexes->push_back(index_nodes(task, type));
  const std::vector<NodeType>& all = task.dataset().graph.types();
  const auto find = [&all, types, indexes](const Query& query) -> Pick {
    allow_only(query, {"type"});
    std::vector<Pick> found;
    for (std::size_t at = 0; at < types.size(); ++at) {
      if (query.type && query.type != all[types[at]].name) continue;
      for (const NodeId node : (*indexes)[at].all(query.id)) found.push_back({node, types[at]});
    }
    if (found.size() > 1)
      throw DataError(fmt::format("{} is the id of a {} and of a {}", quote(query.id),
                                  all[found[0].type].name, all[found[1].type].name),
                      R"(say which, in a line such as {"id": "7", "type": "user"})");
    if (found.empty() && query.type)
      throw DataError(fmt::format("no {} has the id {}", quote(*query.type), quote(query.id)),
                      "give an id and a type that `gnntrain predict` writes");
    return found.empty() ? Pick{indexes->front().find(query.id)} : found[0];
  };
  const auto write = [&task, &predictor](std::span<const Pick> picks, const PredictionOptions& options) {
    std::vector<NodeRun> runs;
    for (const Pick& pick : picks) {
      if (runs.empty() || runs.back().type != pick.type) runs.push_back({pick.type});
      runs.back().nodes.push_back(pick.example);
    }
    return write_node_outputs(task, predictor, runs, options);
  };
  return {types.size() == 1 ? id_columns_of(data, all[types[0]].name) : std::vector<std::string>(), find,
          write};
}

}  // namespace gnntrain
