#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>

#include "base/number_text.h"
#include "base/parallel.h"
#include "base/vector_unit.h"
#include "cli/commands.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "dist/ranks.h"
#include "experiment/memory_limit.h"
#include "experiment/open_backend.h"
#include "experiment/settings_checks.h"
#include "infer/carry_over.h"
#include "infer/scorer.h"
#include "report/analysis.h"
#include "report/reports.h"
#include "report/saved_result.h"
#include "run/rank_agreement.h"
#include "run/run_record.h"
#include "run/saved_run.h"
#include "train/stop_signals.h"
#include "train/trainer.h"

namespace gnntrain {
namespace {

// Passes on how the run goes: to the status line, the log and metrics.jsonl.
class Narrator final : public Observer {
 public:
  Narrator(RunFolder& folder, const Stopwatch& program) : folder_(&folder), program_(&program) {}
  ~Narrator() override { show_status(""); }
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;

  void progressed(const Progress& progress) override {
    if (const std::size_t columns = status_columns())
      show_status(progress_line(progress, training_.seconds(), columns));
  }

  void finished_epoch(const EpochRecord& record) override {
    folder_->add_metrics(metrics_line(record, program_->seconds()));
    spdlog::info("{}", epoch_line(record));
  }

 private:
  RunFolder* folder_;
  const Stopwatch* program_;
  Stopwatch training_;
};

void log_settings(const Experiment& experiment, const Task& task, const Backend& backend) {
  const Ranks& ranks = task.ranks();
  const std::size_t threads = thread_budget();
  const std::optional<GpuInfo> gpu = backend.gpu();
  spdlog::info("training on {} ({}) with {}{}", backend.name(),
               gpu ? fmt::format("{}, cuBLAS {}", gpu->model, gpu->cublas_version) : vector_unit(),
               counted(threads, "thread"),
               ranks.count() > 1 ? fmt::format(", as one of {} ranks", ranks.count()) : "");
  const PipelineLimits limits = experiment.runtime.pipeline_limits(threads, gpu.has_value());
  spdlog::debug("prefetch {}, sampler_threads {}, pushdown {}", limits.slots - 1, limits.producers,
                experiment.runtime.pushdown.value_or(false));
  if (threads > ranks.cpus()) {
    spdlog::warn(
        "runtime.threads is {}, but this process may use only {}, so the run will be slower than with `auto`",
        threads, counted(ranks.cpus(), "CPU"));
  }
  warn_of_idle_edges(experiment, task);
}

// The report's timeline needs only the first steps.
std::size_t trace_capacity(const TrainOptions& options) {
  return options.trace ? 200'000 : options.report_utilization ? 5'000 : 0;
}

void report(const TrainOptions& options, const RunSummary& run, const std::string& utilization,
            const RunFolder& folder) {
  const std::string result = result_json(run);
  folder.complete(result);

  if (options.json) {
    std::fputs(utilization.c_str(), stderr);
    print_result(result);
  } else {
    print_result(
        fmt::format("{}The model is in {}.\n{}", summary_text(run), folder.path().string(), utilization));
  }
}

// That of the run whose weights another starts from.
RunRecord record_of(const std::filesystem::path& run) {
  std::optional<RunRecord> record = read_record(run);
  warn_if_unchecked(record, run);
  return record ? *std::move(record) : RunRecord{.is_whole = false};
}

// A finished run stands only for the data that it was trained on.
void check_finished_run(Experiment& experiment, const Ranks& ranks, const RunFolder& folder) {
  const std::optional<RunRecord> record = read_record(folder.path());
  continue_run(experiment, folder.config_path(), !record);
  if (record) {
    TaskRequest request = task_request(experiment, ranks);
    request.trained_on = &record->trained_on;
    check_same_data(record->data, load_to_resume(experiment, request, folder.path())->fingerprint(),
                    folder.path(), "this run was trained");
  } else {
    spdlog::warn("{}: this run has no record of its data, so gnntrain cannot check whether they have changed",
                 folder.path().string());
  }
  spdlog::info("the run in {} is already complete", folder.path().string());
}

void hold_to_requirements(const OutputConfig& output, const RunFolder& folder) {
  const std::optional<std::filesystem::path> earlier = earlier_run(folder.path());
  check_requirements(output, read_result_numbers(result_path(folder.path())),
                     fmt::format("the run is saved all the same{}; ",
                                 earlier ? ", and the one before it is in " + earlier->string() : ""));
  folder.accept();
}

void load_and_train(const TrainOptions& options, Experiment given, const Ranks& ranks, RunFolder& folder,
                    const Stopwatch& program) {
  Start start = {.resumed = options.resume ? load_checkpoint(folder) : std::nullopt, .program = program};
  const std::optional<Checkpoint>& checkpoint = start.resumed;
  check_ranks_agree(ranks, folder.path(), checkpoint ? checkpoint->position.steps : 0);
  const bool keeps_device = checkpoint && !given.runtime.device;
  const bool is_migrated = checkpoint && continue_run(given, folder.config_path(), false);
  draw_seed(given, ranks);
  std::optional<TrainedModel> earlier;
  if (!checkpoint && !options.warm_start.empty()) earlier = read_trained_model(options.warm_start);
  RunRecord past = earlier      ? record_of(options.warm_start)
                   : checkpoint ? read_record(folder.path()).value_or(RunRecord())
                                : RunRecord();

  const std::unique_ptr<Backend> opened =
      open_backend(given.runtime, given.train.precision, ranks, keeps_device ? folder.config_path() : "");
  Backend& backend = *opened;
  const Stopwatch loading;
  TaskRequest request = task_request(given, ranks);
  if (!past.data.empty()) request.trained_on = &past.trained_on;
  const std::unique_ptr<const Task> loaded =
      checkpoint ? load_to_resume(given, request, folder.path()) : load_task(given, request);
  const Task& task = *loaded;
  start.data = task.fingerprint();
  RunSummary run = {.device = backend.name(),
                    .seed = given.seed,
                    .data = task.counts(),
                    .evaluation_is_exact = scores_exactly(given, task),
                    .gpu = backend.gpu()};
  spdlog::info("loaded {}", data_line(run.data));
  check_ranks_agree(ranks, start.data);
  warn_of_idle_settings(given, task, backend);
  const Experiment experiment = resolved(std::move(given), task, backend);
  task.refuse_leaking_edges(experiment.data);
  if (!checkpoint) refuse_unused_times(experiment, task);
  check_memory(experiment, task);
  log_settings(experiment, task, backend);
  if (earlier) start.weights = warm_start_weights(*std::exchange(earlier, {}), experiment, task);

  ranks.gather(0);  // Every rank has read what it needs of the folder, and none has failed so far.
  if (checkpoint) {
    check_same_data(checkpoint->data, start.data, folder.path(), "the checkpoint");
    spdlog::info("resuming after step {}", checkpoint->position.steps);
    // A config that needed migrating stays as it is, so that the next resume knows it too.
    folder.resume(is_migrated ? std::nullopt : std::optional(config::to_yaml(experiment)),
                  checkpoint->position.epochs);
  } else if (ranks.is_first()) {
    RunRecord record = make_record(task, start.data, std::move(past));
    folder.begin(config::to_yaml(experiment), encoding_json(task.dataset().encoding));
    save_record(std::move(record), folder.path());
    if (const auto& pca = task.dataset().pca) folder.save_pca(pca->tensors);
  }
  past = {};
  run.load_seconds = loading.seconds();

  defer_stop_signals();
  const Trace trace(trace_capacity(options));
  {
    Narrator narrator(folder, program);
    run.outcome = train(experiment, task, backend, folder, narrator, std::move(start));
  }
  if (experiment.train.eval_every.when != EvalEvery::When::never) {
    const Stopwatch baseline;
    run.baseline = task.baseline();
    run.outcome.eval_seconds += baseline.seconds();
  }
  if (!ranks.is_first()) return;
  run.total_seconds = program.seconds();
  run.peak_memory_bytes = peak_memory_bytes();

  if (options.trace) folder.save_trace(trace_json(trace, run.outcome.gpu_spans));
  std::string utilization;
  if (options.report_utilization) {
    const Analysis analysis = analyze(run, experiment, task, backend, trace);
    folder.save_utilization(utilization_json(run, analysis));
    utilization = '\n' + utilization_text(run, analysis);
  }
  report(options, run, utilization, folder);
}

}  // namespace

void run_train(const TrainOptions& options) {
  const Stopwatch program;
  const config::Source source = source_of(options.words);
  const Ranks& ranks = options.print_config ? kOneRank : join_ranks();
  if (source.file == "-" && ranks.count() > 1)
    throw ConfigError("only one rank can read a config from standard input", "save it in a file");
  Experiment experiment = read_experiment(source);
  if (options.print_config) return print_result(config::to_yaml(experiment));

  catch_stop_signals();
  check_ranks_agree(ranks, experiment);
  RunFolder folder(experiment.output.dir.value_or(""), options.overwrite || options.resume, ranks);
  const bool is_complete = options.resume && folder.is_complete();
  check_ranks_agree(ranks, folder.path(), (is_complete ? 1 : 0) + (options.resume ? 2 : 0));
  with_threads(experiment.runtime.thread_count(ranks.cpus()), [&] {
    if (!is_complete) return load_and_train(options, experiment, ranks, folder, program);
    check_finished_run(experiment, ranks, folder);
    if (options.json) print_result(MappedFile(result_path(folder.path())).text());
  });
  if (ranks.is_first()) hold_to_requirements(experiment.output, folder);
}

}  // namespace gnntrain
