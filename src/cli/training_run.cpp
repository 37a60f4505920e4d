#include "cli/training_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>

#include "base/number_text.h"
#include "base/parallel.h"
#include "base/vector_unit.h"
#include "cli/console.h"
#include "config/print.h"
#include "dist/ranks.h"
#include "experiment/memory_limit.h"
#include "experiment/open_backend.h"
#include "experiment/settings_checks.h"
#include "infer/scorer.h"
#include "infer/warm_start.h"
#include "report/analysis.h"
#include "report/reports.h"
#include "report/saved_result.h"
#include "run/decision_file.h"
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
  Narrator(RunFolder& folder, const Stopwatch& program, bool refits, const char* prefix)
      : folder_(&folder), program_(&program), refits_(refits), prefix_(prefix) {}
  ~Narrator() override { show_status(""); }
  Narrator(const Narrator&) = delete;
  Narrator& operator=(const Narrator&) = delete;

  void progressed(const Progress& progress) override {
    if (const std::size_t columns = status_columns())
      show_status(progress_line(progress, training_.seconds(), columns));
  }

  void finished_epoch(const EpochRecord& record) override {
    if (!refits_) folder_->add_metrics(metrics_line(record, program_->seconds()));
    spdlog::info("{}{}", prefix_, epoch_line(record));
  }

 private:
  RunFolder* folder_;
  const Stopwatch* program_;
  bool refits_;
  const char* prefix_;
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

// Tells the checkpoints of two runs apart, even at the same step.
std::uint64_t mark_of(const Checkpoint& checkpoint) {
  std::uint64_t mark = checkpoint.position.steps;
  for (const auto& [name, tensor] : checkpoint.weights) mark = hash_tensor(tensor, mark);
  return mark;
}

// Collective.
void check_same_warm_start(const Ranks& ranks, const std::optional<WarmStart>& start) {
  if (ranks.count() == 1) return;
  const StateDict* file = start ? std::get_if<StateDict>(&start->weights) : nullptr;
  if (file == nullptr)
    return check_ranks_agree(ranks, start ? &std::get<TrainedModel>(start->weights) : nullptr);
  const TrainedModel bare = {file->file, {.types = {TypeEncoding()}}, file->tensors};
  check_ranks_agree(ranks, &bare);
}

class TrainingRun {
 public:
  TrainingRun(const TrainOptions& options, const Ranks& ranks, RunFolder& folder, const Stopwatch& program)
      : options_(options),
        ranks_(ranks),
        folder_(folder),
        program_(program),
        warm_(warm_start_source(options.warm_start)) {}

  void run(Experiment given) {
    const std::optional<std::filesystem::path> held_out =
        options_.resume ? held_out_run(folder_.path()) : std::nullopt;
    Start start = {.resumed = options_.resume ? load_checkpoint(folder_) : std::nullopt, .program = program_};
    if (ranks_.count() > 1)
      check_ranks_agree(ranks_, folder_.path(),
                        2 * (start.resumed ? mark_of(*start.resumed) : 0) + (held_out ? 1 : 0));
    if (held_out) {
      check_finished_run(given, ranks_, folder_);
      start.epochs = static_cast<std::uint64_t>(read_result_numbers(result_path(*held_out)).at("best_epoch"));
      start.statistics = read_trained_model(*held_out).weights;
      refit(given, std::move(start));
    } else if (std::optional<Start> chosen = train_held_out(given, std::move(start))) {
      refit(given, *std::move(chosen));
    }
  }

