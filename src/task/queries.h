// Asking a saved model about single examples, by the ids that `predict` writes.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "graph/graph.h"
#include "table/string_index.h"

namespace gnntrain {

struct DataConfig;
struct PredictionOptions;
class Predictor;
class Task;

struct Query {
  std::string id;
  std::optional<std::string> at;      // The time to predict as of.
  std::optional<std::string> target;  // The other node of a pair.
  std::optional<std::string> type;    // Of a node whose embedding is wanted.
};

// What a query has been found to mean.
struct Pick {
  NodeId example = 0;
  std::size_t type = 0;
  Time time = kNever;
  std::optional<NodeId> target;
};

std::vector<NodeId> examples_of(std::span<const Pick> picks);

// Predicts for some examples at a time, and computes only what those need. Their scores are the ones that
// predicting for all would give.
struct Responder {
  // What a table may call its column of ids, beside `id`.
  std::vector<std::string> id_columns;
  // Throws DataError or ConfigError for a query that names nothing, or asks what this model cannot say.
  std::function<Pick(const Query&)> find;
  // As Task::predict, with the picks in this order.
  std::function<std::string(std::span<const Pick>, const PredictionOptions&)> write;
  bool ranks = false;  // A pick without a target has a row for each of its best.
};

// Throws ConfigError if the query has a part beside its id that is not among `taken`.
void allow_only(const Query& query, std::initializer_list<std::string_view> taken);

// Finds examples by their ids.
class IdIndex {
 public:
  // An example with an empty id is left out.
  IdIndex(std::size_t count, const char* noun, FunctionRef<std::string(NodeId)> id_of);

  // In their order.
  std::vector<NodeId> all(const std::string& id) const;
  // The first. Throws DataError if there is none.
  NodeId find(const std::string& id) const;

 private:
  const char* noun_;
  StringIndex ids_;
  std::vector<NodeId> first_;  // For each of `ids_`.
  std::vector<NodeId> next_;   // For each example, the next with its id.
};

IdIndex index_nodes(const Task& task, std::size_t type);

// The names that the config's tables have for the ids of a type of node.
std::vector<std::string> id_columns_of(const DataConfig& data, const std::string& type);

// For what `write_node_outputs` writes. The references must outlive it.
Responder node_responder(const Task& task, Predictor& predictor, const DataConfig& data);

}  // namespace gnntrain
