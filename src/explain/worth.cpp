// What each column and edge type is worth to the metric of validation.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "dataset/table_schema.h"
#include "explain/explanations.h"
#include "task/assessment.h"

namespace gnntrain {
namespace {

// For each relation, the name of the one that it is the added reverse of, or else its own.
std::vector<std::string> original_names(const Graph& graph, const DataConfig& data) {
  std::map<std::string, std::string> originals;
  for (const Relation& relation : graph.relations()) originals[reverse_name(relation.name)] = relation.name;
  if (!data.path && data.has_graph()) {
    for (const TableSchema::Edges& edges : schema_of(data).edges) {
      if (edges.reverse) originals[*edges.reverse] = edges.relation.name;
    }
  }
  std::vector<std::string> names;
  for (const Relation& relation : graph.relations())
    names.push_back(originals.contains(relation.name) ? originals[relation.name] : relation.name);
  return names;
}

std::vector<std::uint8_t> all_but(const Graph& graph, std::span<const std::string> names,
                                  const std::string& name) {
  std::vector<std::uint8_t> kept(graph.edge_count(), 1);
  for (std::size_t relation = 0; relation < names.size(); ++relation) {
    const Adjacency adjacency = graph.adjacency(relation);
    const std::size_t targets = graph.types()[graph.relations()[relation].target_type].count;
    for (NodeId node = 0; names[relation] == name && node < targets; ++node)
      std::fill(kept.data() + adjacency.bounds(node)[0], kept.data() + adjacency.bounds(node)[1], 0);
  }
  return kept;
}

}  // namespace

RunExplanation explain_run(ChangedInputs& inputs, const Decision& decision) {
  const Task& task = inputs.task();
  const Experiment& experiment = inputs.experiment();
  if (task.count(Split::val) == 0)
    throw ConfigError("explain measures on validation, and this run has none",
                      "hold out some examples with data.split, or explain one of them with --id");
  Scores scores;
  const auto validate = [&](Predictor& predictor) {
    scores = decided(task.evaluator(predictor, Split::val, 0)(), decision).value();
  };
  inputs.as_they_are(validate);
  const Scores whole = scores;
  const Metric metric = metric_to_compare(experiment.task.metric.value(), task.problem(), whole);
  RunExplanation explanation = {metric, whole[metric].value_or(std::nan(""))};
  const auto note = [&](const std::string& name, std::vector<InputWorth>& list) {
    if (const std::optional<Gain> fall = gain_of(whole, scores, metric, task.seed()))
      list.push_back({name, *fall});
  };

  const Graph& graph = task.dataset().graph;
  const std::vector<std::string> names = original_names(graph, experiment.data);
  // The counts of model.overlap do not follow the edges here: validation keeps the links of training.
  const bool reads_edges = experiment.model.hops() > 0 || experiment.model.history;
  for (const InputColumn& column : list_columns(task.dataset(), experiment.model)) {
    if (column.of == InputColumn::Of::edges && !reads_edges) continue;
    const RandomKey stream = random_stream(task.seed(), Purpose::bootstrap, 1 + explanation.columns.size());
    inputs.with_column(column, {.shuffle = stream}, validate);
    note(column.name, explanation.columns);
  }
  for (std::size_t relation = 0; relation < names.size() && reads_edges; ++relation) {
    if (names[relation] != graph.relations()[relation].name) continue;
    inputs.with_edges(all_but(graph, names, names[relation]), validate);
    note(names[relation], explanation.edge_types);
  }
  for (std::vector<InputWorth>* list : {&explanation.columns, &explanation.edge_types})
    std::ranges::stable_sort(*list, std::greater(), [](const InputWorth& each) { return each.fall.value; });
  return explanation;
}

}  // namespace gnntrain