 private:
  // Resolves the experiment. If a refit is to follow, returns what that starts from.
  std::optional<Start> train_held_out(Experiment& experiment, Start start) {
    const std::optional<Checkpoint>& checkpoint = start.resumed;
    start.ends_with_checkpoint = options_.baseline;
    const bool keeps_device = checkpoint && !experiment.runtime.device;
    const bool is_migrated = checkpoint && continue_run(experiment, folder_.config_path(), false);
    draw_seed(experiment, ranks_);
    RunRecord past = checkpoint ? read_record(folder_.path()).value_or(RunRecord()) : RunRecord();
    // A refitted model has seen what this run holds out, and its held-out run has not.
    if (!checkpoint && !warm_.empty())
      past = start_from(experiment.train.refit ? held_out_run(warm_).value_or(warm_) : warm_);
    if (parent_ != nullptr && !checkpoint) past = parent_->warm_past_;
    if (options_.baseline && past.is_warm) warm_past_ = past;
    backend_ = parent_ != nullptr ? parent_->backend_
                                  : open_backend(experiment.runtime, experiment.train.precision, ranks_,
                                                 keeps_device ? folder_.config_path() : "");
    const Stopwatch loading;
    TaskRequest request = task_request(experiment, ranks_);
    if (!past.data.empty()) request.trained_on = &past.trained_on;
    RunSummary run;
    std::unique_ptr<const Task> task = load(experiment, request, start, run);
    const std::optional<Experiment> bare =
        options_.baseline ? std::optional(without_edges(experiment)) : std::nullopt;
    if (checkpoint) {
      // A config that needed migrating stays as it is, so that the next resume knows it too.
      folder_.resume(is_migrated ? std::nullopt : std::optional(config::to_yaml(experiment)),
                     checkpoint->position.epochs);
    } else if (ranks_.is_first()) {
      const RunRecord record = make_record(experiment, *task, start.data, std::move(past));
      folder_.begin(config::to_yaml(experiment), encoding_json(task->dataset().encoding));
      save_data(*task, record);
    }
    if (experiment.output.tensorboard) folder_.write_events();
    past = {};
    const bool refits = experiment.train.refit && run.data.val + run.data.test > 0;
    run.load_seconds = loading.seconds();

    defer_stop_signals();
    std::optional<Trace> trace(std::in_place, trace_capacity(options_));
    run.outcome = narrated_training(experiment, *task, std::move(start));
    judge(experiment, *task, run);
    const std::string utilization = ranks_.is_first() ? save_timings(experiment, *task, run, *trace) : "";
    if (bare && run.assessment.judged()) {
      trace.reset();
      task.reset();
      run.assessment.add_rival("no_graph", train_baseline(*bare));
    }
    if (parent_ != nullptr) assessment_ = run.assessment;
    if (ranks_.is_first()) report(experiment, run, utilization, refits);
    if (!refits) return std::nullopt;
    return Start{.program = program_,
                 .epochs = run.outcome.best.epoch,
                 .statistics = std::move(run.outcome.statistics)};
  }

  void refit(Experiment& experiment, Start start) {
    if (!backend_)
      backend_ = open_backend(experiment.runtime, experiment.train.precision, ranks_, folder_.config_path());
    const Stopwatch loading;
    TaskRequest request = task_request(experiment, ranks_);
    request.data.use.trains_on_all = true;
    const std::filesystem::path held_out = held_out_path(folder_.path());
    RunRecord past = start.resumed ? RunRecord() : read_warm_start_of_refit(held_out);
    RunSummary run;
    const std::unique_ptr<const Task> task = load(experiment, request, start, run);
    if (!start.resumed && ranks_.is_first()) {
      folder_.begin_refit(encoding_json(task->dataset().encoding));
      save_data(*task, make_record(experiment, *task, start.data, std::move(past)));
    }
    run.load_seconds = loading.seconds();
    defer_stop_signals();
    run.outcome = narrated_training(experiment, *task, std::move(start));
    if (!ranks_.is_first()) return;
    run.total_seconds = program_.seconds();
    run.peak_memory_bytes = peak_memory_bytes();
    const MappedFile scores(result_path(held_out));
    complete(refit_result_json(scores.text(), run),
             refit_text(scores.text(), experiment.task.metric.value(), run), "");
  }

  // Keeps the weights for `load`, and returns their record.
  RunRecord start_from(const std::filesystem::path& source) {
    return std::move(earlier_.emplace(read_warm_start(source)).record);
  }

