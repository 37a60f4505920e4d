#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dist/ranks.h"
#include "experiment/open_backend.h"
#include "infer/scorer.h"
#include "report/reports.h"
#include "report/saved_result.h"
#include "run/rank_agreement.h"
#include "run/run_folder.h"
#include "run/saved_run.h"

namespace gnntrain {
namespace {

// Those that the run itself was held to. One that is asked for now counts as missed.
void drop_bounds_on_training(OutputConfig& output, const std::filesystem::path& run) {
  const OutputConfig saved = read_experiment({find_saved_files(run).config.string()}).output;
  std::erase_if(output.require, [&](const auto& bound) {
    return bound.first.starts_with("train.") && std::ranges::count(saved.require, bound) > 0;
  });
}

// A refitted model has trained on all of its own data, so it is scored only on others.
config::Source run_to_score(config::Source source) {
  find_saved_files(source.file);
  const std::optional<std::filesystem::path> held_out = held_out_run(source.file);
  const auto names_data = [](const std::string& given) {
    return given.starts_with("data") && !given.starts_with("data.cache");
  };
  if (!held_out || std::ranges::any_of(source.overrides, names_data)) return source;
  spdlog::info("this run is refitted, so the scores are those of the model in {}", held_out->string());
  source.file = held_out->string();
  return source;
}

}  // namespace

void run_eval(const EvalOptions& options) {
  const Ranks& ranks = join_ranks();
  const config::Source source = run_to_score(source_of(options.words, "run folder"));
  TrainedModel trained = read_trained_model(source.file);
  Experiment given = read_saved_experiment(source);
  const std::optional<RunRecord> record = read_record(source.file);
  warn_if_unchecked(record, source.file);
  drop_bounds_on_training(given.output, source.file);
  check_ranks_agree(ranks, given);
  const std::unique_ptr<Backend> backend = open_backend(given.runtime, given.train.precision, ranks);

  with_threads(given.runtime.thread_count(ranks.cpus()), [&] {
    const std::unique_ptr<const Task> task =
        load_for_model(given, task_request(given, ranks), trained.encoding, record);
    if (ranks.count() > 1) check_ranks_agree(ranks, task->fingerprint());
    const Experiment experiment = resolved(given, *task, *backend);
    const std::unique_ptr<Model> model = Model::load(trained, experiment, *task, *backend);
    Scorer scorer(*model);
    const std::optional<Scores> val = scorer.score(Split::val);
    const std::optional<Scores> test = scorer.score(Split::test);
    const Baselines baselines = task->baselines();
    if (!ranks.is_first()) return;
    std::optional<Probe> probe;
    if (options.probe)
      probe = task->probe(scorer, *open_strict_backend(experiment.runtime, ranks), experiment.data);
    task->check_files_unchanged();
    const std::string json = scores_json(val, test, baselines, probe);
    print_result(options.json ? json
                              : verdict_text(experiment.task.metric.value(), val, test, baselines) +
                                    scores_text(std::nullopt, val, test) + baselines_text(baselines));
    if (probe && !options.json) {
      print_result(fmt::format("\nA ridge probe of the embeddings, with a penalty of {:.3g}:\n\n{}",
                               probe->penalty, scores_text(std::nullopt, probe->val, probe->test)));
    }
    check_requirements(experiment.output, result_numbers(json), "");
  });
}

}  // namespace gnntrain
