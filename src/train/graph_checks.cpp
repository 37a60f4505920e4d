#include "train/graph_checks.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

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

}  // namespace

void check_graph(const Experiment& experiment, const Dataset& dataset) {
  const Graph& graph = dataset.graph;
  const ModelConfig& model = experiment.model;
  if (model.hops() == 0) return;
  check_relation_names(experiment.sampler, graph);
  if (graph.is_plain()) return;
  if (model.type == ModelType::gcn) {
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

void warn_of_idle_edges(const Experiment& experiment, const Dataset& dataset) {
  if (experiment.model.hops() == 0) return;
  if (!dataset.graph.weights().empty() && experiment.model.type != ModelType::gcn) {
    spdlog::warn("the edges' weights have no effect: only model.type gcn uses them");
  }
  for (std::size_t relation = 0; relation < dataset.graph.relations().size(); ++relation) {
    if (reaches_training_node(dataset, relation)) return;
  }
  spdlog::warn("no edge reaches a training node, so the model learns from their own features alone; {}",
               kDirection);
}

}  // namespace gnntrain