  // A run that this one replaces has been set aside by now.
  RunRecord read_warm_start_of_refit(const std::filesystem::path& held_out) {
    if (!warm_.empty()) {
      std::error_code ignored;
      const bool is_replaced = std::filesystem::equivalent(warm_, folder_.path(), ignored);
      return start_from(is_replaced ? earlier_run(warm_).value_or(warm_) : warm_);
    }
    if (!ranks_.is_first() || !read_record(held_out).value_or(RunRecord()).is_warm) return {};
    throw ConfigError({folder_.path().string()}, "this run began with a warm start, and so must its refit",
                      "give the same --warm-start again, with --resume");
  }

  // Resolves the experiment for the data, checks them, and completes `start` and the first part of `run`.
  std::unique_ptr<const Task> load(Experiment& experiment, const TaskRequest& request, Start& start,
                                   RunSummary& run) {
    const bool is_refit = request.data.use.trains_on_all;
    const auto load_data = [&] {
      return start.resumed ? load_to_resume(experiment, request, folder_.path())
                           : load_task(experiment, request);
    };
    std::unique_ptr<const Task> task = load_data();
    start.data = task->fingerprint();
    run.device = backend_->name();
    run.gpu = backend_->gpu();
    run.seed = experiment.seed;
    run.data = task->counts();
    run.evaluation_is_exact = scores_exactly(experiment, *task);
    if (parent_ == nullptr) spdlog::info("loaded {}", data_line(run.data));
    check_ranks_agree(ranks_, start.data);
    check_same_warm_start(ranks_, earlier_);
    const bool is_quiet = is_refit || parent_ != nullptr;
    if (!is_quiet) warn_of_idle_settings(experiment, *task, *backend_);
    experiment = resolved(std::move(experiment), *task, *backend_);
    task->refuse_leaking_edges(experiment.data);
    if (!start.resumed && parent_ == nullptr) refuse_unused_times(experiment, *task);
    if (!is_refit) check_decision(*task, evaluates(experiment));
    check_memory(experiment, *task);
    // Now, and not after hours of training. There may be no room for both tasks at once.
    if (!is_refit && !start.resumed && refit_may_not_fit(experiment, *task)) {
      spdlog::info("memory is close to its limit, so the data are loaded again to plan the refit");
      const QuietLog quiet(spdlog::level::err);
      task.reset();
      check_refit_fits(plan_refit(experiment, ranks_, *backend_), memory_limit(experiment.runtime, ranks_));
      task = load_data();
    }
    if (!is_quiet) log_settings(experiment, *task, *backend_);
    if (earlier_) start.weights = warm_start_weights(*std::exchange(earlier_, {}), experiment, *task);

    ranks_.gather(0);  // Every rank has read what it needs of the folder, and none has failed so far.
    if (start.resumed) {
      check_same_data(start.resumed->data, start.data, folder_.path(), "the checkpoint");
      spdlog::info("resuming {}after step {}", is_refit ? "the refit " : "", start.resumed->position.steps);
    }
    return task;
  }

  void save_data(const Task& task, const RunRecord& record) const {
    save_record(record, folder_.path());
    if (const auto& pca = task.dataset().pca) folder_.save_pca(pca->tensors);
  }

  Outcome narrated_training(const Experiment& experiment, const Task& task, Start start) {
    Narrator narrator(folder_, program_, start.epochs.has_value(),
                      start.epochs         ? "refit "
                      : parent_ != nullptr ? "without edges, "
                                           : "");
    return train(experiment, task, *backend_, folder_, narrator, std::move(start));
  }

  // Collective. Fits the decision, and holds the scores against the naive rule's.
  void judge(const Experiment& experiment, const Task& task, RunSummary& run) const {
    const Stopwatch judging;
    Outcome& outcome = run.outcome;
    run.picked_by = experiment.task.metric.value();
    const Decision decision = fit_decision(task, outcome.best.val);
    if (evaluates(experiment))
      run.assessment = assess(task, run.picked_by, outcome.best.val, outcome.test, decision);
    if (!ranks_.is_first()) return;
    save_decision(decision, folder_.path());
    if (const std::optional<Scores>& scores = run.assessment.judged();
        scores && (scores->scored || (scores->timed && !scores->timed->times.empty())))
      folder_.save_diagnostics(diagnostics_json(diagnose(task, run.assessment)));
    outcome.eval_seconds += judging.seconds();
  }

