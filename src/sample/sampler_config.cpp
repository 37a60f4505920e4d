#include "sample/sampler_config.h"

#include <fmt/core.h>

#include "config/section.h"

namespace gnntrain {

void RelationSampling::describe(config::Section& section) {
  section.help("How one type of edge is drawn.").origin(origin).shorthand("fanout");
  section.field("fanout", fanout).at_least(1).at_most(1e9).none_is("all").help("In place of sampler.fanout.");
}

void SamplerConfig::describe(config::Section& section) {
  section.help("How the neighbourhood of each training batch is drawn.").origin(origin);
  section
      .choice("type", type,
              {{"uniform", SamplerType::uniform},
               {"labor", SamplerType::labor},
               {"weighted", SamplerType::weighted},
               {"topk", SamplerType::topk},
               {"in_degree", SamplerType::in_degree},
               {"latest", SamplerType::latest}})
      .needs(config::Need::fanout)
      .help(
          "`uniform` draws each node's neighbours independently. `labor` keeps as many on average, but lets "
          "the nodes of a batch prefer the same neighbours, so that a batch has fewer nodes. `weighted` "
          "draws in proportion to the edges' weights, and `in_degree` to the number of nodes that have the "
          "neighbour as theirs. `topk` takes the heaviest edges, or the latest if they have times. `latest` "
          "takes the most recent, and of equal times those that come last in their table.");
  section.field("fanout", fanout)
      .at_least(1)
      .at_most(1e9)
      .none_is("all")
      .needs(config::Need::edges_read)
      .help(
          "The most neighbours kept for a node, one entry per layer, the targets' hop first. An entry may be "
          "`all`. One value serves every layer. It applies to each type of edge by itself.");
  section.field("replace", replace)
      .needs(config::Need::fanout)
      .help("Draw with replacement: a node with any neighbours gets exactly `fanout`, some more than once.");
  section.entries("edge_types", edge_types)
      .needs(config::Need::edges_read)
      .help("Other fan-outs for some types of edge, by name.");
}

Fanout SamplerConfig::fanout_at(std::size_t hop, const std::string& relation) const {
  for (const auto& [name, own] : edge_types) {
    if (name == relation) return own.fanout[own.fanout.size() == 1 ? 0 : hop];
  }
  return fanout_at(hop);
}

bool SamplerConfig::takes_all(std::size_t hop) const {
  for (const auto& [name, own] : edge_types) {
    if (fanout_at(hop, name)) return false;
  }
  return !fanout_at(hop);
}

void check_fanout(const std::vector<Fanout>& fanout, std::size_t layers, const std::string& key,
                  const config::Origin& origin) {
  if (fanout.size() == 1 || fanout.size() == layers) return;
  throw ConfigError(origin.of("fanout"),
                    fmt::format("{} has length {}, but model.layers is {}", key, fanout.size(), layers),
                    "list one fan-out per layer, give one value for all layers, or change model.layers");
}

void validate(const SamplerConfig& sampler, std::size_t layers) {
  check_fanout(sampler.fanout, layers, "sampler.fanout", sampler.origin);
  for (const auto& [name, own] : sampler.edge_types) {
    check_fanout(own.fanout, layers, fmt::format("sampler.edge_types.{}.fanout", name), own.origin);
  }
  if (sampler.replace && (sampler.type == SamplerType::labor || sampler.type == SamplerType::topk ||
                          sampler.type == SamplerType::latest)) {
    throw ConfigError(sampler.origin.of("replace"),
                      fmt::format("the {} sampler cannot draw with replacement",
                                  sampler.type == SamplerType::labor  ? "labor"
                                  : sampler.type == SamplerType::topk ? "topk"
                                                                      : "latest"),
                      "remove sampler.replace, or set sampler.type to uniform");
  }
}

}  // namespace gnntrain
