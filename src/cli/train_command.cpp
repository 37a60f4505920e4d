#include "cli/train_command.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>

#include "base/parallel.h"
#include "base/vector_unit.h"
#include "cli/config_words.h"
#include "cli/console.h"
#include "cli/progress_bar.h"
#include "dist/ranks.h"
#include "report/analysis.h"
#include "report/json_reports.h"
#include "report/number_text.h"
#include "report/saved_result.h"
#include "report/text_reports.h"
#include "train/graph_checks.h"
#include "train/idle_settings.h"
#include "train/memory_limit.h"
#include "train/open_backend.h"
#include "train/projections.h"
#include "train/rank_agreement.h"
#include "train/run_record.h"
#include "train/same_run.h"
#include "train/saved_run.h"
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

void log_settings(const Experiment& experiment, const Dataset& dataset, const Backend& backend) {
  const std::size_t threads = thread_budget();
  const std::optional<GpuInfo> gpu = backend.gpu();
  spdlog::info("training on {} ({}) with {}{}", backend.name(),
               gpu ? fmt::format("{}, cuBLAS {}", gpu->model, gpu->cublas_version) : vector_unit(),
               counted(threads, "thread"),
               ranks().count() > 1 ? fmt::format(", as one of {} ranks", ranks().count()) : "");
  const PipelineLimits limits = experiment.runtime.pipeline_limits(threads, gpu.has_value());
  spdlog::debug("prefetch {}, sampler_threads {}, pushdown {}", limits.slots - 1, limits.producers,
                experiment.runtime.pushdown.value_or(false));
  if (threads > ranks().cpus()) {
    spdlog::warn(
        "runtime.threads is {}, but this process may use only {}, so the run will be slower than with `auto`",
        threads, counted(ranks().cpus(), "CPU"));
  }
  warn_of_idle_edges(experiment, dataset);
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
void check_finished_run(Experiment& experiment, const RunFolder& folder) {
  const std::optional<RunRecord> record = read_record(folder.path());
  continue_run(experiment, folder.config_path(), !record);
  if (record) {
    const Dataset dataset =
        load_data(experiment, {.trained_on = &record->trained_on, .resumed = folder.path()});
    check_same_data(record->data, fingerprint_of(dataset), folder.path(), "this run was trained");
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

void load_and_train(const TrainOptions& options, Experiment& experiment, RunFolder& folder,
                    const Stopwatch& program) {
  Start start = {.resumed = options.resume ? load_checkpoint(folder) : std::nullopt, .program = program};
  const std::optional<Checkpoint>& checkpoint = start.resumed;
  check_ranks_agree(folder.path(), checkpoint ? checkpoint->position.steps : 0);
  const bool keeps_device = checkpoint && !experiment.runtime.device;
  const bool is_migrated = checkpoint && continue_run(experiment, folder.config_path(), false);
  draw_seed(experiment);
  std::optional<TrainedModel> earlier;
  if (!checkpoint && !options.warm_start.empty()) earlier = read_trained_model(options.warm_start);
  RunRecord past = earlier      ? record_of(options.warm_start)
                   : checkpoint ? read_record(folder.path()).value_or(RunRecord())
                                : RunRecord();

  const std::unique_ptr<Backend> opened = open_backend(experiment, keeps_device ? folder.config_path() : "");
  Backend& backend = *opened;
  const Stopwatch loading;
  const Dataset dataset = load_data(experiment, {.trained_on = past.data.empty() ? nullptr : &past.trained_on,
                                                 .resumed = checkpoint ? folder.path() : ""});
  start.data = fingerprint_of(dataset);
  RunSummary run = {.device = backend.name(),
                    .seed = experiment.seed,
                    .data = DataCounts(dataset),
                    .evaluation_is_exact = (experiment.eval.is_exact() || experiment.model.hops() == 0) &&
                                           !evaluates_in_time(experiment, dataset),
                    .gpu = backend.gpu()};
  spdlog::info("loaded {}", data_line(run.data));
  check_ranks_agree(start.data);
  warn_of_idle_settings(experiment, dataset, backend);
  resolve(experiment, dataset, backend);
  check_labels_are_no_edges(experiment, dataset);
  check_memory(experiment, dataset);
  log_settings(experiment, dataset, backend);
  if (earlier)
    start.weights = weights_from(*std::exchange(earlier, {}), experiment, dataset, CarryFor::warm_start);

  ranks().gather(0);  // Every rank has read what it needs of the folder, and none has failed so far.
  if (checkpoint) {
    check_same_data(checkpoint->data, start.data, folder.path(), "the checkpoint");
    spdlog::info("resuming after step {}", checkpoint->position.steps);
    // A config that needed migrating stays as it is, so that the next resume knows it too.
    folder.resume(is_migrated ? std::nullopt : std::optional(config::to_yaml(experiment)),
                  checkpoint->position.epochs);
  } else if (ranks().is_first()) {
    RunRecord record = make_record(dataset, start.data, std::move(past));
    folder.begin(config::to_yaml(experiment), dataset.encoding);
    save_record(std::move(record), folder.path());
    if (dataset.pca) folder.save_pca(dataset.pca->tensors);
  }
  past = {};
  run.load_seconds = loading.seconds();

  defer_stop_signals();
  const Trace trace(trace_capacity(options));
  {
    Narrator narrator(folder, program);
    run.outcome = train(experiment, dataset, backend, folder, narrator, std::move(start));
  }
  if (dataset.links && experiment.train.eval_every.when != EvalEvery::When::never) {
    const Stopwatch baseline;
    run.protocol = describe_protocol(*dataset.links, experiment.task.links, experiment.seed);
    run.outcome.eval_seconds += baseline.seconds();
  }
  if (!ranks().is_first()) return;
  run.total_seconds = program.seconds();
  run.peak_memory_bytes = peak_memory_bytes();

  if (options.trace) folder.save_trace(trace_json(trace, run.outcome.gpu_spans));
  std::string utilization;
  if (options.report_utilization) {
    const Analysis analysis = analyze(run, experiment, dataset, backend, trace);
    folder.save_utilization(utilization_json(run, analysis));
    utilization = '\n' + utilization_text(run, analysis);
  }
  report(options, run, utilization, folder);
}

}  // namespace

void run_train(const TrainOptions& options) {
  const Stopwatch program;
  const config::Source source = source_of(options.words);
  if (!options.print_config) join_ranks();
  if (source.file == "-" && ranks().count() > 1)
    throw ConfigError("only one rank can read a config from standard input", "save it in a file");
  Experiment experiment = read_experiment(source);
  if (options.print_config) return print_result(config::to_yaml(experiment));

  catch_stop_signals();
  check_ranks_agree(experiment);
  RunFolder folder(experiment.output.dir.value_or(""), options.overwrite || options.resume);
  const bool is_complete = options.resume && folder.is_complete();
  check_ranks_agree(folder.path(), (is_complete ? 1 : 0) + (options.resume ? 2 : 0));
  with_threads(experiment.runtime.thread_count(ranks().cpus()), [&] {
    if (!is_complete) return load_and_train(options, experiment, folder, program);
    check_finished_run(experiment, folder);
    if (options.json) print_result(MappedFile(result_path(folder.path())).text());
  });
  if (ranks().is_first()) hold_to_requirements(experiment.output, folder);
}

}  // namespace gnntrain