  // It is a run of its own within this one's folder, and goes on from its own checkpoint.
  Baseline train_baseline(Experiment bare) const {
    bare.output.dir = no_graph_path(folder_.path());
    RunFolder folder(*bare.output.dir, true, ranks_);
    ranks_.gather(0);
    const TrainOptions options = {.resume = options_.resume};
    TrainingRun run(options, ranks_, folder, program_);
    run.parent_ = this;
    run.run(std::move(bare));
    return {"no edges", "/baselines/no_graph", "The same model without edges", run.assessment_.val,
            run.assessment_.test};
  }

  // Returns the text of the utilization report, if that is asked for.
  std::string save_timings(const Experiment& experiment, const Task& task, RunSummary& run,
                           const Trace& trace) {
    run.total_seconds = program_.seconds();
    run.peak_memory_bytes = peak_memory_bytes();
    if (options_.trace) folder_.save_trace(trace_json(trace, run.outcome.gpu_spans));
    if (!options_.report_utilization || run.outcome.usage.steps == 0) return {};
    const Analysis analysis = analyze(run, experiment, task, *backend_, trace);
    folder_.save_utilization(utilization_json(run, analysis));
    return '\n' + utilization_text(run, analysis);
  }

  void report(const Experiment& experiment, RunSummary& run, const std::string& utilization, bool refits) {
    if (options_.baseline) {
      run.total_seconds = program_.seconds();
      run.peak_memory_bytes = peak_memory_bytes();
    }
    if (parent_ == nullptr) warn_if_naive_suffices(run.assessment);
    if (!refits) return complete(result_json(run), summary_text(run), utilization);

    Experiment held_out = experiment;
    held_out.train.refit = false;
    held_out.output.dir = held_out_path(folder_.path());
    folder_.keep_held_out(config::to_yaml(held_out), result_json(run));
    if (options_.json)
      std::fputs(utilization.c_str(), stderr);
    else
      print_result(summary_text(run) + utilization + '\n');
  }

  void complete(const std::string& result, const std::string& summary, const std::string& utilization) const {
    folder_.complete(result);
    if (parent_ != nullptr) return folder_.accept();
    if (options_.json) std::fputs(utilization.c_str(), stderr);
    print_result(options_.json ? result
                               : fmt::format("{}The model is in {}.\n{}", summary, folder_.path().string(),
                                             utilization));
  }

  const TrainOptions& options_;
  const Ranks& ranks_;
  RunFolder& folder_;
  const Stopwatch& program_;
  std::filesystem::path warm_;  // Empty without a warm start.
  std::shared_ptr<Backend> backend_;
  const TrainingRun* parent_ = nullptr;  // If this is the baseline of another.
  RunRecord warm_past_;                  // What a warm start keeps from being held out, for the baseline too.
  Assessment assessment_;                // Of a baseline.
  std::optional<WarmStart> earlier_;
};

}  // namespace

bool evaluates(const Experiment& experiment) {
  return experiment.train.eval_every.when != EvalEvery::When::never;
}

void check_finished_run(Experiment& experiment, const Ranks& ranks, const RunFolder& folder) {
  const std::filesystem::path run = held_out_run(folder.path()).value_or(folder.path());
  const std::optional<RunRecord> record = read_record(run);
  continue_run(experiment, folder.config_path(), !record);
  if (record) {
    TaskRequest request = task_request(experiment, ranks);
    request.trained_on = &record->trained_on;
    check_same_data(record->data, load_to_resume(experiment, request, run)->fingerprint(), folder.path(),
                    "this run was trained");
  } else {
    spdlog::warn("{}: this run has no record of its data, so gnntrain cannot check whether they have changed",
                 folder.path().string());
  }
}

void train_to_result(const Experiment& experiment, const TrainOptions& options, const Ranks& ranks,
                     RunFolder& folder, const Stopwatch& program) {
  TrainingRun(options, ranks, folder, program).run(experiment);
}

}  // namespace gnntrain
