// The `train` and `eval` sections of a config.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "compute/cuda_module.h"
#include "config/origin.h"
#include "config/section.h"
#include "config/spelled.h"
#include "nn/rate_schedule.h"
#include "sample/sampler_config.h"

namespace gnntrain {

struct EvalEvery {
  enum class When { epochs, end, never };

  When when = When::epochs;
  std::uint64_t epochs = 1;
};

struct TrainConfig {
  std::uint64_t epochs = 20;
  bool follows_data = false;  // No key: few examples are yet to raise the epochs.
  std::optional<std::uint64_t> max_steps;
  std::optional<Interval> max_time;
  std::optional<std::uint64_t> batch_size = 1024;
  OptimizerType optimizer = OptimizerType::adam;
  double lr = 0.003;
  RateDecay lr_schedule = RateDecay::constant;
  std::uint64_t warmup_steps = 0;
  double min_lr = 0;
  std::optional<double> clip_norm;
  double weight_decay = 0;
  double momentum = 0;
  std::optional<std::uint64_t> patience;
  EvalEvery eval_every;
  bool refit = false;
  Precision precision = Precision::tf32;
  std::uint64_t sparse_rows = 100'000;
  bool wide_ftrl = false;
  double wide_lr = 0.02;
  double wide_l1 = 0;
  config::Origin origin;
  std::vector<double> pace;
  // No keys: with `follows_data`, the epochs rise until they make so many steps, or are so many.
  std::uint64_t fewest_steps = 300;
  std::uint64_t most_epochs = 100;

  std::uint64_t most_steps(std::uint64_t steps_per_epoch) const {
    return std::min(epochs * steps_per_epoch, max_steps.value_or(UINT64_MAX));
  }

  void describe(config::Section& section);
};

// Throws ConfigError for settings that contradict each other.
void validate(const TrainConfig& train);

// Few examples get more epochs than a task's default, so that they too make some hundreds of steps.
void settle_epochs(TrainConfig& train, std::size_t examples);

struct EvalConfig {
  std::vector<Fanout> fanout = {Fanout()};
  config::Origin origin;

  void describe(config::Section& section);
  bool is_exact() const;
};

// Throws ConfigError unless it fits a model of `layers` layers.
void validate(const EvalConfig& eval, std::size_t layers);

}  // namespace gnntrain
