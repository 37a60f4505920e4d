#include "train/same_run.h"

#include <fmt/format.h>

#include "train/migration.h"

namespace gnntrain {
namespace {

void reuse_choices(RuntimeConfig& given, const RuntimeConfig& saved) {
  if (!given.device) given.device = saved.device;
  if (given.features || given.gpu_cache || given.pushdown) return;
  given.features = saved.features;
  given.gpu_cache = saved.gpu_cache;
  given.pushdown = saved.pushdown;
}

}  // namespace

bool continue_run(Experiment& given, const std::filesystem::path& saved_path, bool with_data) {
  Experiment saved = read_experiment({saved_path.string()});
  const bool is_migrated = needs_migration(saved);
  if (is_migrated) {
    migrate(saved, saved_path.parent_path());
    migrate(given, saved_path.parent_path());
  }
  reuse_choices(given.runtime, saved.runtime);
  if (std::exchange(given.seed_is_random, false)) given.seed = saved.seed;
  if (!given.task.metric) given.task.metric = saved.task.metric;
  if (!given.task.positive_class) given.task.positive_class = saved.task.positive_class;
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
  if (changes.empty()) return is_migrated;
  throw ConfigError({saved_path.string()},
                    fmt::format("this is another run than the one to resume: {}", fmt::join(changes, "; ")),
                    "restore those settings, or start again with --overwrite or another output.dir");
}

void check_same_data(const Fingerprint& before, const Fingerprint& now, const std::filesystem::path& folder,
                     const char* since) {
  const std::string changed = changed_parts(before, now);
  if (changed.empty()) return;
  throw DataError(
      {folder.string()}, fmt::format("the data have changed since {}, in their {}", since, changed),
      "restore the files and the data settings, or start again with --overwrite or another output.dir");
}

}  // namespace gnntrain
