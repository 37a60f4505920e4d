#include <fmt/core.h>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dataset/cache.h"
#include "dataset/cache_folder.h"
#include "dataset/input_files.h"
#include "experiment/memory_limit.h"
#include "experiment/open_backend.h"
#include "experiment/projections.h"
#include "experiment/settings_checks.h"
#include "inspect/starter_config.h"
#include "io/private_folder.h"
#include "task/example_file.h"
#include "task/leaks.h"
#include "task/survey.h"

namespace gnntrain {
namespace {

// It has the cache verified.
TaskRequest strict_request(const Experiment& experiment) {
  TaskRequest request = task_request(experiment);
  request.check = CacheCheck::everything;
  return request;
}

std::string plan_text(const MemoryPlan& plan, const MemoryPlan& refit, const MemoryLimit& limit) {
  std::vector<std::vector<std::string>> rows = {{"memory", "at least"}};
  for (const MemoryPart& part : plan.parts) rows.push_back({part.name, bytes_text(part.bytes)});
  rows.push_back({"in all", bytes_text(plan.total())});
  if (!refit.parts.empty()) rows.push_back({"in the refit", bytes_text(refit.total())});
  rows.push_back({limit.name, bytes_text(limit.bytes)});
  if (plan.mapped_bytes > 0) rows.push_back({"mapped, and not counted", bytes_text(plan.mapped_bytes)});
  return text_table(rows);
}

void check(const Experiment& given, const Backend& backend) {
  std::unique_ptr<Task> task = import_task(given, strict_request(given));
  task->refuse_leaking_edges(given.data);
  refuse_unused_times(given, *task);
  const Leaks leaks = task->find_leaks();
  Survey survey = {.warnings = leaks.found};
  if (given.data.has_graph()) survey_graph(task->dataset(), survey);
  task->survey(survey);

  project_features(task->dataset(), given, kOneRank, nullptr, {});
  warn_of_idle_settings(given, *task, backend);
  const Experiment experiment = resolved(given, *task, backend);
  const MemoryPlan plan = plan_memory(experiment, *task, Reach::counted);
  const MemoryLimit limit = memory_limit(given.runtime, kOneRank);
  MemoryPlan refit;
  if (experiment.train.refit && plan.total() <= limit.bytes) {
    const QuietLog quiet(spdlog::level::err);
    task.reset();
    refit = plan_refit(experiment, kOneRank, backend);
  }
  std::string text =
      survey.text + plan_text(plan, refit, limit) + fmt::format("Looked for {}.\n", leaks.sought);
  for (const std::string& warning : survey.warnings) text += fmt::format("warning: {}\n", warning);
  print_result(survey.warnings.empty() ? text + "No leak or dirty row was found.\n" : text);
  check_fits(plan, limit);
  check_refit_fits(refit, limit);
}

void write_examples(const Experiment& experiment, const config::Source& source,
                    const std::filesystem::path& path) {
  if (experiment.seed_is_random)
    throw ConfigError("the seed is random, so no run would have this split",
                      "set seed to a number, or name a run's config.yaml");
  const std::unique_ptr<Task> task = import_task(experiment, strict_request(experiment));
  std::vector<std::filesystem::path> inputs = input_files(experiment.data);
  inputs.emplace_back(source.file);
  for (const std::string& file : task->files()) inputs.emplace_back(file);
  ExampleFile file(path, inputs);
  task->write_examples(file);
  print_result(fmt::format("Wrote {} to {}.\n", counted(file.commit(), "example"), path.string()));
}

Experiment read_config_text(const std::string& config) {
  const PrivateFolder folder;
  write_file(folder.path() / "init.yaml", config);
  return read_experiment({folder.path() / "init.yaml"});
}

}  // namespace

void run_init(const std::vector<std::string>& paths, const StarterOptions& options) {
  with_threads(available_cpus(), [&] {
    const auto [config, is_settled] = starter_config({paths.begin(), paths.end()}, options);
    print_result(config);
    if (!is_settled)
      throw DataError("no foreign key is sure enough to be used, so the config has no edges yet",
                      "take the # from each line in its `foreign_keys` that is right");
    const Experiment experiment = read_config_text(config);
    import_task(experiment, strict_request(experiment));
  });
}

void run_check(const std::vector<std::string>& words) {
  const Experiment experiment = read_experiment(source_of(words));
  const std::unique_ptr<Backend> backend = open_backend(experiment.runtime, experiment.train.precision);
  with_threads(experiment.runtime.thread_count(available_cpus()), [&] { check(experiment, *backend); });
}

void run_prepare(const std::vector<std::string>& words, const std::filesystem::path& examples) {
  const config::Source source = source_of(words);
  const Experiment experiment = read_experiment(source);
  if (!examples.empty())
    return with_threads(experiment.runtime.thread_count(available_cpus()),
                        [&] { write_examples(experiment, source, examples); });
  const std::optional<std::filesystem::path> root = cache_root(experiment.data);
  if (!root) {
    throw ConfigError(
        experiment.data.origin.of("cache"), "there is no cache to import into",
        experiment.data.cache ? "set data.cache_dir, XDG_CACHE_HOME or HOME" : "set data.cache to true");
  }
  with_threads(experiment.runtime.thread_count(available_cpus()), [&] {
    const auto spill = spill_large_tables(experiment.data, experiment.runtime, kOneRank);
    const std::string done = kind_of(experiment.task).prepare(strict_request(experiment));
    if (done.empty())
      throw ResourceError({root->string()}, "the data could not be put in the cache",
                          "see the warning above, and run this again");
    if (SpillScope::has_spilled())
      spdlog::info("memory peaked at {}, the pages of mapped files included",
                   bytes_text(peak_memory_bytes()));
    print_result(done);
  });
}

}  // namespace gnntrain
