#pragma once

#include <vector>

#include "sample/sampler_config.h"

namespace gnntrain {

struct EvalConfig {
  std::vector<Fanout> fanout = {Fanout()};
  config::Origin origin;

  void describe(config::Section& section);
  bool is_exact() const;
};

// Throws ConfigError unless it fits a model of `layers` layers.
void validate(const EvalConfig& eval, std::size_t layers);

}  // namespace gnntrain
