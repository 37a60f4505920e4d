// The kind of task on whole graphs: the settings that fit it, and its defaults.
#include <fmt/core.h>

#include "base/error.h"
#include "dataset/table_schema.h"
#include "task/graphs/graph_task.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

void refuse_key(bool is_wrong, const config::Origin& origin, const std::string& section, const char* key,
                const char* cause, const char* fix) {
  if (is_wrong) throw ConfigError(origin.of(key), fmt::format("{}.{} {}", section, key, cause), fix);
}

void check_graph_tables(const DataConfig& data) {
  const TableSchema schema = schema_of(data);
  const bool are_ids_within = schema.has_ids_within_graphs();
  for (const auto& [name, section, nodes] : schema.nodes) {
    refuse_key(!nodes->graph && (!nodes->path.empty() || !are_ids_within), nodes->origin, section, "graph",
               "is not set",
               "name the column that says which graph each node is in; without a table of nodes, the edge "
               "table's `graph` does");
    refuse_key(!nodes->label.empty() || nodes->split, nodes->origin, section,
               nodes->split ? "split" : "label", "is set, but the examples are whole graphs",
               "set it in data.graphs instead");
    refuse_key(nodes->embedding.value_or(0) > 0, nodes->origin, section, "embedding",
               "asks for a learned vector of each node, which no other graph could use", "remove it");
    refuse_key(are_ids_within && (!nodes->foreign_keys.empty() || !nodes->join.empty() ||
                                  nodes->unknown_nodes == UnknownNodes::add),
               nodes->origin, section, nodes->join.empty() ? "foreign_keys" : "join",
               "matches nodes by id, but each graph numbers them anew",
               "give the nodes ids that no two graphs share");
  }
  for (const TableSchema::Edges& edges : schema.edges) {
    const EdgeTableConfig& table = *edges.config;
    refuse_key(are_ids_within && !table.graph, table.origin, edges.section, "graph",
               "is not set, though another edge table's is", "set it on all or on none");
    refuse_key(!are_ids_within && table.unknown_nodes == UnknownNodes::add, table.origin, edges.section,
               "unknown_nodes", "would add nodes that are in no graph", "set it to error or drop");
  }
}

void configure_graphs(TaskConfig& /*task*/, DataConfig& data, ModelConfig& /*model*/) {
  refuse_key(data.path && data.graphs, data.origin, "data", "graphs", "is set, and so is data.path",
             "keep either data.path, or the tables");
  refuse_key(data.split && data.split->by == SplitBy::time, data.origin, "data", "split.by",
             "is time, but whole graphs have no times",
             "mark the sides in a column, and name that in data.graphs.split");
  if (data.path || !data.has_graph()) return;
  refuse_key(!data.graphs || data.graphs->label.empty(), data.origin, "data",
             data.graphs ? "graphs.label" : "graphs", "is not set",
             "name a table with a row for each graph, and its column of labels: data.graphs: {path: FILE, "
             "label: COLUMN}");
  check_graph_tables(data);
}

void choose_graph_defaults(const TaskSettings& settings) {
  const auto& [data, task, model, sampler, train, eval] = settings;
  const auto takes_all = [](const std::vector<Fanout>& fanout) {
    return std::ranges::count(fanout, Fanout()) == std::ssize(fanout);
  };
  constexpr const char* kCause = "draws some neighbours, but a whole graph uses them all";
  refuse_key(sampler.origin.has("fanout") && !takes_all(sampler.fanout), sampler.origin, "sampler", "fanout",
             kCause, "remove it");
  refuse_key(!sampler.edge_types.empty(), sampler.origin, "sampler", "edge_types", kCause, "remove it");
  refuse_key(!eval.is_exact(), eval.origin, "eval", "fanout", kCause, "remove it");
  if (!sampler.origin.is_list("fanout")) unless_set(model.origin, "layers", model.layers, 3U);
  unless_set(sampler.origin, "fanout", sampler.fanout, std::vector{Fanout()});

  unless_set(model.origin, "type", model.type, ModelType::gin);
  unless_set(model.origin, "hidden", model.hidden, 64U);
  unless_set(model.origin, "norm", model.norm, Norm::batch);
  unless_set(model.origin, "residual", model.residual, true);
  unless_set(model.origin, "pool", model.pool, Reduction::sum);
  unless_set(model.origin, "dropout", model.dropout, 0.1);
  unless_set(train.origin, "epochs", train.epochs, 50U);
  train.follows_data = !train.origin.has("epochs");
  train.fewest_steps = 4000;
  train.most_epochs = 150;
  unless_set(train.origin, "batch_size", train.batch_size, 32U);
  unless_set(train.origin, "lr_schedule", train.lr_schedule, RateDecay::cosine);
}

void ask_for_graphs(TaskRequest& request) {
  request.data.use.whole_graphs = request.data.use.needs_labels = true;
}

std::unique_ptr<Task> load_graph_task(const TaskRequest& request) {
  Dataset dataset = import_cached(request.data, request.check).dataset;
  complete_labels(dataset, request, "graph", [&](NodeId graph) { return dataset.graphs.ids[graph]; });
  return make_graph_task(request, std::move(dataset));
}

}  // namespace

extern const TaskKind graphs_task = {
    .types = {{"graph_classification", {config::Need::classification, config::Need::whole_graphs}},
              {"graph_regression", {config::Need::regression, config::Need::whole_graphs}}},
    .summary =
        "`graph_classification` and `graph_regression` learn the same for each of many graphs, from "
        "data.graphs or from a "
        "folder in the TU or OGB layout.",
    .own_key = [](const DataConfig& data) { return data.graphs ? "graphs" : nullptr; },
    .implied_type = [](const DataConfig&) -> std::string_view { return "graph_classification"; },
    .configure = configure_graphs,
    .choose_defaults = choose_graph_defaults,
    .ask_for_data = ask_for_graphs,
    .load = load_graph_task};

}  // namespace gnntrain
