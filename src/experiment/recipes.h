// The defaults for examples with times, and for links.
#pragma once

#include <utility>

#include "experiment/experiment.h"

namespace gnntrain {

template <class Member, class Value>
void unless_set(const config::Origin& origin, const char* key, Member& member, Value value) {
  if (!origin.has(key)) member = std::move(value);
}

// Gives each key that the config leaves open its value. Throws ConfigError for a setting that would see the
// future.
void use_timed_recipe(Experiment& experiment);
void use_link_recipe(Experiment& experiment);

// Few examples get more epochs than the recipe's, so that they too make some hundreds of steps.
void settle_epochs(TrainConfig& train, std::size_t examples);

}  // namespace gnntrain
