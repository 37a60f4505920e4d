#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/needs.h"
#include "experiment/settings_checks.h"
#include "nn/layers/layer.h"

namespace gnntrain {
namespace {

using config::Need;

// Any need that takes the data to judge counts as met.
bool is_met_by_config(Need need, const Experiment& experiment) {
  switch (need) {
    case Need::links:
    case Need::regression:
    case Need::classification:
    case Need::ranking:
    case Need::times:
    case Need::whole_graphs:
    case Need::perceptron:
      return experiment.task.meets(need);
    case Need::wide_deep:
      return experiment.model.type == ModelType::wide_deep;
    case Need::sgd:
      return experiment.train.optimizer == OptimizerType::sgd;
    case Need::ftrl:
      return experiment.train.wide_ftrl;
    case Need::falling_rate:
      return experiment.train.lr_schedule != RateDecay::constant;
    default:
      return true;
  }
}

bool has_fanout(const Experiment& experiment) {
  for (std::size_t hop = 0; hop < experiment.model.hops(); ++hop) {
    if (!experiment.sampler.takes_all(hop)) return true;
  }
  return false;
}

bool keeps_features_as_asked(const RuntimeConfig& runtime, const Task& task, const Backend& backend) {
  return (runtime.features != FeaturePlace::device && !runtime.has_cache() &&
          runtime.sampling != SamplingPlace::device) ||
         (backend.gpu() && task.shape().dense_width() > 0);
}

bool is_met(Need need, const Experiment& experiment, const Task& task, const Backend& backend) {
  const ModelConfig& model = experiment.model;
  const ModelType layer = model.layer();
  const bool attends = layer_type(model).attends;
  const bool has_hidden_layer =
      model.has_graph && (model.layers > 1 || model.residual) && !model.has_only_vectors();
  const auto any_type = [&](const auto& has) { return std::ranges::any_of(task.dataset().features, has); };
  const bool has_words = task.shape().own.sparse_width > 0;
  const bool has_deep_part = experiment.task.meets(Need::perceptron);
  switch (need) {
    case Need::graph:
      return model.has_graph;
    case Need::nodes_or_links:
      return experiment.task.meets(need);
    case Need::edges_read:
      return model.hops() > 0;
    case Need::fanout:
      return has_fanout(experiment);
    case Need::hidden_layer:
      return has_hidden_layer || (layer == ModelType::gin && model.has_pygs_gin_mlp);
    case Need::hidden_width:
      return has_hidden_layer || (layer == ModelType::gin && !model.has_pygs_gin_mlp) ||
             task.dataset().features.size() > 1 || !task.shape().vector_types.empty();
    case Need::activation:
      return has_hidden_layer || has_deep_part || layer == ModelType::gin || model.score == LinkScore::mlp;
    case Need::dropout:
      return has_hidden_layer || has_deep_part;
    case Need::sage:
      return layer == ModelType::sage;
    case Need::rgcn:
      return layer == ModelType::rgcn;
    case Need::sums:
      return layer == ModelType::gin || (layer == ModelType::sage && model.aggregator == Reduction::sum);
    case Need::loops:
      return attends || layer == ModelType::gcn;
    case Need::gin:
      return experiment.model.layer() == ModelType::gin;
    case Need::attention:
      return attends;
    case Need::hidden_attention:
      return attends && has_hidden_layer;
    case Need::output_attention:
      return attends && !model.residual;
    case Need::features:
      return any_type([](const NodeFeatures& own) { return own.width() > 0; });
    case Need::dense_features:
      return any_type([](const NodeFeatures& own) { return own.dense.width > 0; });
    case Need::words:
      return task.shape().own.fields > 0;
    case Need::tables:
      return has_words ||
             any_type([](const NodeFeatures& own) { return own.sparse.width + own.embedding > 0; });
    case Need::validation:
      return task.count(Split::val) > 0 && experiment.train.eval_every.when == EvalEvery::When::epochs;
    case Need::recall:
      return std::ranges::count(task.ranking_metrics(), Metric::recall, &Metric::kind) > 0;
    case Need::cache:
      return experiment.data.cache;
    case Need::resident_features:
      return keeps_features_as_asked(experiment.runtime, task, backend);
    default:
      return is_met_by_config(need, experiment);
  }
}

// The setting that would meet a need.
const char* remedy_for(Need need) {
  switch (need) {
    case Need::links:
      return "set task.type to link_prediction";
    case Need::regression:
      return "set task.type to node_regression, row_regression or graph_regression";
    case Need::classification:
      return "set task.type to node_classification, row_classification or graph_classification";
    case Need::ranking:
      return "set data.forecast.aggregate to distinct";
    case Need::times:
      return "give the labelled table or data.rows a `time`, or set data.forecast";
    case Need::whole_graphs:
      return "set task.type to graph_classification or graph_regression";
    case Need::perceptron:
      return "train on data.rows";
    case Need::wide_deep:
      return "train wide_deep on data.rows; the width of a node's learned vector is data.nodes.embedding";
    case Need::sgd:
      return "set train.optimizer to sgd";
    case Need::ftrl:
      return "set train.wide_optimizer to ftrl";
    default:
      return "set train.lr_schedule to cosine or linear";
  }
}

}  // namespace

void refuse_idle_settings(const Experiment& experiment) {
  const auto idle =
      config::idle_keys(experiment, [&](Need need) { return is_met_by_config(need, experiment); });
  if (idle.empty()) return;
  const auto& [name, need, place] = idle.front();
  throw ConfigError(place, fmt::format("{} applies to {} only", name, phrase_of(need)),
                    fmt::format("remove it, or {}", remedy_for(need)));
}

void warn_of_idle_settings(const Experiment& experiment, const Task& task, const Backend& backend) {
  for (const auto& [name, need, place] :
       config::idle_keys(experiment, [&](Need each) { return is_met(each, experiment, task, backend); }))
    spdlog::warn("{} has no effect: it applies to {} only", name, phrase_of(need));
}

}  // namespace gnntrain
