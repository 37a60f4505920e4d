#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "compute/ops.h"
#include "config/origin.h"
#include "pipeline/pipeline.h"

namespace gnntrain {

namespace config {
class Section;
}

// A count of threads, or a percentage of the CPUs available.
struct ThreadBudget {
  std::uint64_t amount = 100;
  bool is_percentage = true;

  std::size_t count(std::size_t cpus) const;
};

enum class FeaturePlace { device, host, sharded };
enum class GraphPlace { replicated, sharded };
enum class SamplingPlace { device, host };

// Bytes, or a percentage of the rows.
struct CacheSize {
  std::uint64_t amount = 0;
  bool is_percentage = false;

  std::size_t bytes_of(std::size_t all_bytes) const {
    return is_percentage ? all_bytes * amount / 100 : std::min<std::size_t>(all_bytes, amount);
  }
};

// An empty optional stands for `auto`.
struct RuntimeConfig {
  std::optional<std::string> device;
  std::optional<ThreadBudget> threads;
  std::optional<std::uint64_t> sampler_threads;
  std::optional<std::uint64_t> prefetch;
  std::optional<FeaturePlace> features;
  std::optional<GraphPlace> graph;
  std::optional<CacheSize> gpu_cache;
  std::optional<bool> pushdown;
  std::optional<SamplingPlace> sampling;
  std::optional<std::uint64_t> memory_limit;  // In bytes.
  config::Origin origin;

  void describe(config::Section& section);

  std::size_t thread_count(std::size_t cpus) const { return threads.value_or(ThreadBudget{}).count(cpus); }
  PipelineLimits pipeline_limits(std::size_t thread_count, bool on_gpu = false) const;
  bool has_cache() const { return gpu_cache && gpu_cache->amount > 0; }
};

// Throws ConfigError for settings that contradict each other.
void validate(const RuntimeConfig& runtime);

}  // namespace gnntrain
