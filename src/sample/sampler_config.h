#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "config/origin.h"

namespace gnntrain {

namespace config {
class Section;
}

enum class SamplerType { uniform, labor, weighted, topk, in_degree, latest };

// The most neighbours kept for a node in one relation. None stands for all of them.
using Fanout = std::optional<std::uint64_t>;

struct RelationSampling {
  std::vector<Fanout> fanout = {10};
  config::Origin origin;

  void describe(config::Section& section);
};

struct SamplerConfig {
  SamplerType type = SamplerType::uniform;
  std::vector<Fanout> fanout = {10};
  bool replace = false;
  std::vector<std::pair<std::string, RelationSampling>> edge_types;
  config::Origin origin;
  bool follows_data = false;  // No key: the data are yet to give the edge types their fan-outs.

  void describe(config::Section& section);

  // Hop 0 leads from the targets to their neighbours.
  Fanout fanout_at(std::size_t hop) const { return fanout[fanout.size() == 1 ? 0 : hop]; }
  Fanout fanout_at(std::size_t hop, const std::string& relation) const;
  bool draws_by_weight() const { return type == SamplerType::weighted || type == SamplerType::topk; }
  // In every relation.
  bool takes_all(std::size_t hop) const;
};

// Throws ConfigError unless the settings fit one another and a model of `layers` layers.
void validate(const SamplerConfig& sampler, std::size_t layers);
// The same for one list, the key `fanout` of `origin`.
void check_fanout(const std::vector<Fanout>& fanout, std::size_t layers, const std::string& key,
                  const config::Origin& origin);

}  // namespace gnntrain
