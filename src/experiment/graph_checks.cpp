#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "experiment/batch_estimate.h"
#include "experiment/settings_checks.h"

namespace gnntrain {
namespace {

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

void check_sampler_type(const SamplerConfig& sampler, const Graph& graph) {
  if (sampler.type == SamplerType::latest && graph.times().empty() && graph.edge_count() > 0)
    throw ConfigError(sampler.origin.of("type"),
                      "the sampler `latest` goes by times, but the edges have none",
                      "name their column in the `time` of a table, or set sampler.type to uniform");
  const bool takes_latest = sampler.type == SamplerType::topk && !graph.times().empty();
  if (!sampler.draws_by_weight() || !graph.weights().empty() || takes_latest) return;
  throw ConfigError(sampler.origin.of("type"), "this sampler goes by the edges' weights, but they have none",
                    "name their column in the `weight` of the edge table, or set sampler.type to uniform");
}

}  // namespace

void check_graph(const Experiment& experiment, const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  const ModelConfig& model = experiment.model;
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

void warn_of_idle_edges(const Experiment& experiment, const Task& task) {
  task.warn_before_training(experiment.model, schedule_of(experiment, task));
  const bool draws_by_weight = experiment.model.hops() > 0 && experiment.sampler.draws_by_weight();
  if (!task.dataset().graph.weights().empty() && experiment.model.layer() != ModelType::gcn &&
      !experiment.model.has_only_vectors() && !draws_by_weight && !experiment.model.history) {
    spdlog::warn(
        "the edges' weights have no effect: only model.type gcn and lightgcn, and the samplers weighted and "
        "topk, use them");
  }
  const bool reads_features =
      (experiment.model.hops() > 0 && !experiment.model.has_only_vectors()) || experiment.model.history;
  if (!task.dataset().encoding.edges.empty() && !reads_features)
    spdlog::warn("the edges' features have no effect: model.type mlp and lightgcn do not read them");
  if (experiment.model.hops() == 0) return;
  if (!task.dataset().graph.times().empty() && !task.traits().have_times) {
    spdlog::warn("the examples have no times, so every hop sees all edges, whatever theirs are");
  }
}

void refuse_unused_times(const Experiment& experiment, const Task& task) {
  const SamplerType sampler = experiment.sampler.type;
  if (experiment.model.hops() == 0 || task.dataset().graph.times().empty() || task.traits().have_times ||
      sampler == SamplerType::topk || sampler == SamplerType::latest)
    return;
  throw ConfigError(experiment.data.origin.of(experiment.data.edges ? "edges.time" : "edge_types"),
                    "edges have times, but the examples have none, so every hop would see all edges",
                    "give the labelled table or data.rows a `time`; or remove the edges' `time`, if all of "
                    "them come before the labels");
}

}  // namespace gnntrain
