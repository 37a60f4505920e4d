#include "config/needs.h"

#include <algorithm>

#include "config/print.h"
#include "config/section.h"
#include "config/walk.h"

namespace gnntrain::config {
namespace {

void find_idle(const Binding& given, const Binding& defaults, const std::string& name,
               FunctionRef<bool(Need)> is_met, std::vector<IdleKey>& idle) {
  const Section section(given);
  const Section usual(defaults);
  for (const Key& key : section.keys()) {
    const Key& usual_key = *usual.find(key.name);
    if (key.member.kind == Kind::section)
      find_idle(key.member, usual_key.member, dotted(name, key.name), is_met, idle);
    const auto unmet = std::ranges::find_if_not(key.needs, is_met);
    if (unmet == key.needs.end() || !section.origin_member()->has(key.name) ||
        inline_yaml(key.member, key) == inline_yaml(usual_key.member, usual_key))
      continue;
    idle.push_back({dotted(name, key.name), *unmet, section.origin_member()->of(key.name)});
  }
}

}  // namespace

std::string_view phrase_of(Need need) {
  switch (need) {
    case Need::links:
      return "links";
    case Need::regression:
      return "regression";
    case Need::classification:
      return "classification";
    case Need::ranking:
      return "a forecast that ranks";
    case Need::times:
      return "nodes, rows and forecasts with times";
    case Need::whole_graphs:
      return "whole graphs";
    case Need::perceptron:
      return "rows, and examples with times,";
    case Need::wide_deep:
      return "wide_deep";
    case Need::sgd:
      return "sgd";
    case Need::ftrl:
      return "FTRL";
    case Need::falling_rate:
      return "a learning rate that falls";
    case Need::graph:
      return "a run with a graph";
    case Need::nodes_or_links:
      return "a task on nodes or links";
    case Need::edges_read:
      return "a model that reads edges";
    case Need::fanout:
      return "a hop with a fan-out";
    case Need::hidden_layer:
      return "a model with a hidden layer over the graph";
    case Need::hidden_width:
      return "a model that gives nodes hidden vectors";
    case Need::activation:
      return "a model with an activation";
    case Need::dropout:
      return "a model with a hidden layer";
    case Need::sage:
      return "sage";
    case Need::rgcn:
      return "rgcn";
    case Need::sums:
      return "gin, and sage with sums,";
    case Need::loops:
      return "gcn, gat and gatv2";
    case Need::gin:
      return "gin";
    case Need::attention:
      return "gat and gatv2";
    case Need::hidden_attention:
      return "a hidden layer of gat or gatv2";
    case Need::output_attention:
      return "an output layer of gat or gatv2";
    case Need::features:
      return "nodes with features";
    case Need::dense_features:
      return "nodes with dense features";
    case Need::words:
      return "rows with a category or a set";
    case Need::tables:
      return "a model with learned vectors or sparse features";
    case Need::validation:
      return "a run that validates before its last epoch";
    case Need::recall:
      return "links that recall is measured for";
    case Need::cache:
      return "a run with the cache on";
    case Need::resident_features:
      return "a GPU and dense features";
  }
  return {};
}

std::vector<IdleKey> erased::idle_keys(const Binding& root, const Binding& defaults,
                                       FunctionRef<bool(Need)> is_met) {
  std::vector<IdleKey> idle;
  find_idle(root, defaults, "", is_met, idle);
  return idle;
}

}  // namespace gnntrain::config
