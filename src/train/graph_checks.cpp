#include "train/graph_checks.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "task/link_examples.h"
#include "train/training_batches.h"

namespace gnntrain {
namespace {

constexpr const char* kDirection =
    "messages flow from source to target, and data.undirected adds the reverse edges";

void check_relation_names(const SamplerConfig& sampler, const Graph& graph) {
  std::vector<std::string> names;
  for (const Relation& relation : graph.relations()) names.push_back(relation.name);
  for (const auto& [name, own] : sampler.edge_types) {
    if (graph.is_plain()) {
      throw ConfigError(own.origin.of("fanout"),
                        "sampler.edge_types is set, but the graph has one type of edge",
                        "set sampler.fanout instead");
    }
    if (std::ranges::find(names, name) != names.end()) continue;
    throw ConfigError(own.origin.of("fanout"), fmt::format("the graph has no edge type '{}'", name),
                      fmt::format("choose from {}", fmt::join(names, ", ")));
  }
}

bool reaches_training_node(const Dataset& dataset, std::size_t relation) {
  if (dataset.graph.relations()[relation].target_type != dataset.labelled_type) return false;
  const Adjacency adjacency = dataset.graph.adjacency(relation);
  return std::ranges::any_of(dataset.split.train, [&](NodeId node) { return adjacency.degree(node) > 0; });
}

void check_sampler_type(const SamplerConfig& sampler, const Graph& graph) {
  const bool takes_latest = sampler.type == SamplerType::topk && !graph.times().empty();
  if (!sampler.draws_by_weight() || !graph.weights().empty() || takes_latest) return;
  throw ConfigError(sampler.origin.of("type"), "this sampler goes by the edges' weights, but they have none",
                    "name their column in the `weight` of the edge table, or set sampler.type to uniform");
}

void warn_of_links(const Experiment& experiment, const Dataset& dataset) {
  const Links& links = *dataset.links;
  std::size_t saturated = 0;
  for (NodeId source = 0; source < links.sources.count; ++source) {
    saturated +=
        !links.trained.of(source).empty() && count_unlinked(links, links.trained, source) == 0 ? 1 : 0;
  }
  if (saturated > 0)
    spdlog::warn("sources that are linked to every target train without negatives: {} of {}", saturated,
                 links.sources.count);
  if (experiment.model.hops() == 0) return;
  if (schedule_of(experiment, dataset).steps_per_epoch() <= 2) {
    spdlog::warn(
        "a batch hides its own links, and these are {} of the {} for training; lower train.batch_size",
        schedule_of(experiment, dataset).largest_batch(), links.train.size());
  }
  if (std::ranges::count(dataset.graph.relations(), links.source_type, &Relation::target_type) == 0) {
    spdlog::warn("no edge reaches a {}, so it hears from no other node; {}", links.sources.name, kDirection);
  }
}

// Whether the held-out nodes each hear from one node, and these senders and the labels pair off one to one.
bool spells_out_labels(const Dataset& dataset, const Adjacency& adjacency) {
  constexpr std::size_t kLeastNodesForALabel = 4;
  constexpr std::size_t kLeastNodes = 20;
  std::map<NodeId, double> labels;
  std::map<double, NodeId> senders;
  std::size_t nodes = 0;
  for (const Side side : {Side::val, Side::test}) {
    for (const NodeId node : dataset.split.on(side)) {
      const std::span<const NodeId> row = adjacency.neighbors(node);
      if (row.empty()) continue;
      const double label =
          dataset.targets.kind == LabelKind::number ? dataset.targets.numbers[node] : dataset.labels[node];
      if (row.front() != row.back() || labels.try_emplace(row[0], label).first->second != label ||
          senders.try_emplace(label, row[0]).first->second != row[0])
        return false;
      ++nodes;
    }
  }
  return labels.size() > 1 && nodes >= std::max(kLeastNodes, kLeastNodesForALabel * labels.size());
}

}  // namespace

void check_graph(const Experiment& experiment, const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  const ModelConfig& model = experiment.model;
  if (experiment.task.metric && experiment.task.metric->kind == Metric::recall &&
      dataset.links->interleaves_times() && dataset.examples(Side::val) > 0) {
    throw ConfigError(experiment.task.origin.of("metric"),
                      "recall@K is not measured in a random split of links that have times",
                      "set data.split.by to time, or choose another metric");
  }
  if (model.hops() == 0) return;
  check_relation_names(experiment.sampler, graph);
  check_sampler_type(experiment.sampler, graph);
  if (graph.is_plain()) return;
  if (model.layer() == ModelType::gcn) {
    throw ConfigError(model.origin.of("type"), "gcn needs a graph with one type of node and one of edge",
                      "set model.type to rgcn, sage or gat");
  }
  if (std::ranges::count(graph.relations(), dataset.labelled_type, &Relation::target_type) == 0) {
    throw ConfigError(
        experiment.data.origin.of("edge_types"),
        fmt::format("no edge type leads to {}, the nodes to predict for; messages flow from source to target",
                    graph.types()[dataset.labelled_type].name),
        "set data.undirected to true, or exchange an edge type's source and target");
  }
}

void check_labels_are_no_edges(const Experiment& experiment, const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  if (experiment.model.hops() == 0) return;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    if (relation.target_type != dataset.labelled_type || !spells_out_labels(dataset, graph.adjacency(index)))
      continue;
    throw ConfigError(experiment.data.origin.of(graph.is_plain() ? "edges" : "edge_types"),
                      fmt::format("the edges of {} give the label away: each joins a held-out {} to the one "
                                  "{} that stands for its label",
                                  relation.name, graph.types()[relation.target_type].name,
                                  graph.types()[relation.source_type].name),
                      "remove these edges, or predict them with task.type link_prediction");
  }
}

void warn_of_idle_edges(const Experiment& experiment, const Dataset& dataset) {
  if (dataset.links) warn_of_links(experiment, dataset);
  const bool draws_by_weight = experiment.model.hops() > 0 && experiment.sampler.draws_by_weight();
  if (!dataset.graph.weights().empty() && experiment.model.layer() != ModelType::gcn && !draws_by_weight) {
    spdlog::warn(
        "the edges' weights have no effect: only model.type gcn and the samplers weighted and topk use them");
  }
  if (experiment.model.hops() == 0) return;
  if (!dataset.graph.times().empty() && !(dataset.links && dataset.links->has_times())) {
    spdlog::warn("the examples have no times, so every hop sees all edges, whatever theirs are");
  }
  if (dataset.links || dataset.rows) return;
  for (std::size_t relation = 0; relation < dataset.graph.relations().size(); ++relation) {
    if (reaches_training_node(dataset, relation)) return;
  }
  spdlog::warn("no edge reaches a training node, so the model learns from their own features alone; {}",
               kDirection);
}

}  // namespace gnntrain
