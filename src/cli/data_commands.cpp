#include "cli/data_commands.h"

#include <fmt/core.h>

#include "base/cpu_limits.h"
#include "base/parallel.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dataset/cache.h"
#include "dataset/cache_folder.h"
#include "dataset/load.h"
#include "dataset/rows/load_rows.h"
#include "dataset/rows/rows.h"
#include "inspect/leaks.h"
#include "inspect/starter_config.h"
#include "inspect/survey.h"
#include "io/private_folder.h"
#include "report/number_text.h"
#include "train/graph_checks.h"
#include "train/idle_settings.h"
#include "train/memory_limit.h"
#include "train/open_backend.h"
#include "train/projections.h"

namespace gnntrain {
namespace {

CachedData import_verified(const Experiment& experiment) {
  const auto spill = spill_large_tables(experiment);
  return import_cached({experiment.data, data_use(experiment)}, CacheCheck::everything);
}

Dataset load_verified(const Experiment& experiment) {
  if (experiment.data.rows)
    return load_rows({experiment.data, data_use(experiment)}, experiment.seed, CacheCheck::everything);
  Dataset dataset = import_verified(experiment).dataset;
  add_split(dataset, {experiment.data, data_use(experiment)}, experiment.seed);
  return dataset;
}

std::string plan_text(const MemoryPlan& plan, const MemoryLimit& limit) {
  std::vector<std::vector<std::string>> rows = {{"memory", "at least"}};
  for (const MemoryPart& part : plan.parts) rows.push_back({part.name, bytes_text(part.bytes)});
  rows.push_back({"in all", bytes_text(plan.total())});
  rows.push_back({limit.name, bytes_text(limit.bytes)});
  if (plan.mapped_bytes > 0) rows.push_back({"mapped, and not counted", bytes_text(plan.mapped_bytes)});
  return text_table(rows);
}

void check(Experiment& experiment, const Backend& backend) {
  const Dataset dataset = load_verified(experiment);
  Dataset projected = dataset;
  project_features(projected, experiment, nullptr, {});
  warn_of_idle_settings(experiment, projected, backend);
  resolve(experiment, projected, backend);
  check_labels_are_no_edges(experiment, dataset);

  const Leaks leaks = find_leaks(dataset);
  Survey survey = {.warnings = leaks.found};
  if (experiment.data.has_graph()) {
    survey_nodes(dataset, survey);
    survey_edges(dataset, survey);
  }
  (dataset.rows ? survey_streamed_rows : dataset.links ? survey_links : survey_labels)(dataset, survey);
  const MemoryPlan plan = plan_memory(experiment, projected, Reach::counted);
  const MemoryLimit limit = memory_limit(experiment.runtime);
  std::string text = survey.text + plan_text(plan, limit) + fmt::format("Looked for {}.\n", leaks.sought);
  for (const std::string& warning : survey.warnings) text += fmt::format("warning: {}\n", warning);
  print_result(survey.warnings.empty() ? text + "No leak or dirty row was found.\n" : text);
  check_fits(plan, limit);
}

[[noreturn]] void refuse_uncached(const std::filesystem::path& root) {
  throw ResourceError({root.string()}, "the data could not be put in the cache",
                      "see the warning above, and run this again");
}

void prepare_rows(const Experiment& experiment, const std::filesystem::path& root) {
  const Dataset dataset = load_verified(experiment);
  if (dataset.rows->cache_entry.empty()) refuse_uncached(root);
  print_result(fmt::format("The statistics of {} are in {}.\n",
                           counted(dataset.examples(Side::train), "training row"),
                           dataset.rows->cache_entry.string()));
}

Experiment read_config_text(const std::string& config) {
  const PrivateFolder folder;
  write_file(folder.path() / "init.yaml", config);
  return read_experiment({folder.path() / "init.yaml"});
}

}  // namespace

void run_init(const std::vector<std::string>& paths, StarterTask task) {
  with_threads(available_cpus(), [&] {
    const std::string config = starter_config({paths.begin(), paths.end()}, task);
    print_result(config);
    load_verified(read_config_text(config));
  });
}

void run_check(const std::vector<std::string>& words) {
  Experiment experiment = read_experiment(source_of(words));
  const std::unique_ptr<Backend> backend = open_backend(experiment);
  with_threads(experiment.runtime.thread_count(available_cpus()), [&] { check(experiment, *backend); });
}

void run_prepare(const std::vector<std::string>& words) {
  const Experiment experiment = read_experiment(source_of(words));
  const std::optional<std::filesystem::path> root = cache_root(experiment.data);
  if (!root) {
    throw ConfigError(
        experiment.data.origin.of("cache"), "there is no cache to import into",
        experiment.data.cache ? "set data.cache_dir, XDG_CACHE_HOME or HOME" : "set data.cache to true");
  }
  with_threads(experiment.runtime.thread_count(available_cpus()), [&] {
    if (experiment.data.rows) return prepare_rows(experiment, *root);
    const auto [dataset, entry, was_imported] = import_verified(experiment);
    if (entry.empty()) {
      refuse_uncached(*root);
    }
    print_result(fmt::format("{} and {} are {} in {} ({}).\n", counted(dataset.graph.node_count(), "node"),
                             counted(dataset.graph.edge_count(), "edge"), was_imported ? "now" : "already",
                             entry.string(), bytes_text(std::filesystem::file_size(entry))));
  });
}

}  // namespace gnntrain
