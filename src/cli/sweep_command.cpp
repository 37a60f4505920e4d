#include <spdlog/spdlog.h>

#include <map>

#include "base/number_text.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "config/scalars.h"
#include "config/variables.h"
#include "dataset/input_files.h"
#include "experiment/experiment.h"
#include "io/folder_lock.h"
#include "io/input_log.h"
#include "io/output_guard.h"
#include "report/saved_result.h"
#include "run/run_folder.h"
#include "sweep/sweep.h"
#include "train/stop_signals.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// Later overrides take the place of earlier ones with the same key.
config::Source with(config::Source source, const std::vector<std::string>& overrides) {
  for (const std::string& each : overrides) {
    const std::string start = each.substr(0, each.find('=') + 1);
    std::erase_if(source.overrides, [&](const std::string& earlier) { return earlier.starts_with(start); });
    source.overrides.push_back(each);
  }
  return source;
}

Experiment saved_experiment(const fs::path& run) { return read_experiment({(run / "config.yaml").string()}); }

// A run that has begun keeps its own, though an earlier one may have failed or been tried again since.
std::vector<double> pace_for(const fs::path& run, const std::vector<std::vector<double>>& curves) {
  return fs::exists(run / "config.yaml") ? saved_experiment(run).train.pace : pace_of(curves);
}

bool has_result(int status) { return status == 0 || status == static_cast<int>(ExitCode::unmet); }

// Returns the exit status of the run.
int run_one(const config::Source& setting, std::uint64_t seed, const fs::path& folder,
            const std::string& name) {
  make_folder(folder.parent_path());
  std::vector<std::string> arguments =
      with(setting, {fmt::format("seed={}", seed), "output.dir=" + config::text_yaml(folder.string())})
          .overrides;
  arguments.insert(arguments.begin(), {"train", "--resume", fs::absolute(setting.file).string()});
  const fs::path log = folder.string() + ".log";
  const bool was_finished = fs::exists(result_path(folder));
  const int status = run_child(arguments, log);
  if (has_result(status)) {
    spdlog::info("{} is finished{}", name, status == 0 ? "" : ", but misses output.require");
  } else if (status == static_cast<int>(ExitCode::stopped) || stop_signal() != nullptr) {
    throw StoppedError(fmt::format("the sweep stopped in {}", name), "run the same command again to go on");
  } else if (was_finished && status == static_cast<int>(ExitCode::data)) {
    throw DataError({folder.string()},
                    "this run is finished, but the data are no longer those that it was trained on",
                    fmt::format("choose another --out, or remove the earlier runs; {} says what has changed",
                                log.string()));
  } else {
    spdlog::warn("{} failed with status {}; see {}", name, status, log.string());
  }
  return status;
}

}  // namespace

void run_sweep(const SweepOptions& options) {
  const config::Source base = source_of(options.words);
  if (base.file == "-") throw ConfigError("a sweep reads its config again for each run", "give it a file");
  const std::vector<Axis> axes = parse_axes(options.grid);
  std::vector<SettingResults> results;
  std::uint64_t first_seed = 0;
  std::map<fs::path, InputStamp> inputs;
  // Where the grid has what the config lacks, that cannot be read by itself.
  const auto seed_of_config = [&] {
    return read_experiment(with(base, random_settings(axes, 1, 0)[0].overrides)).seed;
  };
  for (const Setting& setting :
       options.random ? random_settings(axes, *options.random, seed_of_config()) : all_settings(axes)) {
    const Experiment experiment = read_experiment(with(base, setting.overrides));
    first_seed = experiment.seed;
    for (const fs::path& file : input_files(experiment.data)) {
      if (!inputs.contains(file)) inputs[file] = InputStamp::of(InputKind::file, file);
    }
    results.push_back({setting});
  }
  make_folder(options.out);
  const FolderLock lock(options.out, "--out");
  const fs::path summary_file = options.out / "summary.csv";
  guard_output(summary_file, {}, [](std::string_view start) { return is_summary(start); });

  defer_stop_signals();
  catch_stop_signals();
  std::size_t started = 0;
  std::size_t failed = 0;
  std::size_t unmet = 0;
  std::optional<Metric> metric;
  std::vector<std::vector<double>> curves;  // Of each earlier setting's first seed.
  const bool are_comparable =
      std::ranges::none_of(axes, [](const Axis& axis) { return axis.key == "task.metric"; });
  for (SettingResults& each : results) {
    for (std::uint64_t seed = first_seed; seed - first_seed < options.seeds && !each.fell_behind; ++seed) {
      if (stop_signal() != nullptr)
        throw StoppedError("the sweep stopped between runs", "run the same command again to go on");
      const fs::path within = fs::path(each.setting.folder) / fmt::format("seed-{}", seed);
      const std::string name =
          fmt::format("run {} of {} ({})", ++started, results.size() * options.seeds, within.string());
      const bool keeps_pace = options.random && are_comparable && seed == first_seed;
      config::Source source = with(base, each.setting.overrides);
      if (keeps_pace)
        source = with(
            source, {fmt::format("train.pace=[{}]", fmt::join(pace_for(options.out / within, curves), ","))});
      const int status = run_one(source, seed, options.out / within, name);
      for (const auto& [file, stamp] : inputs) {
        if (!stamp.is_current()) throw changed_file_error(file);
      }
      unmet += status == static_cast<int>(ExitCode::unmet) ? 1 : 0;
      if (has_result(status)) {
        each.runs.push_back(read_result_numbers(result_path(options.out / within)));
        if (!metric) metric = saved_experiment(options.out / within).task.metric;
        if (keeps_pace)
          curves.push_back(read_best_so_far(options.out / within / "metrics.jsonl", metric.value()));
        each.fell_behind = each.runs.back().contains("fell_behind");
        if (each.fell_behind)
          spdlog::info("it was clearly behind, and stopped after epoch {}", each.runs.back().at("epochs"));
      } else {
        ++each.failed;
        ++failed;
      }
    }
  }
  const std::string summary = summary_csv(axes, results, metric.value_or(Metric::loss));
  write_file(summary_file, summary);
  if (const std::string best = best_setting_text(results, metric.value_or(Metric::loss)); !best.empty())
    spdlog::info("{}", best);
  print_result(summary);
  if (failed > 0) {
    throw TrainingError(
        fmt::format("{} of {} failed, and summary.csv leaves them out", failed, counted(started, "run")),
        "see their logs; the same command tries only those again");
  }
  if (unmet > 0) {
    throw Error(ExitCode::unmet, {},
                fmt::format("output.require is not met by {} of {}", unmet, counted(started, "run")),
                "summary.csv has them all the same; their logs name the bounds");
  }
}

}  // namespace gnntrain
