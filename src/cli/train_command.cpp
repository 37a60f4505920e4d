#include <spdlog/spdlog.h>

#include <filesystem>
#include <optional>

#include "base/parallel.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/training_run.h"
#include "config/print.h"
#include "dist/ranks.h"
#include "report/saved_result.h"
#include "run/rank_agreement.h"
#include "run/run_folder.h"
#include "train/stop_signals.h"

namespace gnntrain {
namespace {

// Before any work is done for a comparison that cannot be made.
void check_comparisons(const Experiment& experiment, const TrainOptions& options) {
  if (options.baseline && !evaluates(experiment))
    throw ConfigError("--baseline compares scores, but train.eval_every is never", "set it to end");
  for (const auto& requirement : experiment.output.require) {
    if (names_part(requirement, "no_graph") && !options.baseline)
      throw ConfigError(experiment.output.origin.of("require"),
                        "output.require names no_graph, which is not trained", "add --baseline");
    if (names_part(requirement, "against"))
      throw ConfigError(experiment.output.origin.of("require"),
                        "output.require names another run, which only `eval --against` has",
                        "give this bound to that command");
  }
}

// Without epochs, a run only scores and saves the weights that it is given.
void check_untrained_run(const Experiment& experiment, const TrainOptions& options) {
  if (experiment.train.epochs > 0) return;
  const Place place = experiment.train.origin.of("epochs");
  if (options.warm_start.empty())
    throw ConfigError(place, "train.epochs is 0, so the model would keep its random weights",
                      "raise it, or give the weights with --warm-start");
  if (options.baseline || experiment.train.refit)
    throw ConfigError(place,
                      fmt::format("train.epochs is 0, so {} has nothing to train",
                                  options.baseline ? "--baseline" : "train.refit"),
                      options.baseline ? "leave --baseline out" : "set train.refit to false");
}

void hold_to_requirements(const OutputConfig& output, const RunFolder& folder) {
  const std::optional<std::filesystem::path> earlier = earlier_run(folder.path());
  check_requirements(output, read_result_numbers(result_path(folder.path())),
                     fmt::format("the run is saved all the same{}; ",
                                 earlier ? ", and the one before it is in " + earlier->string() : ""));
  folder.accept();
}

}  // namespace

void run_train(const TrainOptions& options) {
  const Stopwatch program;
  const config::Source source = source_of(options.words);
  if (!options.print_config) catch_stop_signals();
  const Ranks& ranks = options.print_config ? kOneRank : join_ranks();
  if (source.file == "-" && ranks.count() > 1)
    throw ConfigError("only one rank can read a config from standard input", "save it in a file");
  Experiment experiment = read_experiment(source);
  if (options.print_config) {
    const config::Binding root = config::bind_leaf(experiment);
    const config::OpenKeys open = keys_left_to_data(experiment);
    return print_result(options.json ? config::to_json(root, open) : config::erased::to_yaml(root, open));
  }

  check_comparisons(experiment, options);
  check_untrained_run(experiment, options);
  check_ranks_agree(ranks, experiment, {{"--baseline", options.baseline ? "given" : "not given"}});
  RunFolder folder(experiment.output.dir.value_or(""), options.overwrite || options.resume, ranks);
  const bool is_complete = options.resume && folder.is_complete();
  check_ranks_agree(ranks, folder.path(), (is_complete ? 1 : 0) + (options.resume ? 2 : 0));
  with_threads(experiment.runtime.thread_count(ranks.cpus()), [&] {
    if (!is_complete) return train_to_result(experiment, options, ranks, folder, program);
    check_finished_run(experiment, ranks, folder);
    spdlog::info("the run in {} is already complete", folder.path().string());
    if (options.baseline && !std::filesystem::exists(no_graph_path(folder.path())))
      spdlog::warn("--baseline has no effect on a finished run; train it again with --overwrite");
    if (options.json) print_result(MappedFile(result_path(folder.path())).text());
  });
  // They may have been asked for only now, in a refit or once the run was complete.
  if (experiment.output.tensorboard) folder.write_events();
  if (ranks.is_first()) hold_to_requirements(experiment.output, folder);
}

}  // namespace gnntrain
