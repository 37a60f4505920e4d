#include "train/same_run.h"

#include <fmt/format.h>

namespace gnntrain {
namespace {

void reuse_choices(RuntimeConfig& given, const RuntimeConfig& saved) {
  if (!given.device) given.device = saved.device;
  if (given.features || given.gpu_cache || given.pushdown) return;
  given.features = saved.features;
  given.gpu_cache = saved.gpu_cache;
  given.pushdown = saved.pushdown;
}

// Each is what `auto` chooses for some labels, and picks the same epoch as `auto` for any that it applies to.
bool is_a_default(const TaskConfig& task) {
  const std::optional<Metric> metric = task.metric;
  return (metric == Metric::auc && task.is_on_rows()) || metric == Metric::accuracy ||
         metric == Metric::f1_micro || metric == Metric::rmse;
}

}  // namespace

void continue_run(Experiment& given, const std::filesystem::path& saved_path, bool with_data) {
  Experiment saved = read_experiment({saved_path.string()});
  reuse_choices(given.runtime, saved.runtime);
  if (std::exchange(given.seed_is_random, false)) given.seed = saved.seed;
  if (!given.task.metric && is_a_default(saved.task)) given.task.metric = saved.task.metric;
  saved.runtime = given.runtime;
  saved.output = given.output;
  saved.train.max_time = given.train.max_time;
  saved.data.cache = given.data.cache;
  saved.data.cache_dir = given.data.cache_dir;
  if (!with_data) saved.data = given.data;

  auto before = config::to_values(saved);
  auto now = config::to_values(given);
  for (const auto& [key, value] : before) now.try_emplace(key, "unset");
  std::vector<std::string> changes;
  for (const auto& [key, value] : now) {
    const std::string& old = before.try_emplace(key, "unset").first->second;
    if (old != value) changes.push_back(fmt::format("{} was {} and is now {}", key, old, value));
  }
  if (changes.empty()) return;
  throw ConfigError({saved_path.string()},
                    fmt::format("this is another run than the one to resume: {}", fmt::join(changes, "; ")),
                    "restore those settings, or start again with --overwrite or another output.dir");
}

}  // namespace gnntrain
