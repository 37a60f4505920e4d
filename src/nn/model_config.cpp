#include "nn/model_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "config/section.h"
#include "nn/layers/layer.h"
#include "table/time_span.h"

namespace gnntrain {

namespace {

void describe_times(ModelConfig& model, config::Section& section) {
  section.field("time_encoding", model.time_encoding)
      .default_text("true for examples with times")
      .needs(config::Need::times)
      .help("Gives each row or edge of a table with a `time` its age, as the example sees it.");
  const auto window_spelled = [](std::string_view text) {
    return text == "auto" ? std::optional<std::string>(text) : span_spelled(text);
  };
  section.custom("history", model.history, "auto, or durations such as 7d", window_spelled, std::identity())
      .none_is("none")
      .default_text("auto for examples with times")
      .needs(config::Need::times)
      .help(
          "Gives an example's nodes exact counts, sums and means of their earlier rows or edges, over these "
          "windows and over all time, and the ages of the first and the last. `auto` takes the windows from "
          "the data.");
}

void describe_links(ModelConfig& model, config::Section& section) {
  section
      .choice("score", model.score,
              {{"dot", LinkScore::dot}, {"distmult", LinkScore::distmult}, {"mlp", LinkScore::mlp}})
      .needs(config::Need::links)
      .help(
          "How link prediction scores two nodes' vectors: by their dot product, by the same with a learned "
          "weight for each column, or by that product plus a perceptron with one hidden layer over both. "
          "Only `mlp` tells a link from its reverse.");
  section.field("overlap", model.overlap)
      .none_is("auto")
      .needs(config::Need::links)
      .help(
          "Whether a pair's score also reads what counting gives: the target's popularity, and how much the "
          "two neighbourhoods overlap. `auto` is true unless some training links are later than held-out "
          "ones. If model.type is set, the default is false.");
}

}  // namespace

void ModelConfig::describe(config::Section& section) {
  section.help("The network. Layers have the definitions, initialisation and parameter names of PyG's.")
      .origin(origin);
  std::string types;
  for (const auto& [name, value] : kLayerChoices) {
    types +=
        fmt::format("{}`{}` is {}.", types.empty() ? "" : " ", name, layer_type({.type = value}).summary);
  }
  section.choice("type", type, kModelChoices)
      .default_text(
          "sage; rgcn with times, gin for whole graphs, wide_deep for streamed rows, and for links mlp with "
          "overlap")
      .help(types + " `wide_deep` is a linear model beside a perceptron, for rows.");
  section.field("deep", deep)
      .at_least(1)
      .at_most(1 << 20)
      .needs(config::Need::perceptron)
      .help("The width of each hidden layer of the perceptron over rows, or over examples with times.");
  describe_times(*this, section);
  section.field("embedding", embedding)
      .at_least(1)
      .at_most(4096)
      .needs(config::Need::wide_deep)
      .needs(config::Need::words)
      .help("The width of the vector that is learned for each value of a category or set.");
  section.choice("encoder", encoder, kLayerChoices)
      .needs(config::Need::wide_deep)
      .needs(config::Need::graph)
      .help(
          "For `wide_deep` with data.rows.nodes: the layers that give the nodes their vectors, which are "
          "model.hidden wide.");
  section.field("layers", layers)
      .at_least(1)
      .at_most(1000)
      .default_text("the length of sampler.fanout if that is a list, else 2")
      .needs(config::Need::graph)
      .help("The number of layers, the output layer included; in a residual model, of blocks.");
  section.field("hidden", hidden)
      .at_least(1)
      .at_most(1 << 20)
      .needs(config::Need::hidden_width)
      .help("The width of the hidden layers; with attention, of all heads together.");
  section.field("heads", heads)
      .at_least(1)
      .at_most(1024)
      .needs(config::Need::hidden_attention)
      .help("The attention heads of a hidden layer. They share model.hidden equally.");
  section.field("output_heads", output_heads)
      .at_least(1)
      .at_most(1024)
      .needs(config::Need::output_attention)
      .help(
          "The attention heads of the output layer, which are averaged. A residual model has no such layer.");
  section.choice("gin_mlp", has_pygs_gin_mlp, {{"hidden", false}, {"pyg", true}})
      .needs(config::Need::gin)
      .help(
          "The perceptron in a `gin` layer. `hidden` is model.hidden wide inside. `pyg` is that of PyG's "
          "class `GIN`, under its names: as wide as the layer's output, and with model.norm inside too.");
  section.field("bases", bases)
      .at_least(1)
      .at_most(1024)
      .needs(config::Need::rgcn)
      .help("Make each edge type's weight a mix of this many shared ones.");
  section
      .choice("aggregator", aggregator,
              {{"mean", Reduction::mean}, {"sum", Reduction::sum}, {"max", Reduction::max}})
      .needs(config::Need::sage)
      .help("How `sage` reduces a node's neighbours. `max` rules out runtime.pushdown.");
  section.choice("pool", pool, {{"mean", Reduction::mean}, {"sum", Reduction::sum}, {"max", Reduction::max}})
      .default_text("sum, or mean where the graphs have over 64 nodes on average")
      .needs(config::Need::whole_graphs)
      .help("How the vectors of a graph's nodes become the graph's, which a linear head then reads.");
  section.field("scale_sums", scale_sums)
      .needs(config::Need::sums)
      .help(
          "Whether a sum over k of a node's d neighbours counts d / k times, so that training and exact "
          "evaluation agree on its size.");
  section.field("self_loops", self_loops)
      .needs(config::Need::loops)
      .help(
          "Whether every node has exactly one edge to itself. On a typed graph, attention gets a weight for "
          "the node's own vector in its place.");
  section
      .choice("activation", activation,
              {{"relu", Activation::relu}, {"elu", Activation::elu}, {"gelu", Activation::gelu}})
      .needs(config::Need::activation)
      .help("Follows every hidden layer.");
  section.choice("norm", norm, {{"none", Norm::none}, {"layer", Norm::layer}, {"batch", Norm::batch}})
      .needs(config::Need::hidden_layer)
      .help(
          "Standardises each node's vector, or each column over the nodes of a batch: before the activation, "
          "or in a residual model before each layer and the head.");
  section.field("residual", residual)
      .needs(config::Need::graph)
      .help(
          "Makes the model a linear encoder, model.layers blocks of h + dropout(activation(layer(norm(h)))), "
          "a last norm and a linear head. It rules out runtime.pushdown.");
  section.field("dropout", dropout)
      .at_least(0)
      .below(1)
      .needs(config::Need::dropout)
      .help("The share of each hidden layer dropped in training.");
  section.field("input_dropout", input_dropout)
      .at_least(0)
      .below(1)
      .needs(config::Need::features)
      .help("The share of the features dropped in training. Above 0 it rules out runtime.pushdown.");
  section.field("attention_dropout", attention_dropout)
      .at_least(0)
      .below(1)
      .needs(config::Need::attention)
      .help("The share of the attention weights dropped in training.");
  describe_links(*this, section);
}

std::size_t ModelConfig::hops() const { return layer_type(*this).reads_edges ? layers : 0; }

bool ModelConfig::has_only_vectors() const { return layer_type(*this).add_all_layers != nullptr; }

Reduction ModelConfig::reduction() const {
  const Reduction own = layer_type(*this).reduction(*this);
  return own == Reduction::sum && !scale_sums ? Reduction::unweighted : own;
}

bool ModelConfig::allows_hidden(std::uint64_t width) const {
  return !layer_type(*this).attends || (layers == 1 && !residual) || width % heads == 0;
}

void validate(const ModelConfig& model) {
  constexpr std::size_t kMostWindows = 16;
  if (model.history && !model.chooses_windows() &&
      (model.history->size() > kMostWindows || std::ranges::count(*model.history, "auto") > 0))
    throw ConfigError(
        model.origin.of("history"),
        fmt::format("model.history is auto, none, or a list of up to {} durations", kMostWindows),
        "write it as [7d, 30d, 365d]");

  if (model.has_only_vectors() && model.residual)
    throw ConfigError(model.origin.of("residual"), "model.residual adds weights, and lightgcn has none",
                      "remove it");
  if (model.deep.empty())
    throw ConfigError(model.origin.of("deep"), "model.deep lists no layer",
                      "give their widths, as in [256, 128]");
  if (model.allows_hidden(model.hidden)) return;
  throw ConfigError(
      model.origin.of(model.origin.has("heads") ? "heads" : "hidden"),
      fmt::format("model.hidden is {}, which {} heads cannot share equally", model.hidden, model.heads),
      fmt::format("set model.hidden, the width of all heads together, to {}, or change model.heads",
                  round_up(model.hidden, model.heads)));
}

}  // namespace gnntrain
