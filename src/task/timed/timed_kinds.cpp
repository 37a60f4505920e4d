// The kinds of task whose examples have times, and their settings.
#include <fmt/core.h>

#include <algorithm>

#include "dataset/table_schema.h"
#include "task/rows/row_task.h"
#include "task/timed/timed_task.h"

namespace gnntrain {

namespace {

using config::Need;

std::string_view type_for(const DataConfig& data) {
  if (!data.forecast || data.forecast->gives_classes()) return "row_classification";
  return data.forecast->ranks() ? "row_ranking" : "row_regression";
}

const char* timed_key(const DataConfig& data) {
  return data.forecast ? "forecast" : data.rows && data.rows->time ? "rows" : nullptr;
}

// The labelled table, if it has times.
std::optional<TableSchema::Nodes> timed_target(const DataConfig& data, const TaskConfig& task) {
  if (data.path || !data.has_graph()) return std::nullopt;
  for (const TableSchema::Nodes& nodes : schema_of(data).nodes) {
    if (nodes.config->time && !nodes.config->label.empty() &&
        (!task.target || nodes.name == task.target || data.nodes))
      return nodes;
  }
  return std::nullopt;
}

void refuse_data_key(const DataConfig& data, bool is_wrong, const char* key, const char* cause,
                     const char* fix) {
  if (is_wrong) throw ConfigError(data.origin.of(key), cause, fix);
}

// What is fitted on all rows would know the future.
void check_timed_graph(const DataConfig& data) {
  refuse_data_key(data, data.path.has_value(), "path",
                  "examples with times need tables, and data.path names a layout",
                  "list the tables in data.node_types and data.edge_types");
  refuse_data_key(data, data.pca.has_value(), "pca", "data.pca would be fitted on later rows too",
                  "remove it");
  if (data.normalize != Normalize::standard || !data.has_graph()) return;
  for (const TableSchema::Nodes& nodes : schema_of(data).nodes)
    refuse_data_key(data, nodes.config->time && nodes.config->feature_file, "normalize",
                    "a timed table's feature_file would be standardised on later rows too",
                    "set data.normalize to row or none");
}

void split_by_time_unless_told(DataConfig& data, bool has_own_split) {
  if (!data.split && !has_own_split) data.split = SplitConfig{.train = 0.7, .val = 0.15};
  if (data.split && !data.split->index && !data.origin.has("split.by")) data.split->by = SplitBy::time;
}

void configure_forecast(TaskConfig& task, const DataConfig& data) {
  refuse_data_key(data, data.rows.has_value(), "rows", "both data.rows and data.forecast are set",
                  "keep the one that has the examples");
  refuse_data_key(data, data.split.has_value(), "split", "a forecast has a split of its own",
                  "remove data.split; data.forecast.test_at moves the test");
  if (task.type != type_for(data))
    throw ConfigError(task.origin.of("type"),
                      fmt::format("data.forecast.aggregate makes the task {}", type_for(data)),
                      "remove task.type");
  if (data.forecast->gives_classes() && !task.positive_class) task.positive_class = "1";
  if (data.forecast->ranks() && task.metric)
    check_metric(*task.metric, Problem::ranking, "task.metric", task.origin.of("metric"));
}

void configure_timed(TaskConfig& task, DataConfig& data, ModelConfig& model) {
  check_timed_graph(data);
  if (data.forecast) return configure_forecast(task, data);
  if (task.meets(Need::ranking))
    throw ConfigError(task.origin.of("type"), "row_ranking needs data.forecast",
                      "set it, with the aggregate `distinct`");
  RowsConfig& rows = data.rows.value();
  fill_defaults(rows);
  check_rows_config(task, data, model);
  refuse_data_key(data, rows.group.has_value(), "rows.group",
                  "data.rows.group does not apply to rows with times", "remove it");
  split_by_time_unless_told(data, rows.split || rows.path.empty());
}

void configure_timed_nodes(TaskConfig& task, DataConfig& data, ModelConfig& /*model*/) {
  check_timed_graph(data);
  split_by_time_unless_told(data, timed_target(data, task).value().config->split.has_value());
}

bool check_timed_options(const PredictionOptions& options, std::vector<std::string>& overrides) {
  if (options.embeddings)
    throw ConfigError("--embeddings gives each node one vector, but this model's change with time",
                      "leave it out");
  return isolate_new_rows(options, overrides);
}

TaskRequest as_of(TaskRequest request) {
  request.data.use.as_of = true;
  request.data.use.needs_labels = !request.predicts;
  return request;
}

std::unique_ptr<Task> load_timed_task(const TaskRequest& given) {
  const TaskRequest request = as_of(given);
  Dataset dataset = import_cached(request.data, request.check).dataset;
  return (request.config.meets(Need::ranking) ? make_ranking_task : make_labelled_task)(request,
                                                                                        std::move(dataset));
}

std::string prepare_timed(const TaskRequest& request) { return prepare_graph(as_of(request)); }

}  // namespace

extern const TaskKind timed_task = {
    .types = {{"row_classification", {Need::classification, Need::times, Need::perceptron, Need::wide_deep}},
              {"row_regression", {Need::regression, Need::times, Need::perceptron, Need::wide_deep}},
              {"row_ranking", {Need::ranking, Need::times, Need::perceptron}}},
    .summary =
        "With data.forecast, its aggregate decides between those two and `row_ranking`, which learns which "
        "nodes come next.",
    .makes_examples = [](const DataConfig& data) { return data.forecast.has_value(); },
    .own_key = timed_key,
    .implied_type = type_for,
    .serves = [](const DataConfig& data, const TaskConfig&) { return timed_key(data) != nullptr; },
    .configure = configure_timed,
    .choose_defaults = use_timed_recipe,
    .before_predicting = check_timed_options,
    .load = load_timed_task,
    .prepare = prepare_timed};

extern const TaskKind timed_nodes_task = {
    .types = {{"node_classification",
               {Need::classification, Need::nodes_or_links, Need::times, Need::perceptron}},
              {"node_regression", {Need::regression, Need::nodes_or_links, Need::times, Need::perceptron}}},
    .labels_nodes = true,
    .serves = [](const DataConfig& data,
                 const TaskConfig& task) { return timed_target(data, task).has_value(); },
    .configure = configure_timed_nodes,
    .choose_defaults = use_timed_recipe,
    .before_predicting = check_timed_options,
    .load = load_timed_task,
    .prepare = prepare_timed};

}  // namespace gnntrain
